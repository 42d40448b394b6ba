"""What may come next on a command line. The reader of real calls says which flag a word belongs to."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Callable, NamedTuple

from maestroctl import Deferred
from maestroctl.errors import Problem
from maestroctl.frontends.cli.flags import CommandLine, flag_of, takes_a_bare_slug, takes_a_file
from maestroctl.record import Choice, Json
from maestroctl.system.project import Project, packs, store
from maestroctl.system.project.library import SUFFIXES, Library
from maestroctl.verbs import pack_commands, registry
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Answering, GateRecord
from maestroctl.verbs.inspect import Status
from maestroctl.verbs.registry import Verb

if TYPE_CHECKING:
    from maestroctl.features.install import catalog
    from maestroctl.verbs.inspect import status
    from maestroctl.verbs.session import pinning
else:
    catalog = Deferred("features.install.catalog")
    pinning = Deferred("verbs.session.pinning")
    status = Deferred("verbs.inspect.status")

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
    bare_field = "slug" if takes_a_bare_slug(line.verb) else line.verb.POSITIONAL
    is_bare = name == bare_field and before[-1] != flag_of(name or "") and not attached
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


class Names:
    """The names that a project has for a flag's value, with their descriptions. `given` is what the line has."""

    def __init__(self, context: Context, verb: type[Verb], given: dict[str, str]) -> None:
        self.context = context
        self.verb = verb
        self.given = given

    def slugs(self) -> dict[str, str]:
        return dict.fromkeys(store.slugs(self.context.project), "")

    def tasks(self) -> dict[str, str]:
        return dict.fromkeys(store.task_ids(self.context.project), "")

    def workflows(self) -> dict[str, str]:
        return {name: "" for name in Library(self.context.project).names() if not name.endswith(SUFFIXES)}

    def first_words(self) -> dict[str, str]:
        """Only the first of a person's words can be a name."""
        return {} if "words" in self.given else {**self.workflows(), **self.slugs()}

    def packs(self) -> dict[str, str]:
        return dict.fromkeys([*packs.every(self.context.project), "all"], "")

    def stacks(self) -> dict[str, str]:
        return dict.fromkeys([*catalog.Catalog().stacks, "all"], "")

    def inputs(self) -> dict[str, str]:
        if "workflow" not in self.given:
            return {}
        flow = pinning.compile_file(self.context, pinning.find_workflow(self.context, self.given["workflow"])).flow
        return {f"{name}=": declared.description for name, declared in flow.workflow.inputs.items()}

    def steps(self) -> dict[str, str]:
        """Only a step that waits can be answered."""
        run = self._run()
        if issubclass(self.verb, Answering):
            return {row["step"]: f"waits on {row['on']}" for row in run["waiting"]}
        return {path: step["status"] for path, step in run["steps"].items()}

    def options(self) -> dict[str, str]:
        waiting = self._run()["waiting"] if issubclass(self.verb, GateRecord) else []
        gates = (row for row in waiting if row["step"] == self.given.get("step", row["step"]))
        return {option["id"]: option["label"] for row in gates for option in row.get("options", [])}

    def _run(self) -> dict[str, Json]:
        return status.status(self.context, Status(slug=self.given.get("slug", "")))


# A flag means the same in every verb, so its names go by the flag.
NAMES: dict[str, Callable[[Names], dict[str, str]]] = {
    "slug": Names.slugs,
    "feature": Names.slugs,
    "words": Names.first_words,
    "task": Names.tasks,
    "task_and_text": Names.tasks,
    "workflow": Names.workflows,
    "paths": Names.workflows,
    "pack": Names.packs,
    "stack": Names.stacks,
    "input": Names.inputs,
    "step": Names.steps,
    "option": Names.options,
}
