"""The node types that bring their own moves: one module each, named after the type.

Such a step waits for something other than work, and succeeds when that has come. Its module offers what `NodeType`
lists, and moves nothing itself: it says what the step has come to, and `moves.carry_on` does the rest. Its attempts
have the type's name in `wants`, and that name has a row in `state.WANTS`.

Agents, scripts, gates and containers are the engine's own, in `transitions`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Protocol, cast

from maestroctl import Deferred

if TYPE_CHECKING:
    from maestroctl.core.run.actions import Action
    from maestroctl.core.run.events import Answer
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.serving import ActionBuilder
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.testing.model import Answer as TestAnswer
    from maestroctl.core.workflow.findings import Findings
    from maestroctl.record import Json


class Waits(NamedTuple):
    """The step gets a new attempt, with these fields."""

    fields: dict[str, Any]


class Succeeds(NamedTuple):
    """The step is done, with these outputs."""

    outputs: dict[str, Json]


class NodeType(Protocol):
    ANSWER: type[Answer]  # the event that its attempts take. Any other is refused
    TEST_KEYS: tuple[str, ...]  # of a test's answer for it
    UNANSWERED: str  # what a test that gives it no answer is told to write

    def begin(self, t: Transition, location: StepLocation) -> Waits | Succeeds:
        """Begin a visit, or begin it again on an edited workflow. Raises Unusable to fail the step."""

    def action(self, builder: ActionBuilder, location: StepLocation, attempt: Attempt) -> Action:
        """What the lead is served while the step waits."""

    def answer(self, t: Transition, location: StepLocation, attempt: Attempt, event: Any) -> Waits | Succeeds:
        """Take an event of the class ANSWER. Raises Refused, or Unusable to fail the step."""

    def assume(self, t: Transition, location: StepLocation, attempt: Attempt) -> Waits | Succeeds:
        """Answer for autopilot. Only a type whose nodes have `auto` needs this."""

    def forget(self, t: Transition, location: StepLocation) -> None:
        """Drop what the step's latest visit has left, since a person has reset the run to it."""

    def status(self, facts: Facts, path: str, attempt: Attempt) -> dict[str, Json]:
        """What `status` adds to the step's row while it waits, such as a `question` and its `options`."""

    def prompt(self, attempt: Attempt) -> str:
        """The text that a test's `expect.prompts` looks in."""

    def rehearse(self, path: str, attempt: Attempt, given: TestAnswer) -> Answer:
        """The event that a test's answer stands for."""

    def unknown_names(self, node: Any, given: TestAnswer, findings: Findings) -> Iterator[tuple[str, str]]:
        """Each key of a test's answer that names what the node lacks, with a message."""


def named(name: str) -> NodeType:
    """The module of the node type with this name."""
    return cast("NodeType", Deferred(f"core.run.node_types.{name}"))
