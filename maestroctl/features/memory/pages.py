"""A domain's knowledge file, which people and the engine both write in.

Each line that the engine wrote ends in a mark, with a checksum of its key and one of the line. While the line matches,
it is the engine's to replace or remove. Once a person has edited it, it is theirs, like all the rest of the file.
"""

from __future__ import annotations

import os
import re
import zlib

from maestroctl.core.workflow.model import MAX_OUTPUT_BYTES
from maestroctl.errors import Setup
from maestroctl.features.memory import HOME
from maestroctl.syntax import file_text
from maestroctl.system import files
from maestroctl.system.project import Project

PAGES = f"{HOME}/knowledge"
_MARKED = re.compile(r"(.*?)(?<! ) *<!-- lesson ([0-9a-f]{8}) ([0-9a-f]{8}) -->\s*")


def _sum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def with_lessons(page: str, domain: str, lessons: dict[str, str]) -> str:
    """The page with these lessons, by key. Each keeps its place, and new ones go last."""
    newline = "\r\n" if "\r\n" in page else "\n"
    unplaced = {_sum(key): f"- {key}: {text}" for key, text in lessons.items()}
    lines = []
    for line in page.replace("\r\n", "\n").rstrip("\n").split("\n") if page.strip() else [f"# {domain}", ""]:
        mark = _MARKED.fullmatch(line)
        current = unplaced.pop(mark[2], None) if mark else None
        if mark is None or _sum(mark[1]) != mark[3]:
            lines.append(line)
        elif current:
            lines.append(_marked(current, mark[2]))
    if unplaced and lines and lines[-1] and not _MARKED.fullmatch(lines[-1]):
        lines.append("")
    return newline.join([*lines, *(_marked(line, key) for key, line in unplaced.items()), ""])


def _marked(line: str, key: str) -> str:
    return f"{line} <!-- lesson {key} {_sum(line)} -->"


def domains(project: Project) -> list[str]:
    return sorted(name[: -len(".md")] for name in files.names_in(project.path(PAGES), ".md"))


def read(project: Project, domain: str) -> str:
    """Read a domain's page. Empty if there is none. Raises ValueError, with the cause."""
    path = project.path(PAGES, f"{domain}.md")
    if not os.path.isfile(path):
        return ""
    if os.path.getsize(path) > MAX_OUTPUT_BYTES:
        raise ValueError("it is over the limit of 1 MB")
    return file_text(files.read_bytes(path) or b"")


def for_a_run(project: Project, wanted: list[str]) -> dict[str, str]:
    """What a run freezes: the pages that its workflow reads, without their marks. `*` stands for all."""
    frozen = {}
    for domain in [domain for domain in domains(project) if domain in wanted or "*" in wanted]:
        try:
            lines = read(project, domain).replace("\r\n", "\n").split("\n")
        except ValueError as fault:
            raise Setup("bad_memory", f"{PAGES}/{domain}.md: {fault}", "Mend the file, or remove it.") from None
        frozen[domain] = "\n".join(mark[1] if (mark := _MARKED.fullmatch(line)) else line for line in lines).strip()
    return {domain: text for domain, text in frozen.items() if text}
