"""Whole-process times, as ratios to `python -c pass`:  python3 tests/benchmark.py [ROUNDS]

The engine is copied into a bare venv, with its bytecode cached and the launcher that pip 26 writes. Each case is
interleaved with the baseline, starts from the same ledger every time, and is given as a median. The ratio is the median
of each round's own, which holds steady when the machine's speed drifts. It ends with each module of benchmarks/,
and the counts of lead_cost.py. Where Playwright and Chromium are installed, it begins with benchmark_ui.py.
"""

import json
import os
import platform
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import lead_cost
from frontends.web import chromium

CHECKOUT = Path(__file__).resolve().parent.parent
LAUNCHER = "import sys\nfrom maestroctl.__main__ import run\nsys.exit(run())\n"
# A child's peak memory starts at its parent's, so a small process starts it.
PEAK = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, 1, 0)])
print(os.wait4(child, 0)[2].ru_maxrss)
"""
# What any engine must do for a script: start it with its logs, replace a growing ledger, and sync a journal.
NO_ENGINE = """import os, subprocess
journal = open("journal", "wb", buffering=0)
for n in range(200):
    with open(f"{n}.out", "wb") as out, open(f"{n}.err", "wb") as err:
        subprocess.run(["/bin/true"], stdout=out, stderr=err, start_new_session=True)
    with open("draft", "wb", buffering=0) as draft:
        draft.write(bytes(500 * n))
    os.replace("draft", "ledger")
    journal.write(bytes(1000))
    os.fsync(journal.fileno())
"""
RECORDS = ".git/maestroctl/root/runs"
ENV = {"PATH": os.environ["PATH"]}


class Bench:
    def __init__(self, folder, rounds):
        self.folder = folder
        self.rounds = rounds
        venv.create(folder / "venv")
        self.python = str(folder / "venv/bin/python")
        site = Path(self.run([self.python, "-c", "import site; print(site.getsitepackages()[0])"], folder).strip())
        for part in ("maestroctl", "packs"):
            shutil.copytree(CHECKOUT / part, site / part, ignore=shutil.ignore_patterns("__pycache__", "tests"))
        self.run([self.python, "-m", "compileall", "-q", str(site)], folder)
        (folder / "venv/bin/maestroctl").write_text(LAUNCHER)
        self.maestroctl = [self.python, str(folder / "venv/bin/maestroctl")]

    def run(self, argv, cwd, stdin=""):
        return subprocess.run(argv, cwd=cwd, env=ENV, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

    def seconds(self, argv, cwd, stdin=""):
        start = time.perf_counter()
        self.run(argv, cwd, stdin)
        return time.perf_counter() - start

    def project(self, name, workflow):
        root = self.folder / name
        (root / ".maestro/workflows").mkdir(parents=True)
        (root / ".maestro/workflows/w.yaml").write_text(workflow)
        self.run(["git", "init", "--quiet"], root)
        return root

    def measure(self, title, root, *args, program=None, rounds=None, stdin="", prepare=lambda: None, floor=None):
        paths = (root / ".maestro/runs/s/state.yaml", root / RECORDS / "s/journal")
        saved = {path: path.read_bytes() for path in paths if path.exists()}
        os.sync()  # or the first fsync would pay for setting up
        base, work = [], []
        for _ in range(rounds or self.rounds):
            prepare()
            base.append(self.seconds(floor or [self.python, "-c", "pass"], root))
            work.append(self.seconds([*(program or self.maestroctl), *args], root, stdin))
            put_back(saved)
        bare, median = statistics.median(base), statistics.median(work)
        ratio = statistics.median(spent / least for spent, least in zip(work, base))
        prepare()
        peak = int(self.run([self.python, "-S", "-c", PEAK, *(program or self.maestroctl), *args], root, stdin))
        put_back(saved)
        print(f"| {title} | {median * 1000:,.1f} | {bare * 1000:.1f} | {ratio:.2f} | {peak / 1024:.0f} |", flush=True)


def cpu_time():
    """Of all the children that have ended, in seconds."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def put_back(saved):
    for path, data in saved.items():
        if path.read_bytes() != data:
            with path.open("wb") as file:
                file.write(data)
                os.fsync(file.fileno())


