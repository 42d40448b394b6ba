"""What the board shows of a run at one moment, put together from what `status`, `explain` and `log` say."""

from __future__ import annotations

from functools import partial

from maestroctl.core.run.events import Completed, Ran
from maestroctl.core.run.facts import Facts, Files
from maestroctl.core.run.ledger.visits import Visit
from maestroctl.core.run.locations import find_location, find_sequence, is_within
from maestroctl.core.run.state import CANCELLED, FAILED, PENDING, ROOT, RUNNING
from maestroctl.frontends.web import levels, step_files
from maestroctl.frontends.web.recording import Moment
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, clip
from maestroctl.system.project.disk import DiskFiles
from maestroctl.verbs.inspect import explain, log, status

PERSON = status.WAITS_ON["gate"]
MAX_LISTED = 50  # of cursors, events and visits
MAX_MARKS = 200
MAX_VALUE = 10_000  # characters of an output in the list of visits


class _Facts(Facts):
    """The past is not held against today's files. A log is served only as one of a step's papers."""

    def __init__(self, moment: Moment) -> None:
        self.context, self.slug = moment.recording.context, moment.state.slug
        super().__init__(DiskFiles(self.context.project) if moment.is_now else Files())

    def command(self, verb: str, *arguments: str) -> str:
        return self.context.command(verb, "--slug", self.slug, *arguments)


class Report:
    def __init__(self, moment: Moment) -> None:
        self.moment, self.state, self.flow = moment, moment.state, moment.flow
        self.context = moment.recording.context
        self.halt = moment.recording.halt if moment.is_now else None
        flow = None if self.halt else self.flow
        self.waiting = list(status.waiting(flow, self.state, _Facts(moment), moment.accounts))
        self.people = {cursor["step"]: cursor["on"] == PERSON for cursor in self.waiting}
        self.levels = levels.Levels(moment, self.flow, self.people) if self.flow else None

    def run(self, driven: bool) -> dict[str, Json]:
        state, root, rows = self.state, self.state.frames[ROOT], self.moment.rows
        only_people = state.status == RUNNING and bool(self.people) and all(self.people.values())
        is_stuck = self.halt or driven or only_people or not self.moment.is_now
        return {
            **{key: getattr(state, key) for key in ("slug", "mode", "workflow", "created_at", "updated_at", "seq")},
            "status": levels.WAITING if only_people else state.status,
            "live": self.moment.is_now,
            "driven": driven and self.moment.is_now,
            "halted": self.halt and {"message": self.halt.message, "hint": self.context.spell_out(self.halt.hint)},
            "reason": root.reason or None,
            "inputs": root.inputs,
            "outputs": root.outputs,
            "totals": log.totals(rows),
            "notes": [note.dump() for note in state.notes_in_order()],
            "waiting": sorted(self.waiting, key=lambda cursor: cursor["on"] != PERSON)[:MAX_LISTED],
            "cursors": len(self.waiting),
            "next": None if is_stuck else status.next_command(self.context, state),
            "events": [_event(row) for row in rows[-MAX_LISTED:]],
        }

    def level(self, path: str | None) -> dict[str, Json] | None:
        """One level of the run's graph.

        With no path, the one where a person is needed, or else the work is. It takes the pinned definition.
        """
        asking = [cursor for cursor, is_asking in self.people.items() if is_asking]
        return self.levels.draw(path or levels.holding(asking[:1] or list(self.people))) if self.levels else None

    def step(self, path: str) -> dict[str, Json] | None:
        """A step or a branch, if the run has it at this moment."""
        state, flow = self.state, self.flow
        location, row, frame = flow and find_location(flow, path), state.steps.get(path), state.frames.get(path)
        branch = flow and not location and find_sequence(flow, path)
        if path == ROOT or not (location or branch or row or frame):
            return None
        said = explain.explained(state, flow, self.moment.accounts, path)
        if self.levels:
            said["status"] = self.levels.branch_status(branch) if branch else self.levels.status(path, said["status"])
        facts = status.step_row(state, path, row) if row else {}
        if frame and not row and said["status"] != PENDING:
            facts = {"outputs": frame.outputs, "reason": frame.reason}
        visits = self.moment.visits.get(path, [])
        return {
            **facts,
            **said,
            "title": self.levels.label(location) if location and self.levels else path.rpartition("/")[2],
            "type": location.node.type if location else row.type if row else "branch",
            "why": said["why"][-MAX_LISTED:],
            "item": frame.item if frame else None,
            "inputs": frame.inputs if frame else {},
            "waiting": [cursor for cursor in self.waiting if is_within(cursor["step"], path)][:MAX_LISTED],
            "totals": log.totals(self._rows_within(path)),
            "history": [self._visit(path, visit, place) for place, visit in enumerate(visits, 1)][-MAX_LISTED:],
            "artifacts": self._listed(step_files.artifacts(self.moment, path)),
            "logs": self._listed(step_files.step_logs(self.moment, path)[-MAX_LISTED:]),
            "notes": [note.dump() for note in state.notes_in_order() if note.step == path],
        }

    def _rows_within(self, path: str) -> list[dict[str, Json]]:
        visits = (visit for step, own in self.moment.visits.items() if is_within(step, path) for visit in own)
        return [self.moment.rows[answer.seq - 1] for visit in visits for answer in visit.answers]

    def _visit(self, path: str, visit: Visit, place: int) -> dict[str, Json]:
        """`number` is below 1 for a visit from before the step's container began again."""
        row, later = self.state.steps.get(path), len(self.moment.visits[path]) - place
        # No move records that a failed visit is tried again, or that a container is cut short.
        stands = row if row and row.status != PENDING and not later else visit
        rows = [self.moment.rows[answer.seq - 1] for answer in visit.answers]
        results = [answer.outputs for answer in visit.answers if isinstance(answer, (Completed, Ran))]
        return {
            **{key: getattr(visit, key) for key in ("seq", "why", "started_at")},
            "status": CANCELLED if stands is visit and visit.status == RUNNING else stands.status,
            "ended_at": stands.ended_at,
            "place": place,
            "number": (row.visits if row else 0) - later,
            "totals": log.totals(rows),
            "outputs": {name: _shortened(value) for outputs in results for name, value in outputs.items()},
            "events": [_event(row) for row in rows[-MAX_LISTED:]],
        }

    def _listed(self, found: list[step_files.StepFile]) -> list[dict[str, Json]]:
        size_of = partial(step_files.size_of, self.context.project)
        return [{"path": one.path, "kind": one.kind, "visit": one.visit, "size": size_of(one.path)} for one in found]


def _shortened(value: Json) -> Json:
    text = as_text(value)
    return value if len(text) <= MAX_VALUE else clip(text, MAX_VALUE)


def _event(row: dict[str, Json]) -> dict[str, Json]:
    return {key: row[key] for key in ("seq", "at", "step", "what", "seconds", "then")}


def marks(rows: list[dict[str, Json]]) -> list[dict[str, Json]]:
    """The events to show on the timeline. Of several that would lie on one spot, the last."""
    tones = ((row["seq"], _tone(row)) for row in rows)
    return list({seq * MAX_MARKS // len(rows): {"seq": seq, "tone": tone} for seq, tone in tones if tone}.values())


def _tone(row: dict[str, Json]) -> str | None:
    if any(move["did"] == "retry" or move.get("status") == FAILED for move in row["trace"]):
        return FAILED
    if row["event"] in ("chose", "decided"):
        return levels.WAITING
    return "edited" if row["event"] in ("rebased", "reset", "restarted", "upgraded", "reconciled") else None
