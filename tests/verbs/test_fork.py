"""`fork`."""

import json
import shutil

import pytest

from core.test_random_runs import EVENTS, SEEDS, Lead
from harness import at, clone_of, workers
from maestroctl.core.run import engine, ledger
from maestroctl.core.run.events import Forked
from maestroctl.core.run.state import Origin
from maestroctl.system.project.store import RunStore
from moved_clock import MovedClock

DOCUMENTS = """
    inputs:
      notes: {default: "notes/${inputs.slug}.md"}
    nodes:
      - id: plan
        instruction: Plan.
        artifact: ["${run.dir}/plan.md", "${inputs.notes}"]
        outputs: [file]
        next: approval
      - {id: approval, type: gate, options: [{id: approve, to: build, approves: ["${inputs.notes}"]}]}
      - id: build
        instruction: Follow ${steps.plan.outputs.file} and ${inputs.notes}.
        artifact: ["${run.dir}/plan.md", "${run.dir}/report.md"]
"""
ISOLATED = """
    nodes:
      - {id: draft, instruction: Draft., isolate: &tree {branch: "BRANCH"}, next: polish}
      - {id: polish, instruction: Polish., isolate: *tree, next: test}
      - {id: test, type: script, run: "true", isolate: *tree}
"""
TWO = "nodes: [{id: a, instruction: A., next: b}, {id: b, instruction: B., on_fail: abort}]"


def commit(repo, folder="."):
    repo.git("-C", folder, "add", "-A")
    repo.git("-C", folder, "commit", "-q", "--allow-empty", "-m", "work")


@pytest.fixture
def in_git(repo):
    repo.write("app.py", "one\n")
    repo.git("init", "-qb", "main")
    repo.git("config", "user.email", "reviewer@example.com")
    commit(repo)
    return repo


def fork(repo, step, *args, name="f", code=0):
    return repo.verb("fork", "--step", step, "--as", name, *args, code=code)


def on_fork(repo, verb, *args, **options):
    return repo.call(verb, "--slug", "f", *args, **options)


def text(repo, path):
    return (repo.root / path).read_text()


def of_the_source(repo):
    homes = (".maestro/runs/s", ".git/maestroctl/root/runs/s", ".maestro/local/worktrees/s", "notes/s.md")
    found = (path for home in homes for path in (repo.root / home, *(repo.root / home).rglob("*")))
    return {path: path.read_bytes() for path in found if path.is_file()}


def write_documents(repo):
    repo.start(DOCUMENTS)
    repo.write(".maestro/runs/s/plan.md", "first\n")
    repo.write(".maestro/runs/s/aside.txt", "undeclared\n")
    repo.write("notes/s.md", "notes\n")
    repo.complete("plan", file=".maestro/runs/s/plan.md")
    commit(repo)
    served = repo.choose("approval", "approve")
    repo.write(".maestro/runs/s/plan.md", "second\n")
    repo.write(".maestro/runs/s/report.md", "report\n")
    assert repo.complete("build")["action"] == "done"
    return served


def test_a_fork_has_its_own_files_as_they_then_were_and_verifies_without_its_source(in_git, tmp_path):
    repo = in_git
    served, before = write_documents(repo), of_the_source(repo)
    caveats = fork(repo, "build", "--on-top")["caveats"]
    action = at(on_fork(repo, "next"), "build")
    assert "Follow .maestro/runs/f/plan.md and notes/f.md." in action["prompt"]
    assert [text(repo, f".maestro/runs/f/{name}") for name in ("plan.md", "aside.txt")] == ["first\n", "undeclared\n"]
    assert text(repo, "notes/f.md") == "notes\n" and not (repo.root / ".maestro/runs/f/report.md").exists()
    refusal = on_fork(repo, "complete", "--step", "build", "--claim", served["claim"], code=4)
    assert refusal["error"]["code"] == "stale_claim"
    repo.write(".maestro/runs/f/plan.md", "third\n")
    repo.write(".maestro/runs/f/report.md", "other\n")
    assert repo.answer(action, "{}")["action"] == "done"
    assert of_the_source(repo) == before
    status = on_fork(repo, "status", "--json")
    assert status["forked_from"] == {"slug": "s", "step": "build", "seq": 3} and status["steps"]["build"]["visits"] == 1
    assert "forked from s at build" in on_fork(repo, "log", "--json")["events"][3]["what"]
    shutil.rmtree(repo.root / ".maestro/runs/s")
    commit(repo)
    (run,) = clone_of(repo, tmp_path / "clone").call("verify", "--all")["runs"]
    assert "`approve` at `approval` was chosen for `s`" in run["cautions"][0] and run["cautions"][0] in caveats


