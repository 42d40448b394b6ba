"""Give every sequence of a classic run its frame and its rows, from the top level inwards. Nothing is begun here."""

from __future__ import annotations

from typing import Collection, Iterator

from maestroctl.core.run import feedback, gates, policies
from maestroctl.core.run.events import CarriedChoice, Caveat
from maestroctl.core.run.facts import UNHASHED
from maestroctl.core.run.locations import Sequence, StepLocation
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import (
    CANCELLED,
    DONE,
    FAILED,
    FINISHED,
    PENDING,
    RUNNING,
    SKIPPED,
    Feedback,
    Frame,
    Proof,
    Step,
)
from maestroctl.core.run.transitions import Transition, branches, prepare, rebase, rewind
from maestroctl.core.workflow.model import END, PERSON, Agent, Gate, Interview, Parallel, Subworkflow, split_branch
from maestroctl.errors import Refused
from maestroctl.features.classic import ledger, rows, way
from maestroctl.syntax.template import Unusable

_NO_ROW = ledger.Step(status=PENDING, visits=0, outputs={})


def no_place(message: str) -> Refused:
    hint = "Give --workflow the file that the run began in, or undo the edit. Once upgraded, rebase takes the edit."
    return Refused("no_place", message, hint)


def _around(path: str) -> Iterator[str]:
    """The branches and the containers that hold a step."""
    while path := path.rpartition("/")[0]:
        yield from (path, split_branch(path)[0])


