"""The check of a planned list of tasks, as a function and as `check-tasks`."""

import json
import random
from itertools import combinations

import pytest

from maestroctl.core.task_graph import path_fault, task_faults, task_order


def task(id_, *files, after=()):
    return {"id": id_, "files": list(files), "depends_on": list(after)}


@pytest.mark.parametrize(
    "path",
    [
        *("/etc/x", "~/x", "C:/x", "../x", "a/../../x", "a\\b", "src/*.py", " a", "a\0", "a\nb", "", ".", "./"),
        *(".git/config", "sub/.git/config", "./.GIT/hooks/", ".maestro/local/x", 3, None),
    ],
)
def test_an_unsafe_path_is_refused(path):
    assert path_fault(path)
    assert len(task_faults([task("a", path)])) == 1


@pytest.mark.parametrize("path", ["a", "./src/", "app/[id]/page.tsx", ".github/x.yml", ".gitignore", "a b/é..x"])
def test_a_plain_path_passes(path):
    assert path_fault(path) is None


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ({}, "the tasks must be a list"),
        ([3], "task 1 must be an object"),
        ([{"id": "a b"}], "task 1: `id` must be"),
        ([task("a"), task("a")], "two tasks have the id `a`"),
        ([task("cart"), task("b", after=["carts"])], "there is no such task; did you mean `cart`?"),
        ([{"id": "a", "depends_on": {"b": 1}}], "there is no such task"),
        ([task("a", after="a")], "`a` waits for itself"),
        ([task("a", after="b"), task("b", after="a"), task("c", after="a")], "cycle: `a`, `b` wait for each other"),
        ([task("a", "src/"), task("b", "src/a.py", "src/b.py")], "`a` and `b` could both edit src/a.py at once"),
        ([task("a", "./A.md"), task("b", "a.md")], "could both edit"),
    ],
)
def test_each_kind_of_fault_is_named_once(tasks, said):
    (fault,) = task_faults(tasks)
    assert said in fault


def test_races_are_those_that_a_search_of_all_pairs_finds():
    rng, paths, raced = random.Random(1), ["a", "a/", "a/b", "a/b/c", "a/c", "a-b", "ab", "b", "c/d"], 0
    for _ in range(500):
        tasks, before = [], {}
        for id_ in "pqrst":
            tasks.append(task(id_, *rng.sample(paths, 1), after=[other for other in before if rng.random() < 0.5]))
            before[id_] = {each for need in tasks[-1]["depends_on"] for each in (need, *before[need])}
        races = set()
        for a, b in combinations(tasks, 2):
            x, y = sorted(each["files"][0].rstrip("/") + "/" for each in (a, b))
            if a["id"] not in before[b["id"]] and y.startswith(x):
                races.add(frozenset((a["id"], b["id"])))
        rng.shuffle(tasks)
        named = {frozenset(fault.split("`")[1:4:2]) for fault in task_faults(tasks)}
        assert named <= races and bool(named) == bool(races) and not task_faults(tasks, overlap=False)
        order = [each["id"] for each in task_order(tasks)]
        assert all(before[id_] <= set(order[:place]) for place, id_ in enumerate(order))
        raced += bool(races)
    assert 100 < raced < 400


def test_the_longest_list_is_checked():
    chain = [task(f"t{n}", "src/", after=[f"t{n - 1}"] if n else []) for n in range(10_000)]
    assert task_faults(chain[::-1]) == []


def test_the_verb_reads_a_file_or_stdin_and_gives_the_order(repo):
    tasks = [task("b", "x", after="a"), task("a", "x"), task("c", "y")]
    repo.write("plan.json", json.dumps({"plan": {"steps": tasks}}))
    reply = repo.call("check-tasks", "plan.json", "--key", "plan.steps")
    assert reply == repo.call("check-tasks", stdin=json.dumps(tasks))
    assert ([each["id"] for each in reply["tasks"]], reply["count"]) == (["a", "b", "c"], 3)
    racing = json.dumps({"tasks": [{"id": id_, "paths": ["x"]} for id_ in "ab"]})
    refused = repo.raw("check-tasks", "--files", "paths", stdin=racing)
    assert refused.code == 1 and "could both edit x" in refused.stderr
    assert repo.call("check-tasks", "--files", "paths", "--serial", stdin=racing)["ok"]
    for words, text in [(["none.json"], ""), (["plan.json"], ""), ([], "{"), ([], b"\xff")]:
        assert repo.call("check-tasks", *words, stdin=text, code=1)["error"]["code"] == "wanting"
