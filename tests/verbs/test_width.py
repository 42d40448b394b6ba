"""An item costs the same however many there are. The work is counted in lines of Python that are run."""

import json
import sys

import pytest

from harness import Repo
from maestroctl.headless.driver import loop
from maestroctl.system.project import store

AGENT = {"id": "a", "instruction": "x"}
GATE = {"id": "g", "type": "gate", "options": [{"id": "ok", "to": "end"}]}


def each(items, *steps, **keys):
    return {"nodes": [{"id": "p", "type": "parallel", "for_each": list(items), "steps": steps, **keys}]}


def start(repo, workflow, *flags):
    return repo.start(json.dumps(workflow), *flags)


def batch(repo, steps, code=0, **result):
    results = json.dumps([{"step": step, **result} for step in steps])
    return lambda: repo.verb("complete-batch", "--results", results, code=code)


def finishing(*steps, **keys):
    def prepare(repo, size):
        start(repo, {**each(range(size), *steps, **keys), "budget": {"steps": 1000}})
        return batch(repo, (f"p[{item}]/a" for item in range(size)))

    return prepare


def failing(repo, size):
    start(repo, each(range(size), {**AGENT, "retries": 0, "on_fail": "abort"}, join="settled", max_parallel=2))
    return batch(repo, (f"p[{item}]/a" for item in range(size)), fail="no")


def nested(repo, size):
    inner = {"id": "q", "type": "parallel", "for_each": [0, 1], "max_parallel": 1, "steps": [AGENT]}
    start(repo, each(range(size // 2), inner))
    return batch(repo, (f"p[{item // 2}]/q[{item % 2}]/a" for item in range(size)))


def sent_again(repo, size):
    agents = start(repo, each(range(size), AGENT))["agents"]
    results = json.dumps([{"step": agent["step"], "claim": agent["claim"]} for agent in agents])
    repo.verb("complete-batch", "--results", results)
    return lambda: repo.verb("complete-batch", "--results", results)


def verifying(repo, size):
    finishing(AGENT)(repo, size)()
    return lambda: repo.verb("verify")


def rebasing(repo, size):
    start(repo, each(range(size), AGENT))
    repo.write("w.yaml", json.dumps(each(range(size), {**AGENT, "instruction": "y"})))
    return lambda: repo.verb("rebase")


def on_autopilot(repo, size):
    return lambda: start(repo, each(range(size), {**GATE, "auto": {"option": "ok"}}), "--mode", "auto")


def a_chain_under_test(repo, size):
    items = [{"id": f"t{n}", "depends_on": [f"t{n - 1}"] if n else []} for n in range(size)]
    repo.write(".maestro/workflows/w.yaml", json.dumps(each(items, AGENT)))
    case = {"name": "all", "expect": {"status": "done"}}
    repo.write(".maestro/workflows/w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": [case]}))
    return lambda: repo.call("test", "--json")


def scripts(repo, size):
    start(repo, each(range(size), {"id": "a", "type": "script", "run": ["true"]}))
    return lambda: repo.verb("next", "--exec", "--jobs", 1)


CASES = {
    "all at once": finishing(AGENT),
    "two at a time": finishing(AGENT, max_parallel=2),
    "timeouts": finishing({**AGENT, "next": "g"}, {**GATE, "timeout": "1h", "on_timeout": "end"}),
    **{
        case.__name__: case
        for case in (failing, nested, sent_again, verifying, rebasing, on_autopilot, a_chain_under_test, scripts)
    },
}


def lines_run(call):
    lines, before = [0], sys.gettrace()

    def count(frame, event, argument):
        lines[0] += 1
        return count

    sys.settrace(lambda frame, *_: count if "/core/run/" in frame.f_code.co_filename else None)
    try:
        call()
    finally:
        sys.settrace(before)
    return lines[0]


@pytest.mark.parametrize("case", CASES)
def test_four_times_the_items_are_four_times_the_work(tmp_path, monkeypatch, case):
    monkeypatch.setattr(store, "ALWAYS_CURRENT", 0)  # as in a wide run
    few, many = (lines_run(CASES[case](Repo(tmp_path / str(size)), size)) for size in (40, 160))
    assert many < 4.6 * few


def test_a_busy_driver_writes_a_large_ledger_only_at_its_end(repo, monkeypatch):
    written, write = [], store.RunStore._write_ledger
    monkeypatch.setattr(store, "ALWAYS_CURRENT", 0)
    monkeypatch.setattr(loop, "LOOK_EVERY", 600)
    start(repo, each(range(8), AGENT))
    monkeypatch.setattr(
        store.RunStore, "_write_ledger", lambda *args, **how: written.append(args[1].status) or write(*args, **how)
    )
    assert repo.raw("run", "--slug", "s", "--command", "echo {}", "--json").code == 0
    assert written == ["done"]
    assert 'status: "done"' in repo.ledger.read_text().split("\n")
