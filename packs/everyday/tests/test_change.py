"""`change` on real repositories: each size, projects that are in a bad way, and what it costs its lead."""

import json
import os
import shutil
import sys

import pytest
from changes import REPORT, Author, Thorough, begin, cost, open_shop, play

from careless import Shop
from everyday import change, change_checks, file_kinds
from harness import at

FAILING = "import unittest\nclass Far(unittest.TestCase):\n def test_online(self): self.fail()\n"


def test_a_small_change_costs_its_lead_little(repo):
    figures = cost(repo)
    assert (figures["Engine calls"], figures["Times that the person is asked"]) == (4, 1)
    assert figures["Bytes read"] <= 6000


def test_a_small_change_starts_git_seldom(repo, tmp_path, monkeypatch):
    open_shop(repo, lint="true")
    log, shim = tmp_path / "started", tmp_path / "bin/git"
    shim.parent.mkdir()
    shim.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("git")} "$@"\n')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.environ['PATH']}")
    assert play(Author(repo))[0].action["outputs"]["commit"]
    started = [set(line.split()) for line in log.read_text().splitlines() if "gc.auto=0" in line]  # not the worker's
    assert 50 < len(started) <= 102
    assert sum(bool(words & {"status", "--others", "clean", "ls-tree", "--hard"}) for words in started) <= 54


def test_the_gate_shows_the_diff_of_a_few_dozen_lines(repo):
    assert "+RATE_39 = " in play(Thorough(open_shop(repo)))[1]["approval"]


def test_work_that_outgrows_its_size_gets_a_plan_which_the_person_may_edit(repo):
    class Wordy(Author):
        def edit(self, shop):
            shop.write("rates.py", "RATE = 1\n" * 150)
            shop.write("notes.md", "Docs do not count.\n" * 900)
            return super().edit(shop)

    author = Wordy(open_shop(repo), kind="feature")
    action = at(repo.complete("start", "--exec", **author(begin(repo))), "plan")
    gate = at(repo.complete("plan", "--exec", **author(action)), "agree")
    assert (
        "grown to 151 lines of code in 2 files" in gate["prompt"] and "# Plan\n  \n  Sum the prices." in gate["prompt"]
    )
    repo.write(action["artifacts"][0], b"\xef\xbb\xbfRound the total.\r\n")
    ending, gates = play(author, action=gate)
    assert ending.served == ["agree", "build", "review", "approval"]
    assert all("Round the total." in author.prompts[step] for step in ("build", "review"))
    assert "medium, 151 lines" in gates["approval"] and "the new test fails, as it should." in gates["approval"]
    assert f"To read it: git diff {repo.git('rev-parse', 'main')[:12]} change/s\n" in gates["approval"]
    assert repo.git("rev-list", "--count", "main..change/s") == "1\n"
    repo.verb("verify", "--commit", "change/s", "--require", "approval.approve")


def test_a_large_change_is_handed_to_the_pipeline_with_what_was_learnt(repo):
    pipeline = "inputs: {requirement: {required: true}}\nnodes: [{id: prd, instruction: '${inputs.requirement}'}]"
    open_shop(repo, {".maestro/workflows/sdlc-main.yaml": pipeline})
    ending, gates = play(Author(repo, size="large", why="Carts need a store."))
    assert "Carts need a store." in gates["offer"] and "`/maestro s-feature`" in ending.action["outputs"]["next"]
    assert "An empty cart has no total" in repo.call("next", "--slug", "s-feature")["prompt"]
    findings = (repo.root / ".maestro/runs/s-feature/requirement/findings.md").read_text()
    assert "Carts need a store." in findings and REPORT["summary"] in findings
    assert repo.git("branch") == "* main\n"


