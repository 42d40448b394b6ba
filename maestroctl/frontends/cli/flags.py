"""Read a command line over the verb table. argparse would refuse a value that starts with a dash, and cost 10 ms."""

from __future__ import annotations

import os
import sys

from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import Refused, Usage, did_you_mean
from maestroctl.record import Choice, Flag, ListOf, Number
from maestroctl.syntax.values import show
from maestroctl.system.project import Project
from maestroctl.verbs import registry
from maestroctl.verbs.registry import JSON_LIST, JSON_OBJECT, OUTPUT, PROSE, OnRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator

    from maestroctl.record import Field
    from maestroctl.verbs.registry import Verb


def flag_of(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def takes_a_file(declared: Field) -> bool:
    return getattr(declared.shape, "item", declared.shape) in (PROSE, OUTPUT, JSON_OBJECT, JSON_LIST)


def takes_a_bare_slug(verb: type[Verb]) -> bool:
    return "slug" in verb.FIELDS and not verb.POSITIONAL


def finds_its_run(verb: type[Verb]) -> bool:
    """Only a verb that reads may go without a slug, since the wrong run then costs nothing."""
    return issubclass(verb, OnRun) and verb.MCP == "reads"


def words_for(values: dict[str, Any], verb: type[Verb]) -> list[str]:
    """The flags that would give these values. Defaults need none."""
    words = []
    for name, value in values.items():
        if value != verb.FIELDS[name].default:
            for item in value if isinstance(value, list) else [value]:
                words += [flag_of(name)] if item is True else [flag_of(name), str(item)]
    return words


class CommandLine:
    """A flag given twice keeps its last value, so a served `reply` can be overridden by adding to it."""

    def __init__(self, *, reads_stdin: bool = True) -> None:
        self.reads_stdin = reads_stdin  # else `-` is a value like any other
        self.verb: type[Verb] | None = None
        self.family: str | None = None  # the first word of a verb that has two
        self.members: dict[str, type[Verb]] = {}  # the verbs of that family
        self.unread: list[str] = []
        self.wants_all = False  # help on every verb
        self.root: str | None = None
        self.wants: str | None = None  # "help" or "version"
        self.given: dict[str, list[tuple[str, bool]]] = {}  # each value, and whether it names a file

    def read(self, arguments: Iterable[str]) -> None:
        self.unread = list(arguments)[::-1]
        words = (self.unread.pop() for _ in range(len(self.unread)))
        for word in words:
            flag, equals, attached = word.partition("=")
            if word in ("--help", "-h") or (word == "help" and self.verb is None):
                self.wants = "help"
            elif word == "--all" and self.wants == "help" and self.verb is None:
                self.wants_all = True
            elif word == "--version" and not (self.verb and "version" in self.verb.FIELDS):
                self.wants = "version"
            elif flag == "--root":
                self.root = attached if equals else self._value(flag, words)
            elif self.verb is None:
                self._name(word)
            elif word == "--" and self.verb.POSITIONAL:
                for rest in words:
                    self.given.setdefault(self.verb.POSITIONAL, []).append((rest, False))
            elif self.verb.POSITIONAL and len(flag.split()) > 1:  # a sentence, though it may open with a dash
                self.given.setdefault(self.verb.POSITIONAL, []).append((word, False))
            elif word.startswith("--"):
                self._flag(self.verb, flag, attached if equals else None, words)
            elif self.verb.POSITIONAL and (
                not word.startswith("-") or self._is_stdin(self.verb, self.verb.POSITIONAL, word)
            ):
                self.given.setdefault(self.verb.POSITIONAL, []).append((word, False))
            elif self._is_a_slug(self.verb, word):
                self.given["slug"] = [(word, False)]
            else:
                raise self.misuse(f"{self.verb.NAME} does not take the argument {show(word)}")

    def _is_a_slug(self, verb: type[Verb], word: str) -> bool:
        """Not after a flag's value, of which it may be a second word that lacks its quotes."""
        follows_a_value = any(not isinstance(verb.FIELDS[name].shape, Flag) for name in self.given)
        is_named_later = any(later.partition("=")[0] == "--slug" for later in self.unread)
        return takes_a_bare_slug(verb) and not (word.startswith("-") or follows_a_value or is_named_later)

    def _is_stdin(self, verb: type[Verb], name: str, word: str) -> bool:
        return word == "-" and self.reads_stdin and takes_a_file(verb.FIELDS[name])

    def _name(self, word: str) -> None:
        name = f"{self.family} {word}" if self.family else word
        self.verb = self.members.get(name) if self.family else registry.find(name)
        if self.verb is None and not self.family and (members := self._family(word)):
            self.family, self.members = word, members
        elif self.verb is None:
            from maestroctl.system.project import packs

            known = self.members or [*registry.reserved_words(), *packs.every(self.project())]
            raise self.misuse(f"there is no verb {show(name)}{did_you_mean(name, known)}")

    def _family(self, word: str) -> dict[str, type[Verb]]:
        """The verbs that begin with this word: the engine's, else a pack's."""
        if word in registry.reserved_words():
            return registry.family(word)
        from maestroctl.verbs import pack_commands

        return pack_commands.family(self.project(), word)

    def project(self) -> Project:
        """The project whose packs the line may name. Its --root may be among the words that are still unread."""
        ahead = self.unread[::-1]
        roots = [self.root]
        for word, following in zip(ahead, [*ahead[1:], ""]):
            flag, equals, attached = word.partition("=")
            if flag == "--root":
                roots.append(attached if equals else following)
        return Project.find(next((root for root in reversed(roots) if root and os.path.isdir(root)), None))

    def misuse(self, message: str) -> Usage:
        verb = f"{self.verb.NAME} " if self.verb else f"{self.family} " if self.family else ""
        return Usage("usage", message, f"`maestroctl {verb}--help` shows how to use it.")

    def _value(self, flag: str, words: Iterator[str]) -> str:
        value = next(words, None)
        if value is None:
            raise self.misuse(f"{flag} needs a value")
        return value

    def _flag(self, verb: type[Verb], flag: str, attached: str | None, words: Iterator[str]) -> None:
        known = {flag_of(name): name for name in verb.FIELDS}
        twins = {f"{flag}-file": name for flag, name in known.items() if takes_a_file(verb.FIELDS[name])}
        name = known.get(flag) or twins.get(flag)
        if name is None:
            raise self.misuse(f"{verb.NAME} has no flag {flag[:60]}{did_you_mean(flag, [*known, *twins, '--root'])}")
        if isinstance(verb.FIELDS[name].shape, Flag):
            if attached is not None:
                raise self.misuse(f"{flag} takes no value")
            attached = ""
        value = self._value(flag, words) if attached is None else attached
        self.given.setdefault(name, []).append((value, flag in twins))

    def parameters(self) -> Verb:
        """The verb with its values. Stdin and files are read only now, when the line is known to be sound."""
        verb = self.verb
        assert verb
        if "slug" not in self.given and finds_its_run(verb):
            from maestroctl.verbs.inspect.obvious import obvious_run

            self.given["slug"] = [(obvious_run(Project.find(self.root), verb.NAME), False)]
        missing = [name for name, declared in verb.FIELDS.items() if declared.required and name not in self.given]
        if missing:
            needs = (f"a {name}" if name == verb.POSITIONAL else flag_of(name) for name in missing)
            raise self.misuse(f"{verb.NAME} needs {' and '.join(needs)}")
        several = {name for name in self.given if isinstance(verb.FIELDS[name].shape, ListOf)}
        if verb.POSITIONAL not in several and len(self.given.get(verb.POSITIONAL or "", ())) > 1:
            raise self.misuse(f"{verb.NAME} takes one {verb.POSITIONAL}")
        given = {name: values if name in several else values[-1:] for name, values in self.given.items()}
        from_stdin = [n for n, values in given.items() for v, _ in values if self._is_stdin(verb, n, v)]
        if len(from_stdin) > 1:
            raise self.misuse(f"only one flag can read stdin, not {' and '.join(map(flag_of, from_stdin))}")
        values = {name: [self._convert(name, verb.FIELDS[name], *pair) for pair in given[name]] for name in given}
        return verb(**{name: found if name in several else found[0] for name, found in values.items()})

    def _number(self, flag: str, shape: Number, value: str) -> float:
        digits = value[value.startswith("-") :].replace(".", "", 0 if shape.whole else 1)
        if not (digits.isascii() and digits.isdigit() and len(value) < 12):
            raise self.misuse(f"{flag} takes a {'whole number' if shape.whole else 'number'}, not {show(value)}")
        if shape.least is not None and float(value) < shape.least:
            raise self.misuse(f"{flag} must be {shape.least} or more")
        return int(value) if shape.whole else float(value)

    def _convert(self, name: str, declared: Field, value: str, is_file: bool) -> Any:
        flag = flag_of(name)
        if isinstance(declared.shape, Flag):
            return True
        if isinstance(declared.shape, Number):
            return self._number(flag, declared.shape, value)
        shape = getattr(declared.shape, "item", declared.shape)
        if isinstance(shape, Choice) and value not in shape.words:
            advice = did_you_mean(value, shape.words)
            taker = self.verb.NAME if self.verb and name == self.verb.POSITIONAL else flag
            raise self.misuse(f"{taker} takes one of {', '.join(shape.words)}, not {show(value)}{advice}")
        errors = "replace" if declared.shape is OUTPUT else "strict"
        try:
            if takes_a_file(declared) and (is_file or (value == "-" and self.reads_stdin)):
                return _read(flag, value).decode("utf-8-sig", errors)
            return value.encode(errors="surrogateescape").decode(errors=errors)
        except UnicodeDecodeError:
            raise Usage("bad_text", f"the value of {flag} is not UTF-8", "Save or send it as UTF-8.") from None


def _read(flag: str, path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            if file.isatty():
                print(f"Type the value of {flag}, then Ctrl-D.", file=sys.stderr)
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Usage("bad_file", f"{flag}: cannot read {path}: {error.strerror}", "Check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise Refused("limit", f"the value of {flag} is over the limit of 8 MB", "Put large results in a file.")
    return data
