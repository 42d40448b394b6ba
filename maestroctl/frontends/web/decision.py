"""The calls of the page on which a person decides a gate: the question, and all that `answer` would show, as data."""

from __future__ import annotations

import json
from functools import lru_cache
from threading import Lock
from time import monotonic
from typing import Iterator

from maestroctl.core.run import gates, showing, tested
from maestroctl.core.run.actions import Section
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.serving import ActionBuilder
from maestroctl.core.workflow.model import Gate, split_branch
from maestroctl.errors import Refused
from maestroctl.frontends.web import answers
from maestroctl.frontends.web.calls import Given, call, if_changed
from maestroctl.frontends.web.differences import Differences
from maestroctl.frontends.web.watch import ReadOnlyStore
from maestroctl.record import Json
from maestroctl.syntax.template import render_value
from maestroctl.syntax.values import as_text
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.answering.shown import looking_at
from maestroctl.verbs.answering.waiting import Waiting
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs
from maestroctl.verbs.session import last_look

LOOK_AGAIN = 2  # seconds. Any file of the project may change what is asked.
_KINDS = ("gate", needs.VOTES, "recovery")
_AS_LINES = ("accepted", "value")  # the other kinds of section have data of their own


@call("decision")
def decision(context: Context, given: Given) -> Json:
    """The `need` of `slug` as `asked`, which is null if it no longer waits. `others` are the run's other needs."""
    look = _look(context, given)
    with look.lock:
        waiting = look.waiting
        form = answers.form(waiting, given.via) if waiting else {}

        def answer() -> dict[str, Json]:
            need = {key: look.row.get(key) for key in ("id", "step", "item")}
            need["asked_at"] = look.row.get("since")
            return {"asked": waiting and {**need, **form, **Asked(waiting).page()}, "others": look.others}

        return if_changed(given, (look.row.get("id"), look.others, form, waiting and waiting.action), answer)


@call("decision-lines")
def decision_lines(context: Context, given: Given) -> Json:
    """The `hunks` of a file that `decision` has listed under this `key`. With `whole`, its unchanged lines too."""
    look = _look(context, given)
    with look.lock:
        differences = look.waiting and Asked(look.waiting).differences
        found = differences and differences.lines_of(given.need("key", str), bool(given.maybe("whole", bool)))
    if not found:
        raise Refused("stale", "this file's diff has changed since it was listed")
    return found


class _Look:
    """A run's needs at one moment."""

    def __init__(self, context: Context, slug: str, id: str) -> None:
        own = context.afresh()
        own.stores[slug] = ReadOnlyStore(own.project, slug)
        found = needs.of_run(own, slug)
        need = next((need for need in found if need.id == id and need.kind in _KINDS), None)
        self.row = need.row(context) if need else {}
        self.others = [other.row(context) for other in found if other is not need]
        self.waiting = Waiting(looking_at(own, slug), need.step or "") if need else None
        self.lock = Lock()


def _look(context: Context, given: Given) -> _Look:
    slug = given.need("slug", str)
    moment = RunStore(context.project, slug).stamp(), monotonic() // LOOK_AGAIN
    return _look_at(context, slug, given.need("need", str), moment)


@lru_cache(4)
def _look_at(context: Context, slug: str, id: str, moment: object) -> _Look:
    return _Look(context, slug, id)