def test_a_hand_over_takes_no_slug_that_a_local_run_has(repo):
    pipeline = "state: local\ninputs: {requirement: {required: true}}\nnodes: [{id: prd, instruction: x}]"
    open_shop(repo, {".maestro/workflows/sdlc-main.yaml": pipeline})
    repo.call("init", "--slug", "s-feature", "--workflow", "sdlc-main", "--input", "requirement=Another")
    assert play(Author(repo, size="large"))[0].action["outputs"]["next_run"] == "s-feature-2"


def test_each_worker_gets_an_answer_with_its_question_and_the_reviewer_each_wish(repo):
    author = Author(open_shop(repo, build=f"{sys.executable} -m compileall -q {Shop.CODE}"))
    action = begin(repo)
    for question, answer in (("Zero, or None?", "the first"), ("Also for refunds?", "yes")):
        gate = repo.complete(
            "start", "--exec", **{**REPORT, "size": "unclear", "why": question, "summary": "See cart."}
        )
        assert "Tests:" not in gate["prompt"]
        action = repo.choose("question", "answer", answer, "--exec")
    assert "known so far: See cart." in action["prompt"]
    assert "Also for refunds?" in action["prompt"].partition("a person was asked")[2]
    action = repo.complete("start", "--exec", **{**REPORT, "size": "medium", "why": "A choice."})
    repo.complete("plan", "--exec", **author(action))
    _, gates = play(author, action=repo.choose("agree", "revise", "Keep it short.", "--exec"))
    for step in ("plan", "build", "review"):
        assert all(text in author.prompts[step] for text in ("Zero, or None?", "the first", "Also for refunds?"))
    assert author.prompts["review"].count("Keep it short.") == 1
    assert "how tests are run" not in gates["approval"] and "`build` passed" in gates["approval"]


@pytest.mark.parametrize("choice", ["backlog", "stop"])
def test_a_list_is_handed_to_a_backlog_or_stopped_and_leaves_no_empty_branch(repo, choice):
    ending, gates = play(Author(open_shop(repo), size="list", summary="- one\n- two"), choice)
    assert "- one\n  - two" in gates["several"] and not repo.git("branch", "--list", "change/s")
    repo.verb("verify")
    if choice == "stop":
        assert "this is no fault" in ending.action["say"]
    else:
        slug = ending.action["outputs"]["next_run"]
        assert f"`/maestro {slug}`" in ending.action["outputs"]["next"]
        assert len(repo.call("begin", slug, "--exec")["agents"]) == 2


@pytest.mark.parametrize(
    ("url", "is_offered"),
    [("git@github.com:a/b", True), ("https://github.example.com/a/b", True), ("https://gitlab.com/github/b", False)],
)
def test_ship_is_offered_only_with_a_remote_on_github(repo, url, is_offered):
    open_shop(repo).git("remote", "add", "origin", url)
    action = repo.verb("init", "--workflow", "change", "--input", "request=x")
    repo.verb("run-script", "--step", "prepare", "--claim", action["claim"])
    assert ("/maestro ship" in repo.verb("status", "--json")["steps"]["prepare"]["outputs"]["next"]) == is_offered


def test_what_failed_before_is_told_and_only_a_new_failure_sends_the_work_back(repo):
    class Hasty(Author):
        def edit(self, shop):
            shop.remove("untyped") if "build" in self.prompts else shop.write("untyped", "")
            return super().edit(shop)

    open_shop(repo, {"tests/test_far.py": FAILING}, lint="false", typecheck="test ! -e untyped")
    author = Hasty(repo)
    ending, gates = play(author)
    assert ending.served == ["start", "build", "review", "approval"]
    assert 'mend: ["lint"]' in author.prompts["start"] and "`typecheck` exited" in author.prompts["build"]
    assert "`lint` FAILS, as it did before; `typecheck` passed" in gates["approval"]
    assert "Failed at the baseline too: `tests.test_far.Far.test_online`" in gates["approval"]


