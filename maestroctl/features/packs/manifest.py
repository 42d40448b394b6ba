"""A pack's `pack.yaml`: its keys, and the reader that checks them."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl import __version__
from maestroctl.core import validation
from maestroctl.core.workflow import read
from maestroctl.core.workflow.findings import Findings, Source, Span, span_of
from maestroctl.errors import Setup
from maestroctl.record import FLAG, OBJECT, TEXT, TEXTS, Choice, Json, ListOf, MapOf, Nested, Record, Text, field
from maestroctl.syntax import file_text, regex, yaml
from maestroctl.system import files
from maestroctl.system.project.packs import MANIFEST
from maestroctl.wording import first_of

NAME = Text(pattern="[a-z][a-z0-9]*(-[a-z0-9]+)*", expected="lower-case letters and digits, with `-` between words")
PYTHON = "python"  # as a command's program: this engine's interpreter
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_FLAGS_OF_EVERY_VERB = ("root", "help")


class Command(Record):
    """A program that `maestroctl PACK COMMAND` starts. It reads its parameters as JSON on stdin."""

    description: str = field(TEXT, "What it does, for `--help`.")
    parameters: dict[str, Json] = field(OBJECT, "A JSON Schema of an object. Each property is a flag.", default={})
    run: list[str] = field(ListOf(TEXT, filled=True), "The program and its arguments. A path may be the pack's.")
    positional: str | None = field(TEXT, "The parameter that bare arguments go to.", default=None)
    example: str = field(TEXT, "Arguments to show after the command's name.", default="")
    public: bool = field(FLAG, "People type it, so `help --all` lists it.", default=False)
    prints: str = field(Choice("json", "text"), "With `text`, a failure on a terminal is text too.", default="json")
    from_file: list[str] = field(TEXTS, "Text parameters that may come from stdin or a file.", default=[])
    no_secrets: list[str] = field(TEXTS, "Parameters that are refused if they hold a secret.", default=[])
    person: bool = field(FLAG, "A script, a worker or a subagent may not call it.", default=False)
    also_a_step: bool = field(FLAG, "With `person`: a script may, while a run waits for that script.", default=False)
    person_flags: list[str] = field(TEXTS, "Parameters that only a person may give, as `force` is.", default=[])
    resumes: bool = field(FLAG, "It can end a pause or change a run's mode, which only a person may.", default=False)
    may_call: list[str] = field(TEXTS, "A person's verbs that `api.call` may use, whoever calls it.", default=[])

    @property
    def properties(self) -> dict[str, Json]:
        found: dict[str, Json] = self.parameters.get("properties", {})
        return found


_COMMANDS = MapOf(Nested(Command), key=NAME)


class Prefix(Record):
    """Commands that share a first word."""

    description: str = field(TEXT, "What they are for.")
    commands: dict[str, Command] = field(_COMMANDS, "Each by its second word.")


class Requires(Record):
    """What a pack cannot work without."""

    maestro: str = field(
        Text(pattern=r">= ?[0-9]{1,6}(\.[0-9]{1,6}){0,2}", expected="such as `>=0.1`"), "The oldest engine.", default=""
    )
    packs: list[str] = field(ListOf(NAME), "Other packs.", default=[])


class Routes(Record):
    """The roles whose model and effort `PACK.routes.ROLE` sets in maestro.config.yaml."""

    roles: list[str] = field(ListOf(NAME, filled=True), "Each gets a probe from `doctor --routes`.")
    skill: str = field(NAME, "The skill with which a lead agent starts the probes.")


class Pack(Record):
    """A folder of workflows, skills, roles, schemas, commands and docs."""

    name: str = field(NAME, "Its folder's name in a project, and the first word of its commands.")
    version: str = field(TEXT, "Its version, for people.", default="")
    description: str = field(TEXT, "What it is for, in a line.", default="")
    requires: Requires = field(Nested(Requires), "What it cannot work without.", default=Requires())
    default: bool = field(FLAG, "For a pack that the engine ships: `install` lays it down unasked.", default=False)
    default_workflow: str = field(TEXT, "The workflow that `begin` and `do` start for plain words.", default="")
    begin: str = field(TEXT, "The command that `begin` hands words to that open with the pack's name.", default="")
    do: str = field(TEXT, "The same for `do`.", default="")
    routes: Routes | None = field(Nested(Routes), "The model routes that `doctor --routes` proves.", default=None)
    commands: dict[str, Command] = field(_COMMANDS, "Each by its second word.", default={})
    prefixes: dict[str, Prefix] = field(
        MapOf(Nested(Prefix), key=NAME), "More first words. Each begins with the pack's name and `-`.", default={}
    )

    def families(self) -> dict[str, Prefix]:
        """Its commands by their first word."""
        own = {self.name: Prefix(description=self.description, commands=self.commands)}
        return {word: family for word, family in {**own, **self.prefixes}.items() if family.commands}


def load(folder: str, name: str | None = None) -> Pack:
    """The pack in a folder. Raises Setup with every fault, and if it is not called `name`."""
    path, findings = os.path.join(folder, MANIFEST), Findings()
    try:
        source = Source(path, yaml.normalize(file_text(files.read_bytes(path) or b"")))
    except ValueError as error:
        raise Setup("bad_pack", f"{path}: {error}", "Save it as UTF-8.") from None
    if not source.text.strip():
        raise Setup("bad_pack", f"{path} is missing or empty", "A pack's folder has one, with at least a `name`.")
    tree = read.parse(source, findings)
    if tree is not None:
        pack: Pack = read.Reader(source, findings).record(Pack, read.without_anchor_homes(tree), "a pack")
    if not findings.errors:
        for at, message in _faults(pack, folder, name):
            findings.error(at, "pack", message)
    if lines := [str(finding) for finding in findings.in_order()]:
        problem = Setup("bad_pack", f"the pack has errors: {first_of(lines)}", f"Mend its {MANIFEST}.")
        problem.lines = lines
        raise problem
    return pack


def argv(command: Command, folder: str) -> list[str]:
    """Its `run`, with each path that the pack has made absolute."""

    def placed(word: str) -> str:
        path = os.path.join(folder, word)
        return os.path.normpath(path) if "/" in word and os.path.exists(path) else str(word)

    return [placed(word) for word in command.run]


def _faults(pack: Pack, folder: str, name: str | None) -> Iterator[tuple[Span, str]]:
    if name not in (None, pack.name):
        yield span_of(pack.name), f"`name` must be `{name}`, as the pack's folder is called"
    if is_newer(pack.requires.maestro):
        yield span_of(pack.requires.maestro), f"it needs maestroctl {pack.requires.maestro}, and this is {__version__}"
    for word in pack.prefixes:
        if not word.startswith(f"{pack.name}-"):
            yield span_of(word), f"a prefix must begin with `{pack.name}-`"
    for command_name in filter(None, (pack.begin, pack.do)):
        if command_name not in pack.commands or not pack.commands[command_name].positional:
            yield span_of(command_name), f"`{command_name}` must be one of `commands`, and have a `positional`"
    for family in pack.families().values():
        for command in family.commands.values():
            yield from _run_faults(command, folder)
            faults = list(_schema_faults(command.parameters))
            yield from ((span_of(command, "parameters"), fault) for fault in faults)
            if not faults:
                yield from _naming_faults(command)


def is_newer(version: str) -> bool:
    """Whether a version is later than this engine's."""
    theirs, ours = ([*map(int, regex("[0-9]+").findall(each)), 0, 0, 0][:3] for each in (version, __version__))
    return theirs > ours


