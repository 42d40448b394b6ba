"""Run one case: be the lead, and give each action the case's answer."""

from __future__ import annotations

from collections import Counter
from typing import Any

from maestroctl.core.run import actions, engine, node_types, serving, sleeps
from maestroctl.core.run.events import Cancelled, Chose, Completed, Event, Failed, Ran, Started, Woke
from maestroctl.core.run.facts import Facts, Files
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import RUNNING, Attempt, History, State
from maestroctl.core.run.transitions import results
from maestroctl.core.testing.clock import Clock
from maestroctl.core.testing.model import Answer, Case
from maestroctl.core.testing.pretended_tests import PretendedTests
from maestroctl.core.workflow import restrictions, types
from maestroctl.core.workflow.model import RELAYED, Flow, Gate, Node, Option, Reporting, Tests, split_branch
from maestroctl.errors import Problem
from maestroctl.record import Json
from maestroctl.syntax import jsontext

SLUG = "test"
MAX_ANSWERS = 1000  # for one step
MAX_WAKINGS = 10_000
_BLANKS: dict[str | None, Json] = {"number": 0, "boolean": False, "list": [], "object": {}}


class Stuck(Exception):
    """The case cannot go on. `answer` is the one at fault, if one is."""

    def __init__(self, message: str, answer: Answer | None = None) -> None:
        super().__init__(message)
        self.answer = answer


def is_meant_by(written: str, path: str) -> bool:
    """`par/a` means that step in every item."""
    parts, wanted = path.split("/"), written.split("/")
    folders = (want in (part, part.partition("[")[0]) for part, want in zip(parts[:-1], wanted))
    return len(parts) == len(wanted) and parts[-1] == wanted[-1] and all(folders)


class _Pretended(Files):
    """Every file exists, and changes whenever a step that names it as an artifact reports."""

    def __init__(self, versions: Counter[str]) -> None:
        super().__init__()
        self.versions = versions
        self.queue: dict[str, Json] = {}  # the latest that a step has written
        self.placeholders: dict[str, set[str]] = {}  # the outputs that were made up, by step

    def is_placeholder(self, step: str, output: str) -> bool:
        return output in self.placeholders.get(step, ())

    def read(self, path: str) -> str:
        """Both a valid queue, and a decision file with nothing in it."""
        listed = self.queue.get("questions", [])
        questions = list(map(_question, listed)) if isinstance(listed, list) else listed
        return jsontext.encode({"schema_version": 2, **self.queue, "questions": questions, "decisions": []})

    def answer(self, topic: str, *details: Any) -> str:
        return {"worktree": "<base> <commit> ", "commit": "<commit>", "tests": '{"changed": {}}'}.get(topic, "")

    def write(self, path: str, text: str) -> None:
        self.versions[path] += self.to_write.get(path) != text
        self.to_write[path] = text

    def look(self, path: str) -> str:
        return f"sha256:{self.versions[path]}"

    def differs(self, path: str, expected: str) -> bool:
        return self.look(path) != expected


def _question(item: Json) -> Json:
    """A question may be only its id, or leave out its texts."""
    given = item if isinstance(item, dict) else {"id": item}
    return {**{key: f"<{given.get('id')}.{key}>" for key in ("title", "question", "why", "proposal")}, **given}


