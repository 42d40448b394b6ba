"""The layout of a classic `state.yaml`, and reading one."""

from __future__ import annotations

import re
from datetime import datetime, timezone
from typing import Any, Iterator, NamedTuple, NoReturn, Tuple

from maestroctl.core.run.state import DONE, FAILED, RUNNING, STATUS
from maestroctl.core.workflow.findings import Findings, Source
from maestroctl.core.workflow.model import WORD, split_branch
from maestroctl.core.workflow.read import Reader
from maestroctl.record import (
    OBJECT,
    TEXT,
    TEXTS,
    Choice,
    Json,
    ListOf,
    MapOf,
    Nested,
    Number,
    R,
    Record,
    Shape,
    Text,
    field,
)
from maestroctl.syntax import jsontext, yaml
from maestroctl.syntax.values import clip

Keys = Tuple[str, ...]

COUNT = Number(least=0, most=10**9)
PATH = Text(pattern=r"[^\x00-\x1f\x7f-\x9f]{1,900}", expected="a path")
TIME = Text("time")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[-+]\d\d:?\d\d)?")


class Unreadable(Exception):
    """The message goes on from the file's name."""


class Pin(Record):
    file: str = field(PATH, "The workflow's file.")
    sha256: str = field(TEXT, "Of its bytes.", default="")


class Frame(Record):
    workflow: str = field(PATH, "The subworkflow's file.", default="")
    sha256: str = field(TEXT, "Of its bytes.", default="")
    inputs: dict[str, Json] = field(OBJECT, "What it was entered with.", default={})


class Memory(Record):
    snapshot: str = field(PATH, "A file beside the ledger.", default="")
    sha256: str = field(TEXT, "Of its bytes.", default="")


class Note(Record):
    at: str = field(TIME, "When it was made.")
    text: str = field(TEXT, "The note.")
    at_steps: list[str] = field(TEXTS, "The steps that were active then.", default=[])


class Run(Record):
    status: str = field(Choice(RUNNING, DONE, FAILED), "Where the run stands.")
    cursors: list[str] = field(ListOf(PATH, single=True), "The active steps.", default=[])
    outputs: dict[str, Json] = field(OBJECT, "What it gave, once done.", default={})
    reason: str = field(TEXT, "Why it failed.", default="")


class Branch(Record):
    status: str = field(STATUS, "Where it stands.")
    outputs: dict[str, Json] = field(OBJECT, "What it gave.", default={})
    reason: str = field(TEXT, "Why it failed.", default="")


class Ask(Record):
    kind: str = field(Choice("fail", "exhausted", "branch_fail"), "Which recovery gate waits.")
    reason: str = field(TEXT, "What went wrong.", default="")
    branch: str = field(TEXT, "The branch that failed.", default="")


class Step(Record):
    status: str = field(STATUS, "`pending` also while it is served, and after a reset.")
    attempts: int = field(COUNT, "The visit's failed attempts.", default=0)
    visits: int = field(COUNT, "How often it has been entered.")
    outputs: dict[str, Json] = field(OBJECT, "Its latest outputs.")
    artifact: list[str] = field(ListOf(PATH, single=True), "The files that it left.", default=[])
    reason: str = field(TEXT, "Why it failed.", default="")
    branches: dict[str, Branch] = field(MapOf(Nested(Branch), key=WORD), "A parallel step's.", default={})
    pending_ask: Ask | None = field(Nested(Ask), "The recovery gate that it waits at.", default=None)


class Answer(Record):
    step: str = field(PATH, "The gate.")
    option: str = field(WORD, "What was chosen.")
    input: str | None = field(TEXT, "The text that was typed.", default=None)
    at: str = field(TIME, "When.")


class Ledger(Record):
    version: int = field(Number(least=1, most=1), "The only one that there is.")
    slug: str = field(TEXT, "The run's name.")
    workflow: Pin = field(Nested(Pin), "What the run began in.")
    frames: dict[str, Frame] = field(MapOf(Nested(Frame), key=PATH), "The subworkflows entered.", default={})
    memory: Memory = field(Nested(Memory), "The memory as the run began with it.", default=Memory())
    notes: list[Note] = field(ListOf(Nested(Note)), "Oldest first.", default=[])
    created_at: str = field(TIME, "When the run began.")
    updated_at: str = field(TIME, "When it last changed.", default="")
    inputs: dict[str, Json] = field(OBJECT, "The run's inputs, `slug` among them.", default={})
    run: Run = field(Nested(Run), "The run as a whole.")
    steps: dict[str, Step] = field(MapOf(Nested(Step), key=PATH), "By path, in the order of first entry.")
    gates: list[Answer] | None = field(ListOf(Nested(Answer)), "Every choice, oldest first.", default=None)


