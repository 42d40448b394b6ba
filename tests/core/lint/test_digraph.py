"""The graph algorithms, against their definitions."""

import random

import pytest

from maestroctl.core.workflow.analysis.digraph import Dominators, components, reachable


@pytest.mark.parametrize("seed", range(60))
def test_dominators_and_components(seed):
    rng = random.Random(seed)
    vertices = range(rng.randint(1, 14))
    graph = {vertex: rng.choices(vertices, k=rng.randint(0, 3)) for vertex in vertices}
    reach = {vertex: reachable([vertex], graph) for vertex in vertices}
    dominators, number = Dominators(0, graph), components(graph)
    for first in vertices:
        around = reachable([0], {**graph, first: []}) - {first}
        for second in vertices:
            assert dominators.always_passes(first, second) == ({first, second} <= reach[0] and second not in around)
            assert (number[first] == number[second]) == (second in reach[first] and first in reach[second])
            assert second not in reach[first] or number[first] <= number[second]