def _run_faults(command: Command, folder: str) -> Iterator[tuple[Span, str]]:
    for word in command.run:
        if word.startswith(("./", "commands/")) and not os.path.exists(os.path.join(folder, word)):
            yield span_of(word), f"the pack has no file `{word}`"
    if command.run[0] == PYTHON and not (command.run[1:] and "/" in command.run[1]):
        yield span_of(command, "run"), "`python` must be followed by a file of the pack, such as commands/main.py"


def _schema_faults(schema: dict[str, Json]) -> Iterator[str]:
    """What keeps `parameters` from being read as flags."""
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if schema.get("type", "object") != "object" or not isinstance(properties, dict) or not isinstance(required, list):
        yield "`parameters` must be the schema of an object, with a mapping of `properties` and a list `required`"
        return
    yield from (flaw.sentence for flaw in validation.flaws(schema, "parameters"))
    yield from (f"`required` names `{name}`, which is no property" for name in required if name not in [*properties])
    for name, declared in properties.items():
        if not regex("[a-z][a-z0-9]*(_[a-z0-9]+)*").fullmatch(name):
            yield f"the parameter `{name}` must be lower-case letters and digits, with `_` between words"
        elif name in _FLAGS_OF_EVERY_VERB:
            yield f"no parameter may be called `{name}`, since every verb has --{name}"
        elif not isinstance(declared, dict) or declared.get("type", "string") not in _TYPES:
            yield f"the parameter `{name}` must be a schema whose `type` is one of {', '.join(_TYPES)}"


def _naming_faults(command: Command) -> Iterator[tuple[Span, str]]:
    """The keys that name a parameter which is not there."""
    for name in filter(None, [command.positional, *command.from_file, *command.no_secrets, *command.person_flags]):
        if name not in command.properties:
            yield span_of(name), f"the command has no parameter `{name}`"