@pytest.mark.parametrize(
    ("test", "choices", "told"),
    [
        (None, [], "no test command is configured"),
        ("no-such-runner", ["untested"], "you chose to go on without"),
        (f"{Shop.RUNNER} -k nothing", [], "the project has no test that passes"),
    ],
    ids=["no command", "no runner", "no tests"],
)
def test_the_approval_says_that_nothing_was_tested(repo, test, choices, told):
    ending, gates = play(Author(open_shop(repo, test=test), kind="upkeep", test=""), *choices)
    assert f"NOT TESTED: {told}" in gates["approval"]
    assert ("no-such-runner: " in gates.get("unready", "")) == bool(choices)
    assert ending.action["action"] == "done"


def test_docs_need_no_test_and_a_branch_that_exists_is_left_alone(repo):
    class Writer(Author):
        def edit(self, shop):
            shop.write("README.md", "An empty cart has no total.\n")

        def review(self, shop, action):
            return {"findings": [{"file": "README.md", "line": 1, "severity": "minor", "text": "Say why."}]}

    open_shop(repo).git("branch", "change/s")
    ending, gates = play(Writer(repo))
    assert "No new test is needed: only docs have changed." in gates["approval"]
    assert "test: 2 passed" in gates["approval"] and "README.md:1 (minor) Say why." in gates["approval"]
    assert ending.action["outputs"]["branch"] == "change/s-2" and not repo.git("log", "main..change/s")


def test_a_rejected_change_frees_its_branch_and_has_no_litter(repo):
    class Untidy(Author):
        def build(self, shop, action):
            shop.mend()
            (shop.folder / "__pycache__").mkdir()
            shop.write("__pycache__/cart.pyc", "")
            return {**REPORT, "kind": "upkeep", "test": ""}

    open_shop(repo, setup="touch 'a [tool]'", test=f"test -e 'a [tool]' && {Shop.COMMAND}")
    ending, gates = play(Untidy(repo), "reject")
    assert (ending.action["action"], ending.served) == ("failed", ["start", "review", "approval"])
    assert ending.action["say"] == "Stopped as you chose; this is no fault. The commit stays on its branch."
    assert "its author says that none could" in gates["approval"]
    assert repo.git("diff", "--name-only", "main", "change/s") == f"{Shop.CODE}\n"
    repo.verb("verify", "--commit", "change/s", code=1)
    repo.git("switch", "change/s")


def test_it_runs_headless_up_to_its_gate(repo):
    open_shop(repo)
    repo.write(
        "../worker.py",
        f"""
        import os, subprocess, sys
        if "Review the commit" in sys.stdin.read():
            print('{{"findings": []}}')
        else:
            open("README.md", "w").write("Carts.")
            subprocess.run(["git", "add", "README.md"])
            print({json.dumps({**REPORT, "size": "small", "why": "One file."})!r})
        """,
    )
    worker = ["--runtime", "command", "--command", f"{sys.executable} {repo.root.parent}/worker.py"]
    parked = repo.raw("run", "--slug", "s", "--workflow", "change", "--input", "request=Add a README", *worker)
    assert parked.code == 5, parked
    assert repo.choose("approval", "approve", None, "--exec")["outputs"]["branch"] == "change/s"


def test_of_several_repositories_it_changes_the_one_that_a_worker_finds(repo):
    for name in ("shop", "web"):
        for path, text in Shop.FILES.items():
            repo.write(f"codebase/{name}/{path}", text)
        for words in (["init"], ["add", "."], ["commit", "--message", "Open"]):
            repo.git("-C", f"codebase/{name}", *words)
    at(begin(repo), "locate")
    assert at(repo.complete("locate", "--exec", repo="codebase/web"), "start")["cwd"]
    assert [bool(repo.git("-C", f"codebase/{name}", "branch", "--list", "change/s")) for name in ("shop", "web")] == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("inputs", "told"),
    [({"base": "nowhere"}, "no branch or commit `nowhere`"), ({"repo": "api"}, "no repository `api`")],
)
def test_bad_input_stops_it_before_any_branch_is_made(repo, inputs, told):
    assert told in at(begin(open_shop(repo), **inputs), "prepare", "ask_gate")["prompt"]
    assert repo.git("branch") == "* main\n"


