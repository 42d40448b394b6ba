"""`next_action`: what is due, given a state. It changes nothing."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import actions, holds
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.serving.prompt import Prompts
from maestroctl.core.run.state import CANCELLED, DONE, OLDEST, PAUSED, ROOT, WANTS, Question
from maestroctl.core.workflow.model import Agent, Gate, split_branch
from maestroctl.syntax.template import Unusable, render_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Collection, Iterator

    from maestroctl.core.run import gates, node_types, showing, sleeps
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, Command, State
    from maestroctl.core.workflow.model import Flow
else:
    node_types = Deferred("core.run.node_types")
    gates = Deferred("core.run.gates")
    showing = Deferred("core.run.showing")
    sleeps = Deferred("core.run.sleeps")

_TURN = [wants for wants in WANTS if wants != "worker"]


def open_attempts(state: State, wants: str) -> list[tuple[str, Attempt]]:
    return list(state.due(wants))


def hold_on(flow: Flow, state: State, facts: Facts, *, resuming: bool, fresh: bool = False) -> Question | None:
    """The hold to serve. The files are looked at, unless the state is `fresh` from an event that has just done so."""
    found = None
    if not (state.hold or state.is_over or (fresh and not resuming)):
        found = holds.find(flow, state, facts.files, thorough=resuming)
    if found:
        found.resume = True  # the ledger cannot note which workers it holds back
    return state.hold or found


def next_action(
    flow: Flow,
    state: State,
    facts: Facts,
    *,
    calls: Collection[int] | None = None,
    serial: bool = False,
    fresh: bool = False,
) -> tuple[actions.Action, list[str]]:
    """The action, and the workers that are in flight beside it.

    Only workers that these `calls` made ready are served, so that each is dispatched once. With None, for a lead that
    starts or resumes, all pending workers are. With `serial`, the first pending worker is, whoever made it ready.
    """
    root = state.frames[ROOT]
    if state.status == DONE:
        outputs = {name: "" if value is None else value for name, value in root.outputs.items()}
        return actions.Done(outputs=outputs, failed_cleanups=state.failed_cleanups), []
    if state.is_over:
        is_at_a_failure = state.status != CANCELLED and root.reason.startswith(f"`{root.cursor}` failed")
        tail = _end_of_output(state, facts, ROOT, root.cursor) if is_at_a_failure else ""
        ending = actions.RunFailed(reason=root.reason + tail, was_cancelled=state.status == CANCELLED)
        if stop := gates.stopped_by(flow, state, root.reason):
            ending.say = f"Stopped as you chose; this is no fault. {gates.description(state, *stop) or ''}".rstrip()
        return ending, []
    builder = ActionBuilder(flow, state, facts)
    workers = [*state.due("worker", 1 if serial else None)]
    dispatched = [] if calls is None or serial else [(path, attempt) for path, attempt in workers if attempt.call]
    if state.status == PAUSED:
        return actions.Paused(resume=facts.command("init")), [path for path, _ in dispatched]
    if hold := hold_on(flow, state, facts, resuming=calls is None, fresh=fresh):
        return builder.recovery_gate(hold, resume=calls is None), [path for path, _ in dispatched]
    in_flight = {path: None for path, attempt in dispatched if attempt.call not in (calls or ())}
    ready = [row for row in workers if row[0] not in in_flight]
    action = builder.workers(ready) if ready else builder.other_than_workers(bool(in_flight))
    is_awaited = in_flight and isinstance(action, actions.Sleep)  # the call that brings a result looks at the time too
    return actions.Wait() if is_awaited else action, list(in_flight)


def _end_of_output(state: State, facts: Facts, frame: str, step: str | None) -> str:
    """The end of a failed command's output, which is served but never recorded. Our own errors come twice in it."""
    own = [item for item in map(state.feedback.__getitem__, state.frames[frame].feedback) if item.step == step]
    tail = facts.log_tail(own[-1].log) if own and own[-1].log else ""
    return "".join(f"\n{line}" for line in tail.splitlines() if not line.startswith('{"ok": false, "error": '))


