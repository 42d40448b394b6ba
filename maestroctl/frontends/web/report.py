"""What the board shows of a run at one moment, put together from what `status`, `explain` and `log` say."""

from __future__ import annotations

from functools import partial
from itertools import islice

from maestroctl.core.run import spending
from maestroctl.core.run.events import Completed, Ran, Waited
from maestroctl.core.run.ledger.visits import Visit
from maestroctl.core.run.locations import find_location, find_sequence, is_within
from maestroctl.core.run.state import CANCELLED, DONE, FAILED, PAUSED, PENDING, ROOT, RUNNING
from maestroctl.frontends.web import levels, step_files
from maestroctl.frontends.web.recording import Moment
from maestroctl.frontends.web.standing import Standing
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, clip
from maestroctl.verbs.answering import outlook
from maestroctl.verbs.inspect import explain, log, status
from maestroctl.verbs.inspect.activity import DUE, SERVED, SLEEPING, WAITING

MAX_LISTED = 50  # of cursors, events and visits
MAX_MARKS = 200
MAX_VALUE = 10_000  # characters of an output in the list of visits


class Report:
    def __init__(self, moment: Moment, standing: Standing) -> None:
        self.moment, self.state, self.flow, self.standing = moment, moment.state, moment.flow, standing
        self.context = moment.recording.context
        self.halt = moment.recording.halt if moment.is_now else None
        self.statuses = {path: each.status for path, each in standing.steps.items()}
        self.levels = levels.Levels(moment, self.flow, self.statuses) if self.flow else None

    def run(self) -> dict[str, Json]:
        state, root, rows = self.state, self.state.frames[ROOT], self.moment.rows
        return {
            **{key: getattr(state, key) for key in ("slug", "mode", "workflow", "created_at", "updated_at", "seq")},
            "status": self.standing.status(state),
            "over": state.is_over,
            "live": self.moment.is_now,
            "driven": self.standing.is_driven,
            "at_work": RUNNING in self.statuses.values(),
            "halted": self.halt and {"message": self.halt.message, "hint": self.context.spell_out(self.halt.hint)},
            "needs": [need for need in self.standing.needs if not need["step"] or need["kind"] == PAUSED],
            "reason": root.reason or None,
            "ending": root.ending.dump() if root.ending and not state.is_over else None,
            "failed_cleanups": state.failed_cleanups,
            "origin": state.origin and {"slug": state.origin.slug, "step": state.origin.step},
            "budget": spending.told(state.spending) if state.spending and state.spending.budget else [],
            "inputs": root.inputs,
            "outputs": root.outputs,
            "totals": log.totals(rows),
            "notes": [note.dump() for note in state.notes_in_order()],
            "open": list(islice(self.standing.rows(self.moment), MAX_LISTED)),
            "cursors": len(self.statuses),
            "ways_on": self._ways_on(),
            "events": [_event(row) for row in rows[-MAX_LISTED:]],
        }

    def _ways_on(self) -> dict[str, Json] | None:
        """The commands that move the run, where no driver does. `is_idle` says that it will not move without one."""
        statuses = set(self.statuses.values())
        if not self.moment.is_now or self.standing.is_driven or self.halt:
            return None
        if self.state.status == FAILED:
            return {"is_idle": True, "commands": [("", status.next_command(self.context, self.state))]}
        if not self.flow or RUNNING in statuses or statuses.isdisjoint((DUE, SERVED, SLEEPING)):
            return None
        is_idle = DUE in statuses and SERVED not in statuses
        return {"is_idle": is_idle, "commands": outlook.ways_on(self.context, self.state, self.flow)}

    def level(self, path: str | None) -> dict[str, Json] | None:
        """One level of the run's graph.

        With no path, the one where a person is needed, or else the work is. It takes the pinned definition.
        """
        asking = [cursor for cursor in self.statuses if self.statuses[cursor] == WAITING]
        return self.levels.draw(path or levels.holding(asking[:1] or list(self.statuses))) if self.levels else None

    def step(self, path: str) -> dict[str, Json] | None:
        """A step or a branch, if the run has it at this moment."""
        state, flow = self.state, self.flow
        location, row, frame = flow and find_location(flow, path), state.steps.get(path), state.frames.get(path)
        branch = flow and not location and find_sequence(flow, path)
        if path == ROOT or not (location or branch or row or frame):
            return None
        said = explain.explained(state, flow, self.moment.accounts, path)
        title = path.rpartition("/")[2]
        if self.levels and branch:
            said["status"], title = self.levels.branch_status(branch), self.levels.branch_title(branch)
        elif self.levels and location:
            said["status"], title = self.levels.status(path, said["status"]), self.levels.label(location)
        facts = status.step_row(state, path, row) if row else {}
        if frame and not row and said["status"] != PENDING:
            facts = {"outputs": frame.outputs, "reason": frame.reason}
        visits, attempt = self.moment.visits.get(path, []), state.attempts.get(path)
        return {
            **facts,
            **said,
            "title": title,
            "type": location.node.type if location else row.type if row else "branch",
            "why": said["why"][-MAX_LISTED:],
            "item": frame.item if frame else None,
            "inputs": frame.inputs if frame else {},
            "unchecked": bool(attempt and attempt.check is not None),
            "open": [each for each in self.standing.rows(self.moment) if is_within(each["step"], path)][:MAX_LISTED],
            "totals": log.totals(self._rows_within(path)),
            "history": [self._visit(path, visit, place) for place, visit in enumerate(visits, 1)][-MAX_LISTED:],
            "artifacts": self._artifacts(path),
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
        own = CANCELLED if stands is visit and visit.status == RUNNING else stands.status
        outputs = _accepted(visit) if own == DONE else {}
        return {
            **{key: getattr(visit, key) for key in ("seq", "why", "started_at")},
            "status": self.levels.status(path, own) if self.levels and own == RUNNING else own,
            "ended_at": stands.ended_at,
            "place": place,
            "number": (row.visits if row else 0) - later,
            "totals": log.totals(rows),
            "outputs": {name: _shortened(value) for name, value in outputs.items()},
            "events": [_event(row) for row in rows[-MAX_LISTED:]],
        }

    def _artifacts(self, path: str) -> list[dict[str, Json]]:
        """With how each differs from what was recorded. A file that has gone from a folder keeps a row."""
        found = step_files.artifacts(self.moment, path)
        changes, there = step_files.changes(self.context.project, found), {one.path for one in found}
        found += [step_files.StepFile(gone, "artifact") for gone in changes if gone not in there]
        return [{**row, "change": changes.get(row["path"])} for row in self._listed(found)]

    def _listed(self, found: list[step_files.StepFile]) -> list[dict[str, Json]]:
        size_of = partial(step_files.size_of, self.context.project)
        return [{"path": one.path, "kind": one.kind, "visit": one.visit, "size": size_of(one.path)} for one in found]


def _accepted(visit: Visit) -> dict[str, Json]:
    """The outputs of a visit's last attempt, with what its checks added."""
    outputs: dict[str, Json] = {}
    for answer in visit.answers:
        if isinstance(answer, (Completed, Ran, Waited)):
            outputs = {**(outputs if isinstance(answer, Ran) and answer.check else {}), **answer.outputs}
    return outputs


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
        return WAITING
    return "edited" if row["event"] in ("rebased", "reset", "restarted", "upgraded", "reconciled") else None
