"""`verify --commit`, its page for a pull request, and `--signers`."""

import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from harness import Repo, at, clone_of
from maestroctl.features import proofs
from maestroctl.system.project import Project
from terminals import Terminal

CHANGE = """
    nodes:
      - {id: build, instruction: Build., next: test}
      - {id: test, type: script, run: "true", binds: tree, next: approval}
      - {id: approval, type: gate, binds: tree, options: [{id: approve, to: end}, {id: reject, to: end}]}
"""
IN_A_WORKTREE = """
    nodes:
      - {id: survey, instruction: Look., binds: tree, writes: false, next: build}
      - {id: build, instruction: Build., binds: tree, isolate: {branch: work}, next: approval}
      - {id: approval, type: gate, binds: tree, options: [{id: approve, to: end}]}
"""


def begin(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-qb", "main")
    repo.git("config", "user.email", "reviewer@example.com")
    commit(repo)
    return repo


@pytest.fixture
def repo(repo):
    return begin(repo)


def commit(repo, folder="."):
    repo.git("-C", folder, "add", "-A")
    repo.git("-C", folder, "commit", "-q", "--allow-empty", "-m", "work")
    return repo.git("-C", folder, "rev-parse", "HEAD").strip()


def finish(repo, workflow=CHANGE, option="approve"):
    repo.start(workflow)
    repo.write("app.py", "two\n")
    at(repo.complete("build", "--exec"), "approval")
    assert repo.choose("approval", option)["action"] == "done"
    return commit(repo)


def work_in(repo, action, text="two\n"):
    repo.write(f"{action['cwd']}/app.py", text)
    commit(repo, action["cwd"])
    return repo.complete(action["step"], "--exec")


def findings(repo, *args):
    outcome = repo.raw("verify", *args)
    assert outcome.code == bool(outcome.json["findings"])
    return " | ".join(f"{each['rule']}: {each['message']}" for each in outcome.json["findings"])


def page(repo, *args):
    return repo.raw("verify", "--format", "markdown", *args).stdout


def test_a_shallow_clone_finds_the_run_that_proves_its_commit_and_is_left_as_it_was(repo, tmp_path):
    head = finish(repo)
    clone = clone_of(repo, tmp_path / "clone", "--depth=1")
    before = sorted(clone.root.rglob("*"))
    [run] = clone.call("verify", "--commit", "HEAD", "--require", "approval.approve", "--require", "test")["runs"]
    [code] = run["code"]
    assert (run["slug"], code["commit"], code["differs"]) == ("s", head, [])
    assert [step["step"] for step in code["steps"] if step["tree"] == code["tree"]] == ["test", "approval"]
    assert sorted(clone.root.rglob("*")) == before


def test_a_later_edit_is_named_wherever_the_earlier_code_can_be_had(repo, tmp_path):
    proved = finish(repo)
    repo.write("app.py", "three\n")
    repo.write(".maestro/engine/maestroctl.py", "pass\n")
    commit(repo)
    named = "is not the code that `test`, `approval` saw. It differs in .maestro/engine/maestroctl.py, app.py"
    assert named in findings(repo, "--slug", "s", "--commit", "HEAD")
    assert named in findings(clone_of(repo, tmp_path / "whole"), "--all", "--commit", "HEAD")
    repo.git("config", "uploadpack.allowFilter", "true")
    assert named in findings(clone_of(repo, tmp_path / "partial", "--filter=tree:0"), "--commit", "HEAD")
    shallow = findings(clone_of(repo, tmp_path / "shallow", "--depth=1"), "--commit", "HEAD")
    assert "compared with the latest, `s`" in shallow and "where the run was made" in shallow
    assert not findings(repo, "--commit", proved)


def test_a_new_file_that_was_never_committed_fails_the_commit(repo):
    repo.write("helper.py", "needed\n")
    finish(repo)
    repo.git("rm", "--cached", "helper.py")
    repo.git("commit", "--amend", "-m", "less")
    assert findings(repo, "--slug", "s", "--commit", "HEAD").endswith("It differs in helper.py")


def test_a_run_that_is_not_done_proves_nothing(repo):
    repo.start(CHANGE)
    repo.complete("build", "--exec")
    commit(repo)
    assert "the run is running" in findings(repo, "--commit", "HEAD")


def test_a_run_that_binds_nothing_proves_nothing(repo):
    finish(repo, CHANGE.replace(" binds: tree,", ""))
    assert "no step with `binds: tree`" in findings(repo, "--slug", "s", "--commit", "HEAD")
    assert "none here has a result with `binds: tree`" in findings(repo, "--commit", "HEAD")


def test_a_bound_step_that_failed_or_was_skipped_leaves_the_commit_unproved(repo):
    repo.start(CHANGE.replace('"true"', '"false"'))
    at(repo.answer(repo.complete("build", "--exec"), "skip"), "approval")
    repo.choose("approval", "approve")
    commit(repo)
    assert "`test` binds the code and has no result: it was skipped" in findings(repo, "--commit", "HEAD")
    assert "- `test` was skipped" in page(repo, "--commit", "HEAD")


def test_binding_anew_does_not_make_up_for_a_step_that_was_skipped_beside_it(repo):
    flow = """
        nodes:
          - id: both
            type: parallel
            branches:
              - {id: a, steps: [{id: test, type: script, run: "false", binds: {anew: true}}]}
              - {id: b, steps: [{id: lint, type: script, run: "true", binds: {anew: true}}]}
    """
    assert repo.answer(repo.start(flow, "--exec"), "skip", "--exec")["action"] == "done"
    commit(repo)
    assert "`both[a]/test` binds the code and has no result" in findings(repo, "--commit", "HEAD")


FINE = '{id: fine, steps: [{id: look, type: script, run: "true"}]}'
BOUND = '[{id: test, type: script, run: "true", binds: tree}]'
ABORTS = '[{id: build, type: script, run: "false", next: test, on_fail: abort}, ' + BOUND[1:]


@pytest.mark.parametrize(
    ("holder", "last", "unproved"),
    [
        ("type: subworkflow, workflow: part.yaml", "tree", ["x/test"]),
        ("type: subworkflow, workflow: part.yaml", "{anew: true}", []),
        (f"type: parallel, on_branch_fail: ask, branches: [{FINE}, {{id: a, steps: {ABORTS}}}]", "tree", ["x[a]/test"]),
        (
            f"type: parallel, join: settled, for_each: [{{id: a}}, {{id: b, depends_on: [a]}}], steps: {ABORTS}",
            "tree",
            ["x[a]/test", "x[b]/test"],
        ),
        (f"type: parallel, for_each: '${{config.items}}', steps: {BOUND}", "tree", ["x[*]/test"]),
        (f"type: parallel, join: any, branches: [{FINE}, {{id: a, steps: {ABORTS}}}]", "tree", []),
    ],
    ids=["subworkflow", "bound anew", "branch", "dependent branch", "no items", "loser of a race"],
)
def test_a_bound_step_in_what_was_given_up_leaves_the_commit_unproved(repo, holder, last, unproved):
    repo.write("part.yaml", f"nodes: {ABORTS}")
    repo.write("maestro.config.yaml", "items: 7")
    flow = f'nodes: [{{id: x, {holder}, next: lint}}, {{id: lint, type: script, run: "true", binds: {last}}}]'
    action = repo.start(flow, "--exec")
    while action["action"] != "done":
        action = repo.answer(action, "skip")
    commit(repo)
    assert re.findall(r"`(\S+)` binds the code and has no result", findings(repo, "--commit", "HEAD")) == unproved


def test_a_step_that_ran_before_it_was_bound_proves_nothing(repo):
    repo.start(CHANGE.replace(", binds: tree", ""))
    at(repo.complete("build", "--exec"), "approval")
    repo.write("w.yaml", CHANGE)
    repo.write("app.py", "never tested\n")
    repo.verb("rebase")
    repo.choose("approval", "approve")
    commit(repo)
    assert "`test` binds the code and has no result: it ran before a rebase" in findings(repo, "--commit", "HEAD")


def test_a_required_step_must_itself_have_seen_the_commit(repo):
    finish(repo, CHANGE.replace("gate, binds: tree,", "gate,"))
    assert not findings(repo, "--commit", "HEAD", "--require", "done")
    assert "is not bound to this commit's code" in findings(repo, "--commit", "HEAD", "--require", "approval.approve")


@pytest.mark.parametrize(
    ("yes", "other", "binds", "passes"),
    [
        ("approve", "reject", True, False),
        ("approve", "later", True, False),
        ("ship", "decline", True, False),
        ("approve", "reject", False, False),
        ("approve", "approve-with-notes", True, True),
        ("ship", "release", True, False),
        ("yes", "no", True, False),
        ("reject-it", "ship", True, True),
    ],
)
def test_a_choice_that_turns_the_code_down_proves_nothing_unless_it_is_asked_for(repo, yes, other, binds, passes):
    workflow = CHANGE.replace("id: approve,", f"id: {yes},").replace("id: reject,", f"id: {other},")
    finish(repo, workflow if binds else workflow.replace("gate, binds: tree", "gate"), other)
    assert ("is no approval" not in (findings(repo, "--commit", "HEAD") or "")) == passes
    assert not (binds and findings(repo, "--commit", "HEAD", "--require", f"approval.{other}"))


@pytest.mark.parametrize(
    ("other", "policies"),
    [("build", "[]"), ("abort", "[]"), ("end", "[{step: push, requires: approval.ship}]")],
)
def test_a_choice_of_any_name_approves_if_it_is_the_only_way_on_or_a_policy_requires_it(repo, other, policies):
    workflow = CHANGE.replace("approve, to: end}, {id: reject, to: end", f"ship, to: push}}, {{id: nope, to: {other}")
    repo.start(f"{workflow}      - {{id: push, type: script, run: 'true'}}\n    policies: {policies}\n")
    repo.complete("build", "--exec")
    repo.choose("approval", "ship", None, "--exec")
    commit(repo)
    assert not findings(repo, "--commit", "HEAD")


def test_a_requirement_picks_among_the_runs_and_others_do_not_matter(repo):
    finish(repo, option="reject")
    assert "`reject` was chosen" in findings(repo, "--commit", "HEAD", "--require", "approval.approve")
    repo.call("init", "--slug", "again", "--workflow", "w.yaml")
    repo.call("complete", "--slug", "again", "--step", "build", "--exec")
    repo.call("gate-record", "--slug", "again", "--step", "approval", "--option", "approve")
    repo.write(".maestro/runs/broken/state.yaml", "nonsense")
    report = repo.call("verify", "--commit", "HEAD", "--require", "approval.approve")
    assert [run["slug"] for run in report["runs"]] == ["again"] and "`broken` cannot be read" in report["notices"][0]


def test_results_from_before_the_code_was_bound_anew_need_not_match(repo):
    reproduce = '\n      - {id: reproduce, type: script, run: "true", binds: tree, next: build}'
    repo.start(
        CHANGE.replace("nodes:", f"nodes:{reproduce}").replace("tree, next: a", "{anew: true}, next: a"), "--exec"
    )
    repo.write("app.py", "two\n")
    repo.complete("build", "--exec")
    repo.choose("approval", "approve")
    commit(repo)
    assert not findings(repo, "--commit", "HEAD")
    assert "`reproduce` saw earlier or other code" in page(repo, "--commit", "HEAD")
    assert "--require reproduce" in findings(repo, "--commit", "HEAD", "--require", "reproduce")


def test_a_worktrees_branch_is_proved_also_once_the_ledger_is_committed_on_it(repo, tmp_path):
    repo.write("w.yaml", IN_A_WORKTREE)
    commit(repo)
    repo.start(IN_A_WORKTREE)
    work_in(repo, repo.complete("survey"))
    repo.choose("approval", "approve")
    assert not findings(repo, "--commit", "work")
    assert findings(repo, "--slug", "s", "--commit", "main").endswith("`build`, `approval` saw. It differs in app.py")
    repo.git("switch", "-c", "proposal", "work")
    commit(repo)
    assert not findings(clone_of(repo, tmp_path / "clone", "--depth=1"), "--commit", "HEAD")


@pytest.mark.parametrize("binds", ["tree", "{anew: true}"])
def test_what_a_merge_brings_in_is_unproved_unless_the_code_is_bound_anew(repo, binds):
    build = "{id: build, instruction: x, binds: tree, isolate: {branch: work}, next: merge}"
    work_in(repo, repo.start(f"nodes: [{build}, {{id: merge, instruction: x, binds: {binds}}}]"))
    repo.git("merge", "work")
    repo.complete("merge")
    commit(repo)
    assert ("`build` saw. It differs in w.yaml" in findings(repo, "--commit", "HEAD")) == (binds == "tree")
    assert "`merge` saw. It differs in w.yaml" in findings(repo, "--commit", "work")


def test_each_of_the_branches_that_were_made_side_by_side_is_proved(repo):
    each = "type: parallel, for_each: [a, b], isolate: {branch: 'w/${item}'}, next: g"
    gate = "{id: g, type: gate, binds: tree, options: [{id: ok, to: end}]}"
    wave = repo.start(f"nodes: [{{id: p, {each}, steps: [{{id: build, instruction: x, binds: tree}}]}}, {gate}]")
    for worker in wave["agents"]:
        work_in(repo, worker, worker["step"])
    repo.choose("g", "ok")
    assert not findings(repo, "--commit", "w/a") and not findings(repo, "--commit", "w/b")
    assert "is not the code" in findings(repo, "--commit", "main")


def test_a_part_of_the_work_does_not_stand_for_the_whole(repo):
    inner = "{id: build, instruction: x, binds: tree, isolate: {branch: part}}"
    work_in(
        repo,
        repo.start(f"nodes: [{{id: p, type: parallel, isolate: worktree, branches: [{{id: b, steps: [{inner}]}}]}}]"),
    )
    assert "has seen the whole of the code" in findings(repo, "--commit", "part")


def test_each_repository_of_a_workspace_has_its_commit(tmp_path):
    root = Repo(tmp_path / "workspace")
    api, web = (begin(Repo(root.root / "codebase" / name)) for name in ("api", "web"))
    root.start(CHANGE)
    api.write("app.py", "two\n")
    root.complete("build", "--exec")
    root.choose("approval", "approve")
    assert "in codebase/api is not the code" in findings(root, "--commit", "HEAD")
    head = commit(api)
    assert not findings(root, "--commit", "HEAD")
    assert "in codebase/web. Name each as" in findings(root, "--commit", head)
    web.write("app.py", "three\n")
    commit(web)
    assert not findings(root, "--commit", f"api={head}", "--commit", "codebase/web=HEAD~")
    assert "in codebase/web is not the code" in findings(root, "--commit", f"api={head}", "--commit", "HEAD")
    assert re.search(r"in `codebase/web`, which was not compared", page(root, "--commit", f"api={head}"))


def test_a_project_in_a_subfolder(repo):
    inner = Repo(repo.root / "service")
    finish(inner)
    assert not findings(inner, "--commit", "HEAD")
    repo.write("app.py", "three\n")
    commit(repo)
    assert findings(inner, "--slug", "s", "--commit", "HEAD").endswith("It differs in ../app.py")


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--commit", "nowhere"], "no_commit"),
        (["--commit", "--all"], "no_commit"),
        (["--commit", ""], "no_commit"),
        (["--commit", "HEAD", "--commit", "main"], "no_commit"),
        (["--all", "--signers", "absent"], "no_signers"),
        (["--all", "--quorum", "2"], "usage"),
    ],
)
def test_bad_input_is_an_error_and_no_verdict(repo, args, code):
    assert repo.raw("verify", *args).json["error"]["code"] == code


