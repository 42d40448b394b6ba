"""`--help`, from the verb table."""

from __future__ import annotations

import textwrap

from maestroctl.cli.flags import flag_of, takes_a_file
from maestroctl.record import Flag, ListOf
from maestroctl.verbs.table import VERBS, Serving, Verb

_WIDTH = 100
_ROOT = ("--root DIR", "The project's root. Found from the current folder, if left out.")
_EXIT_CODES = "Exit codes: 0 ok, 1 findings, 2 usage, 3 set-up, 4 refused."


def page(verb: type[Verb] | None) -> str:
    return "\n\n".join(_verb_page(verb) if verb else _overview())


def _overview() -> list[str]:
    return [
        "maestroctl: a deterministic workflow engine for AI coding agents",
        "Usage: maestroctl VERB [FLAGS]",
        "Verbs:\n" + _columns([(name, verb.__doc__ or "") for name, verb in VERBS.items()]),
        "Flags:\n" + _columns([_ROOT, ("--help", "After a verb: its flags, and an example."), ("--version", "")]),
        _EXIT_CODES,
        "Example:\n  maestroctl demo",
    ]


def flag_rows(verb: type[Verb]) -> list[tuple[str, str]]:
    """Each flag with its help, required ones first."""
    fields = sorted(verb.FIELDS.items(), key=lambda row: (not row[1].required, row[0] in ("exec", "serial")))
    return [(_spelled(verb, name), declared.help) for name, declared in fields]


def _spelled(verb: type[Verb], name: str) -> str:
    shape = verb.FIELDS[name].shape
    value = "" if isinstance(shape, Flag) else name.upper() + "..." * isinstance(shape, ListOf)
    return value if name == verb.POSITIONAL else f"{flag_of(name)} {value}".strip()


def _verb_page(verb: type[Verb]) -> list[str]:
    needed = [_spelled(verb, name) for name, field in verb.FIELDS.items() if field.required or name == verb.POSITIONAL]
    long_flags = [flag_of(name) for name, declared in verb.FIELDS.items() if takes_a_file(declared)]
    parts = [
        f"{verb.__doc__}" + " Prints the next action as JSON." * issubclass(verb, Serving),
        " ".join(["Usage: maestroctl", verb.NAME, *needed, "[FLAGS]"]),
        _columns([*flag_rows(verb), _ROOT]),
    ]
    if long_flags:
        twin = f"{long_flags[0]}-file PATH"
        parts.append(
            textwrap.fill(f"{', '.join(long_flags)}: - reads stdin, and a twin such as {twin} reads a file.", _WIDTH)
        )
    return [*parts, f"Example:\n  maestroctl {verb.EXAMPLE}"]


def _columns(rows: list[tuple[str, str]]) -> str:
    width = max(len(left) for left, _ in rows) + 4
    return "\n".join(
        textwrap.fill(f"  {left}".ljust(width) + right, _WIDTH, subsequent_indent=" " * width) for left, right in rows
    )
