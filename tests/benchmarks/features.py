"""What the features cost in a small and a large repository, in CPU time:  python3 tests/benchmarks/features.py"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from length import cost

from benchmark import Bench

SIZES = (2000, 20000)  # files
STAT = """import os
for folder, _, names in os.walk("src"):
    for name in names:
        os.stat(f"{folder}/{name}")
"""
TEST = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_one(self): assert calc.one == 1\n"
BUILT = {"size": "small", "why": "Short.", "kind": "feature", "test": "test_two", "title": "Add two", "summary": "Two."}


def repository(bench, size):
    """Its workflow has a gate that approves all the files, and then ten scripts."""
    gate = "{id: g, type: gate, options: [{id: ok, to: s0, approves: src/}]}"
    scripts = [f"{{id: s{n}, type: script, run: ['true'], next: {f's{n + 1}' if n < 9 else 'end'}}}" for n in range(10)]
    root = bench.project(f"files{size}", f"nodes: [{', '.join([gate, *scripts])}]")
    commands = {"test": f"{bench.python} -B -m unittest test_calc", "lint": "true"}
    config = {"repos": {"calc": {"commands": commands}}, "knowledge": {"include": []}}
    texts = {f"src/p{n // 500}/m{n // 20}/f{n}.py": f"x = {n}\n" * 20 for n in range(size)}
    texts.update({"calc.py": "one = 1\n", "test_calc.py": TEST, "maestro.config.yaml": json.dumps(config)})
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for command in ("config user.name a", "config user.email a@example.com", "add .", "-c gc.auto=0 commit -qm All"):
        bench.run(["git", *command.split()], root)
    return root


def median_cost(bench, root, *argv):
    return statistics.median(cost(bench, root, *argv) for _ in range(3))


def approved_folder(bench, root, size):
    bench.run([*bench.maestroctl, "init", "--slug", "s", "--workflow", "w"], root)
    choose = ["gate-record", "--slug", "s", "--step", "g", "--option", "ok"]
    yield "Approving a folder of all the files", cost(bench, root, *bench.maestroctl, *choose)
    yield "each of ten scripts after that", cost(bench, root, *bench.maestroctl, "next", "--slug", "s", "--exec") / 10
    bare = median_cost(bench, root, bench.python, "-c", "pass")
    yield "a `stat` of those files, in Python", median_cost(bench, root, bench.python, "-c", STAT) - bare


def change(bench, root, size):
    """Its four calls, with their eight scripts, its worktree and three runs of one test."""

    def call(*words):
        return cost(bench, root, *bench.maestroctl, *words, "--slug", "c", "--exec")

    spent = call("begin", "Add two")
    worktree = root / json.loads(bench.run([*bench.maestroctl, "next", "--slug", "c"], root))["cwd"]
    (worktree / "calc.py").write_text("one, two = 1, 2\n")
    (worktree / "test_calc.py").write_text(f"{TEST}    def test_two(self): assert calc.two == 2\n")
    spent += call("complete", "--step", "start", "--outputs", json.dumps(BUILT))
    spent += call("complete", "--step", "review", "--outputs", '{"findings": []}')
    yield (
        "A small `change`, from `begin` to its end",
        spent + call("gate-record", "--step=approval", "--option=approve"),
    )
    yield "`verify --commit` of it", median_cost(bench, root, *bench.maestroctl, "verify", "--commit", "change/c")
    yield (
        "`review` of it, up to its reviewers",
        cost(bench, root, *bench.maestroctl, "begin", "review change/c", "--exec"),
    )


def debt(bench, root, size):
    """A node for every hundred files. Half of their paths are gone."""
    paths = (f"src/**/{'gone' if n % 200 else 'f'}{n}*.py" for n in range(0, size, 100))
    nodes = "".join(f'n{n} [description="A part.", path="{path}"]\n' for n, path in enumerate(paths))
    (root / ".maestro/knowledge.dot").write_text(f"digraph {{\n{nodes}}}\n")
    yield "`knowledge debt` with `**` paths", median_cost(bench, root, *bench.maestroctl, "knowledge", "debt")


def main():
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), 1)
        for size in SIZES:
            root = repository(bench, size)
            for part in (approved_folder, change, debt):
                for title, seconds in part(bench, root, size):
                    rows.setdefault(title, []).append(seconds)
    print(f"| Work | {SIZES[0]:,} files, CPU ms | {SIZES[1]:,} files, CPU ms | Growth |\n|---|--:|--:|--:|")
    for title, (small, large) in rows.items():
        print(f"| {title} | {small * 1000:,.0f} | {large * 1000:,.0f} | {large / small:.1f} |")


if __name__ == "__main__":
    main()