def chain(size):
    """Agents in a row. Each reads the one before it, and routes on its own result."""
    nodes = [
        f"""  - id: n{n}
    instruction: Do part {n} of ${{inputs.slug}}, after "${{steps.n{max(n - 1, 0)}.outputs.summary}}".
    outputs: [summary, again]
    routes:
      - {{when: "${{steps.n{n}.outputs.again}} == true", to: n0}}
      - {{to: {f"n{n + 1}" if n + 1 < size else "end"}}}
"""
        for n in range(size)
    ]
    return "nodes:\n" + "".join(nodes)


def late_in_a_run(bench, size):
    root = bench.project(f"chain{size}", chain(size))
    outputs = {"summary": "A sentence about what was done in this step.", "again": False}
    results = [{"step": f"n{n}", "outputs": outputs} for n in range(size - 2)]
    bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
    bench.run([*bench.maestroctl, "complete-batch", "--slug", "s", "--results", "-"], root, json.dumps(results))
    calls = {
        "next": ["next", "--slug", "s"],
        "complete": ["complete", "--slug", "s", "--step", f"n{size - 2}", "--outputs", json.dumps(outputs)],
    }
    for verb, args in calls.items():
        bench.measure(f"`{verb}`, late in a {size:,}-node run", root, *args)
    if size > 100:
        again = json.dumps({**outputs, "again": True})
        bench.measure(f"a back-edge that resets {size:,} steps", root, *calls["complete"][:-1], again)
    for args in calls.values() if size == 100 else ():
        bench.measure(f"the same `{args[0]}`, as `python -m`", root, *args, program=[bench.python, "-m", "maestroctl"])


def runs(bench):
    for size in (100, 5000):
        late_in_a_run(bench, size)


def scripts(bench):
    nodes = [
        f"{{id: n{n}, type: script, run: [/bin/true], next: {f'n{n + 1}' if n < 199 else 'end'}}}" for n in range(200)
    ]
    root = bench.project("scripts", f"nodes: [{', '.join(nodes)}]")
    bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
    loop = ["sh", "-c", 'n=0; while [ "$n" -lt 200 ]; do /bin/true; n=$((n + 1)); done']
    title = "200 scripts under `--exec`, against a `sh` loop"
    bench.measure(title, root, "next", "--slug", "s", "--exec", rounds=9, floor=loop)
    bench.measure("the same, with no engine", root, program=[bench.python, "-c", NO_ENGINE], rounds=9, floor=loop)


def trees(bench):
    """In CPU time, which counts all of git's threads. Ten of 20,000 files are edited or new."""
    nodes = "nodes: [{id: a, instruction: x, BINDS next: g}, {id: g, type: gate, BINDS options: [{id: ok, to: end}]}]"
    root = bench.project("trees", nodes.replace("BINDS", "binds: tree,"))
    (root / ".maestro/workflows/plain.yaml").write_text(nodes.replace("BINDS", ""))
    files = [root / f"src/p{n // 500}/m{n // 20}/f{n}.py" for n in range(20000)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"x = {number}\n" * 100)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
    for command in (["add", "."], ["commit", "-qm", "All"], ["gc", "-q"], ["status"]):
        bench.run([*git, *command], root)

    def cost(*argv):
        before = cpu_time()
        bench.run(argv, root)
        return cpu_time() - before

    rounds = {"complete": [], "next": []}
    for number in range(bench.rounds):
        slugs = {workflow: ["--slug", f"{workflow}{number}"] for workflow in ("w", "plain")}
        for workflow, slug in slugs.items():
            bench.run([*bench.maestroctl, "init", *slug, "--workflow", workflow], root)
        for file in files[::4000]:
            file.write_text(f"x = {number} + 1\n")
            file.with_name("new.py").write_text(f"y = {number}\n")
        os.utime(root / ".git/index")  # as after any `git add`, so that it is copied anew
        for verb, *args in (["complete", "--step", "a"], ["next"]):
            calls = [cost(*bench.maestroctl, verb, *slug, *args) for slug in slugs.values()]
            rounds[verb].append([*calls, cost(*git, "status")])
    print("\n| Call | Bound, ms | Not bound, ms | `git status`, ms | What binding adds, in `git status` |")
    print("|---|--:|--:|--:|--:|")
    titles = ("`complete`, which binds the tree and serves a gate", "`next` at that gate, which checks it")
    for title, costs in zip(titles, rounds.values()):
        medians = " | ".join(f"{statistics.median(each) * 1000:.0f}" for each in zip(*costs))
        ratio = statistics.median((bound - plain) / status for bound, plain, status in costs)
        print(f"| {title} | {medians} | {ratio:.2f} |", flush=True)