class Play:
    """One test case, played through the engine. After `run`, it holds what happened."""

    state: State

    def __init__(self, flow: Flow, steering: set[tuple[Node, str]], case: Case) -> None:
        self.flow = flow
        self.steering = steering
        self.case = case
        self.events: list[Event] = []
        self.prompts: dict[str, str] = {}  # each step's last
        self.unanswered: actions.Request | actions.Sleep | None = None
        self.clock = Clock()
        self._wakings = 0
        self._unheard: set[str] = set()  # the claims that will get no answer, or no further one
        self._has_late_answers = any(answer.after for answers in case.answers.values() for answer in answers)
        self._files = _Pretended(Counter())
        self._asked: Counter[tuple[str, bool]] = Counter()
        self._checking: dict[str, Answer] = {}  # the answer that each agent's next check is to judge by
        self._for_tests: dict[str, Answer] = {}  # and the one for its check with `tests`
        self._may_cancel = any(answer.cancel for answers in case.answers.values() for answer in answers)
        self._suite = PretendedTests()

    def run(self) -> None:
        """Play the case as far as it goes. Raises Stuck."""
        given = {name: value for name, value in self.case.inputs.items() if name != "slug"}
        slug = str(self.case.inputs.get("slug", SLUG))
        folder, mode = f".maestro/runs/{slug}", self.case.mode
        self._send(Started(slug=slug, folder=folder, epoch=1, mode=mode, workflow="", pin="", given=given))
        while self.state.status == RUNNING and not self.unanswered:
            if self._is_cancelled():
                self._send(Cancelled())
            elif self._has_late_answers or self.state.attempts.has_any("sleep"):
                self._act_in_time()
            else:
                self._act(self._action(self.state))

    def _action(self, state: State) -> actions.Action:
        return serving.next_action(self.flow, state, Facts(self._files), serial=True)[0]

    def _act(self, action: actions.Action) -> None:
        if isinstance(action, actions.AskGate):
            self._choose(action)
        elif isinstance(action, (actions.Assignment, actions.RunScript)):
            self._work(action)
        else:
            assert isinstance(action, (actions.Request, actions.Sleep))
            self._rehearse(action.step if isinstance(action, actions.Request) else action.steps[0], action)

    def _act_in_time(self) -> None:
        """Record what time has brought, or else give an answer that is due, or else move the clock."""
        state, clock = self.state, self.clock
        claims = [attempt.claim for _, attempt, sleep in sleeps.sleepers(state) if sleeps.needs_a_look(sleep)]
        if ended := sleeps.ended(state, clock.now, claims):
            for path, attempt in ended:  # an answer that comes too late is not kept for the next visit
                self._asked[path, attempt.wants == "gate"] += bool(self._comes_at(path, attempt))
            return self._send(Woke(looked=claims))
        times = {path: self._comes_at(path, attempt) for path, attempt in state.attempts.items()}
        ready = state.copy()
        for path in (path for path, time in times.items() if not time or time > clock.now):
            ready.attempts.discard(path)
        for path in (path for path, question in state.questions.items() if question.claim in self._unheard):
            ready.questions.discard(path)
        ahead = [*times.values(), *(sleep.until for _, _, sleep in sleeps.sleepers(state))]
        later = min((time for time in ahead if time and time > clock.now), default=None)
        if not isinstance(action := self._action(ready), actions.Wait):
            self._act(action)
            if later and isinstance(self.unanswered, actions.Request) and not self.state.hold:
                self._unheard.add(self.unanswered.claim)
                self.unanswered = None
        elif later:
            clock.now = later
        else:
            left = self._action(state)
            assert isinstance(left, (actions.Request, actions.Sleep))
            self.unanswered = left
        return None

    def _comes_at(self, path: str, attempt: Attempt) -> str | None:
        """When an attempt's answer comes, if it ever does. Work needs none written, and a check takes no time."""
        is_choice = attempt.wants == "gate"
        queue = self._answers(path, is_choice)
        is_work = attempt.wants in ("worker", "lead", "script")
        if attempt.claim in self._unheard or attempt.wants == "delay" or not (queue or is_work):
            return None
        answer = queue[min(self._asked[path, is_choice], len(queue) - 1)] if queue and attempt.check is None else None
        return self.clock.after_opening(attempt, answer.after if answer else None)

    def _is_cancelled(self) -> bool:
        """Whether a step that is due has `cancel` as its next answer. That is in the queue of its results."""
        for path in self.state.attempts if self._may_cancel else ():
            queue, turn = self._answers(path, is_choice=False), self._asked[path, False]
            if turn < len(queue) and queue[turn].cancel:
                self._asked[path, False] += 1
                return True
        return False

    def _send(self, event: Event, answer: Answer | None = None) -> None:
        event.at = self.clock.now
        if answer and answer.cost_usd is not None and isinstance(event, (Completed, Failed)):
            event.telemetry = {"cost_usd": answer.cost_usd}
        try:
            self.state, recorded = engine.apply(self.flow, self.state if self.events else None, event, self._files)
        except Problem as refusal:
            raise Stuck(refusal.message, answer) from None
        self.state.history, self._files.answers = History(), []
        self.events.append(recorded)
        self.clock.note(recorded)
        self._wakings += isinstance(recorded, Woke)
        if self._wakings > MAX_WAKINGS:
            raise Stuck(f"the run never ends: it has woken {MAX_WAKINGS:,} times")
        for path in (move.step for move in recorded.trace if move.did == "sleep"):  # it may never be served
            if (attempt := self.state.attempts.get(path)) and attempt.wants == "wait":
                self.prompts[path] = node_types.named(attempt.wants).prompt(attempt)

    def _answers(self, path: str, is_choice: bool) -> list[Answer]:
        """A step's choices and its results are two queues, so that neither need count the other."""
        keys = sorted((key for key in self.case.answers if is_meant_by(key, path)), key=lambda key: key != path)
        queues = ([a for a in self.case.answers[key] if (a.option is not None) == is_choice] for key in keys)
        return next(filter(None, queues), [])

    def _next_answer(self, path: str, is_choice: bool) -> Answer | None:
        queue, turn = self._answers(path, is_choice), self._asked[path, is_choice]
        self._asked[path, is_choice] += 1
        if turn == MAX_ANSWERS:
            raise Stuck(f"the run never ends: `{path}` has been answered {MAX_ANSWERS:,} times")
        return queue[min(turn, len(queue) - 1)] if queue else None

    def _choose(self, gate: actions.AskGate) -> None:
        if not gate.synthesized:
            self.prompts[gate.step] = gate.prompt
        answer = self._next_answer(gate.step, is_choice=True)
        offer = next((offer for offer in gate.options if answer and offer.id == answer.option), None)
        if answer is None or offer is None:
            self.unanswered = gate
            return
        text = f"<{gate.step}.{offer.input}>" if answer.input is None and offer.input else answer.input
        hold = serving.hold_on(self.flow, self.state, Facts(self._files), resuming=True)
        node = location_at(self.flow, split_branch(gate.step)[0]).node
        option = node.options[offer.id] if isinstance(node, Gate) and not gate.synthesized else Option(id=offer.id)
        for who in answer.who or _enough_people(self.flow, option):
            vote = Chose(step=gate.step, claim=gate.claim, option=offer.id, input=text, by="person", hold=hold)
            vote.who, vote.via = who, answer.via or [*option.via, RELAYED][0]
            self._send(vote, answer)
        is_last = self._asked[gate.step, True] >= len(self._answers(gate.step, is_choice=True))
        if is_last and self.lacking_votes:  # to repeat it would add nobody
            self.unanswered = gate

    @property
    def lacking_votes(self) -> int:
        """How many more the latest event has left its gate waiting for."""
        latest = self.events[-1]
        return latest.awaits_votes if isinstance(latest, Chose) else 0

    def _rehearse(self, step: str, request: actions.Request | actions.Sleep) -> None:
        """Answer a step whose type has its own moves."""
        attempt = self.state.attempts[step]
        own = node_types.named(attempt.wants)
        self.prompts[step] = own.prompt(attempt)
        if answer := self._next_answer(step, is_choice=False):
            filled = answer.copy()
            filled.outputs = (
                self._outputs(step, answer) if isinstance(location_at(self.flow, step).node, Reporting) else {}
            )
            self._send(own.rehearse(step, attempt, filled), answer)
        else:
            self.unanswered = request

    def _work(self, action: actions.Assignment | actions.RunScript) -> None:
        step = action.step
        if isinstance(action, actions.RunScript) and action.check:
            if self._tests(step):
                return self._send(self._ran(step, self._for_tests.pop(step)))
            judged = self._checking.pop(step, Answer())
            verdict = {name: value for name, value in judged.outputs.items() if name == "valid"}
            return self._send(Ran(step=step, exit_code=judged.exit_code, outputs=verdict))
        self.prompts[step] = action.prompt if isinstance(action, actions.Assignment) else _command_text(action)
        given = self._next_answer(step, is_choice=False)
        answer = given or Answer()
        if answer.fail:
            return self._send(Failed(step=step, reason="it failed" if answer.fail is True else answer.fail), given)
        if isinstance(action, actions.RunScript) and answer.exit_code:
            return self._send(self._ran(step, answer), given)
        outputs = self._outputs(step, given)
        self._files.queue = self._files.queue if answer.queue is None else answer.queue
        self._files.versions.update(() if outputs.get("unchanged") is True else list(self.state.steps[step].baseline))
        self._checking[step] = self._for_tests[step] = answer
        is_script = isinstance(action, actions.RunScript)
        return self._send(
            self._ran(step, answer, outputs) if is_script else Completed(step=step, outputs=outputs), given
        )

    def _tests(self, step: str) -> Tests | None:
        return results.tests_at(location_at(self.flow, step).node, self.state.attempts[step])

    def _ran(self, step: str, answer: Answer, outputs: dict[str, Json] | None = None) -> Ran:
        event = Ran(step=step, exit_code=answer.exit_code, outputs=outputs or {})
        if tests := self._tests(step):
            self._suite.add_to(event, self.state, location_at(self.flow, step), tests, answer)
        return event

    def _outputs(self, step: str, answer: Answer | None) -> dict[str, Json]:
        """A declared output that steers nothing gets a placeholder. One that steers the run is never guessed."""
        node, outputs = location_at(self.flow, step).node, dict(answer.outputs if answer else {})
        assert isinstance(node, Reporting)
        lacking = [name for name in node.outputs if name not in outputs and name != "exit_code"]
        self._files.placeholders[step] = set(lacking)
        for name in lacking:
            if (node, name) in self.steering:
                raise Stuck(f"`{step}` needs an answer with the output `{name}`, since it steers the run", answer)
            type_, enum = types.output_type(node, name), node.outputs[name].enum
            outputs[name] = enum[0] if enum and type_ != "list" else _BLANKS.get(type_, f"<{step}.{name}>")
        return outputs


def _enough_people(flow: Flow, option: Option) -> list[str]:
    anybody = [f"person-{number}@example.com" for number in range(1, min(option.quorum, MAX_ANSWERS) + 1)]
    return restrictions.approvers(option, flow.config)[: option.quorum] or anybody


def _command_text(script: actions.RunScript) -> str:
    line = " ".join([*(f"{name}={value}" for name, value in script.env.items()), *script.argv])
    return line if script.stdin is None else f"{line}\n{script.stdin}"