class ActionBuilder:
    """Renders the actions of one reply."""

    def __init__(self, flow: Flow, state: State, facts: Facts) -> None:
        self.flow = flow
        self.state = state
        self.facts = facts
        self.prompts = Prompts(flow, state, facts)

    def workers(self, ready: list[tuple[str, Attempt]]) -> actions.Action:
        agents = [actions.RunAgent(**self.assignment(location_at(self.flow, path), attempt)) for path, attempt in ready]
        return agents[0] if len(agents) == 1 else actions.RunAgents(agents=agents)

    def other_than_workers(self, has_workers: bool) -> actions.Action:
        """Under `max_parallel`, a question is put off while there is work, which a lead that asked could not do."""
        state = self.state
        puts_off = has_workers or any(state.due("lead"))
        for wants in _TURN:
            asked: list[Iterator[tuple[str, Attempt | Question]]] = [
                state.due(wants),
                *([state.questions.ranked(OLDEST)] if wants == "gate" else []),
            ]
            if puts_off and WANTS[wants].who == "person":
                asked = [(row for row in rows if not self._is_in_a_queue(row[0])) for rows in asked]
            if first := [(row.order, path) for path, row in filter(None, (next(rows, None) for rows in asked))]:
                return self.other(min(first)[1])
        return actions.Wait()

    def _is_in_a_queue(self, path: str) -> bool:
        around = location_at(self.flow, split_branch(path)[0]).outward()
        return any(getattr(each.node, "max_parallel", None) for each in around)

    def other(self, path: str) -> actions.Action:
        """The action for a cursor that does not wait for a worker."""
        if question := self.state.questions.get(path):
            return self.recovery_gate(question)
        location, attempt = location_at(self.flow, path), self.state.attempts[path]
        if attempt.command:
            return actions.RunScript(
                **self.request(location, attempt, "complete", "--stdout", "-"),
                **{**attempt.command.dump(), "stdin": self._stdin(location, attempt.command)},
                check=attempt.check is not None and not attempt.setup,
                setup=bool(attempt.setup),
                command=self.facts.command("run-script", "--step", path, "--claim", attempt.claim),
            )
        if location.node.HAS_OWN_MOVES:
            return node_types.named(attempt.wants).action(self, location, attempt)
        if attempt.wants == "delay":
            return sleeps.action(self.state, self.facts)
        if attempt.wants == "gate":
            return self.gate(location, attempt)
        return actions.RunLead(**self.assignment(location, attempt))

    def _stdin(self, location: StepLocation, command: Command) -> str | None:
        """A script's stdin. If a value in it has gone since, as when a branch is done again, running it will say so."""
        if command.stdin is None:
            return None
        from maestroctl.core.run import stdin

        try:
            return stdin.text_for(self.state, location, command)
        except Unusable:
            return None

    def request(self, location: StepLocation, attempt: Attempt, verb: str, *answer: str) -> dict[str, Any]:
        values, node = Values(self.state, location.sequence), location.node
        return {
            "step": location.path,
            "claim": attempt.claim,
            "reply": self.facts.command(verb, "--step", location.path, "--claim", attempt.claim, *answer),
            "label": node.label and render_text(node.label, values),
            "say": node.say and render_text(node.say, values),
        }

    def assignment(self, location: StepLocation, attempt: Attempt) -> dict[str, Any]:
        node, cwd = location.node, Values.at(self.state, location).folder
        assert isinstance(node, Agent)
        return {
            **self.request(location, attempt, "complete", "--outputs", "-"),
            "agent_type": attempt.settings.get("agent", "general"),
            **{key: attempt.settings.get(key) for key in ("model", "effort", "skill")},
            "isolate": cwd and "worktree",
            "cwd": cwd,
            "timeout": node.timeout,
            "outputs": list(node.outputs),
            "artifacts": attempt.artifacts,
            "prompt": self.prompts.write(location, node, attempt),
        }

    def gate(self, location: StepLocation, attempt: Attempt) -> actions.Action:
        gate, values = location.node, Values(self.state, location.sequence)
        assert isinstance(gate, Gate)
        prompt = self._item_line(location) + gates.prompt(self.state, location, gate)
        until = attempt.sleep.until if attempt.sleep else None
        if until:
            prompt = f"{prompt.rstrip()}\n\nWith no answer before {until}, the run goes to `{gate.on_timeout}`."
        offers = {
            option.id: actions.Offer(
                id=option.id,
                label=render_text(option.label or option.id, values),
                description=gates.description(self.state, location, option),
                input=option.input,
                via=option.via,
            )
            for option in gate.options.values()
        }
        if attempt.option is None:
            request = self.request(location, attempt, "gate-record", "--option", "-")
            asking = actions.AskGate(**request, prompt=prompt, options=list(offers.values()), until=until)
            return self._showing(asking, self.sections(location, attempt))
        chosen = offers[attempt.option]
        return actions.AskInput(
            **self.request(location, attempt, "gate-input-record", "--input", "-"),
            prompt=f"{prompt.rstrip()}\n\nYou chose: {chosen.label}. Please give your {chosen.input}.",
            option=chosen.id,
            field=chosen.input or "",
        )

    def _item_line(self, location: StepLocation) -> str:
        title = gates.item_around(self.state, location)
        return f"Item: {title}\n" if title else ""

    def sections(self, location: StepLocation, attempt: Attempt) -> list[actions.Section]:
        """All that a gate shows under its question, at full length."""
        gate, differences = location.node, self.facts.differences(attempt)
        assert isinstance(gate, Gate)
        is_restricted = any(option.is_restricted for option in gate.options.values())
        if differences or gate.shows or is_restricted or any(map(self.state.steps.has_any, ("accepted", "tests"))):
            return showing.at_gate(self.state, location, gate, self.facts.files, differences)
        return []

    def recovery_gate(self, question: Question, resume: bool = False) -> actions.AskGate:
        flags = ["--resume"] if resume or question.resume else []
        arguments = ["--step", question.step, "--claim", question.claim, *flags, "--option", "-"]
        item = self._item_line(location_at(self.flow, path)) if "[" in (path := split_branch(question.step)[0]) else ""
        asking = actions.AskGate(
            step=question.step,
            claim=question.claim,
            reply=self.facts.command("gate-record", *arguments),
            prompt=item + gates.recovery_prompt(question) + self.last_words(question),
            options=[
                actions.Offer(
                    id=option, label=label, description=description, input="amount" if option == "grant" else None
                )
                for option, (label, description) in gates.recovery_options(self.flow, question).items()
            ],
            synthesized=question.kind,
        )
        return self._showing(asking, self.recovery_sections(question))

    def recovery_sections(self, question: Question) -> list[actions.Section]:
        sections = self.facts.differences(question)
        if self.state.steps.has_any("tests"):
            sections += showing.of_tests(self.state, location_at(self.flow, split_branch(question.step)[0]))
        return sections

    def _showing(self, gate: actions.AskGate, sections: list[actions.Section]) -> actions.AskGate:
        """The sections go into the prompt too, since that is all that some hosts and programs pass on."""
        if sections:
            gate.shows = showing.shortened(sections)
            text = showing.text_of(gate.shows, self.facts.tool("answer", self.state.slug))
            gate.prompt = f"{gate.prompt.rstrip()}\n\n{text}"
        return gate

    def last_words(self, question: Question) -> str:
        if question.kind not in (*gates.AFTER_A_FAILURE, "exhausted"):
            return ""
        state, frame = self.state, location_at(self.flow, split_branch(question.step)[0]).sequence.path
        if question.kind != "exhausted":
            return _end_of_output(state, self.facts, frame, question.step)
        waiting = (state.feedback[key] for key in reversed(state.frames[frame].feedback))
        last = next((item for item in waiting if item.kind == "failure"), None)
        return (
            f"\n`{last.step}` failed: {last.text}{_end_of_output(state, self.facts, frame, last.step)}" if last else ""
        )