def growth(bench):
    """Each at its size, and at a tenth of it."""
    for size in (100, 1000):
        workflow = (
            f"nodes: [{{id: p, type: parallel, for_each: {list(range(size))}, steps: [{{id: a, instruction: x}}]}}]"
        )
        root = bench.project(f"each{size}", workflow)
        wave = json.loads(bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root))["agents"]
        results = json.dumps([{"step": worker["step"], "outputs": {}} for worker in wave])
        bench.measure(f"`next`, serving a `for_each` of {size:,} items", root, "next", "--slug", "s", rounds=9)
        batch = ["complete-batch", "--slug", "s", "--results", "-"]
        bench.measure("`complete-batch`, of them all", root, *batch, stdin=results, rounds=9)
    for size in (1000, 10000):
        routes = "[{when: '${steps.a.outputs.more}', to: a}, {to: end}]"
        root = bench.project(
            f"history{size}", f"nodes: [{{id: a, instruction: x, max_visits: 20000, routes: {routes}}}]"
        )
        bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
        results = json.dumps([{"step": "a", "outputs": {"more": True}}] * size)
        bench.run([*bench.maestroctl, "complete-batch", "--slug", "s", "--results", "-"], root, results)
        complete = ["complete", "--slug", "s", "--step", "a", "--outputs", '{"more": true}']
        bench.measure(f"`complete`, after {size:,} events", root, *complete)
        bench.measure("`status`, there", root, "status", "--slug", "s", rounds=9)


def pipeline(bench):
    root = bench.folder / "pipeline"
    for folder in (CHECKOUT / "workflows", CHECKOUT / "packs/sdlc/workflows"):
        shutil.copytree(folder, root / ".maestro/workflows", dirs_exist_ok=True)
    start = ["init", "--slug", "s", "--workflow", "sdlc-main", "--input", "requirement=Save carts"]
    bench.run(["git", "init", "--quiet"], root)

    def forget():
        for folder in (".maestro/runs", RECORDS):
            shutil.rmtree(root / folder, ignore_errors=True)

    bench.measure("`init` of `sdlc-main`, which checks it and its subworkflows", root, *start, rounds=9, prepare=forget)
    bench.measure("`next`, there", root, "next", "--slug", "s")


