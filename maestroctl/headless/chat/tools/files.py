"""`read_file` and `write_file`."""

from __future__ import annotations

import os
import stat
from functools import partial
from pathlib import Path

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.headless.chat.arguments import number, schema, text
from maestroctl.headless.chat.tool import MUTATE, READ, Excerpt, Need, Tool, ToolError
from maestroctl.headless.chat.tools import need_to_read, need_to_write, path_of
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.system import files, redaction

_PATH = text("Absolute, or from the working folder.")


def tools(root: Path) -> list[Tool]:
    reading = schema("path", path=_PATH, from_line=number("The first line, from 1."), to_line=number("The last line."))
    replace = text("Text that occurs exactly once in the file. If given, `content` takes the place of this alone.")
    writing = schema("path", "content", path=_PATH, content=text("The new text."), replace=replace)
    about_writing = "Write a whole file, making its folders, or replace one passage in it."
    return [
        Tool("read_file", "Read a text file, or some lines.", reading, READ, _read, partial(need_to_read, root)),
        Tool("write_file", about_writing, writing, MUTATE, _write, partial(_need_to_write, root)),
    ]


def _bytes_of(path: Path) -> bytes:
    """To open a pipe or a device could take for ever."""
    facts = path.stat()
    if not stat.S_ISREG(facts.st_mode):
        raise ToolError(f"{path} is {'a folder' if path.is_dir() else 'not a plain file'}")
    if facts.st_size > MAX_FILE_BYTES:
        raise ToolError(f"{path} is over 8 MB; `search_files` can look inside it")
    return path.read_bytes()


def _read(job: Job, given: dict[str, Json]) -> str:
    data = _bytes_of(path := path_of(job, given))
    if b"\0" in data:
        raise ToolError(f"{path} is not UTF-8 text: it is binary, or UTF-16")
    lines = data.splitlines(keepends=True)
    whole = b"".join(lines[given.get("from_line", 1) - 1 : given.get("to_line")]).decode("utf-8-sig", "replace")
    shown = str(Excerpt(whole))
    if len(shown) < len(redaction.redact(whole)):
        return f"{shown}\n[The file has {len(lines):,} lines. Use from_line and to_line to read the rest.]"
    return shown or f"[Nothing. The file has {len(lines):,} lines.]"


def _need_to_write(root: Path, job: Job, given: dict[str, Json]) -> Need:
    content = given["content"]
    details = f"In place of:\n{given['replace']}\nit would put:\n{content}" if "replace" in given else content
    return need_to_write(root, path_of(job, given), details)


def _write(job: Job, given: dict[str, Json]) -> str:
    path = path_of(job, given)
    exists = path.exists()
    old = _bytes_of(path) if exists or "replace" in given else b""
    if exists and not os.access(path, os.W_OK):
        raise ToolError(f"{path} is read-only")
    _refuse_stand_ins(old.decode(errors="replace"), given["content"])
    new = given["content"].encode()
    new = _replaced(old, given["replace"].encode(), new) if "replace" in given else new
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_whole(str(path), new, stat.S_IMODE(path.stat().st_mode) if exists else None)
    return f"{path} now has {len(new):,} bytes."


def _refuse_stand_ins(old: str, new: str) -> None:
    """The model has read the file with its keys hidden, and would write it back without them."""
    shown = redaction.redact(old)
    for stand_in in (f"[{name}]" for name in os.environ.copy()):
        if stand_in in new and shown.count(stand_in) > old.count(stand_in):
            raise ToolError(f"{stand_in} stands for a secret in this file. Use `replace` on the text around it.")


def _replaced(whole: bytes, old: bytes, new: bytes) -> bytes:
    if whole.count(b"\r\n") == whole.count(b"\n") > 0:
        old, new = (part.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for part in (old, new))
    if (times := whole.count(old)) != 1:
        raise ToolError(f"the text to replace must occur once in the file, and it occurs {times} times")
    return whole.replace(old, new)
