"""Algorithms on a directed graph, given as each vertex's successors. None recurses, and all are near linear."""

from __future__ import annotations

from typing import Callable, Generic, Hashable, Iterable, Iterator, Mapping, Sequence, TypeVar

V = TypeVar("V", bound=Hashable)


def reverse(graph: Mapping[V, Sequence[V]]) -> dict[V, list[V]]:
    backward: dict[V, list[V]] = {}
    for vertex, successors in graph.items():
        for other in successors:
            backward.setdefault(other, []).append(vertex)
    return backward


class Search(Generic[V]):
    """Breadth first. Iterating gives each vertex once, and goes no further than is asked.

    A vertex that is `far` is left until all that can be reached without it has been.
    """

    def __init__(
        self, starts: Iterable[V], successors: Callable[[V], Iterable[V] | None], far: Callable[[V], bool] | None = None
    ) -> None:
        self.came_from: dict[V, V | None] = dict.fromkeys(starts)
        self._successors = successors
        self._far = far

    def __iter__(self) -> Iterator[V]:
        queue = list(self.came_from)
        while queue:
            later: list[V] = []
            for vertex in queue:
                yield vertex
                for other in self._successors(vertex) or ():
                    if other not in self.came_from:
                        self.came_from[other] = vertex
                        (later if self._far and self._far(other) else queue).append(other)
            queue = later

    def path_to(self, vertex: V) -> list[V]:
        """A shortest one, from a start."""
        path = [vertex]
        while (before := self.came_from[path[-1]]) is not None:
            path.append(before)
        return path[::-1]

    def first(self, is_goal: Callable[[V], bool]) -> list[V] | None:
        """The path to the nearest goal."""
        return next((self.path_to(vertex) for vertex in self if is_goal(vertex)), None)


def reachable(starts: Iterable[V], graph: Mapping[V, Sequence[V]]) -> set[V]:
    return set(Search(starts, graph.get))


def _depth_first(starts: Iterable[V], graph: Mapping[V, Sequence[V]]) -> tuple[dict[V, V | None], list[V]]:
    """Each vertex's parent, in the order that they were met; and the order in which they were left."""
    parents: dict[V, V | None] = {}
    left: list[V] = []
    stack: list[tuple[V | None, Iterator[V]]] = [(None, iter(starts))]
    while stack:
        vertex, successors = stack[-1]
        for other in successors:
            if other not in parents:
                parents[other] = vertex
                stack.append((other, iter(graph.get(other, ()))))
                break
        else:
            stack.pop()
            left += [] if vertex is None else [vertex]
    return parents, left


def components(graph: Mapping[V, Sequence[V]]) -> dict[V, int]:
    """A number for each vertex. Those that lead to each other share one, and no edge leads to a lower one."""
    backward = reverse(graph)
    numbers: dict[V, int] = {}
    for number, vertex in enumerate(reversed(_depth_first(graph, graph)[1])):
        ahead = [vertex]
        while ahead:
            if (member := ahead.pop()) not in numbers:
                numbers[member] = number
                ahead += backward.get(member, ())
    return numbers


class Dominators(Generic[V]):
    """Which vertices lie on every path from the start to another, by Lengauer and Tarjan's method."""

    def __init__(self, start: V, graph: Mapping[V, Sequence[V]]) -> None:
        parents, _ = _depth_first([start], graph)
        self._index = index = {vertex: number for number, vertex in enumerate(parents)}
        backward = reverse({number: [index[v] for v in graph.get(vertex, ())] for vertex, number in index.items()})
        nearest = _nearest_dominators([0 if p is None else index[p] for p in parents.values()], backward)
        # Number the tree so that each vertex's subtree is one run of numbers.
        self._size = [1] * len(index)
        for vertex in range(len(index) - 1, 0, -1):
            self._size[nearest[vertex]] += self._size[vertex]
        self._first, free = [0] * len(index), [1] * len(index)
        for vertex in range(1, len(index)):
            self._first[vertex] = free[nearest[vertex]]
            free[nearest[vertex]] += self._size[vertex]
            free[vertex] = self._first[vertex] + 1

    def __contains__(self, vertex: V) -> bool:
        """Whether the start leads to it."""
        return vertex in self._index

    def rank(self, vertex: V) -> int:
        """An order in which all that a vertex dominates come straight after it."""
        return self._first[self._index[vertex]]

    def always_passes(self, through: V, to: V) -> bool:
        if through not in self._index or to not in self._index:
            return False
        top = self._index[through]
        return 0 <= self._first[self._index[to]] - self._first[top] < self._size[top]


def _nearest_dominators(parent: list[int], backward: dict[int, list[int]]) -> list[int]:
    """Vertices are numbered in depth-first order."""
    count = len(parent)
    semi, label, ancestor, nearest = list(range(count)), list(range(count)), [-1 for _ in parent], [0] * count
    waiting: dict[int, list[int]] = {}

    def lowest(vertex: int) -> int:
        """Of the vertices linked above this one, that with the lowest semidominator. Shortens the links."""
        chain = [vertex]
        while ancestor[chain[-1]] >= 0 and ancestor[ancestor[chain[-1]]] >= 0:
            chain.append(ancestor[chain[-1]])
        for below in reversed(chain[:-1]):
            above = ancestor[below]
            if semi[label[above]] < semi[label[below]]:
                label[below] = label[above]
            ancestor[below] = ancestor[above]
        return label[vertex]

    for vertex in range(count - 1, 0, -1):
        semi[vertex] = min([before if before < vertex else semi[lowest(before)] for before in backward[vertex]])
        waiting.setdefault(semi[vertex], []).append(vertex)
        ancestor[vertex] = parent[vertex]
        for other in waiting.pop(parent[vertex], ()):
            low = other if other == vertex else lowest(other)
            nearest[other] = low if semi[low] < semi[other] else parent[vertex]
    for vertex in range(1, count):
        if nearest[vertex] != semi[vertex]:
            nearest[vertex] = nearest[nearest[vertex]]
    return nearest