def test_a_fresh_clone_finds_earlier_versions_in_git_or_says_that_it_lacks_them(in_git, tmp_path):
    write_documents(in_git)
    commit(in_git)
    deep, shallow = clone_of(in_git, tmp_path / "deep"), clone_of(in_git, tmp_path / "shallow", "--depth=1")
    fork(deep, "build", "--on-top")
    assert text(deep, ".maestro/runs/f/plan.md") == "first\n"
    assert any("lacks .maestro/runs/s/plan.md" in each for each in fork(shallow, "approval", "--on-top")["caveats"])
    assert on_fork(shallow, "next")["synthesized"] == "missing"


def test_an_approval_does_not_pass_for_a_file_that_was_edited_since(in_git):
    write_documents(in_git)
    in_git.write("notes/s.md", "edited\n")
    fork(in_git, "build", "--on-top")
    assert at(on_fork(in_git, "next"), "approval")["synthesized"] == "changed"


def test_a_restricted_choice_is_asked_again(in_git):
    repo = in_git
    repo.start("""
        nodes:
          - {id: approval, type: gate, options: [{id: approve, to: ship, approvers: [reviewer@example.com]}]}
          - {id: ship, instruction: Ship.}
    """)
    repo.choose("approval", "approve")
    assert fork(repo, "ship", code=4)["error"]["code"] == "approval_needed"
    assert fork(repo, "approval", "--on-top")["caveats"][1:] == []
    at(on_fork(repo, "gate-record", "--step", "approval", "--option", "approve"), "ship")


@pytest.mark.parametrize(
    ("branch", "own"), [("release", "release-f"), ("s/${inputs.slug}", "s/f"), ("feature/x", "feature/x-f")]
)
def test_worktrees_start_from_the_commit_of_that_time(in_git, branch, own):
    repo = in_git
    folder = repo.start(ISOLATED.replace("BRANCH", branch))["cwd"]
    for step in ("draft", "polish"):
        repo.write(f"{folder}/app.py", step)
        commit(repo, folder)
        repo.complete(step, "--exec")
    before = of_the_source(repo)
    (tree,) = fork(repo, "polish")["worktrees"]
    assert tree["branch"] == own and at(on_fork(repo, "next"), "polish")["cwd"] == tree["path"] != folder
    assert text(repo, f"{tree['path']}/app.py") == "draft"
    assert on_fork(repo, "complete", "--step", "polish", "--exec")["action"] == "done"
    assert on_fork(repo, "status", "--json")["worktrees"] == [{**tree, "absent": True}]
    assert on_fork(repo, "verify")["ok"] and of_the_source(repo) == before


@pytest.mark.parametrize(
    ("limit", "step", "code"),
    [("writes: [app.py], ", "polish", "draft"), ("", "test", "polish"), ("", "polish", None)],
)
def test_uncommitted_work_comes_along_where_it_is_known(in_git, limit, step, code):
    repo = in_git
    folder = repo.start(ISOLATED.replace("BRANCH", "work").replace("id: polish, ", f"id: polish, {limit}"))["cwd"]
    for each in ("draft", "polish"):
        repo.write(f"{folder}/app.py", each)
        repo.complete(each, "--exec")
    reply = fork(repo, step)
    assert text(repo, f"{reply['worktrees'][0]['path']}/app.py") == (code or "one\n")
    assert any("uncommitted" in each for each in reply["caveats"]) == (code is None)
    assert on_fork(repo, "verify")["ok"]