def hooks(bench):
    """As `install` lays them down, beside 1,000 finished runs."""
    root = bench.project("hooked", chain(100))
    (root / ".maestro/workflows/short.yaml").write_text("nodes: [{id: t, type: script, run: ['true']}]")
    bench.run([bench.python, str(CHECKOUT / "maestroctl"), "install", "claude-code", "--hooks"], root)
    finish = "main(['init', '--slug', f'r{n}', '--workflow', 'short', '--exec'])"
    bench.run(
        [bench.python, "-c", f"from maestroctl.frontends.cli.main import main\nfor n in range(1000): {finish}"], root
    )
    results = [{"step": f"n{n}", "outputs": {"summary": "Done.", "again": False}} for n in range(98)]
    lead = ["env", "CLAUDE_CODE_SESSION_ID=lead", *bench.maestroctl]
    bench.run([*lead, "init", "--slug", "s", "--workflow", "w"], root)
    bench.run([*lead, "complete-batch", "--slug", "s", "--results", "-"], root, json.dumps(results))

    def measure(title, hook, answers, **event):
        def forget_the_last_block():
            (root / ".maestro/local/leads/lead.kept").write_text("")

        program, stdin = [bench.python, f".maestro/engine/{hook}_hook.py"], json.dumps(event)
        assert bool(bench.run(program, root, stdin)) == answers  # a hook that has crashed is quick too
        bench.measure(title, root, program=program, stdin=stdin, prepare=forget_the_last_block)

    bench.measure("`runs`, over 1,000 runs", root, "runs")
    measure("Stop hook, blocking late in a 100-node run, beside 1,000 finished runs", "stop", True, session_id="lead")
    measure("the same, in a conversation that leads no run", "stop", False, session_id="other")
    measure("guard hook, on an ordinary command", "guard", False, tool_name="Bash", tool_input={"command": "make"})