def test_a_branch_gets_a_name_that_git_can_have(repo):
    open_shop(repo)
    for name in ("change", "change-a", "topic/x/y"):
        repo.git("branch", name)
    names = [change._free_branch(str(repo.root), wanted) for wanted in ("change/a", "change/b", "topic/x")]
    assert names == ["change-a-2", "change-b", "topic/x-2"]


@pytest.mark.parametrize("plan", ["Do it.\n" * 46, "Do it. " * 58, ("Do it. " * 50 + "\n") * 7], ids=len)
def test_a_plan_that_its_gate_would_cut_goes_back(repo, plan):
    repo.write("plan.md", plan)
    read = [
        repo.raw("everyday", "change", "read-plan", "--given", json.dumps({"path": "plan.md", "one_page": limited}))
        for limited in (True, False)
    ]
    assert [each.code for each in read] == [1, 0] and "the plan has" in read[0].stderr


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("docs", "README docs/use.md docs/a.png CHANGES.rst LICENSE.txt LICENSE-MIT LICENSE-APACHE-2.0.txt"),
        ("code", "requirements.txt docs/conf.py src/readme.py logo.svg docs/requirements.txt LICENSE-CHECK.py"),
        ("settings", "CMakeLists.txt package.json"),
        ("tests", "tests/expected.md cart_test.go"),
        ("locks", "Cargo.lock web/package-lock.json go.sum npm-shrinkwrap.json gradle.lockfile"),
    ],
)
def test_files_are_told_apart(kind, paths):
    assert {file_kinds.kind_of(path) for path in paths.split()} == {kind}


def test_the_old_code_keeps_the_tests_that_end_a_rust_file():
    tests = b"#[cfg(test)]\nmod tests {\n    %s\n}\n"
    before, after = b"#[cfg(test)]\nuse x;\nold\n" + tests % b"one", b"new\n" + tests % b"one two"
    assert change_checks.with_new_tests(before, after) == b"#[cfg(test)]\nuse x;\nold\n" + tests % b"one two"
    assert change_checks.with_new_tests(b"old\n", b"new\n") == b"old\n"


def test_words_that_quote_a_secret_are_redacted_and_hold_nothing_up(repo, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "vermilion-4471-otter")

    class Indiscreet(Author):
        def review(self, shop, action):
            return {"findings": [{"file": Shop.CODE, "line": 2, "severity": "minor", "text": f"Drop {secret}."}]}

    ending, texts = play(Indiscreet(open_shop(repo), why=f"It has {secret}.", summary=f"It failed with {secret}."))
    assert (ending.served, ending.action["action"]) == (["start", "review", "approval"], "done")
    assert "It has [SHOP_API_KEY]." in texts["approval"] and secret not in repo.ledger.read_text()
    assert "It failed with [SHOP_API_KEY]." in repo.git("log", "-1", "change/s")


@pytest.mark.parametrize("size, step", [("small", "start"), ("small", "approval"), ("medium", "plan")])
def test_a_finished_change_is_forked_with_no_flag_and_gives_a_second_branch(repo, size, step):
    first = play(Author(open_shop(repo), size=size))[0].action["outputs"]
    repo.write("notes.txt", "mine\n")
    repo.verb("fork", "--step", step, "--as", "f")
    second = play(Author(repo, size=size), action=repo.call("next", "--slug", "f", "--exec"))[0].action["outputs"]
    assert second["branch"] == "change/f" and "change/f" in second["next"]
    assert repo.git("rev-parse", "change/s", "change/f").split() == [first["commit"], second["commit"]]
    repo.call("verify", "--slug", "f", "--commit", "change/f", "--require", "approval.approve")
