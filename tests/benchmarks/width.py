"""What a wide run costs, in CPU time, which a busy machine disturbs least:  python3 tests/benchmarks/width.py"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmark import ENV, Bench, cpu_time
from benchmarks import length

SCRIPT = {"id": "a", "type": "script", "run": ["/bin/true"]}
AGENT = {"id": "a", "instruction": "x"}
GATE = {"id": "g", "type": "gate", "options": [{"id": "ok", "to": "end"}]}
INIT = ["init", "--slug", "s", "--workflow", "w"]
RUN = ["run", "w", "--slug", "s", "--command", "echo {}", "--json"]
BUILT = {
    "size": "small",
    "why": "It is a note.",
    "kind": "upkeep",
    "test": "",
    "title": "Add a note",
    "summary": "One.",
}
NOTER = f"""case $MAESTRO_STEP in
*/review) echo '{{"findings": []}}';;
*) echo "$MAESTRO_STEP" > note.txt; git add --all; echo '{json.dumps(BUILT)}';;
esac"""


def each(items, *steps, **keys):
    return json.dumps({"nodes": [{"id": "p", "type": "parallel", "for_each": list(items), "steps": steps, **keys}]})


def cost(bench, root, *args, stdin=""):
    return length.cost(bench, root, *bench.maestroctl, *args, stdin=stdin)


def whole_run(bench, project, size, args, step, **keys):
    return [cost(bench, project(each(range(size), step, **keys)), *args)]


def in_a_batch(bench, project, size, steps=(AGENT,), **keys):
    root = project(each(range(size), *steps, **keys))
    cost(bench, root, *INIT)
    results = json.dumps([{"step": f"p[{item}]/a"} for item in range(size)])
    recording = cost(bench, root, "complete-batch", "--slug", "s", "--results", "-", stdin=results)
    return [recording, cost(bench, root, "verify", "--slug", "s")]


def chain(bench, project, size):
    root = project(each(({"id": f"t{n}", "depends_on": [f"t{n - 1}"] if n else []} for n in range(size)), AGENT))
    cases = {"workflow": "w.yaml", "cases": [{"name": "all", "expect": {"status": "done"}}]}
    (root / ".maestro/workflows/w.test.yaml").write_text(json.dumps(cases))
    return [cost(bench, root, "test")]


def backlog(bench, project, size):
    """Each item adds a file, and is tested by `true`."""
    root = project(each([], AGENT))
    (root / "maestro.config.yaml").write_text("repos: {notes: {commands: {test: 'true'}}}\n")
    for command in ("config user.name a", "config user.email a@example.com", "add .", "commit -qm All"):
        bench.run(["git", *command.split()], root)
    items = "items=" + "; ".join(f"add note {n}" for n in range(size))
    run = [*bench.maestroctl, "run", "backlog", "--slug", "s", "--input", items, "--command", NOTER, "--json"]
    before = cpu_time()
    subprocess.run(run, cwd=root, env=ENV, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)  # it parks
    spent = cpu_time() - before
    cursors = json.loads(bench.run([*bench.maestroctl, "status", "--slug", "s", "--json"], root))["cursors"]
    assert [step.rpartition("/")[2] for step in cursors] == ["approval"] * size, cursors
    return [spent, cost(bench, root, "next", "--slug", "s")]


ROWS = [
    (["A `for_each` of scripts, under `--exec`"], 100, partial(whole_run, args=[*INIT, "--exec"], step=SCRIPT)),
    (["the same, under `run`"], 100, partial(whole_run, args=RUN, step=SCRIPT)),
    (["the same, with `max_parallel: 4`"], 100, partial(whole_run, args=RUN, step=SCRIPT, max_parallel=4)),
    (["A `for_each` of workers that reply at once, under `run`"], 100, partial(whole_run, args=RUN, step=AGENT)),
    (["`complete-batch`, of a `for_each`", "`verify`, of that run"], 1000, in_a_batch),
    (
        ["`complete-batch`, with `max_parallel: 4` and each item left at a gate", "`verify`, of that run"],
        100,
        partial(in_a_batch, steps=[{**AGENT, "next": "g"}, GATE], max_parallel=4),
    ),
    (["`test`, of a `depends_on` chain"], 200, chain),
    (["A `backlog` under `run`, up to its approvals", "`next`, while they all wait"], 3, backlog),
]


def widths(bench):
    print("| Work | Items | CPU, s | Growth |\n|---|--:|--:|--:|")
    for number, (titles, few, measure) in enumerate(ROWS):
        costs = [measure(bench, partial(bench.project, f"wide{number}-{size}"), size) for size in (few, few * 10)]
        for title, small, large in zip(titles, *costs):
            print(f"| {title} | {few:,} → {few * 10:,} | {small:.2f} → {large:.2f} | {large / small:.1f} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        widths(Bench(Path(folder), 1))


if __name__ == "__main__":
    main()
