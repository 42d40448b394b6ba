"""What a gate shows under its question: sections, which the action has as a field and as part of its prompt."""

from __future__ import annotations

from maestroctl.core.run import gates, tested, votes
from maestroctl.core.run.actions import Section
from maestroctl.core.run.locations import find_location
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.tested.counting import PASSED
from maestroctl.core.workflow.model import split_branch, tests_of
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import render_value
from maestroctl.syntax.values import as_text, clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.workflow.model import Gate
    from maestroctl.record import Json

MAX_BYTES = 2800  # of all the lines. A reply has them twice, and hosts cut it at about 10 KB.
MAX_WIDTH = 400
_BYTES_AROUND_A_LINE = 2
_POINTER = "\nTo read all of it in a terminal: "


def at_gate(
    state: State, location: StepLocation, gate: Gate, files: Files, differences: list[Section]
) -> list[Section]:
    """`differences` are the sections that only this machine can tell."""
    accepted = [f"{file} (at `{path}`)" for path, step in before(state, location, "accepted") for file in step.accepted]
    sections = [
        *(section for section in differences if section.kind != "since"),
        Section(kind="accepted", title="Changes that a person accepted as their own", lines=accepted),
        *([] if _has_only_a_clean_baseline(state, location) else of_tests(state, location)),
        *_named_values(gate, Values(state, location.sequence)),
        *(section for section in differences if section.kind == "since"),
        Section(kind="votes", title="Votes", lines=votes.so_far(state, location, files)),
    ]
    return [section for section in sections if section.lines]


def as_asked(state: State, location: StepLocation, gate: Gate) -> str:
    """The question for a worker who gets its answer, which may well refer to what the gate `shows`."""
    sections = shortened([*_named_values(gate, Values(state, location.sequence))])
    return "\n".join([gates.prompt(state, location, gate), *(line for each in sections for line in _laid_out(each))])


def _has_only_a_clean_baseline(state: State, location: StepLocation) -> bool:
    """That says nothing about any work."""
    for path, step in before(state, location, "tests"):
        place = find_location(location.sequence.flow, path)
        is_baseline = place and getattr(tests_of(place.node), "is_baseline", False)
        if not (is_baseline and step.tests and step.tests.known and step.tests.counts.keys() == {PASSED}):
            return False
    return True


def of_tests(state: State, location: StepLocation) -> list[Section]:
    """A sentence a line, so that a warning at the end of a long summary is not cut off."""
    own = location.sequence.prefix if gates.item_around(state, location) else ""
    rows = before(state, location, "tests")
    summaries = ((path[len(own) :] if path.startswith(own) else path, tested.summary(step)) for path, step in rows)
    lines = [line for path, text in summaries if text for line in f"{path}: {text}".replace(". ", ".\n  ").split("\n")]
    return [Section(kind="tests", title="Tests", lines=lines)] if lines else []


def before(state: State, location: StepLocation, having: str) -> list[tuple[str, Step]]:
    """The steps that have this field and lie before a gate, oldest first. Branches beside the gate's own do not."""
    branches = (sequence for sequence in location.sequence.outward() if sequence.branch is not None)
    around = [(split_branch(branch.path)[0] + "[", branch.prefix) for branch in branches]
    rows = [
        (path, step)
        for path, step in state.steps.having(having)
        if all(path.startswith(own) for beside, own in around if path.startswith(beside))
    ]
    return sorted(rows, key=lambda row: row[1].order)


def _named_values(gate: Gate, values: Values) -> Iterator[Section]:
    """The sections of a gate's `shows`. A missing value has none, since "none" would be a claim."""
    for title, template in gate.shows.items():
        if (value := render_value(template, values)) is not None:
            yield Section(kind="value", title=title, lines=_lines_of(value) or ["none"])


def _lines_of(value: Json) -> list[str]:
    if isinstance(value, list):
        return [f"- {_one_line(item)}" for item in items_of(value)]
    if isinstance(value, dict):
        return [f"{name}: {_one_line(item)}" for name, item in sorted(value.items())]
    lines = [line if line.strip() else "" for line in as_text(value).rstrip().splitlines()]
    return [line for before, line in zip(["", *lines], lines) if line or before]


def items_of(values: list[Json]) -> Iterator[Json]:
    """Lists within the list are opened, so that one heading can gather those of several steps."""
    for value in values:
        if isinstance(value, list):
            yield from items_of(value)
        elif value not in (None, ""):
            yield value


def _one_line(item: Json) -> str:
    if isinstance(item, dict) and item.keys() >= {"file", "severity", "text"}:  # a finding
        place = ":".join(as_text(item[key]) for key in ("file", "line") if item.get(key))
        item = f"{place} ({as_text(item['severity'])}) {as_text(item['text'])}"
    return " ".join(as_text(item.get("title") or item if isinstance(item, dict) else item).split())


def shortened(sections: list[Section]) -> list[Section]:
    """The sections within MAX_BYTES. They take a line each in turn, so that a long one cannot crowd out another."""
    kept: list[list[str]] = [[] for _ in sections]
    room, growing = MAX_BYTES, list(zip(sections, kept))
    while growing:
        turn, growing = growing, []
        for section, lines in turn:
            if len(lines) < len(section.lines):
                line = " ".join(clip(section.lines[len(lines)], MAX_WIDTH).splitlines())
                if (size := len(jsontext.encode(line).encode(errors="replace")) + _BYTES_AROUND_A_LINE) <= room:
                    room -= size
                    lines.append(line)
                    growing.append((section, lines))
    return [
        Section(kind=section.kind, title=section.title, lines=lines, more=len(section.lines) - len(lines))
        for section, lines in zip(sections, kept)
    ]


def text_of(sections: list[Section], command: str) -> str:
    """Every line is indented under its heading, so no agent's text can pass for one. `command` shows the rest."""
    text = "\n".join(line for section in sections for line in _laid_out(section))
    return text + _POINTER + command if any(each.more or each.kind == "code" for each in sections) else text


def without_pointer(prompt: str) -> str:
    """For someone who has followed it."""
    text, pointer, command = prompt.rpartition(_POINTER)
    return text if pointer and "\n" not in command else prompt


def _laid_out(section: Section) -> list[str]:
    rest = [f"(and {section.more:,} more)"] if section.more else []
    return [f"{section.title}:", *(f"  {line}" for line in (*section.lines, *rest))]
