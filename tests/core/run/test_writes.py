"""`writes`: an agent's result is refused if it has changed what it may not."""

import json
import random
import shutil

import pytest

from harness import at, clone_of, workers
from maestroctl.syntax.path_patterns import matcher


@pytest.fixture
def repo(repo):
    for path in ("src/app.py", "src/[id].py", "tests/test_app.py", "README.md"):
        repo.write(path, "one\n")
    repo.write(".gitignore", "*.log\n")
    repo.git("init", "-q")
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "test@example.invalid")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "first")
    return repo


def start(repo, writes, more="", *flags):
    return repo.start(f"{more}\nnodes: [{{id: a, instruction: Do., writes: {writes}}}]", *flags)


def refused(repo, step="a", *flags):
    error = repo.complete(step, *flags, code=4)["error"]
    assert error["code"] == "bad_writes", error
    return error["message"].partition("may not change ")[2].partition(".\n")[0].split(", ")


@pytest.mark.parametrize(
    ("edit", "names"),
    [
        ("echo two > README.md", ["README.md"]),
        ("rm tests/test_app.py", ["tests/test_app.py"]),
        ("echo x > new.txt", ["new.txt"]),
        ("git mv src/app.py moved.py", ["moved.py", "src/app.py"]),
        ("echo two > README.md; git commit -qam hidden", ["README.md"]),
        ("echo two > README.md; git commit -qam hidden; echo one > README.md", ["README.md"]),
        ("echo x > s.txt; echo s.txt >> .gitignore", [".gitignore"]),
    ],
)
def test_any_change_by_an_agent_that_may_write_nothing_is_refused_and_left(repo, edit, names):
    assert "Change no file" in start(repo, "false")["prompt"]
    repo.shell(edit)
    before = repo.git("status", "--porcelain"), repo.ledger.read_bytes()
    assert refused(repo) == names
    assert (repo.git("status", "--porcelain"), repo.ledger.read_bytes()) == before


def test_what_was_there_before_ignored_files_and_the_runs_own_are_not_the_workers(repo):
    repo.write("README.md", "the person's\n")
    repo.write("draft.txt", "the person's\n")
    start(repo, "false")
    repo.write("debug.log", "x")
    repo.write(".maestro/runs/s/review.md", "x")
    repo.shell("git add -A; git commit -qm mine")
    assert repo.complete("a")["action"] == "done"


def test_the_refusal_gives_a_way_back_that_keeps_earlier_uncommitted_work(repo):
    repo.write("tests/test_app.py", "a new test, never committed\n")
    start(repo, "src/")
    repo.shell("echo weakened > tests/test_app.py; echo x > new.txt")
    message = repo.complete("a", code=4)["error"]["message"]
    assert "Do not undo that with git checkout" in message and "- new.txt did not exist" in message
    repo.shell(f"rm new.txt; cp {message.partition('test_app.py was as ')[2].split()[0]} tests/test_app.py")
    assert repo.complete("a")["action"] == "done"


def test_a_result_is_taken_once_the_change_is_undone(repo):
    assert "- src/" in start(repo, "src/")["prompt"]
    repo.shell("echo two > src/app.py; echo two > README.md; git commit -qam both")
    assert refused(repo) == ["README.md"]
    repo.shell("echo one > README.md; git commit -qam undo")
    assert repo.complete("a")["action"] == "done"
    assert repo.verb("verify", "--json")["ok"]


@pytest.mark.parametrize(
    ("writes", "names"),
    [
        ("true", None),
        ("[]", ["README.md", "src/[id].py", "src/app.py", "tests/test_app.py"]),
        ('"*.py"', ["README.md"]),
        ('["!tests/"]', ["tests/test_app.py"]),
        ('[src, "!src/[id].py"]', ["README.md", "src/[id].py", "tests/test_app.py"]),
        ('["!*.py", "src/**"]', ["tests/test_app.py"]),
        ('["!${inputs.files}"]', ["src/app.py", "tests/test_app.py"]),
        ('["${inputs.star}", README.md]', ["src/[id].py", "src/app.py", "tests/test_app.py"]),
        ('"${inputs.folder}/*.py"', ["README.md", "tests/test_app.py"]),
    ],
)
def test_patterns(repo, writes, names):
    inputs = {"files": {"type": "list", "default": ["./src/app.py", str(repo.root / "tests")]}}
    inputs.update(star={"default": "**"}, folder={"default": "./src/"})
    start(repo, writes, f"inputs: {json.dumps(inputs)}")
    repo.shell("for f in README.md src/* tests/*; do echo two > $f; done")
    assert refused(repo) == names if names else repo.complete("a")["action"] == "done"