class Carrier:
    def __init__(
        self, t: Transition, old: ledger.Ledger, choices: list[CarriedChoice], edited: Collection[str]
    ) -> None:
        """`edited` are the frames whose workflow is not the one that the classic engine ran."""
        self.t, self.state, self.old, self.edited = t, t.state, old, edited
        self.above = {path for cursor in old.run.cursors for path in _around(cursor)}
        self.active = self.above.union(old.run.cursors)
        self.position = {path: number for number, path in enumerate(old.steps)}
        self.answers: dict[str, list[CarriedChoice]] = {}
        for choice in choices:
            self.answers.setdefault(choice.step, []).append(choice)
        self.entered = {path.rpartition("/")[0] for path in old.steps}  # the frames that have a row inside
        self.results: list[str] = []
        self.caveats: list[Caveat] = []
        self.to_redo: list[StepLocation] = []  # steps that the run should not have passed as it did
        self.unbegun: list[StepLocation] = []  # active steps that need an attempt

    def say(self, kind: str, location: StepLocation, text: str) -> None:
        self.caveats.append(Caveat(kind=kind, step=location.path, text=f"`{location.path}` {text}"))

    def old_row(self, location: StepLocation) -> ledger.Step:
        return self.old.steps.get(location.path, _NO_ROW)

    def own_choices(self, location: StepLocation) -> list[CarriedChoice]:
        """The answers at a gate, less those to its recovery gates."""
        if not isinstance(gate := location.node, Gate):
            return []
        answers = self.answers.get(location.path, [])
        return [each for each in answers if each.option in gate.options or each.option not in gates.RECOVERY_CHOICES]

    def is_edited(self, location: StepLocation) -> bool:
        *_, top = location.sequence.in_file()
        return top.path in self.edited

    # A sequence

    def workflow(self, sequence: Sequence, frame: Frame) -> None:
        """Carry over one workflow of the run. Raises Unusable if the inputs do not fit."""
        frame.inputs = rows.inputs(sequence.workflow, frame.inputs)
        frame.has_cleanups = bool(sequence.workflow.cleanups)
        self.state.frames[sequence.path] = frame
        rebase.fit_inputs(self.state, sequence)
        self.sequence(sequence)

    def sequence(self, sequence: Sequence) -> None:
        state, frame = self.state, self.state.frames.edit(sequence.path)
        locations = [sequence.location(name) for name in sequence.nodes]
        active = [location for location in locations if frame.status == RUNNING and location.path in self.active]
        for location in locations:
            if location.path in self.old.steps or location in active:
                self._add_row(location, is_active=location in active)
        found = self._way(sequence, frame, active)
        on_it = map(sequence.location, found.steps)
        passed = [location for location in on_it if location.node.id in found.breaks or self._ran(location)]
        on_the_way = {location.path for location in passed} | {sequence.prefix + found.goal for _ in active}
        for location in rewind.visited(state, sequence):
            frame.cursor = location.node.id  # unless it got further, a sequence that ended did so here
            self._recall_rounds(location)
            if location.path not in on_the_way:
                self._set_aside(location, was_active=bool(active) and location.path in self.active)
        for location in passed:
            if location.node.id in found.breaks or (isinstance(location.node, Gate) and not self._succeeded(location)):
                self._bridge(location)
            self._pass(location)
            frame.cursor = frame.last = location.node.id
        if active:
            frame.cursor = found.goal
            self._rest(sequence.location(found.goal), on_the_way)

    def _ran(self, location: StepLocation) -> bool:
        return location.path in self.state.steps and self.state.steps[location.path].status != PENDING

    def _succeeded(self, location: StepLocation) -> bool:
        return self.state.steps[location.path].status == DONE

    def _add_row(self, location: StepLocation, is_active: bool) -> None:
        old = self.old_row(location)
        step = self.state.steps[location.path] = rows.row(location.node, old, self.own_choices(location))
        if is_active and not (old.pending_ask and old.pending_ask.kind == "exhausted"):
            step.status = PENDING if step.status == FAILED else step.status  # the visit's own failure is no result yet
            rewind.set_aside(self.state, step)

    def _way(self, sequence: Sequence, frame: Frame, active: list[StepLocation]) -> way.Way:
        if active or frame.status == DONE:
            return way.find(self.state, sequence, [location.node.id for location in active] or [END])
        ran = filter(self._ran, rewind.visited(self.state, sequence))
        latest = [location.node.id for location in sorted(ran, key=lambda each: self.position[each.path])[-1:]]
        return way.find(self.state, sequence, latest, ended_there=False)

    # A step that is off the way

    def _set_aside(self, location: StepLocation, was_active: bool) -> None:
        if was_active:
            self.say("second_cursor", location, "was active beside an earlier step, and runs when the run comes to it")
        elif self.state.steps[location.path].status in FINISHED:
            self.say("off_the_way", location, "is not on the way that the run has come, so it counts as reset")
        rewind.set_aside(self.state, self.state.steps.edit(location.path))

    def _recall_rounds(self, location: StepLocation) -> None:
        """What was typed at a gate, short of a choice that stands."""
        answers = self.own_choices(location)
        for answer in answers[:-1] if self._succeeded(location) else answers:
            self._recall(location, answer)

    def _recall(self, location: StepLocation, answer: CarriedChoice) -> str | None:
        if not (answer.input and answer.input.strip() and isinstance(location.node, Gate)):
            return None
        step, key = self.state.steps.edit(location.path), str(self.state.next_tick())
        question = gates.prompt(self.state, location, location.node)
        item = Feedback(kind="typed", step=location.path, text=answer.input, question=question, after=step.said)
        self.state.feedback[key], step.said = item, key
        return key

    # A step that is on it

    def _bridge(self, location: StepLocation) -> None:
        """The way goes on from here, and no recorded result says so. It gets a row, so that a loop can return to it."""
        old = self.old_row(location)
        if location.path not in self.state.steps:
            self.state.steps[location.path] = Step(type=location.node.type, status=PENDING)
        step = self.state.steps.edit(location.path)
        if isinstance(location.node, Gate) and (old.visits or not self.is_edited(location)):
            self._without_a_choice(location, rows.NO_CHOICE)
        elif step.status in FINISHED:
            return
        elif step.previous and not policies.is_required(location):
            step.status, step.outputs = DONE, step.previous.outputs
            text = "is pending in the classic ledger, but the run is past it. Its last result stands"
            self.say("passed", location, text)
        else:
            step.status, step.reason = SKIPPED, "the classic run is past it, without its result"
            self.say("passed", location, "counts as skipped: the run is past it, and has no result of it")

    def _without_a_choice(self, location: StepLocation, why: str) -> None:
        step = self.state.steps.edit(location.path)
        step.status, step.outputs, step.reason = SKIPPED, {}, why
        if all(self.state.frames[outer.path].status in (RUNNING, DONE) for outer in location.sequence.outward()):
            self.to_redo.append(location)
        again = self.old.run.status == RUNNING and location in self.to_redo
        self.say("no_choice", location, f"{'is asked again' if again else 'counts as skipped'}: {why}")

    def _pass(self, location: StepLocation) -> None:
        node, step, old = location.node, self.state.steps.edit(location.path), self.old_row(location)
        step.order, step.previous = self.state.next_tick(), None
        step.chose = isinstance(node, Gate) or step.status == FAILED or bool(getattr(node, "routes", None))
        if isinstance(node, Gate):
            if step.status == DONE:
                self._keep_choice(location, node)
            return
        if step.status in (old.status, CANCELLED):
            self._descend(location)
        if step.status == DONE:
            self._keep_result(location)
        elif step.status == FAILED:
            self._keep_failure(location)

    def _keep_choice(self, location: StepLocation, gate: Gate) -> None:
        state, answer = self.state, self.own_choices(location)[-1]
        values = Values(state, location.sequence)
        try:
            approved = prepare.paths(gate.options[answer.option].approves, values, self.t.files, "`approves`")
        except Unusable as fault:
            return self._without_a_choice(location, str(fault))
        if key := self._recall(location, answer):
            feedback.put(state, location.sequence, [*state.frames[location.sequence.path].feedback, key])
        if answer.by != PERSON:
            self.say("chooser", location, "may not have been answered by a person, so its choice meets no policy")
        if approved:
            proof = Proof(files=dict.fromkeys(approved, UNHASHED), order=state.steps[location.path].order)
            state.approvals[location.path] = proof
            text = f"approved {', '.join(approved)}, of which the classic engine kept no hash"
            self.say("unbound", location, f"{text}. No more work is served until a person accepts what is there now")
        return None

    def _keep_result(self, location: StepLocation) -> None:
        node, step = location.node, self.state.steps[location.path]
        if isinstance(node, (Agent, Parallel, Subworkflow)):
            feedback.put(self.state, location.sequence, [])
        if not isinstance(node, (Parallel, Subworkflow)):
            self.results.append(location.path)
        if fault := rows.misfit(node, step):
            text = f"keeps a result that would be refused here: {fault}. A reset to it runs it again"
            self.say("misfit", location, text)
        if getattr(node, "check", None) and self.is_edited(location):
            text = "has a `check`, and the classic ledger does not show that its result passed it"
            self.say("unchecked", location, text)
        if isinstance(node, Interview):
            text = "keeps its outputs, but its decision file is not taken for a person's answers"
            self.say("interview", location, f"{text}: a later round counts none of them, and may ask them again")
        tidied = {path: self.t.files.tidy(path) for path in self.old_row(location).artifact}
        for path in [path for path, inside in tidied.items() if inside is None]:
            self.say("outside", location, f"left {path}, which is outside the project: it is not backed up or watched")
        if inside := [path for path in tidied.values() if path]:
            self.state.artifacts[location.path] = Proof(files=dict.fromkeys(inside, UNHASHED), order=step.order)

    def _keep_failure(self, location: StepLocation) -> None:
        if not isinstance(location.node, (Parallel, Subworkflow)):
            self.results.append(location.path)
        if reason := self.state.steps[location.path].reason:
            feedback.leave(self.state, location.sequence, Feedback(kind="failure", step=location.path, text=reason))

    # The step that a running sequence is at

    def _rest(self, location: StepLocation, on_the_way: set[str]) -> None:
        step, old = self.state.steps.edit(location.path), self.old_row(location)
        ask, reason = old.pending_ask, (old.pending_ask and old.pending_ask.reason) or old.reason
        self._pass_on_text(location.sequence, on_the_way, location)
        if ask and ask.kind == "exhausted":
            if step.status == CANCELLED:
                rewind.set_aside(self.state, step)
            return self.t.ask("exhausted", location.path, reason or f"`{location.path}` has used all its visits")
        step.order, step.visits, step.spent = self.state.next_tick(), old.visits or 1, old.visits or 1
        has_failed = ask.kind == "fail" if ask else old.status == FAILED and location.path not in self.above
        if has_failed and not isinstance(location.node, Gate):
            step.status, step.reason = FAILED, reason or "the classic ledger gives no reason"
            step.outputs = rows.row(location.node, old, []).outputs if old.status == FAILED else {}
            self._descend(location)
            self._keep_failure(location)
            return self.t.ask("fail", location.path, step.reason)
        step.status = RUNNING
        if isinstance(location.node, Parallel) or location.path in self.above:
            return self._descend(location)
        if old.attempts and reason:
            feedback.leave(self.state, location.sequence, Feedback(kind="failure", step=location.path, text=reason))
        return self.unbegun.append(location)

    def _pass_on_text(self, sequence: Sequence, on_the_way: set[str], cursor: StepLocation) -> None:
        """A choice that sent the run back, with text, is heard by each step that has yet to run again."""
        waiting = [location for location in rewind.visited(self.state, sequence) if not self._ran(location)]
        told = []
        for location in waiting:
            answers, step = self.own_choices(location), self.state.steps[location.path]
            was_chosen = step.previous and step.previous.outputs and location.path != cursor.path
            if isinstance(location.node, Gate) and was_chosen and answers[-1].input:
                target = sequence.prefix + (location.node.options[answers[-1].option].to or "")
                told += [step.said] if step.said and target in on_the_way else []
        for location in waiting:
            self.state.steps.edit(location.path).told = told

    # Inside a container

    def _descend(self, location: StepLocation) -> None:
        if isinstance(location.node, Parallel):
            self._branches(location, location.node)
        elif isinstance(location.node, Subworkflow) and (location.path in self.entered or self._is_running(location)):
            self._subworkflow(location)

    def _is_running(self, location: StepLocation) -> bool:
        return self.state.steps[location.path].status == RUNNING

    def _inherited(self, location: StepLocation) -> list[str]:
        return self.state.frames[location.sequence.path].feedback if self._is_running(location) else []

    def _subworkflow(self, location: StepLocation) -> None:
        step, recorded = self.state.steps[location.path], self.old.frames.get(location.path)
        frame = Frame(status=FAILED if step.status == SKIPPED else step.status, reason=step.reason)
        frame.inputs, frame.outputs = recorded.inputs if recorded else {}, step.outputs
        frame.feedback = self._inherited(location)
        try:
            self.workflow(location.enter(), frame)
        except Unusable as fault:
            raise no_place(f"the active subworkflow `{location.path}` could not go on: {fault}") from None
        if self._ended_in_a_skip(location.enter()):
            frame.status = SKIPPED

    def _ended_in_a_skip(self, sequence: Sequence) -> bool:
        frame = self.state.frames[sequence.path]
        path = sequence.prefix + (frame.last or "")
        lasts = (self.old.steps.get(path), self.state.frames.get(path))
        return frame.status == DONE and any(last and last.status == SKIPPED for last in lasts)

    def _branches(self, location: StepLocation, node: Parallel) -> None:
        state, step, old = self.state, self.state.steps.edit(location.path), self.old_row(location)
        if node.steps and not self._lay_out(location, node):
            return
        for name in node.branches:
            state.frames[location.enter(name).path] = Frame(status=PENDING)
            step.branches = [*step.branches, name]
        for name in step.branches:
            self._branch(location, node, location.enter(name), old.branches.get(name))
        if step.status == RUNNING:
            branches.recount(state, location, node)
        elif step.status in (DONE, FAILED):
            step.outputs = {**step.outputs, **branches.results(state, location)}

    def _lay_out(self, location: StepLocation, node: Parallel) -> bool:
        """The classic ledger has no `for_each` items, so the list must still give the branches that it names."""
        step = self.state.steps.edit(location.path)
        inside = (name for owner, name in map(split_branch, self.above) if owner == location.path and name)
        try:
            branches.lay_out(self.state, location, node)
            lost = sorted({*self.old_row(location).branches, *inside} - set(step.branches))
            fault = f"its list no longer has the item `{lost[0]}`" if lost else None
        except Unusable as unusable:
            fault = str(unusable)
        if fault and step.status == RUNNING:
            raise no_place(f"the active step `{location.path}` could not go on: {fault}")
        if fault:
            rewind.clear(self.state, rewind.inner_sequences(self.state, location))
            step.branches = []
        return not fault

    def _branch(self, location: StepLocation, node: Parallel, branch: Sequence, old: ledger.Branch | None) -> None:
        frame, is_open = self.state.frames.edit(branch.path), self._is_running(location)
        ask = self.old_row(location).pending_ask
        is_asked = is_open and ask is not None and ask.branch == branch.branch
        if is_open and branch.path in self.above:
            frame.status, frame.feedback = RUNNING, self._inherited(location)
        elif ask and is_asked:
            frame.status, frame.reason = FAILED, ask.reason or (old.reason if old else "")
        elif old and old.status not in (PENDING, RUNNING):
            frame.status, frame.reason = old.status, old.reason
            frame.outputs = old.outputs if old.status == DONE else {}
        elif not is_open:
            frame.status = CANCELLED
        if frame.status == RUNNING or (frame.status != PENDING and branch.path in self.entered):
            self.sequence(branch)
        if is_open and self._ended_in_a_skip(branch):
            frame.status, frame.outputs = SKIPPED, {}  # work that was not done must not win the join
        if is_open and frame.status == FAILED and (is_asked or node.on_branch_fail == "ask"):
            self.t.ask("branch_fail", branch.path, frame.reason)
