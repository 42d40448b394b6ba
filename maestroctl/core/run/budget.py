"""Count what a run spends, and raise the `budget` gate, which holds back further work once that is all it may.

The sums are in the header (`State.spending`), and each event adds to them, so no call reads the history. Nothing ever
takes from them. A run whose workflow has no use for them has none, and never imports this.
"""

from __future__ import annotations

from maestroctl.core.run import ledger, telemetry
from maestroctl.core.run.events import Completed, Discarded, Failed, Forked, Pinning, Reconciled
from maestroctl.core.run.locations import Sequence
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.spending import UNPRICED, known_cost, limits, told, used
from maestroctl.core.run.state import ROOT, RUNNING, WANTS, WORK, Question, Spending
from maestroctl.core.workflow import amounts
from maestroctl.core.workflow.amounts import COST, NO_LIMIT, STEPS, TIME
from maestroctl.errors import Refused, Setup
from maestroctl.syntax import durations
from maestroctl.syntax.template import Unusable, render_strictly
from maestroctl.syntax.values import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Event, Move
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Flow

# Counting


def count(before: State, state: State, event: Event) -> None:
    """Add what an event reports, and the time that has passed. It comes before the moves, which may read the cost."""
    if before.spending:
        spending = state.spending = before.spending.copy()
    elif isinstance(event, Pinning):
        if event.spent is None and before.history:  # a replay has no history, so the event keeps what it gave
            event.spent = _sums_of(ledger.events(before), before)
        state.spending = (event.spent or Spending()).copy()
        return
    else:
        return
    is_a_gap = event.hold or isinstance(event, Forked)
    if event.at and before.updated_at and not is_a_gap and _is_at_work(before):
        _add(spending, TIME, max(durations.between(before.updated_at, event.at), 0))
    attempt = before.attempts.get(getattr(event, "step", None) or "")
    _add_report(spending, event, by_an_agent=attempt is not None and _who(attempt) == "worker")
    if isinstance(event, Reconciled):  # the other side's results count for nothing, but they were paid for
        from maestroctl.core.run.ledger.merging import other_side

        _sums_of(other_side(event), before, spending)


def after_moves(t: Transition, before: State, event: Event) -> None:
    """Count what the moves have cancelled, and take the limits of a new definition."""
    count_cancelled(before, t.state, t.trace)
    if t.state.spending and isinstance(event, Pinning):
        t.state.spending.budget = _filled_in(t.flow, t.state)


def count_cancelled(before: State, state: State, moves: list[Move]) -> None:
    """Count the agent steps that had been served, and that these moves have cancelled. They report nothing."""
    assert state.spending
    attempts = filter(None, map(before.attempts.get, {move.step for move in moves if move.did == "cancel"}))
    served = sum(_who(attempt) == "worker" and attempt.call is not None for attempt in attempts)
    _add(state.spending, STEPS, served)
    state.spending.stopped += served


def _sums_of(events: list[Event], state: State, spending: Spending | None = None) -> Spending:
    """The cost and the steps of events that were not counted as they came."""
    spending = spending or Spending()
    for event in events:
        step = state.steps.get(getattr(event, "step", None) or "")
        _add_report(spending, event, by_an_agent=isinstance(event, Completed) or bool(step and step.type == "agent"))
    return spending


def _add_report(spending: Spending, event: Event, *, by_an_agent: bool) -> None:
    reported = getattr(event, "telemetry", {})
    _add(spending, COST, telemetry.amount(reported, COST) or 0)
    if by_an_agent and isinstance(event, (Completed, Failed)):
        _add(spending, STEPS, 1)
        spending.unpriced += not telemetry.is_priced(reported)
    elif isinstance(event, Discarded) and telemetry.is_priced(reported):
        spending.stopped = max(spending.stopped - 1, 0)


def _add(spending: Spending, measure: str, amount: float) -> None:
    if amount:
        spending.used = {**spending.used, measure: round(spending.used.get(measure, 0) + amount, 8)}


def _who(attempt: Attempt) -> str:
    return WANTS[attempt.wants].who


def _is_at_work(state: State) -> bool:
    """Whether an agent or a script is under way or due, so that the run does not only wait for people or a time."""
    return state.status == RUNNING and not state.hold and bool(state.attempts.count(WORK))