def test_patterns_match_as_gitignore_does(repo):
    rng, words = random.Random(1), ["a", "b.py", "ab", ".x"]
    paths = sorted({"/".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(150)})
    for _ in range(60):
        parts = rng.choices([*words, "*", "**", "*.py", "a?", "a*"], k=rng.randint(1, 3))
        pattern = rng.choice(["", "/"]) + "/".join(parts) + rng.choice(["", "", "/"])
        repo.write(".gitignore", pattern + "\n")
        ignored = repo.git("check-ignore", "--no-index", *paths, check=False).split()
        assert [*filter(matcher([pattern]), paths)] == ignored, pattern


def test_a_missing_value_fails_the_step_rather_than_widen_it(repo):
    gate = start(repo, '["!${inputs.test}"]', "inputs: {test: string}")
    assert gate["synthesized"] == "fail" and "`writes` needs ${inputs.test}" in gate["prompt"]


def test_an_agent_may_write_its_artifacts(repo):
    repo.start("nodes: [{id: a, instruction: Do., writes: false, artifact: docs/plan.md}]")
    repo.write("docs/plan.md", "x")
    assert repo.complete("a")["action"] == "done"


def test_a_person_can_take_a_change_as_their_own_and_the_next_gate_says_so(repo):
    repo.start(
        """
        nodes:
          - {id: a, instruction: Do., writes: src/, next: ok}
          - {id: ok, type: gate, binds: tree, options: [{id: yes, to: end}]}
        """
    )
    repo.shell("echo two > README.md; echo two > tests/test_app.py")
    assert refused(repo, "a", "--accept", "README.md") == ["tests/test_app.py"]
    both = ("--step", "a", "--accept", "README.md", "--accept", "./tests/")
    as_a_worker = repo.verb("complete", *both, code=4, MAESTRO_STARTED_BY=f"{repo.root}\n")
    assert as_a_worker["error"]["code"] == "not_a_person"
    prompt = repo.verb("complete", *both)["prompt"]
    assert "accept" in prompt.lower() and "tests/test_app.py" in prompt


@pytest.mark.parametrize("option", ["accept", "revert"])
def test_a_failed_attempt_does_not_hand_its_changes_to_the_next(repo, option):
    start(repo, "src/")
    repo.shell("echo two > src/app.py; rm tests/test_app.py; echo x > junk.txt; echo two > README.md")
    gate = repo.fail("a")
    assert gate["synthesized"] == "writes" and "README.md, junk.txt, tests/test_app.py" in gate["prompt"]
    repo.write("README.md", "the person's, since\n")
    at(repo.answer(gate, option), "a", "run_agent")
    is_back = (repo.root / "tests/test_app.py").exists() and not (repo.root / "junk.txt").exists()
    assert is_back == (option == "revert")
    assert [(repo.root / file).read_text() for file in ("src/app.py", "README.md")] == [
        "two\n",
        "the person's, since\n",
    ]
    assert repo.complete("a")["action"] == "done"
    assert repo.verb("verify", "--json")["ok"]


def test_a_pattern_that_is_repeated_is_listed_where_it_decides(repo):
    prompt = start(repo, '[src/, "!src/app.py", src/]')["prompt"]
    assert "decides.\n- !src/app.py\n- src/" in prompt


@pytest.mark.parametrize(
    ("precious", "slip"),
    [
        ("notes.log", "git add -f notes.log"),
        ("notes.log", "echo > .gitignore"),
        ("venv/pyvenv.cfg", "git add -A; git commit -qm all"),
        (".claude/settings.local.json", "git add -A"),
    ],
)
def test_revert_keeps_a_file_that_was_there_and_was_no_code(repo, precious, slip):
    repo.write(precious, "the person's\n")
    start(repo, "[src/, .gitignore]")
    repo.shell(f"touch junk.txt; {slip}")
    at(repo.answer(repo.fail("a"), "revert"), "a", "run_agent")
    assert (repo.root / precious).exists() and not (repo.root / "junk.txt").exists()


def test_a_failed_attempt_within_its_limits_is_simply_tried_again(repo):
    start(repo, "src/")
    repo.write("src/app.py", "two\n")
    at(repo.fail("a"), "a", "run_agent")


