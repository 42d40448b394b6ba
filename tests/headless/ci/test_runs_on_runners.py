"""The steps of the workflow that drives runs, read from its file and played against a bare remote."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from github import GitHub
from harness import MAESTROCTL, Repo
from maestroctl.features.install import ci
from maestroctl.system.project import Project

FILE, BRANCH, LOCK = "maestro-run.yml", "maestro-run/s", "maestro-lock/s"
ALL_WELL = dict.fromkeys(("take", "work", "save"), "success")
GATE = "{id: ok, type: gate, prompt: Go on?, options: [{id: go, to: %s}, {id: stop, to: abort}]}"


def script(id, command, more=""):
    return f"{{id: {id}, type: script, run: [sh, -c, {json.dumps(command)}], {more}}}"


def hosted(repo, *nodes, top="", edit=("", ""), folder=""):
    """A project on GitHub with the workflow `w`. Its `./maestro` is the checkout, which has its bytecode."""
    repo.git("init", "--initial-branch=main")
    project = Repo(repo.root / folder) if folder else repo
    for path, data in ci.files(Project(str(project.root)), []).items():
        project.write(path, data.decode().replace(*edit).replace("--max-sleep=2m", "--max-sleep=0"))
    project.write("maestro", f'#!/bin/sh\nexec {shlex.join(MAESTROCTL)} "$@"\n')
    (project.root / "maestro").chmod(0o755)
    project.write(".maestro/workflows/w.yaml", f"{top}\nnodes: [{', '.join(nodes)}]\n")
    repo.git("add", ".")
    repo.git("commit", "--message", "Begin")
    return GitHub(repo)


def dispatch(github, **inputs):
    return github.start(FILE, "workflow_dispatch", **{"slug": "s", **inputs})


def begun(github, **inputs):
    run = dispatch(github, workflow="w", **inputs).play()
    assert run.results == ALL_WELL, run.log
    return run


def woken(github, event="schedule"):
    """The runs of the workflow that one tick starts, not yet played."""
    tick = github.start(FILE, event).play()
    assert tick.results == {"wake": "success"}, tick.log
    return [github.start(file, "workflow_dispatch", **inputs) for file, inputs in github.dispatched()]


def push(clone):
    clone.git("add", ".")
    clone.git("commit", "--message", "By a person")
    clone.git("push")


def test_a_run_parks_at_a_gate_with_its_ledger_and_its_code_on_a_branch(repo):
    text = "$(touch pwned) `id` \"'\n@/etc/passwd ${{ secrets.KEY }}"
    write = "{id: write, type: script, run: [sh, -c, 'printf %s \"$0\" > a.txt', '${inputs.text}'], next: litter}"
    litter = script("litter", "mkdir __pycache__; touch __pycache__/a.pyc; rm gone.txt", "next: ok")
    repo.write("gone.txt", "Old.")
    github = hosted(repo, write, litter, GATE % "end", top="inputs: {text: {type: string, required: true}}")
    main, run = github.tip("main"), begun(github, inputs=json.dumps({"text": text}))
    assert f"is parked, on the branch `{BRANCH}`" in run.jobs["save"].summary
    assert set(github.branches()) == {BRANCH, "main"}
    assert woken(github) == []

    person = github.clone(BRANCH)
    assert (person.root / "a.txt").read_text() == text
    assert person.git("diff", "--name-status", main, "--", ":!.maestro").split() == ["A", "a.txt", "D", "gone.txt"]
    person.verb("note", "--text", "A note moves nothing.")
    push(person)
    assert woken(github, "push") == []
    assert github.tip("main") == main


def test_of_two_runners_that_race_only_one_works(repo, tmp_path):
    github = hosted(repo, script("count", f"echo once >> {tmp_path}/count"))
    # Each push waits for the other, so that both have found the lock free.
    meet = f'touch {tmp_path}/at-$$; until [ "$(ls {tmp_path}/at-* | wc -l)" -ge 2 ]; do sleep 0.05; done'
    github.remote.write("hooks/pre-receive", f"#!/bin/sh\n{meet}\n")
    (github.remote.root / "hooks/pre-receive").chmod(0o755)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda run: run.play("take"), [dispatch(github, workflow="w") for _ in range(2)]))
    loser, winner = sorted(runs, key=lambda run: run.results["take"])
    assert not (tmp_path / "count").exists()
    assert loser.play().results == {"take": "failure"}
    assert f"Locked by https://github.example/a/b/actions/runs/{winner.id}," in loser.log
    assert winner.play().results == ALL_WELL, winner.log
    assert "is done" in winner.jobs["save"].summary and LOCK not in github.branches()

    assert winner.play("work").results["work"] == "failure"  # as "Re-run this job" does
    assert "does not have the lock" in winner.jobs["work"].log
    assert winner.play("save").results["save"] == "success"
    assert (tmp_path / "count").read_text() == "once\n"


def test_worktrees_and_their_uncommitted_work_reach_the_next_runner(repo):
    isolate = "isolate: {branch: feature}"
    first = script("first", "echo 1 > a; git add a; git commit -qm One; echo 2 > b", f"{isolate}, next: look")
    look = script("look", "cat a b", f"{isolate}, binds: tree, next: ok")
    github = hosted(repo, first, look, GATE % "last", script("last", "cat a b > c", isolate))
    begun(github)
    person = github.clone(BRANCH)
    person.choose("ok", "go")
    push(person)
    [run], [twin] = woken(github, "push"), woken(github)
    assert run.play().results == ALL_WELL, run.log
    assert twin.play().results == {"take": "success"}  # nothing is due any more
    assert github.remote.git("show", "feature:c") == "1\n2\n"
    assert set(github.branches()) == {"main", BRANCH, "feature"}


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_secret_that_a_step_leaves_in_a_file_is_not_saved(repo, is_committed):
    commit = "; git add dump; git commit -qm Dump" * is_committed
    secret = (
        "      LOCK: ${{ needs.take.outputs.lock }}\n    steps",
        "      API_KEY: k3y-of-the-shop-${{ github.run_id }}-0123\n",
    )
    dump = script("dump", f"echo $API_KEY > dump; echo 1 > a{commit}")
    github = hosted(repo, dump, edit=(secret[0], secret[1] + secret[0]))
    run = dispatch(github, workflow="w").play()
    assert "holds the value of API_KEY" in run.log
    assert "dump" not in github.remote.git("log", "--all", "--name-only", "--format=").split()
    assert is_committed or github.remote.git("show", f"{BRANCH}:a") == "1\n"


def test_half_a_merge_is_kept_beside_its_branch(repo):
    sides = "git branch other; echo 1 > a; git add a; git commit -qm 1; git switch -q other; echo 2 > a; git add a"
    clash = f"{sides}; git commit -qm 2; git switch -q feature; git merge other; false"
    github = hosted(repo, script("clash", clash, "isolate: {branch: feature}"))
    begun(github)
    [kept] = [name for name in github.branches() if name.startswith("feature-unfinished-")]
    assert github.remote.git("show", "feature:a") == "1\n" and "<<<<<<<" in github.remote.git("show", f"{kept}:a")


def test_a_project_in_a_folder_has_branches_of_its_own(repo):
    hear = "{id: hear, type: wait, signal: go, next: make}"
    github = hosted(repo, hear, script("make", "echo 1 > a; echo 2 > ../b"), folder="web app")
    file, branch = "maestro-run-web-app.yml", "maestro-run-web-app/s"
    github.start(file, "workflow_dispatch", slug="s", workflow="w").play()
    person, run = github.clone(branch), github.start(file, "workflow_dispatch", slug="s").play("take")
    person.verb("signal", "--name", "go", cwd="web app")
    push(person)
    assert run.play().results == ALL_WELL, run.log
    github.start(file, "schedule").play()
    [(file, inputs)] = github.dispatched()
    assert github.start(file, "workflow_dispatch", **inputs).play().results == ALL_WELL
    assert github.remote.git("show", f"{branch}:web app/a", f"{branch}:b") == "1\n2\n"


def test_notify_tells_of_a_gate_with_the_steps_that_the_manual_adds(repo, tmp_path):
    repo.write("maestro.config.yaml", f"notify: cat >> {tmp_path}/told")
    run = dispatch(hosted(repo, GATE % "end"), workflow="w")
    steps = run.workflow["jobs"]["work"]["steps"]
    steps[1:2] = [{"run": "./maestro trust --yes notify"}, steps[1], {"run": "./maestro notify"}]
    assert run.play().results == ALL_WELL, run.log
    assert json.loads((tmp_path / "told").read_text())["step"] == "ok"


def test_a_sleeping_run_is_woken_only_when_it_is_due(repo, tmp_path):
    poll = f"{{id: poll, type: wait, until: {{run: [test, -e, {tmp_path}/green], every: 10m}}, next: nap}}"
    github = hosted(repo, poll, "{id: nap, type: wait, for: 2d}")
    begun(github)
    parked = github.tip(BRANCH)
    [run] = woken(github)
    assert run.play().results == ALL_WELL and github.tip(BRANCH) == parked  # a poll in vain leaves no commit
    (tmp_path / "green").touch()
    [run] = woken(github)
    assert run.play().results == ALL_WELL and github.clone(BRANCH).status()["cursors"] == ["nap"]
    assert woken(github) == []


def test_a_lost_runner_leaves_the_run_locked_until_a_person_has_looked(repo):
    github = hosted(repo, GATE % "publish", script("publish", "true", "once: true"))
    begun(github)
    person = github.clone(BRANCH)
    person.choose("ok", "go")
    push(person)
    run = dispatch(github).play("take").lose_the_runner_of("work").play()
    assert run.results["save"] == "failure" and f"git push origin --delete {LOCK}" in run.log
    assert woken(github) == []
    person.git("push", "origin", "--delete", LOCK)
    assert len(woken(github)) == 1


def test_a_script_with_once_that_is_cut_off_is_not_run_by_the_next_runner(repo):
    cut_off = script("publish", "kill $(cat ../driver); sleep 60", "once: true")
    github = hosted(repo, cut_off, edit=("exec ./maestro", "echo $$ > ../driver; exec ./maestro"))
    run = dispatch(github, workflow="w").play()
    assert run.results == {**ALL_WELL, "work": "failure"}, run.log
    assert [row["on"] for row in github.clone(BRANCH).status()["waiting"]] == ["a person"]


@pytest.fixture
def at_work(repo):
    """A runner has done one branch of a run, and not yet saved it. The other branch waits for two votes."""
    options = "[{id: go, to: end, quorum: 2}, {id: stop, to: abort}]"
    vote = f"{{id: vote, steps: [{{id: ok, type: gate, prompt: Go on?, options: {options}}}]}}"
    make, ci_ = script("make", "echo 1 > a", "next: ci"), "{id: ci, type: wait, signal: ci}"
    work = f"{{id: work, steps: [{{id: hear, type: wait, signal: start, next: make}}, {make}, {ci_}]}}"
    github = hosted(repo, f"{{id: both, type: parallel, branches: [{vote}, {work}]}}")
    person = repo
    person.git("switch", "--create", BRANCH)
    person.git("config", "user.email", "reviewer@example.com")
    person.git("config", "push.default", "current")
    person.verb("init", "--workflow", "w")
    person.verb("signal", "--name", "start")
    push(person)
    return github, person, dispatch(github).play("take", "work")


def test_a_vote_a_signal_a_note_and_code_that_are_pushed_meanwhile_are_merged(at_work):
    github, person, run = at_work
    person.choose("both[vote]/ok", "go")
    person.verb("signal", "--name", "ci", "--outputs", '{"green": true}')
    person.verb("note", "--text", "Mind the cache.")
    person.write("b", "2\n")
    push(person)
    assert run.play().results == ALL_WELL, run.log
    other = github.clone(BRANCH)
    assert (other.root / "a").exists() and (other.root / "b").exists()
    assert sorted(path.name for path in other.ledger.parent.iterdir()) == ["pinned", "state.yaml"]
    other.verb("next")
    status = other.status()
    assert status["steps"]["both[work]/ci"]["outputs"] == {"green": True}
    assert [note["text"] for note in status["notes"]] == ["Mind the cache."]
    [gate] = status["waiting"]
    assert [vote["who"] for vote in gate["votes"]] == ["reviewer@example.com"]
    assert other.verb("verify")["ok"]


def test_a_decision_that_is_pushed_meanwhile_is_left_to_a_person_with_both_sides(at_work):
    github, person, run = at_work
    person.choose("both[vote]/ok", "stop")
    push(person)
    assert run.play().results["save"] == "failure" and "conflicts with its work" in run.log
    assert github.tip(BRANCH) == person.git("rev-parse", "HEAD").strip() and LOCK in github.branches()
    [kept] = [name for name in github.branches() if name.startswith("maestro-kept/")]
    assert kept in run.log

    person.git("fetch")
    person.git("merge", f"origin/{kept}", check=False)
    person.verb("repair", "--ours")
    push(person)
    assert person.status()["steps"]["both[vote]/ok"]["outputs"]["choice"] == "stop" and (person.root / "a").exists()


def test_a_runner_whose_lock_was_taken_overwrites_nothing(at_work):
    github, person, run = at_work
    person.git("push", "origin", "--delete", LOCK)
    before, second = github.tip(BRANCH), dispatch(github).play("take")
    assert run.play().results["save"] == "failure" and "the lock was taken" in run.log
    assert (github.tip(BRANCH), github.tip(LOCK)) == (before, second.jobs["take"].outputs["lock"])
    assert github.remote.git("show", f"maestro-kept/{run.jobs['take'].outputs['lock'][:8]}/{BRANCH}:a") == "1\n"


@pytest.mark.parametrize("branch", ["main", "maestro-run/other"])
def test_a_run_cannot_move_the_default_branch_or_another_runs(repo, branch):
    github = hosted(repo, script("stray", f"git commit -qm Stray --allow-empty && git branch {branch}"))
    main, run = github.tip("main"), dispatch(github, workflow="w").play()
    assert run.results["save"] == "failure" and f"may not move the branch {branch}" in run.log
    assert github.tip("main") == main and "maestro-run/other" not in github.branches()


@pytest.mark.parametrize(
    ("top", "inputs", "said"),
    [
        ("", {"slug": "$(id)"}, "cannot be a slug"),
        ("", {"inputs": "bug=x"}, "must be a JSON object"),
        ("state: local", {}, "would be lost with the runner"),
    ],
)
def test_a_run_that_cannot_begin_leaves_no_branch_and_no_lock(repo, top, inputs, said):
    github = hosted(repo, script("a", "true"), top=top)
    run = dispatch(github, workflow="w", **inputs).play()
    assert "failure" in run.results.values() and said in run.log
    assert github.branches() == ["main"]
