"""What a long run costs, in CPU time, which a busy machine disturbs least:  python3 tests/benchmarks/length.py"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmark import Bench, chain, cpu_time

LARGE = 100_000  # bytes of output
# To drive 1,000 runs would take a minute, so one is copied.
COPY_THE_RUN = """import os, shutil
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
project = Project(os.getcwd())
state = RunStore(project, "s").load()
for number in range(999):
    state.slug, state.folder = f"r{number}", f".maestro/runs/r{number}"
    shutil.copytree(".maestro/runs/s/pinned", f"{state.folder}/pinned")
    RunStore(project, state.slug).replace(state)
"""
# A server's first answer for the inbox, and then a poll, in which nothing has changed.
THE_INBOX = """import os, time
from maestroctl.frontends.web import calls, inbox
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
context, answer = Context(Project(os.getcwd()), ["maestroctl"], print), {}
for _ in range(2):
    began = time.process_time()
    answer = inbox.inbox(context, calls.Given({"stamp": answer.get("stamp")}))
    print(time.process_time() - began)
"""


def cost(bench, root, *argv, stdin=""):
    before = cpu_time()
    bench.run(argv, root, stdin)
    return cpu_time() - before


def loop(work, laps):
    """The last step reads `history`, so the run keeps every lap's outputs."""
    routes = f"[{{when: '${{steps.a.visits}} < {laps}', to: a}}, {{to: z}}]"
    last = "{id: z, type: script, run: ['true'], stdin: '${steps.a.history.0}'}"
    return f"nodes: [{{id: a, {work}, max_visits: {laps}, routes: {routes}}}, {last}]"


def printing(size):
    """A script whose output is another each time."""
    command = f"""printf '{{"text": "%s%0{size}d"}}' $$ 0"""
    return f"type: script, run: [sh, -c, {json.dumps(command)}]"


def under_exec(bench, root, laps):
    return cost(bench, root, *bench.maestroctl, "init", "--slug", "s", "--workflow", "w", "--exec")


def under_run(bench, root, laps):
    return cost(bench, root, *bench.maestroctl, "run", "w", "--slug", "s", "--json")


def call_by_call(bench, root, laps):
    bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
    complete = [*bench.maestroctl, "complete", "--slug", "s", "--step", "a", "--outputs", "-"]
    return sum(cost(bench, root, *complete, stdin=json.dumps({"text": f"{lap}{'x' * LARGE}"})) for lap in range(laps))


LOOPS = {
    "A loop with 100 KB outputs, under `--exec`": (printing(LARGE), 30, under_exec),
    "the same, under `run`": (printing(LARGE), 30, under_run),
    "the same, with a `complete` for each lap": ("instruction: x", 30, call_by_call),
    "A loop of scripts, under `--exec`": (printing(1), 200, under_exec),
    "the same, under `run` too": (printing(1), 200, under_run),
}


def loops(bench):
    print("| Work | Laps | CPU, s | Growth |\n|---|--:|--:|--:|")
    for number, (title, (work, few, drive)) in enumerate(LOOPS.items()):
        small, large = (drive(bench, bench.project(f"loop{number}-{n}", loop(work, n)), n) for n in (few, few * 10))
        print(f"| {title} | {few} → {few * 10:,} | {small:.2f} → {large:.2f} | {large / small:.1f} |", flush=True)


def after(bench, name, workflow, results):
    root = bench.project(name, workflow)
    bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
    bench.run([*bench.maestroctl, "complete-batch", "--slug", "s", "--results", "-"], root, json.dumps(results))
    return root


def looks(bench):
    def measure(title, root, *args):
        calls = ([bench.python, "-c", "pass"], [*bench.maestroctl, *args])
        bare, work = map(statistics.median, zip(*([cost(bench, root, *argv) for argv in calls] for _ in range(9))))
        print(f"| {title} | {work * 1000:.0f} | {bare * 1000:.1f} | {work / bare:.1f} |", flush=True)

    print("\n| Work | CPU, ms | `python -c pass`, ms | Ratio |\n|---|--:|--:|--:|")
    root = after(bench, "events", loop("instruction: x", 20000), [{"step": "a", "outputs": {}}] * 10000)
    measure("`status`, after 10,000 events", root, "status", "--slug", "s")
    outputs = {"summary": "A sentence about what was done in this step.", "again": False}
    root = after(bench, "open", chain(100), [{"step": f"n{n}", "outputs": outputs} for n in range(98)])
    bench.run([bench.python, "-c", COPY_THE_RUN], root)
    measure("`runs`, over 1,000 open runs of 100 steps", root, "runs")
    measure("`runs --waiting`, there", root, "runs", "--waiting")
    rounds = [map(float, bench.run([bench.python, "-c", THE_INBOX], root).split()) for _ in range(5)]
    for title, times in zip(("the board's inbox there, at first", "a poll of it"), zip(*rounds)):
        print(f"| {title} | {statistics.median(times) * 1000:.0f} | | |", flush=True)
    (root / ".maestro/workflows/w.yaml").write_text(chain(101))
    measure("`runs --waiting`, when an edit has halted them all", root, "runs", "--waiting")


def main():
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), 1)
        loops(bench)
        looks(bench)


if __name__ == "__main__":
    main()