def test_open_branches_begin_again_with_claims_of_their_own(in_git):
    repo = in_git
    first = repo.start(
        """
        nodes:
          - id: all
            type: parallel
            for_each: [x, y]
            isolate: worktree
            steps: [{id: a, instruction: A., next: b}, {id: b, instruction: B.}]
    """
    )
    repo.complete("all[x]/a")
    repo.complete("all[y]/a")
    claims = [agent["claim"] for agent in first["agents"]]
    for name in ("f", "g"):
        trees = fork(repo, "all[x]/b", name=name)["worktrees"]
        assert all(tree["branch"].startswith(f"maestro/{name}/") for tree in trees) and len(trees) == 2
        action = repo.call("next", "--slug", name)
        assert sorted(workers(action)) == ["all[x]/b", "all[y]/a"]
        claims += [agent["claim"] for agent in action["agents"]]
    assert len(set(claims)) == 6
    assert on_fork(repo, "fork", "--step", "all", "--as", "h", code=4)["error"]["code"] == "not_visited"
    again = on_fork(repo, "fork", "--step", "all[x]/b", "--as", "h")
    assert sorted(again["cursors"]) == ["all[x]/b", "all[y]/a"] and repo.call("verify", "--all")["ok"]


def test_a_fork_of_a_failed_run_takes_the_edited_workflow_unless_it_is_to_keep_the_old(repo):
    repo.start(TWO)
    repo.complete("a")
    while repo.fail("b")["action"] != "failed":
        pass
    repo.write("w.yaml", TWO.replace("B.", "Better."))
    fork(repo, "b", "--on-top")
    assert "Better." in at(on_fork(repo, "next"), "b")["prompt"]
    repo.write("w.yaml", "nodes: [{id: c, instruction: C.}]")
    assert "--keep" in fork(repo, "b", "--on-top", name="g", code=4)["error"]["hint"]
    assert not (repo.root / ".maestro/runs/g").exists()
    fork(repo, "b", "--on-top", "--keep", name="g")
    at(repo.call("next", "--slug", "g"), "b")
    assert repo.call("verify", "--all")["ok"]


def test_a_step_is_found_under_its_new_name(repo):
    repo.start(TWO)
    repo.complete("a")
    repo.write("w.yaml", TWO.replace(": b", ": c"))
    repo.verb("rebase", "--map", "b=c")
    assert fork(repo, "c")["cursors"] == ["c"]


def test_what_cannot_be_forked_is_refused(repo):
    repo.start(TWO)
    repo.write(".maestro/runs/mine/file.md", "kept")
    cases = [("b", "f", 4, "not_visited"), ("a", "s", 3, "slug_taken"), ("a", "mine", 3, "slug_taken")]
    for step, name, code, error in [*cases, ("a", "../x", 3, "bad_slug")]:
        assert fork(repo, step, name=name, code=code)["error"]["code"] == error
    assert sorted(path.name for path in (repo.root / ".maestro/runs").iterdir()) == ["mine", "s"]


def test_a_fork_that_is_cut_off_is_no_run_and_can_be_made_again(in_git, monkeypatch):
    repo = in_git
    folder = repo.start(ISOLATED.replace("BRANCH", "work"))["cwd"]
    repo.write(f"{folder}/app.py", "draft")
    commit(repo, folder)
    repo.complete("draft")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunStore, "replace", lambda *_: exit())
        patch.setattr("maestroctl.verbs.repair.fork._remove_leftovers", lambda _: None)  # as after a kill
        fork(repo, "polish")
    assert [run["slug"] for run in repo.call("verify", "--all")["runs"]] == ["s"]
    (tree,) = fork(repo, "draft")["worktrees"]
    assert text(repo, f"{tree['path']}/app.py") == "one\n" and on_fork(repo, "verify")["ok"]


