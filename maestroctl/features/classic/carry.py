"""Give every sequence of a classic run its frame and its rows, from the top level inwards. Nothing is begun here."""

from __future__ import annotations

from typing import Collection, Iterator

from maestroctl.core.run import feedback, gates, policies
from maestroctl.core.run.events import CarriedChoice, Caveat
from maestroctl.core.run.facts import UNHASHED
from maestroctl.core.run.locations import Sequence, Site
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
        self.to_redo: list[Site] = []  # steps that the run should not have passed as it did
        self.unbegun: list[Site] = []  # active steps that need an attempt

    def say(self, kind: str, site: Site, text: str) -> None:
        self.caveats.append(Caveat(kind=kind, step=site.path, text=f"`{site.path}` {text}"))

    def old_row(self, site: Site) -> ledger.Step:
        return self.old.steps.get(site.path, _NO_ROW)

    def own_choices(self, site: Site) -> list[CarriedChoice]:
        return rows.own_choices(site.node, self.answers.get(site.path, [])) if isinstance(site.node, Gate) else []

    def is_edited(self, site: Site) -> bool:
        *_, top = site.sequence.in_file()
        return top.path in self.edited

    # A sequence

    def workflow(self, sequence: Sequence, frame: Frame) -> None:
        """Raises Unusable if the inputs do not fit."""
        frame.inputs = rows.inputs(sequence.workflow, frame.inputs)
        self.state.frames[sequence.path] = frame
        rebase.fit_inputs(self.state, sequence)
        self.sequence(sequence)

    def sequence(self, sequence: Sequence) -> None:
        state, frame = self.state, self.state.frames.edit(sequence.path)
        sites = [sequence.site(name) for name in sequence.nodes]
        active = [site for site in sites if frame.status == RUNNING and site.path in self.active]
        for site in sites:
            if site.path in self.old.steps or site in active:
                self._add_row(site, is_active=site in active)
        found = self._way(sequence, frame, active)
        passed = [site for site in map(sequence.site, found.steps) if site.node.id in found.breaks or self._ran(site)]
        on_the_way = {site.path for site in passed} | {sequence.prefix + found.goal for _ in active}
        for site in rewind.visited(state, sequence):
            frame.cursor = site.node.id  # unless it got further, a sequence that ended did so here
            self._recall_rounds(site)
            if site.path not in on_the_way:
                self._set_aside(site, was_active=bool(active) and site.path in self.active)
        for site in passed:
            if site.node.id in found.breaks or (isinstance(site.node, Gate) and not self._succeeded(site)):
                self._bridge(site)
            self._pass(site)
            frame.cursor = frame.last = site.node.id
        if active:
            frame.cursor = found.goal
            self._rest(sequence.site(found.goal), on_the_way)

    def _ran(self, site: Site) -> bool:
        return site.path in self.state.steps and self.state.steps[site.path].status != PENDING

    def _succeeded(self, site: Site) -> bool:
        return self.state.steps[site.path].status == DONE

    def _add_row(self, site: Site, is_active: bool) -> None:
        old = self.old_row(site)
        step = self.state.steps[site.path] = rows.row(site.node, old, self.own_choices(site))
        if is_active and not (old.pending_ask and old.pending_ask.kind == "exhausted"):
            step.status = PENDING if step.status == FAILED else step.status  # the visit's own failure is no result yet
            rewind.set_aside(step)

    def _way(self, sequence: Sequence, frame: Frame, active: list[Site]) -> way.Way:
        if active or frame.status == DONE:
            return way.find(self.state, sequence, [site.node.id for site in active] or [END])
        ran = sorted(filter(self._ran, rewind.visited(self.state, sequence)), key=lambda site: self.position[site.path])
        latest = [site.node.id for site in ran[-1:]]
        return way.find(self.state, sequence, latest, ended_there=False)

    # A step that is off the way

    def _set_aside(self, site: Site, was_active: bool) -> None:
        if was_active:
            self.say("second_cursor", site, "was active beside an earlier step, and runs when the run comes to it")
        elif self.state.steps[site.path].status in FINISHED:
            self.say("off_the_way", site, "is not on the way that the run has come, so it counts as reset")
        rewind.set_aside(self.state.steps.edit(site.path))

    def _recall_rounds(self, site: Site) -> None:
        """What was typed at a gate, short of a choice that stands."""
        answers = self.own_choices(site)
        for answer in answers[:-1] if self._succeeded(site) else answers:
            self._recall(site, answer)

    def _recall(self, site: Site, answer: CarriedChoice) -> str | None:
        if not (answer.input and answer.input.strip() and isinstance(site.node, Gate)):
            return None
        step, key = self.state.steps.edit(site.path), str(self.state.next_tick())
        question = gates.prompt(self.state, site, site.node)
        item = Feedback(kind="typed", step=site.path, text=answer.input, question=question, after=step.said)
        self.state.feedback[key], step.said = item, key
        return key

    # A step that is on it

    def _bridge(self, site: Site) -> None:
        """The way goes on from here, and no recorded result says so. It gets a row, so that a loop can return to it."""
        old = self.old_row(site)
        if site.path not in self.state.steps:
            self.state.steps[site.path] = Step(type=site.node.type, status=PENDING)
        step = self.state.steps.edit(site.path)
        if isinstance(site.node, Gate) and (old.visits or not self.is_edited(site)):
            self._without_a_choice(site, rows.NO_CHOICE)
        elif step.status in FINISHED:
            return
        elif step.previous and not policies.is_required(site):
            step.status, step.outputs = DONE, step.previous.outputs
            self.say("passed", site, "is pending in the classic ledger, but the run is past it. Its last result stands")
        else:
            step.status, step.reason = SKIPPED, "the classic run is past it, without its result"
            self.say("passed", site, "counts as skipped: the run is past it, and has no result of it")

    def _without_a_choice(self, site: Site, why: str) -> None:
        step = self.state.steps.edit(site.path)
        step.status, step.outputs, step.reason = SKIPPED, {}, why
        if all(self.state.frames[outer.path].status in (RUNNING, DONE) for outer in site.sequence.outward()):
            self.to_redo.append(site)
        again = self.old.run.status == RUNNING and site in self.to_redo
        self.say("no_choice", site, f"{'is asked again' if again else 'counts as skipped'}: {why}")

    def _pass(self, site: Site) -> None:
        node, step, old = site.node, self.state.steps.edit(site.path), self.old_row(site)
        step.order, step.previous = self.state.next_tick(), None
        step.chose = isinstance(node, Gate) or step.status == FAILED or bool(getattr(node, "routes", None))
        if isinstance(node, Gate):
            if step.status == DONE:
                self._keep_choice(site, node)
            return
        if step.status in (old.status, CANCELLED):
            self._descend(site)
        if step.status == DONE:
            self._keep_result(site)
        elif step.status == FAILED:
            self._keep_failure(site)

    def _keep_choice(self, site: Site, gate: Gate) -> None:
        state, answer = self.state, self.own_choices(site)[-1]
        values = Values(state, site.sequence)
        try:
            approved = prepare.paths(gate.options[answer.option].approves, values, self.t.files, "`approves`")
        except Unusable as fault:
            return self._without_a_choice(site, str(fault))
        if key := self._recall(site, answer):
            feedback.put(state, site.sequence, [*state.frames[site.sequence.path].feedback, key])
        if answer.by != PERSON:
            self.say("chooser", site, "may not have been answered by a person, so its choice meets no policy")
        if approved:
            proof = Proof(files=dict.fromkeys(approved, UNHASHED), order=state.steps[site.path].order)
            state.approvals[site.path] = proof
            text = f"approved {', '.join(approved)}, of which the classic engine kept no hash"
            self.say("unbound", site, f"{text}. No more work is served until a person accepts what is there now")
        return None

    def _keep_result(self, site: Site) -> None:
        node, step = site.node, self.state.steps[site.path]
        if isinstance(node, (Agent, Parallel, Subworkflow)):
            feedback.put(self.state, site.sequence, [])
        if not isinstance(node, (Parallel, Subworkflow)):
            self.results.append(site.path)
        if fault := rows.misfit(node, step):
            self.say("misfit", site, f"keeps a result that would be refused here: {fault}. A reset to it runs it again")
        if getattr(node, "check", None) and self.is_edited(site):
            self.say("unchecked", site, "has a `check`, and the classic ledger does not show that its result passed it")
        if isinstance(node, Interview):
            text = "keeps its outputs, but its decision file is not taken for a person's answers"
            self.say("interview", site, f"{text}: a later round counts none of them, and may ask them again")
        tidied = {path: self.t.files.tidy(path) for path in self.old_row(site).artifact}
        for path in [path for path, inside in tidied.items() if inside is None]:
            self.say("outside", site, f"left {path}, which is outside the project: it is not backed up or watched")
        if inside := [path for path in tidied.values() if path]:
            self.state.artifacts[site.path] = Proof(files=dict.fromkeys(inside, UNHASHED), order=step.order)

    def _keep_failure(self, site: Site) -> None:
        if not isinstance(site.node, (Parallel, Subworkflow)):
            self.results.append(site.path)
        if reason := self.state.steps[site.path].reason:
            feedback.leave(self.state, site.sequence, Feedback(kind="failure", step=site.path, text=reason))

    # The step that a running sequence is at

    def _rest(self, site: Site, on_the_way: set[str]) -> None:
        step, old = self.state.steps.edit(site.path), self.old_row(site)
        ask, reason = old.pending_ask, (old.pending_ask and old.pending_ask.reason) or old.reason
        self._pass_on_text(site.sequence, on_the_way, site)
        if ask and ask.kind == "exhausted":
            if step.status == CANCELLED:
                rewind.set_aside(step)
            return self.t.ask("exhausted", site.path, reason or f"`{site.path}` has used all its visits")
        step.order, step.visits, step.spent = self.state.next_tick(), old.visits or 1, old.visits or 1
        has_failed = ask.kind == "fail" if ask else old.status == FAILED and site.path not in self.above
        if has_failed and not isinstance(site.node, Gate):
            step.status, step.reason = FAILED, reason or "the classic ledger gives no reason"
            step.outputs = rows.row(site.node, old, []).outputs if old.status == FAILED else {}
            self._descend(site)
            self._keep_failure(site)
            return self.t.ask("fail", site.path, step.reason)
        step.status = RUNNING
        if isinstance(site.node, Parallel) or site.path in self.above:
            return self._descend(site)
        if old.attempts and reason:
            feedback.leave(self.state, site.sequence, Feedback(kind="failure", step=site.path, text=reason))
        return self.unbegun.append(site)

    def _pass_on_text(self, sequence: Sequence, on_the_way: set[str], cursor: Site) -> None:
        """A choice that sent the run back, with text, is heard by each step that has yet to run again."""
        waiting = [site for site in rewind.visited(self.state, sequence) if not self._ran(site)]
        told = []
        for site in waiting:
            answers, step = self.own_choices(site), self.state.steps[site.path]
            was_chosen = step.previous and step.previous.outputs and site.path != cursor.path
            if isinstance(site.node, Gate) and was_chosen and answers[-1].input:
                target = sequence.prefix + (site.node.options[answers[-1].option].to or "")
                told += [step.said] if step.said and target in on_the_way else []
        for site in waiting:
            self.state.steps.edit(site.path).told = told

    # Inside a container

    def _descend(self, site: Site) -> None:
        if isinstance(site.node, Parallel):
            self._branches(site, site.node)
        elif isinstance(site.node, Subworkflow) and (site.path in self.entered or self._is_running(site)):
            self._subworkflow(site)

    def _is_running(self, site: Site) -> bool:
        return self.state.steps[site.path].status == RUNNING

    def _inherited(self, site: Site) -> list[str]:
        return self.state.frames[site.sequence.path].feedback if self._is_running(site) else []

    def _subworkflow(self, site: Site) -> None:
        step, recorded = self.state.steps[site.path], self.old.frames.get(site.path)
        frame = Frame(status=FAILED if step.status == SKIPPED else step.status, reason=step.reason)
        frame.inputs, frame.outputs = recorded.inputs if recorded else {}, step.outputs
        frame.feedback = self._inherited(site)
        try:
            self.workflow(site.enter(), frame)
        except Unusable as fault:
            raise no_place(f"the active subworkflow `{site.path}` could not go on: {fault}") from None
        if self._ended_in_a_skip(site.enter()):
            frame.status = SKIPPED

    def _ended_in_a_skip(self, sequence: Sequence) -> bool:
        frame = self.state.frames[sequence.path]
        path = sequence.prefix + (frame.last or "")
        lasts = (self.old.steps.get(path), self.state.frames.get(path))
        return frame.status == DONE and any(last and last.status == SKIPPED for last in lasts)

    def _branches(self, site: Site, node: Parallel) -> None:
        state, step, old = self.state, self.state.steps.edit(site.path), self.old_row(site)
        if node.steps and not self._lay_out(site, node):
            return
        for name in node.branches:
            state.frames[site.enter(name).path] = Frame(status=PENDING)
            step.branches = [*step.branches, name]
        for name in step.branches:
            self._branch(site, node, site.enter(name), old.branches.get(name))
        if step.status == RUNNING:
            branches.recount(state, site, node)
        elif step.status in (DONE, FAILED):
            step.outputs = {**step.outputs, **branches.results(state, site)}

    def _lay_out(self, site: Site, node: Parallel) -> bool:
        """The classic ledger has no `for_each` items, so the list must still give the branches that it names."""
        step = self.state.steps.edit(site.path)
        inside = (name for owner, name in map(split_branch, self.above) if owner == site.path and name)
        try:
            branches.lay_out(self.state, site, node)
            lost = sorted({*self.old_row(site).branches, *inside} - set(step.branches))
            fault = f"its list no longer has the item `{lost[0]}`" if lost else None
        except Unusable as unusable:
            fault = str(unusable)
        if fault and step.status == RUNNING:
            raise no_place(f"the active step `{site.path}` could not go on: {fault}")
        if fault:
            rewind.clear(self.state, rewind.inner_sequences(self.state, site))
            step.branches = []
        return not fault

    def _branch(self, site: Site, node: Parallel, branch: Sequence, old: ledger.Branch | None) -> None:
        frame, ask, is_open = (
            self.state.frames.edit(branch.path),
            self.old_row(site).pending_ask,
            self._is_running(site),
        )
        is_asked = is_open and ask is not None and ask.branch == branch.branch
        if is_open and branch.path in self.above:
            frame.status, frame.feedback = RUNNING, self._inherited(site)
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
