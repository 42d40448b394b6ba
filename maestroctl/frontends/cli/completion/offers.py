"""What may come next on a command line. The reader of real calls says which flag a word belongs to."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from maestroctl.errors import Problem
from maestroctl.frontends.cli.completion.names import NAMES, Names
from maestroctl.frontends.cli.flags import CommandLine, flag_of, takes_a_file
from maestroctl.record import Choice
from maestroctl.system.project import Project, packs
from maestroctl.verbs import pack_commands, registry
from maestroctl.verbs.context import Context
from maestroctl.verbs.registry import Verb

_CURSOR = "\0"  # no argument can hold it
_PATHS = ("workflow", "paths", "path", "file", "spec", "junit", "folder")
_EVERYWHERE = {"--root": "The project's root.", "--help": "Show how to use it."}


class Offers(NamedTuple):
    words: dict[str, str]  # each with its description
    files: bool = False


def after(context: Context, before: list[str], typed: str) -> Offers:
    flag, equals, _ = typed.partition("=")
    attached = flag + equals if equals and flag.startswith("--") else ""
    line = CommandLine()
    with suppress(Problem):
        line.read([*before, attached + _CURSOR])
    if line.unread:  # the reader has refused an earlier word
        return Offers({})
    if line.root == _CURSOR:
        return Offers({}, files=True)
    if line.verb is None:
        return Offers({**_EVERYWHERE, "--version": "Show the version."} if typed[:1] == "-" else _verbs(line))
    name, is_file = _under_the_cursor(line)
    is_bare = name == line.verb.POSITIONAL and before[-1] != flag_of(name or "") and not attached
    if name is None or (is_bare and typed[:1] == "-"):
        return Offers(_flags(line.verb))
    values = {} if is_file else _values(context, line, line.verb, name)
    return Offers({attached + value: text for value, text in values.items()}, files=is_file or name in _PATHS)


def _under_the_cursor(line: CommandLine) -> tuple[str | None, bool]:
    """The field, and whether it is given as a file."""
    given = ((name, *pair) for name, values in line.given.items() for pair in values)
    return next(((name, is_file) for name, value, is_file in given if value == _CURSOR), (None, False))


def _verbs(line: CommandLine) -> dict[str, str]:
    if line.family:
        return _second_words(line.members)
    verbs = {name: verb.__doc__ or "" for name, verb in registry.every().items() if " " not in name}
    for word in dict.fromkeys(name.split()[0] for name in registry.every() if " " in name):
        verbs[word] = ", ".join(_second_words(registry.family(word)))
    of_packs = pack_commands.listed(packs.every(line.project()))
    return {**{word: family.description for word, family in of_packs.items()}, **verbs}


def _second_words(family: dict[str, type[Verb]]) -> dict[str, str]:
    return {name.split()[1]: verb.__doc__ or "" for name, verb in family.items()}


def _flags(verb: type[Verb]) -> dict[str, str]:
    fields = {flag_of(name): declared for name, declared in verb.FIELDS.items() if name != verb.POSITIONAL}
    twins = {f"{flag}-file": f"Read {flag} from a file." for flag, declared in fields.items() if takes_a_file(declared)}
    return {**{flag: declared.help for flag, declared in fields.items()}, **twins, **_EVERYWHERE}


def _values(context: Context, line: CommandLine, verb: type[Verb], name: str) -> dict[str, str]:
    shape = verb.FIELDS[name].shape
    if isinstance(choice := getattr(shape, "item", shape), Choice):
        return dict.fromkeys(choice.words, "")
    given = {field: values[-1][0] for field, values in line.given.items() if values[-1][0] != _CURSOR}
    if name in NAMES:
        with suppress(Problem, OSError):  # the call itself will say what is wrong
            context.project = Project.find(line.root and os.path.expanduser(line.root))
            return NAMES[name](Names(context, verb, given))
    return {}
