"""A pack's commands as verbs, so that flags, help, completion and admission treat them as the engine's own."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import ClassVar, NamedTuple

from maestroctl import __version__
from maestroctl.core import validation
from maestroctl.errors import Setup, Usage
from maestroctl.features.packs import manifest
from maestroctl.record import FLAG, REQUIRED, TEXT, Choice, Field, Json, ListOf, Number, Shape, field
from maestroctl.syntax import jsontext
from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project, assets, packs
from maestroctl.verbs import registry
from maestroctl.verbs.registry import JSON_LIST, JSON_OBJECT, PROSE, Verb
from maestroctl.wording import first_of


class PackCommand(Verb):
    HANDLER = "frontends.cli.pack_command:run"
    FOLDER: ClassVar[str]
    REQUIRES: ClassVar[list[str]]  # other packs
    DECLARED: ClassVar[manifest.Command]

    def inputs(self) -> list[tuple[str, str]]:
        values = {name: getattr(self, _field_name(name)) or "" for name in self.DECLARED.no_secrets}
        return [(f"the {name}", jsontext.encode(value)) for name, value in values.items()]

    def parameters(self) -> dict[str, Json]:
        """What the command reads: the flags that were given, and the defaults of the others."""
        found = {}
        for name, declared in self.DECLARED.properties.items():
            if (key := _field_name(name)) in vars(self):
                found[name] = _decoded(name, self.FIELDS[key].shape, getattr(self, key))
            elif "default" in declared:
                found[name] = declared["default"]
        if faults := validation.schema_faults(self.DECLARED.parameters, found, "parameters"):
            raise self.misuse(first_of(faults))
        return found


class Family(NamedTuple):
    """The commands that share a first word."""

    description: str
    verbs: dict[str, type[Verb]]


def checked(folder: str, name: str | None = None) -> manifest.Pack:
    """The pack in a folder. Raises Setup if its manifest has faults, or if it takes a first word of the engine's."""
    pack = manifest.load(folder, name)
    for word in (pack.name, *pack.prefixes):
        if word in registry.reserved_words():
            message = f"the pack in {folder} takes the name `{word}`, which is a verb of the engine"
            raise Setup("bad_pack", message, "Give the pack another name.")
    return pack


def remembered(project: Project, name: str, folder: str) -> manifest.Pack:
    """The checked pack, from the project's cache while its files are unchanged. To check one takes up to 20 ms."""
    parts = ("cache", "packs", f"{name}.json")
    key = [__version__, assets.PACKAGE, folder, packs.code_stamp(folder)]
    if (cached := files.read_object(project.path(LOCAL, *parts))).get("key") == key:
        return manifest.Pack.load(cached["pack"])
    pack = checked(folder, name)
    if os.path.isdir(project.path(LOCAL)):  # to make it would turn any folder into a project
        with suppress(OSError):
            data = jsontext.encode({"key": key, "pack": pack.dump()}).encode()
            files.write_whole(project.local_for_writing(*parts), data)
    return pack


def families(folder: str) -> dict[str, Family]:
    """A pack's commands by their first word. Raises Setup."""
    return _families(checked(folder, os.path.basename(folder)), folder)


def _families(pack: manifest.Pack, folder: str) -> dict[str, Family]:
    found = {}
    for word, family in pack.families().items():
        verbs = (_verb(f"{word} {name}", command, pack, folder) for name, command in family.commands.items())
        found[word] = Family(family.description, {verb.NAME: verb for verb in verbs})
    return found


def family(project: Project, word: str) -> dict[str, type[Verb]]:
    """The commands that begin with this word. Raises Setup if their pack is at fault."""
    for name, folder in packs.answering_to(project, word).items():
        if found := _families(remembered(project, name, folder), folder).get(word):
            return found.verbs
    return {}


def listed(folders: dict[str, str]) -> dict[str, Family]:
    """The commands of these packs. A pack that is at fault is listed with that, and hides no other."""
    found = {}
    for name, folder in folders.items():
        try:
            found.update(families(folder))
        except Setup as fault:
            found[name] = Family(f"Unusable: {fault.message}", {})
    return found


def _verb(name: str, command: manifest.Command, pack: manifest.Pack, folder: str) -> type[Verb]:
    fields = {_field_name(parameter): _field(command, parameter) for parameter in command.properties}
    traits = {
        "__doc__": command.description.strip(),
        "NAME": name,
        "EXAMPLE": f"{name} {command.example}".strip(),
        "POSITIONAL": command.positional and _field_name(command.positional),
        "PUBLIC": command.public,
        "PRINTS_TEXT": command.prints == "text",
        "FOR_A_PERSON": command.person,
        "ALSO_A_STEP": command.also_a_step,
        "PERSONS_FLAGS": tuple(map(_field_name, command.person_flags)),
        "RESUMES": command.resumes,
        "FOLDER": folder,
        "REQUIRES": pack.requires.packs,
        "DECLARED": command,
    }
    return type("Command", (PackCommand,), {**traits, **fields})


def _field_name(parameter: str) -> str:
    """A parameter's name as a field. One that a method has gets a `_`, which its flag leaves out."""
    return f"{parameter}_" if hasattr(PackCommand, parameter) else str(parameter)


def _field(command: manifest.Command, name: str) -> Field:
    declared = command.properties[name]
    default = REQUIRED if name in command.parameters.get("required", ()) else None
    text = PROSE if name in command.from_file else TEXT
    made: Field = field(_shape(declared, text), str(declared.get("description", "")), default=default)
    return made


def _shape(schema: Json, text: Shape) -> Shape:
    kind, items = schema.get("type", "string"), schema.get("items")
    if kind == "string":
        return Choice(*map(str, schema["enum"])) if isinstance(schema.get("enum"), list) else text
    if kind == "boolean":
        return FLAG
    if kind in ("integer", "number"):
        return Number(whole=kind == "integer", least=schema.get("minimum"))
    if kind == "array" and isinstance(items, dict) and items.get("type") == "string":
        return ListOf(_shape(items, text))
    return JSON_LIST if kind == "array" else JSON_OBJECT


def _decoded(name: str, shape: Shape, value: Json) -> Json:
    if shape not in (JSON_LIST, JSON_OBJECT):
        return value
    kind, expected = (list, "list") if shape is JSON_LIST else (dict, "object")
    cause = ""
    try:
        if isinstance(data := jsontext.decode(value), kind):
            return data
    except ValueError as error:
        cause = f": {error}"
    message = f"--{name.replace('_', '-')} must be a JSON {expected}{cause}"
    raise Usage("bad_json", message, "Mend it, and send it again.")
