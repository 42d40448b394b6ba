"""A `run` list whose first item is a whole command line. No shell splits it, so no such program is found."""

from __future__ import annotations

from maestroctl.core.workflow.commands import commands_of
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.syntax import regex, template

RULES = {"program": "The program of a `run` list is a whole command line."}
_REFERENCE = "\0"  # stands for a value, which may be a folder or a whole path
# No path has an option, an operator or a second path as a word, goes on after a script's name, or sets a variable.
_NO_PATH = r"\s(--?[A-Za-z]|(&&|\|\|?|[<>]|>>)\s|\.{0,2}/)|\.(sh|py|[cm]?js|rb)\s[^/]*$|^\w+=[^/]*$"
# A folder may be called `python scripts`, so these earn only a warning.
_RUNNERS = r"(sh|bash|cat|cd|ls|rm|git|make|python[\d.]*|pytest|uv|ruff|mypy|node|npm|npx|go|cargo|ruby|java|docker)\s"


def check(subject: Subject) -> None:
    for _, node in subject.nodes:
        for program in (each.run[0] for each in commands_of(node) if isinstance(each.run, list) and each.run):
            try:
                text = "".join(part if isinstance(part, str) else _REFERENCE for part in template.parse(program))
            except template.BadSyntax:
                continue  # reported with the other syntax errors
            message = (
                f"`{program.strip()}` is taken as the name of one program; "
                "give each word an item of its own, or write `run` as text and not as a list"
            )
            is_bare = "/" not in text and _REFERENCE not in text
            if (is_bare and len(text.split()) > 1) or regex(_NO_PATH).search(text):
                subject.findings.error(span_of(program), "program", message)
            elif regex(_RUNNERS).match(text):
                subject.findings.warning(span_of(program), "program", f"{message}. If it is a path, begin it with `./`")