class Unknown(NamedTuple):
    """A field that is not in the layout. `words` are all the keys and texts inside it."""

    keys: Keys
    words: frozenset[str]

    @property
    def name(self) -> str:
        return ".".join(self.keys)


def read(data: bytes) -> tuple[Ledger, list[Unknown]]:
    """Read a classic ledger. Raises Unreadable."""
    try:
        text = yaml.normalize(data.decode())
        tree = yaml.parse(text, max_depth=2 * jsontext.MAX_DEPTH, max_entries=float("inf"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"is not UTF-8 (see line {line})") from None
    except yaml.YamlError as error:
        raise Unreadable(f"is not valid YAML ({error})") from None
    reader = _Reader(Source("", text), tree)
    ledger = reader.record(Ledger, tree, "the ledger")
    if ledger.gates is None and not (text.endswith("\n") and _has_no_use_for_gates(ledger)):
        raise Unreadable("is cut short: it has no `gates`, which comes last")
    ledger.run.cursors = _cursors(ledger) if ledger.run.status == RUNNING else []
    if ledger.run.status == RUNNING and not ledger.run.cursors:
        raise Unreadable("says that the run is running, and has no `run.cursors`")
    return ledger, reader.unknown


def _cursors(ledger: Ledger) -> list[str]:
    """A parallel step that waits at a failed branch's gate is active, be it listed or not."""
    asking = (path for path, step in ledger.steps.items() if step.pending_ask and step.pending_ask.branch)
    waiting = [path for path in asking if ledger.steps[path].status == RUNNING]
    return list(dict.fromkeys([*(split_branch(path)[0] for path in ledger.run.cursors), *waiting]))


def _has_no_use_for_gates(ledger: Ledger) -> bool:
    chose = any("choice" in step.outputs for step in ledger.steps.values())
    return not chose and all(path in ledger.steps for path in ledger.run.cursors)


def _walk(node: yaml.Node, keys: Keys = ()) -> Iterator[tuple[Keys, yaml.Node]]:
    yield keys, node
    if isinstance(node, yaml.Mapping):
        for key, value in node.values.items():
            yield (*keys, key), node.keys[key]
            yield from _walk(value, (*keys, key))
    elif isinstance(node, yaml.Sequence):
        for index, item in enumerate(node.items):
            yield from _walk(item, (*keys, str(index)))


class _Reader(Reader):
    """Stops at the first fault, and lists unknown keys rather than refusing them."""

    def __init__(self, source: Source, tree: yaml.Node) -> None:
        super().__init__(source, Findings())
        self.keys = {id(node): keys for keys, node in _walk(tree)}
        self.unknown: list[Unknown] = []

    def report(self, node: yaml.Node, rule: str, message: str) -> NoReturn:
        name = clip(".".join(self.keys.get(id(node), ())), 200)
        where = f"line {self.source.position(node.start)[0]}" + (f", {name}" if name else "")
        how = "cut short or damaged" if rule == "missing-key" else "damaged"
        raise Unreadable(f"is {how} ({where}): {message}")

    def located(self, node: yaml.Scalar) -> str:
        return str(super().located(node))

    def read(self, shape: Shape, node: yaml.Node, what: str) -> Any:
        value = super().read(shape, node, what)
        if shape is TIME:
            return _in_utc(value) or self.wrong(node, what, "a time such as 2026-12-31T09:00:00Z")
        if shape is OBJECT:
            try:
                jsontext.check(value)
            except ValueError as error:
                self.report(node, "type", f"{what} cannot be kept: {error}")
        return value

    def unknown_key(self, cls: type[Record], key: yaml.Scalar, variant: object) -> None:
        """`placed` lists it, with its value."""

    def placed(self, record: R, node: yaml.Node, faults: set[str]) -> R:
        if not isinstance(node, yaml.Mapping):  # in a workflow, a name with nothing after it takes all the defaults
            self.report(node, "missing-key", "it is empty")
        for key in node.values:
            if key not in record.FIELDS:
                words = frozenset(part.text for _, part in _walk(node.values[key]) if isinstance(part, yaml.Scalar))
                self.unknown.append(Unknown((*self.keys[id(node)], key), words))
        return record


def _in_utc(text: str) -> str | None:
    match = _TIME.fullmatch(text)
    try:
        moment = match and datetime.strptime(f"{match[1]}T{match[2]}{match[3] or 'Z'}", "%Y-%m-%dT%H:%M:%S%z")
        return moment.astimezone(timezone.utc).isoformat().replace("+00:00", "Z") if moment else None
    except (ValueError, OverflowError):
        return None