SIDE_BY_SIDE = """
    nodes:
      - id: p
        type: parallel
        branches:
          - {id: a, steps: [{id: w, instruction: A., writes: tests/}]}
          - {id: b, steps: [{id: w, %s}]}
"""


@pytest.mark.parametrize("first", ["p[a]/w", "p[b]/w"])
@pytest.mark.parametrize("other", ["instruction: B., writes: src/", "instruction: B."])
def test_the_work_of_a_step_beside_it_is_not_the_workers(repo, other, first):
    repo.start(SIDE_BY_SIDE % other)
    repo.shell("echo two > src/app.py; echo two > tests/test_app.py")
    repo.complete(first)
    assert repo.complete(({"p[a]/w", "p[b]/w"} - {first}).pop())["action"] == "done"
    assert repo.verb("verify", "--json")["ok"] and "\nwritten:" not in repo.ledger.read_text()


@pytest.mark.parametrize("other", ["instruction: B., writes: src/", "instruction: B."])
def test_once_that_step_has_ended_only_what_it_left_is_excused(repo, other):
    repo.start(SIDE_BY_SIDE % other)
    repo.write("src/app.py", "two\n")
    repo.complete("p[b]/w")
    repo.write("src/app.py", "three\n")
    assert refused(repo, "p[a]/w") == ["src/app.py"]


def test_a_file_that_neither_step_may_change_is_refused(repo):
    repo.start(SIDE_BY_SIDE % "instruction: B., writes: src/")
    repo.write("README.md", "two\n")
    assert refused(repo, "p[a]/w") == ["README.md"]


def test_a_script_beside_it_excuses_only_what_it_has_done(repo):
    assert workers(repo.start(SIDE_BY_SIDE % "type: script, run: touch built.txt")) == ["p[a]/w"]
    repo.write("README.md", "two\n")
    assert refused(repo, "p[a]/w") == ["README.md"]
    repo.write("README.md", "one\n")
    repo.verb("next", "--exec")
    assert repo.complete("p[a]/w")["action"] == "done"


def test_in_a_worktree_paths_are_its_own_and_the_checkout_is_the_persons(repo):
    folder = repo.start("nodes: [{id: a, instruction: Do., writes: src/, isolate: worktree}]")["cwd"]
    repo.write("README.md", "the person's\n")
    repo.write(f"{folder}/src/app.py", "two\n")
    repo.write(f"{folder}/tests/test_app.py", "two\n")
    assert refused(repo) == ["tests/test_app.py"]


def test_edits_during_a_pause_are_not_those_of_a_worker_that_was_held_back(repo):
    repo.start(
        """
        nodes:
          - id: p
            type: parallel
            branches:
              - {id: a, steps: [{id: g, type: gate, options: [{id: later, pause: true}, {id: go, to: end}]}]}
              - {id: b, steps: [{id: x, instruction: X., next: w}, {id: w, instruction: W., writes: false}]}
        """
    )
    repo.choose("p[a]/g", "later")
    repo.complete("p[b]/x")
    repo.write("README.md", "two\n")
    assert workers(repo.verb("init")) == ["p[b]/w"]
    at(repo.complete("p[b]/w"), "p[a]/g")


def test_a_rebase_changes_the_patterns_and_keeps_what_the_work_is_compared_with(repo):
    start(repo, "[src/, w.yaml]")
    repo.shell("echo two > README.md; echo two > tests/test_app.py")
    repo.write("w.yaml", "nodes: [{id: a, instruction: Do., writes: [tests/, w.yaml]}]")
    repo.verb("rebase")
    assert refused(repo) == ["README.md"]


def test_another_clone_can_compare_with_code_that_was_committed(repo, tmp_path):
    start(repo, "src/")
    repo.shell("git add -A; git commit -qm run")
    clone = clone_of(repo, tmp_path / "clone")
    clone.shell("echo two > src/app.py; echo two > README.md")
    assert refused(clone) == ["README.md"]


def test_without_the_code_from_before_only_a_person_can_pass_the_result(repo):
    repo.write("draft.txt", "never committed\n")
    start(repo, "src/")
    shutil.rmtree(repo.root / ".maestro/local/trees")
    repo.shell("rm draft.txt; echo two > src/app.py")
    assert "cannot be told" in repo.complete("a", code=4)["error"]["message"]
    assert repo.complete("a", "--accept", ".")["action"] == "done"
