"""Which queued branches of a parallel step may start, and which wait for which.

It is worked out from the frames when it is first needed, and is then kept up as each branch ends, so that none has to
look through the whole queue. No ledger holds it, and whoever changes the frames in another way drops it.
"""

from __future__ import annotations

from maestroctl.core.run.state import DONE, PENDING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.core.run.state import Frame

    FrameOf = Callable[[str], Frame]


class LineUp:
    """It never changes, since versions of a state share it. `ready` is in the queue's order."""

    def __init__(self, places: dict[str, int], dependents: dict[str, list[str]], ready: list[str]) -> None:
        self.places = places
        self.dependents = dependents
        self.ready = ready

    @classmethod
    def of(cls, queue: list[str], frame_of: FrameOf) -> LineUp:
        from maestroctl.core import task_graph

        places = {name: place for place, name in enumerate(queue)}
        dependents = task_graph.dependents({name: frame_of(name).needs for name in queue})
        return cls(places, dependents, [name for name in queue if may_start(name, frame_of)])

    def after(self, ended: str, frame_of: FrameOf) -> LineUp:
        freed = [name for name in self.dependents.get(ended, ()) if may_start(name, frame_of)]
        return self._with(sorted({*self.ready, *freed}, key=self.places.__getitem__)) if freed else self

    def less(self, names: list[str]) -> LineUp:
        return self._with(without(self.ready, names))

    def _with(self, ready: list[str]) -> LineUp:
        return LineUp(self.places, self.dependents, ready)


def may_start(name: str, frame_of: FrameOf) -> bool:
    """The last that it needs is the likeliest to be unfinished."""
    frame = frame_of(name)
    return frame.status == PENDING and all(frame_of(need).status == DONE for need in reversed(frame.needs))


def without(queue: list[str], names: list[str]) -> list[str]:
    if queue[: len(names)] == names:
        return queue[len(names) :]
    gone = set(names)
    return [name for name in queue if name not in gone]
