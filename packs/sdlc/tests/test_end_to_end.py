"""`sdlc-main` from a requirement to its retrospective, on real repositories."""

import json
import re
import shlex
import sys
from pathlib import Path

import clean_run
import pytest
from builders import COMMANDS, Builders, commit, files_of, git, isolate_git, write
from crew import Crew, configure, seed_all
from designers import approve_lld, lead, resume
from workspaces import clone

from fake_gh import FakeGitHub
from harness import CHECKOUT, at

FOLDER = ".maestro/runs/cart"
APPROVALS = ("design/approval.approve", "delivery/release.approve")


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    isolate_git(monkeypatch)


def start(repo, *flags):
    return resume(repo, "cart", "--workflow", "sdlc-main", "--input", "requirement=Save carts", *flags)


def read(repo, name):
    return (repo.root / FOLDER / name).read_text(encoding="utf-8")


def commit_all(repo):
    repo.git("add", "--all")
    repo.git("commit", "--message", "Share the work")


def verified(repo):
    return repo.call("verify", "--slug", "cart", *(f"--require={gate}" for gate in APPROVALS))["ok"]


def asked(repo):
    gates = repo.call("status", "--slug", "cart", "--json")["gates"]
    return [gate["step"] for gate in gates if gate["by"] == "person"]


def test_missing_commands_stop_the_run_before_any_agent_and_the_hint_cures_it(repo):
    api = seed_all(repo.root, "api", "web")["api"]
    gate = start(repo)
    assert gate["step"] == "config" and "`repos.api.commands.test` is missing" in gate["prompt"]
    commit(api, {"Makefile": "all:\n\t@true\ntest:\n\t@sh tests/old.sh\n"})  # the hint's example runs `make`
    repo.write("maestro.config.yaml", re.search(r"`(repos: .*?)`", gate["prompt"])[1])
    at(repo.call("rebase", "--slug", "cart", "--exec"), "design/prd/questions")


def test_a_project_with_nothing_to_build_needs_only_a_test_command(repo):
    seed_all(repo.root, "shop")
    configure(repo.root, repos={"shop": {"commands": {"test": COMMANDS["test"]}}})
    at(start(repo), "design/prd/questions")


def test_commands_that_pass_only_in_the_checkout_stop_the_run_before_any_design(repo):
    seed_all(repo.root, "shop")
    write(repo.root, {".git/info/exclude": "stubs\n", "stubs": "Installed long ago\n"})
    commands = {**COMMANDS, "typecheck": "cat stubs"}
    configure(repo.root, repos={"shop": {"commands": commands}})
    gate = at(start(repo), "prove", "ask_gate")
    assert "typecheck" in gate["prompt"] and "`rebase` the run, which checks again" in gate["prompt"]
    configure(repo.root, repos={"shop": {"commands": {**commands, "setup": "touch stubs"}}})
    at(repo.call("rebase", "--slug", "cart", "--exec"), "design/prd/questions")


def test_a_clean_run_costs_its_lead_20_kb_to_read_and_8_kb_to_type_at_most(repo):
    figures = clean_run.cost(repo)
    assert figures["Bytes read"] <= 20_000 and figures["Bytes typed"] <= 8_000, figures


def test_it_is_driven_headless_and_parks_for_the_design_and_the_release(repo):
    configure(repo.root, *seed_all(repo.root, "shop"))
    worker = shlex.join([sys.executable, str(Path(__file__).with_name("crew.py"))])
    paths = f"{CHECKOUT}:{CHECKOUT}/tests/support:{CHECKOUT}/packs/sdlc/commands"
    driver = ("--slug", "cart", "--command", f"PYTHONPATH={shlex.quote(paths)} {worker}")
    outcome = repo.raw("run", "sdlc-main", *driver, "--mode", "auto", "--input", "requirement=Save carts")
    for gate in ("design/approval", "delivery/release"):
        assert outcome.code == 5 and gate in outcome.stdout + outcome.stderr, outcome
        repo.call("gate-record", "--slug", "cart", "--step", gate, "--option", "approve")
        outcome = repo.raw("run", *driver)
    assert outcome.code == 0 and "git merge feature/cart-shop" in outcome.stdout, outcome
    assert git(repo.root, "show", "feature/cart-shop:src/tc-02.sh") == "echo right"
    assert "Read each test." in read(repo, "delivery/review-pack.md")
    assert "quote" in read(repo, "retrospect/lessons.json")
    assert verified(repo)


class Fallible(Builders):
    """The code for `api` fails its test, and the first review of `web` blocks."""

    def code(self, job):
        (case,) = json.loads(job.input("your test cases"))
        commit(job.folder, files_of(case, "wrong" if job.repo == "api" else "right"), f"Build {case}")
        return {"tests_pass": True}

    def review(self, job):
        blocking = job.repo == "web" and not self.did("revise")
        return {"blocking": blocking, "findings": "src/tc-02.sh:1 says nothing of why" if blocking else ""}