def test_large_outputs_and_decisions_come_along(repo):
    repo.start(
        """
        nodes:
          - {id: a, instruction: A., outputs: [long], next: ask}
          - id: ask
            type: interview
            sections: [{id: q, title: Q, prompt: Why., proposal: So.}]
            auto: {modes: [auto]}
            next: b
          - {id: b, instruction: "Read ${steps.ask.outputs.context_path}"}
    """,
        "--mode",
        "auto",
    )
    at(repo.complete("a", long="x" * 20_000), "b")
    fork(repo, "b", "--on-top")
    assert fork(repo, "ask", "--on-top", name="g")["cursors"] == ["b"]
    shutil.rmtree(repo.root / ".maestro/runs/s")
    assert ".maestro/runs/f/ask.json" in on_fork(repo, "next")["prompt"]
    assert json.loads(text(repo, ".maestro/runs/f/ask.json"))["decisions"][0]["id"] == "q"
    assert on_fork(repo, "verify")["ok"] and repo.call("verify", "--slug", "g")["ok"]


def test_a_bound_result_does_not_pass_for_code_that_the_source_has_changed_since(in_git):
    repo = in_git
    flow = """
        policies: [{step: ship, requires: test}]
        nodes: [{id: test, type: script, run: "true", binds: tree, next: ship}, {id: ship, instruction: Ship.}]
    """
    at(repo.start(flow, "--exec"), "ship")
    repo.write("app.py", "two\n")
    repo.complete("ship")
    assert "Changed since the step began: app.py" in fork(repo, "ship", "--on-top")["caveats"][0]
    assert at(on_fork(repo, "next"), "test")["synthesized"] == "stale"


def test_a_wait_starts_afresh_and_no_time_is_spent_in_between(repo, monkeypatch):
    clock = MovedClock(monkeypatch)
    repo.start("""
        budget: {time: 1h}
        nodes:
          - {id: work, instruction: Work., next: hold}
          - {id: hold, type: wait, signal: go, timeout: 10m}
    """)
    repo.verb("signal", "--name", "go")
    assert repo.complete("work")["action"] == "done"
    clock.move("2d")
    fork(repo, "work", "--on-top")
    assert on_fork(repo, "next")["action"] == "run_agent"
    assert on_fork(repo, "complete", "--step", "work")["until"] == clock.at("2d10m")
    clock.move("1d")
    on_fork(repo, "fork", "--step", "hold", "--as", "g")
    assert repo.call("next", "--slug", "g")["until"] == clock.at("3d10m") and repo.call("verify", "--all")["ok"]


@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_a_random_run_goes_on_after_a_fork_and_replays(seed):
    lead = Lead(seed, lambda state: None)
    lead.cleanups.is_lost = True
    for _ in range(EVENTS):
        lead.step()
        state = lead.state
        entered = [move.step for move in ledger.latest(state).trace if move.did == "enter"]
        if entered and lead.rng.random() < 0.4:
            origin = Origin(slug=state.slug, step=lead.rng.choice(entered), seq=state.seq)
            in_flight, lead.in_flight = lead.in_flight, {}
            event = Forked(origin=origin, slug=f"f{state.seq}", id="", folder=state.folder, epoch=state.epoch + 1)
            if lead.send(event, resume=True):
                assert all(row.claim.startswith(f"c{event.epoch}-") for _, row in lead.state.attempts.items())
            else:
                lead.in_flight = in_flight
    replayed = None
    for flow, event in zip(lead.flows, ledger.events(lead.state)):
        replayed = engine.apply(flow, replayed, event)[0]
    assert ledger.dumps(replayed) == ledger.dumps(lead.state)


IN_THE_CHECKOUT = """
    nodes:
      - {id: reproduce, instruction: Reproduce., next: fix}
      - {id: fix, instruction: Fix., writes: ["!test.py"]}
"""
FIRST_TRY = {"app.py": b"caf\xe9\r\n", "new.bin": b"\0\1\xff"}
PUT_BACK = ("fork", "--slug", "s", "--step", "fix", "--as", "g", "--put-back")