def _filled_in(flow: Flow, state: State) -> dict[str, float]:
    """The workflow's `budget`. Raises Setup if a value does not fit."""
    values, found = Values(state, Sequence.root(flow)), {}
    hint = f"Mend the input or the config. `{NO_LIMIT}` sets no limit."
    for key, template in (flow.workflow.budget.dump() if flow.workflow.budget else {}).items():
        try:
            text = render_strictly(template, values, f"`budget.{key}`", filled=True)
            found.update({} if text == NO_LIMIT else {key: amounts.parse(key, text)})
        except Unusable as fault:
            raise Setup("bad_input", str(fault), hint) from None
        except ValueError as expected:
            raise Setup("bad_input", f"`budget.{key}` must be {expected}, not {show(text)}", hint) from None
    return found


# The gate


def find(state: State) -> Question | None:
    """The hold, if work is due that the budget has no room for."""
    if not _lacking(state, state.attempts.count(WORK)):  # it has room even for all that is open
        return None
    spending, due = state.spending, _due(state)
    measure = due and _lacking(state, _workers(due))
    if not spending or not measure:
        return None
    offer = 0.0
    if measure == UNPRICED:
        reason = f"{amounts.described(COST, limits(spending)[COST])} cannot be kept, since a cost was not reported"
    else:
        spent, workers = used(spending)[measure], _workers(due)
        again = spending.budget[measure]
        offer = again and round(max(spent, limits(spending)[measure]) + again, 8)
        reason = amounts.described(measure, limits(spending)[measure])
        if measure == STEPS and spent < limits(spending)[STEPS]:
            reason += f" has no room for the {workers:,} that are due"
        else:
            reason += " is spent"
        offer = max(offer, spent + workers) if measure == STEPS else offer
    path = max(due, key=lambda path: (due[path].call or state.seq, due[path].order))  # the latest to be due
    reason += f" (so far: {'; '.join(told(spending))})"
    claim = f"c{state.epoch}-{state.seq}-budget"
    return Question(kind="budget", step=path, claim=claim, reason=reason, measure=measure, offer=offer)


def is_open(state: State, question: Question) -> bool:
    """Whether the hold is still called for. It stays as it was shown while work in flight comes in."""
    due = _due(state)
    return question.step in state.steps and bool(due and _lacking(state, _workers(due)))


def held_back(state: State, question: Question) -> list[str]:
    """The steps that cannot go on without more."""
    kinds = ("worker", "script") if question.measure == TIME else ("worker",)
    return [path for path, row in state.attempts.items() if _who(row) in kinds and not _is_cleanup(state, path)]


def _due(state: State) -> dict[str, Attempt]:
    """The agents and scripts that are open. A check ends work that was allowed, and a clean-up must always run."""
    return {
        path: attempt
        for path, attempt in state.attempts.items()
        if _who(attempt) in ("worker", "script") and attempt.check is None
        if not (attempt.lacks_slot or _is_cleanup(state, path))
    }


def _is_cleanup(state: State, path: str) -> bool:
    around = [ROOT, *(path[:at] for at, letter in enumerate(path) if letter == "/")]
    return any(getattr(state.frames.get(each), "ending", None) for each in around)


def _workers(due: dict[str, Attempt]) -> int:
    return sum(_who(attempt) == "worker" for attempt in due.values())


def _lacking(state: State, workers: int) -> str | None:
    spending = state.spending
    if not spending:
        return None
    is_blind = workers and COST in spending.budget and known_cost(spending) is None
    return amounts.first_spent(limits(spending), used(spending), workers) or (UNPRICED if is_blind else None)


def options(question: Question) -> dict[str, tuple[str, str]]:
    """The label and the description of each way to go on."""
    if question.measure == UNPRICED:
        how = "For the rest of the run, count only the costs that are reported. To be spared this, set `assume_usd`."
        return {"continue": ("Continue", how)}
    example = {COST: "US dollars, such as 2.50", STEPS: "agent steps, such as 10", TIME: "time, such as 30m"}
    raised = {"continue": ("Continue", f"Raise the budget to {amounts.spelled(question.measure, question.offer)}.")}
    granted = {"grant": ("Grant", f"Say how much more to allow, in {example[question.measure]}.")}
    return {**raised, **granted} if question.offer else granted


def grant(state: State, question: Question, option: str, text: str | None) -> None:
    """Allow what a person has chosen. Raises Refused if they were to type an amount, and have not."""
    spending, measure, limit = state.spending, question.measure, question.offer
    assert spending
    if option == "grant":
        try:
            more = amounts.parse(measure, (text or "").strip().lstrip("$" if measure == COST else ""))
        except ValueError as expected:
            message = f"`grant` needs {expected}" + (f", not {show(text)}" if text else "")
            raise Refused("bad_amount", message, "Ask the person how much more, and pass it as --input.") from None
        limit = round(max(used(spending)[measure], limits(spending).get(measure, 0)) + more, 8)
    spending.granted = {**spending.granted, measure: limit}