def test_an_umbrella_with_two_teams_and_rework_in_design_tests_and_review(repo, tmp_path):
    checkouts = seed_all(repo.root, "api", "web")
    bases = {name: git(checkout, "rev-parse", "main") for name, checkout in checkouts.items()}
    configure(repo.root, *checkouts, archive={"folder": "docs/features"})
    crew = Crew(repo, Fallible())
    waiting = lead(repo, start(repo), crew, {"design/hld/approval": [("revise", "Mind the VAT")]})
    at(waiting, "design/lld/teams")

    commit_all(repo)
    teams = {name: clone(repo, tmp_path.resolve() / f"team-{name}") for name in checkouts}
    for name, theirs in teams.items():
        approve_lld(theirs, "cart", name)
        commit_all(theirs)
    for theirs in teams.values():
        repo.git("pull", "--no-rebase", "--no-edit", str(theirs.root), "main")
    done = lead(repo, repo.answer(at(resume(repo, "cart"), "design/lld/teams"), "check"), crew)
    assert done["action"] == "done", done.get("prompt")

    history = {
        "api": ["Mend tc-01.sh", "Build TC-01"],
        "web": ["Settle the findings", "Build TC-02"],
    }
    for name, checkout in checkouts.items():
        branch = f"feature/cart-{name}"
        tip = git(checkout, "rev-parse", branch)
        assert git(checkout, "log", "--format=%s", f"main..{branch}").splitlines() == history[name]
        assert f"| `{branch}` | `{tip}` |" in read(repo, "qa/report.md")
        assert json.loads(read(repo, f"impl/{name}/review.json"))["commit"] == tip
        assert f"{name}: {branch} at {tip[:12]}" in done["outputs"]["summary"]
        assert git(checkout, "rev-parse", "HEAD") == bases[name]
    assert sorted(job.repo for job in crew.builders.did("review")) == ["api", "web", "web"]
    assert "Know before" not in read(repo, "delivery/review-pack.md")
    assert "Mind the VAT" in (repo.root / "docs/features/cart/hld.md").read_text()
    for rework in ("Mind the VAT", "says nothing of why"):
        assert rework in read(repo, "retrospect/history.md")
    assert verified(repo) and repo.call("verify", "--all")["ok"]


def test_a_single_repository_on_autopilot_asks_twice_and_ends_in_a_pull_request(repo, tmp_path, monkeypatch):
    seed_all(repo.root, "shop")
    remote = FakeGitHub(tmp_path / "forge", monkeypatch).host(repo.root)
    configure(repo.root, "shop", delivery={"mode": "pull-request"})
    crew = Crew(repo)
    release = at(lead(repo, start(repo, "--mode", "auto"), crew, {"delivery/release": [None]}), "delivery/release")
    assert (git(remote.bare, "branch", "--list", "feature/*"), remote.pulls) == ("", [])
    done = lead(repo, release, crew)
    assert done["action"] == "done", done

    tip = git(repo.root, "rev-parse", "feature/cart-shop")
    (request,) = remote.pulls
    assert request["head"]["sha"] == tip and request["html_url"] in done["outputs"]["summary"]
    assert "`shows TC-02` in `tests/tc-02.sh`" in request["body"] and f"`{tip}`" in read(repo, "qa/report.md")
    changed = git(repo.root, "diff", "--name-only", "main", tip).split()
    assert changed == sorted([*files_of("TC-01"), *files_of("TC-02")])
    assert asked(repo) == ["design/approval", "delivery/release"]
    assert verified(repo)

    repo.call("clean")
    repo.git("merge", "feature/cart-shop")
    assert repo.call("sdlc", "adopt-maps")["adopted"] == ["docs/codebase-map.md"]


def test_a_dirty_and_diverged_repository_loses_nothing(repo, tmp_path, monkeypatch):
    seed_all(repo.root, "shop")
    remote = FakeGitHub(tmp_path / "forge", monkeypatch).host(repo.root)
    theirs = commit(repo.root, {"src/theirs.sh": "echo theirs\n"})
    repo.git("push")
    repo.git("reset", "--hard", "HEAD^")
    ours = commit(repo.root, {"src/ours.sh": "echo ours\n"})
    write(repo.root, {"src/old.sh": "echo stashed\n"})
    repo.git("stash")
    write(repo.root, {"src/old.sh": "echo staged\n"})
    repo.git("add", "src/old.sh")
    unsaved = {"src/old.sh": "echo half done\n", "src/tc-01.sh": "echo my own try\n"}  # the feature has that file too
    write(repo.root, unsaved)
    configure(repo.root, "shop")

    def checkout():
        views = ("symbolic-ref HEAD", "rev-parse HEAD stash", "diff --cached", "status --porcelain src tests")
        return [repo.git(*view.split()) for view in views], {name: (repo.root / name).read_text() for name in unsaved}

    before = checkout()
    gate = at(repo.answer(start(repo), "update"), "sync/behind")
    approval = lead(repo, repo.answer(gate, "keep"), Crew(repo), {"design/approval": [None]})
    for shown in (gate, at(approval, "design/approval")):
        assert "diverged from origin/main (1 ahead, 1 behind)" in shown["prompt"]
    done = lead(repo, approval, Crew(repo))
    assert done["action"] == "done", done
    repo.call("clean")

    assert checkout() == before and git(remote.bare, "for-each-ref", "--format=%(objectname)") == theirs
    assert git(repo.root, "merge-base", "main", "feature/cart-shop") == ours
    built = [git(repo.root, "show", f"feature/cart-shop:{name}") for name in unsaved]
    assert built == ["echo old", "echo right"]
    assert verified(repo)