class Asked:
    def __init__(self, waiting: Waiting) -> None:
        self.waiting, self.session, self.state = waiting, waiting.session, waiting.session.state
        self.facts = self.session.facts()
        self.builder = ActionBuilder(self.session.flow, self.state, self.facts)
        self.location = location_at(self.session.flow, split_branch(waiting.step)[0])
        self.recovery = self.session.hold() or self.state.questions.get(waiting.step)
        self.differences = Differences(self.session, self.recovery or self.state.attempts[waiting.step])

    def page(self) -> dict[str, Json]:
        return {
            **(self._of_a_recovery_gate() if self.recovery else self._of_a_gate()),
            "workflow": self.state.workflow,
            "options": self._options(),
            "tests": list(self._tests()),
            "change": self.differences.change(),
            "since": self.differences.since(),
            "command": self.session.context.command("answer", self.state.slug, "--step", self.waiting.step),
        }

    def _of_a_recovery_gate(self) -> dict[str, Json]:
        assert self.recovery
        approved = self.state.approvals[self.recovery.step].files if self.recovery.kind == "changed" else {}
        return {
            "recovery": self.recovery.kind,
            "question": gates.recovery_prompt(self.recovery),
            "output": self.builder.last_words(self.recovery).strip("\n"),
            "files": self._files([*approved]),
            "shows": [],
            "findings": [],
        }

    def _of_a_gate(self) -> dict[str, Json]:
        gate, attempt = self.location.node, self.state.attempts[self.waiting.step]
        assert isinstance(gate, Gate)
        values = Values(self.state, self.location.sequence)
        named = {title: render_value(template, values) for title, template in gate.shows.items()}
        sections = self.builder.sections(self.location, attempt)
        listed = [each for each in sections if each.kind in _AS_LINES]
        placed = {title: value for title, value in named.items() if attempt.trees and _are_findings(value)}
        return {
            "recovery": None,
            "question": gates.prompt(self.state, self.location, gate),
            "deadline": attempt.sleep and {"until": attempt.sleep.until, "to": gate.on_timeout},
            "files": self._files(last_look.up_for_approval(self.state, self.location, self.facts.files)),
            "shows": [_section(each, named.get(each.title)) for each in listed if each.title not in placed],
            "uncommitted": [line for each in sections if each.kind == "uncommitted" for line in each.lines],
            "findings": self._findings(attempt.trees, placed) if attempt.trees else [],
        }

    def _options(self) -> list[dict[str, Json]]:
        action = self.waiting.action
        chosen = {"id": action.get("option"), "label": action.get("option"), "input": action.get("field")}
        return [{**offer, **self._ballot(offer["id"])} for offer in action.get("options", [chosen])]

    def _ballot(self, option: str) -> dict[str, Json]:
        if not (ballot := self.waiting.ballots.get(option)):
            return {}
        cast, standing = self.state.steps[ballot.step].votes if ballot.option.quorum > 1 else [], ballot.votes()
        votes = [
            {"who": vote.who, "via": vote.via, "text": vote.input, "counts": vote in standing}
            for vote in cast
            if vote.option == option
        ]
        needed = ballot.needs if ballot.option.is_restricted else None
        return {"approves": [*ballot.files], "needs": needed, "quorum": ballot.option.quorum, "votes": votes}

    def _files(self, paths: list[str]) -> list[dict[str, Json]]:
        """Each has its `hash`, and its `text` if that may be shown."""
        project = self.session.context.project
        files = {file: entry for path in paths for file, entry in last_look.copy_of(project, path).items()}
        return [{"path": file, **entry} for file, entry in files.items()]

    def _tests(self) -> Iterator[dict[str, Json]]:
        for path, step in showing.before(self.state, self.location, "tests"):
            if step.tests and (summary := tested.summary(step)):
                seen = {key: getattr(step.tests, key) for key in ("known", "counts", "names", "is_partial")}
                yield {"step": path, "status": step.status, "summary": summary, **seen}

    def _findings(self, trees: dict[str, str], named: dict[str, Json]) -> list[dict[str, Json]]:
        """Those of the steps before the gate, and those that it `shows`, each once.

        One is `outdated` if its step is known to have seen other code, so that its line may now be another.
        """
        sources: list[tuple[Json, dict[str, Json]]] = []
        for path, step in showing.before(self.state, self.location, "outputs"):
            saw = binding.trees if (binding := self.state.bindings.get(path)) else trees
            if isinstance(findings := step.outputs.get("findings"), list) and saw.keys() & trees.keys():
                is_outdated = any(trees.get(folder, tree) != tree for folder, tree in saw.items())
                sources.append((findings, {"by": path, "outdated": is_outdated}))
        sources += [(value, {"by": title}) for title, value in named.items()]
        found: dict[str, dict[str, Json]] = {}
        for findings, origin in sources:
            for item in showing.items_of(findings):
                found.setdefault(json.dumps(item, sort_keys=True), {**_finding(item), **origin})
        return list(found.values())


def _section(section: Section, value: Json) -> dict[str, Json]:
    """A text keeps its empty lines, for which a terminal has no room."""
    is_whole = section.kind == "value" and isinstance(value, str) and value.strip()
    text = value if is_whole else "\n".join(section.lines)
    return {"title": section.title, "text": text, "is_list": isinstance(value, list)}


def _are_findings(value: Json) -> bool:
    items = [*showing.items_of(value)] if isinstance(value, list) else []
    return bool(items) and all(isinstance(item, dict) and item.keys() >= {"file", "text"} for item in items)


def _finding(item: Json) -> dict[str, Json]:
    """Not every workflow checks its findings, so an item may be anything."""
    if not (isinstance(item, dict) and (text := item.get("text") or item.get("title"))):
        return {"text": as_text(item)}
    words = {key: as_text(item[key]) for key in ("file", "side", "severity") if item.get(key)}
    line = as_text(item.get("line"))
    return {**words, "line": int(line) if line.isdecimal() else None, "text": as_text(text)}