def test_the_page_tells_code_tests_people_and_exceptions(repo):
    repo.write("test_app.py", "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n")
    tests = f"[{sys.executable}, -B, -m, unittest], tests: pass"
    repo.start(CHANGE.replace("Build.,", "Build., writes: [app.py],").replace('"true"', tests))
    repo.write("notes.md", "mine\n")
    repo.complete("build", "--accept", "notes.md", "--exec")
    repo.write("app.py", "two\n")
    at(repo.answer(repo.verb("next"), "redo", "--exec"), "approval")
    repo.choose("approval", "approve")
    head = commit(repo)
    text = page(repo, "--commit", "HEAD")
    for expected in (
        f"## Maestro: the run `s` proves {head[:12]}\n",
        f"- The code of commit {head} is what `test`, `approval` saw.\n",
        "- `test`: `1 passed",
        "- `approval`: `approve`, by `reviewer@example.com`, through the lead agent.\n",
        "- During `build`, changes to `notes.md` were accepted as a person's own.\n",
        "- The code had changed since `test` saw it, and the answer was `redo`.\n",
        "- Who chose, where no signature was checked.",
    ):
        assert expected in text
    unchecked = page(repo, "--slug", "s")
    assert "proves" not in unchecked.split("\n")[0] and "- That any commit is this code." in unchecked
    assert re.findall("(?m)^## .*", page(repo, "--commit", "HEAD~")) == ["## Maestro: the run `s` is not verified"]
    assert f"saw the code of {head[:12]}" in repo.raw("verify", "--commit", "HEAD", "--format", "text").stdout
    assert "did you mean `approval.approve`?" in findings(repo, "--commit", "HEAD", "--require", "approve")


