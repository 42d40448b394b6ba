"""The passes over a workflow's graph do not grow in number with the workflow."""

import pytest

from maestroctl.core.workflow.analysis import digraph


@pytest.mark.parametrize("loops", [3, 30])
def test_caps_with_no_lower_one_on_their_lap_cost_no_pass(repo, monkeypatch, loops):
    nodes = [
        f"{{id: a{n}, instruction: x, max_visits: 2, on_exhausted: abort, next: b{n}}}, "
        f"{{id: b{n}, instruction: x, on_fail: a{n}, next: {f'a{n + 1}' if n + 1 < loops else 'end'}}}"
        for n in range(loops)
    ]
    repo.write(".maestro/workflows/w.yaml", f"nodes: [{', '.join(nodes)}]")
    passes, depth_first = [], digraph._depth_first
    monkeypatch.setattr(digraph, "_depth_first", lambda *graph: passes.append(graph) or depth_first(*graph))
    assert repo.call("validate", "--strict")["ok"]
    assert len(passes) == 1