def diamonds(size):
    """A row of forks, in one loop that a gate closes. Every rule has work to do: reads, routes, caps and policies."""
    forks = range(size // 4)
    nodes = [
        f"""  - id: a{n}
    instruction: Sort part {n}, after "${{steps.d{max(n - 1, 0)}.outputs.summary}}".
    outputs: {{kind: {{enum: [left, right]}}}}
    routes: [{{when: "${{steps.a{n}.outputs.kind}} == left", to: b{n}}}, {{to: c{n}}}]
  - {{id: b{n}, instruction: Go left., outputs: [summary], max_visits: 3, on_exhausted: abort, next: d{n}}}
  - {{id: c{n}, type: script, run: [right, "${{steps.a0.outputs.kind}}"], on_fail: b{n}, next: d{n}}}
  - id: d{n}
    instruction: Join "${{steps.b{n}.outputs.summary:-}}".
    outputs: [summary]
    on_fail: a{n}
    next: {f"a{n + 1}" if n + 1 in forks else "g"}
"""
        for n in forks
    ]
    gate = "  - {id: g, type: gate, options: [{id: ok, to: end}, {id: again, to: a0}]}\n"
    policies = [f"  - {{step: g, requires: d{n}}}\n" for n in forks]
    return "".join(["nodes:\n", *nodes, gate, "policies:\n", *policies])


def checking(bench):
    for size in (500, 5000):
        root = bench.project(f"diamonds{size}", diamonds(size))
        bench.measure(f"`validate --strict`, {size:,} nodes", root, "validate", "--strict", rounds=9)
    root = bench.project("cases", (CHECKOUT / "workflows/fix.yaml").read_text())
    head, cases = (CHECKOUT / "workflows/fix.test.yaml").read_text().replace("fix.yaml", "w.yaml").split("cases:\n")
    cases = (cases.strip("\n") + "\n").split("  - name: ")[1:]
    hundred = [f"  - name: {n}, {cases[n % len(cases)]}" for n in range(100)]
    (root / ".maestro/workflows/w.test.yaml").write_text("".join([head, "cases:\n", *hundred]))
    bench.measure("`test`, 100 cases of `fix`", root, "test", rounds=9)


def knowledge_graph(size):
    """Copies of the realistic graph, so that a word is as common as there. All copies' services use one hub."""
    body = (CHECKOUT / "tests/features/knowledge/boxoffice.dot").read_text().partition("{")[2].rpartition("}")[0]
    ids = re.findall(r"^    (\w+) \[.*description", body, re.MULTILINE)
    pieces = re.split(rf'("[^"]*")|\b({"|".join(ids)}|services)\b', body)
    copies = (
        "".join(f"{piece}_{n}" if at % 3 == 2 else piece for at, piece in enumerate(pieces) if piece)
        + f"  subgraph services_{n} {{}} -> api_gateway_0 [relation=uses];\n"
        for n in range(size // len(ids))
    )
    return f"digraph {{{next(copies)}{''.join(copies).replace('=critical', '=high')}}}\n"


def knowledge(bench):
    pack = ["knowledge", "pack", "--text", "Add user authentication to the API"]
    story = re.search(r'"(When a performance.*)"', (CHECKOUT / "tests/features/knowledge/stories.yaml").read_text())[1]
    for size in (1000, 10000):
        root = bench.project(f"knowledge{size}", "")
        (root / ".maestro/knowledge.dot").write_text(knowledge_graph(size))
        (root / "maestro.config.yaml").write_text("knowledge: {include: []}\n")
        forget = partial((root / ".maestro/local/knowledge.db").unlink, missing_ok=True)
        bench.measure(f"index {size:,} nodes, and `knowledge pack`", root, *pack, rounds=9, prepare=forget)
        bench.measure(f"a warm `knowledge pack`, {size:,} nodes", root, *pack)
        bench.measure("the same, for a story of 60 words", root, *pack[:-1], story.replace("\\n", " "))


def driver(bench):
    """32 workers of one second, 8 at a time. The driver's peak memory is read from /proc while it runs."""
    workflow = f"nodes: [{{id: p, type: parallel, for_each: {list(range(32))}, steps: [{{id: a, instruction: x}}]}}]"
    root, times, peaks = bench.project("driven", workflow), [], []
    for number in range(5):
        argv = [*bench.maestroctl, "run", "w", "--slug", f"r{number}", "--jobs", "8", "--command", "sleep 1; echo {}"]
        start = time.perf_counter()
        with subprocess.Popen([*argv, "--json"], cwd=root, env=ENV, stdout=subprocess.PIPE) as child:
            for _ in child.stdout:
                peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        times.append(time.perf_counter() - start)
        assert child.returncode == 0
    seconds, megabytes = statistics.median(times), max(map(int, peaks)) / 1024
    print(f"\nThe driver, on 32 workers: {seconds:.2f} s, {seconds / 4:.2f} times the ideal, in {megabytes:.0f} MB.")


def side_by_side(bench):
    """64 scripts of one second, 8 at a time."""
    steps = "[{id: a, type: script, run: [sleep, '1']}]"
    root = bench.project(
        "side-by-side", f"nodes: [{{id: p, type: parallel, for_each: {[*range(64)]}, steps: {steps}}}]"
    )
    for title, *words in (("--exec", "init", "--workflow", "w", "--exec"), ("run", "run", "w", "--json")):
        argv = [*bench.maestroctl, *words, "--slug", "s", "--force", "--jobs", "8"]
        seconds = statistics.median(bench.seconds(argv, root) for _ in range(3))
        print(f"64 scripts under `{title}`: {seconds:.2f} s, {seconds / 8:.2f} times the ideal.")


def many_workers(bench):
    for size in (100, 1000):
        steps = "[{id: a, instruction: x}]"
        root = bench.project(
            f"wide-{size}", f"nodes: [{{id: p, type: parallel, for_each: {[*range(size)]}, steps: {steps}}}]"
        )
        seconds = bench.seconds([*bench.maestroctl, "run", "w", "--slug", "s", "--command", "echo {}", "--json"], root)
        print(f"The driver, on {size:,} workers that reply at once: {seconds / size * 1000:.0f} ms for each.")


def main():
    if find_spec("playwright") and chromium.PROGRAM:  # first, while it may still use every core
        subprocess.run([sys.executable, str(CHECKOUT / "tests/benchmark_ui.py")], check=True)
        print()
    if hasattr(os, "sched_setaffinity"):  # a virtual machine's cores differ in speed, and both sides must get the same
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | ms | Baseline, ms | Ratio | MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 40)
        for part in (runs, scripts, growth, pipeline, hooks, checking, knowledge, trees):
            part(bench)
        for part in (driver, many_workers, side_by_side):  # each prints sentences, below the table
            part(bench)
    for module in sorted((CHECKOUT / "tests/benchmarks").glob("*.py")):  # each prints tables of its own
        print(flush=True)
        subprocess.run([sys.executable, str(module)], check=True)
    print()
    lead_cost.main()


if __name__ == "__main__":
    main()