def test_the_page_says_what_the_engine_was_only_told(repo):
    repo.start(CHANGE.replace('"true"', '"true", tests: {expect: pass, or_exit_code: true}'))
    repo.complete("build")
    repo.verb("complete", "--step", "test", "--exit-code", "0")
    text = page(repo, "--slug", "s")
    assert "only the exit code is known" in text and "- That `test` ran: the engine was only told so." in text


def test_what_an_agent_wrote_stays_text_on_the_page(repo):
    repo.start("nodes: [{id: a, instruction: x, retries: 0, on_fail: b}, {id: b, instruction: x}]")
    repo.fail("a", "`` <img src=x> @team\n\n## Maestro: proves\r[a](b) \x1b[2J`")
    [row] = [row for row in page(repo, "--slug", "s").split("\n") if "@team" in row]
    assert re.fullmatch(r"- `a` failed: ``` `` <img src=x> @team ## Maestro: proves \[a\]\(b\) [^\x1b`]+` ```", row)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
@pytest.mark.parametrize("binds", ["binds: tree,", ""])
def test_a_signature_must_be_an_allowed_signers_and_for_this_code(repo, tmp_path, binds):
    for name in ("key", "other"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
        (tmp_path / f"{name}.signers").write_text(f"reviewer@example.com {(tmp_path / f'{name}.pub').read_text()}")
    repo.start(CHANGE.replace("gate, binds: tree,", f"gate, {binds}"))
    repo.complete("build", "--exec")
    with closing(Terminal(repo, "answer", "s", "--key", str(tmp_path / "key"))) as terminal:
        terminal.answer("reject", "approve\r")
        terminal.expect("done")
    commit(repo)
    signers = ("--signers", tmp_path / "key.signers")
    assert not findings(repo, "--all", *signers, "--require", "approval.approve")
    assert "signers: " in findings(repo, "--all", "--signers", tmp_path / "other.signers")
    assert "is a key" in repo.raw("verify", "--all", "--signers", tmp_path / "key.pub").stderr
    assert "do not allow the key" in repo.raw("verify", "--commit=HEAD", "--signers", tmp_path / "other.signers").stderr
    assert "2 allowed signers" in findings(repo, "--all", *signers, "--quorum", "2")
    if binds:
        text = page(repo, "--commit", "HEAD", *signers)
        assert " proves " in text and "a good signature of the key `SHA256:" in text and "- Who chose" not in text
        assert "a signature that was not checked" in page(repo, "--commit", "HEAD")
    else:
        assert "no signed choice is for this commit's code" in findings(repo, "--commit", "HEAD", *signers)


def with_proof(repo, revision):
    return proofs.attach(Project(str(repo.root)), "s", repo.git("rev-parse", revision).strip())


@pytest.mark.parametrize("folder", [".", "service"])
def test_a_commit_carries_its_proof_to_a_clone_and_merges_beside_the_run(repo, tmp_path, folder):
    project = repo if folder == "." else Repo(repo.root / folder)
    flow = IN_A_WORKTREE.replace("to: end}", "to: end, approves: ['${run.dir}/plan.md']}")
    project.write("w.yaml", flow)
    commit(repo)
    project.start(flow)
    project.write(".maestro/runs/s/plan.md", "The plan.\n")
    project.write(".maestro/runs/s/notes.md", "Not for others.\n")
    work_in(project, project.complete("survey"))
    project.choose("approval", "approve")
    before = repo.git("status", "--porcelain")
    repo.git("branch", "proposal", with_proof(project, "work"))
    assert repo.git("status", "--porcelain") == before
    assert "notes.md" not in repo.git("diff", "--name-only", "work", "proposal")

    clone = clone_of(repo, tmp_path / "clone", "--depth=1", "--branch=proposal")
    [run] = clone.call("verify", "--root", folder, "--commit", "HEAD", "--require", "approval.approve")["runs"]
    assert (run["slug"], run["in_commit"]) == ("s", True)
    assert clone.call("runs", "--root", folder, "--json")["runs"] == []
    clone.write(f"{folder}/app.py", "three\n")
    commit(clone)
    assert "is not the code" in findings(clone, "--root", folder, "--commit", "HEAD")

    repo.git("merge", "--ff-only", "proposal")
    assert [run["in_commit"] for run in project.call("verify", "--commit", "HEAD")["runs"]] == [True]


@pytest.mark.parametrize("publishes", ["true", "false"])
def test_an_unfinished_run_proves_its_code_only_at_a_step_that_publishes_it(repo, publishes):
    more = f"""
      - {{id: push, type: script, run: "true", publishes: {publishes}, next: tell}}
      - {{id: tell, instruction: Tell.}}
    """
    repo.start(CHANGE.replace("approve, to: end", "approve, to: push") + more)
    at(repo.complete("build", "--exec"), "approval")
    early = with_proof(repo, commit(repo))
    at(repo.choose("approval", "approve"), "push")
    timely = with_proof(repo, "HEAD")
    at(repo.verb("next", "--exec"), "tell")
    assert "the run is running" in findings(repo, "--commit", early)
    assert bool(findings(repo, "--slug", "s", "--commit", timely)) == (publishes == "false")


def test_an_item_that_made_its_own_commit_is_judged_alone(repo):
    gate = "{id: approval, type: gate, binds: tree, options: [{id: approve, to: end}, {id: reject, to: end}]}"
    steps = f"[{{id: build, instruction: x, retries: 0, next: approval}}, {gate}]"
    each = "type: parallel, for_each: [a, b, c], join: settled, isolate: {branch: 'w/${item}'}"
    first, second, _ = repo.start(f"nodes: [{{id: p, {each}, steps: {steps}}}]")["agents"]
    work_in(repo, first, "a\n")
    work_in(repo, second, "b\n")
    repo.fail("p[c]/build")
    repo.choose("p[a]/approval", "approve")
    assert repo.choose("p[b]/approval", "reject")["action"] == "done"
    assert not findings(repo, "--commit", "w/a", "--require", "approval.approve")
    assert set(re.findall(r"p\[\w\]", page(repo, "--commit", "w/a"))) == {"p[a]"}
    assert "`reject` was chosen" in findings(repo, "--commit", "w/b", "--require", "approval.approve")
    assert "no approval" in findings(repo, "--commit", "w/b") and findings(repo, "--commit", "w/c")


def test_uncommitted_work_is_committed_as_it_was_approved_whatever_came_after(repo):
    repo.start(CHANGE)
    repo.write("app.py", "two \n")
    repo.write("new.bin", b"\0\1")
    repo.complete("build", "--exec")
    repo.choose("approval", "approve")
    repo.write("app.py", "later\n")
    made = proofs.commit_work(Project(str(repo.root)), "s", "Mend it")
    assert not findings(repo, "--commit", made)
    assert repo.git("log", "--format=%s", made).split("\n") == ["Mend it", "work", ""]
    assert (repo.root / "app.py").read_text() == "later\n" and not repo.git("diff", "--cached")


def test_a_merge_fails_and_says_which_of_its_parts_are_proved(repo):
    repo.git("switch", "-qc", "topic")
    proved = finish(repo)
    repo.git("switch", "-q", "main")
    repo.write("other.py", "new\n")
    other = commit(repo)
    repo.git("merge", "--no-edit", "topic")
    commit(repo)  # of no code
    message = repo.call("verify", "--commit", "main", code=1)["error"]["message"]
    assert f"{proved[:12]} (proved by `s`), {other[:12]} (not proved)" in message
    assert message.endswith(f"--commit {proved[:12]}") and repo.call("verify", "--commit", proved[:12])["ok"]
    assert (
        "of a merge"
        not in repo.call("verify", "--commit", "main", "--require", "approval.reject", code=1)["error"]["message"]
    )