def try_once(repo, flow=IN_THE_CHECKOUT):
    repo.start(flow)
    repo.write("test.py", "fails\n")
    repo.complete("reproduce")
    for name, data in FIRST_TRY.items():
        (repo.root / name).write_bytes(data)
    repo.complete("fix")


def has_the_first_try(repo):
    return {name: (repo.root / name).read_bytes() for name in FIRST_TRY} == FIRST_TRY


def test_the_checkout_is_put_back_only_when_asked_and_the_first_try_is_saved(in_git):
    repo = in_git
    try_once(repo)
    assert "--put-back" in fork(repo, "fix", code=2)["error"]["hint"] and has_the_first_try(repo)
    assert not (repo.root / ".maestro/runs/f").exists()
    assert "app.py" in fork(repo, "fix", "--on-top")["caveats"][0] and has_the_first_try(repo)
    repo.write("w.yaml", IN_THE_CHECKOUT.replace("Fix.", "Fix it better."))
    note = repo.call(*PUT_BACK)["caveats"][0]
    assert (text(repo, "app.py"), text(repo, "test.py")) == ("one\n", "fails\n")
    assert not (repo.root / "new.bin").exists()
    assert "Fix it better." in at(repo.call("next", "--slug", "g"), "fix")["prompt"]
    assert repo.call("verify", "--slug", "g")["ok"]
    repo.git("apply", "--whitespace=nowarn", note.partition("saved in ")[2].partition(",")[0])
    assert has_the_first_try(repo)


def test_a_fork_begins_on_a_checkout_that_it_cannot_compare_only_when_asked(in_git):
    repo = in_git
    try_once(repo, IN_THE_CHECKOUT.replace(', writes: ["!test.py"]', ""))
    assert "--on-top" in repo.call(*PUT_BACK[:-1], code=2)["error"]["hint"]
    assert not (repo.root / ".maestro/runs/g").exists()
    assert "may have changed" in repo.call(*PUT_BACK[:-1], "--on-top")["caveats"][0] and has_the_first_try(repo)


@pytest.mark.parametrize(
    "first, step, code",
    [("writes: false", "build", 0), ("writes: false", "tell", 2), ("writes: true", "build", 2)],
)
def test_scripts_in_the_checkout_leave_no_first_try_if_the_code_is_built_in_worktrees(in_git, first, step, code):
    in_git.start(f"""
        nodes:
          - {{id: look, instruction: Look., {first}, next: build}}
          - {{id: build, instruction: Build., isolate: worktree, next: tell}}
          - {{id: tell, type: script, run: "true"}}
        finally: [{{id: tidy, type: script, run: "true"}}]
    """)
    in_git.complete("look")
    assert in_git.verb("complete", "--step", "build", "--exec")["action"] == "done"
    reply = fork(in_git, step, code=code)
    assert "--on-top" in reply["error"]["hint"] if code else "went on to run `tell`" in " ".join(reply["caveats"])


def test_a_fork_sees_the_changes_of_a_step_that_is_still_at_work(in_git):
    in_git.start(IN_THE_CHECKOUT)
    in_git.complete("reproduce")
    in_git.write("app.py", "half\n")
    assert "app.py" in fork(in_git, "fix", code=2)["error"]["message"]


@pytest.mark.parametrize("cause", ["did not take the code", "--keep"])
def test_a_refused_fork_puts_nothing_back(in_git, cause):
    repo = in_git
    try_once(repo, IN_THE_CHECKOUT if cause == "--keep" else IN_THE_CHECKOUT.replace(', writes: ["!test.py"]', ""))
    repo.write("w.yaml", "nodes: 3")
    assert cause in repo.process(*PUT_BACK).stdout
    assert has_the_first_try(repo) and not (repo.root / ".maestro/runs/g").exists()
