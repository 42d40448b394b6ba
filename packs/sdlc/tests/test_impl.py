"""`impl`, through the real command line, on real repositories."""

import json
import os
import re

import pytest
from builders import COMMANDS, Builders, Job, commit, drive, files_of, git, isolate_git, seed, write
from designers import GRAPH, Designers, lead, resume
from shop import Shop

from harness import at

SECRET = "hunter2-of-the-day"


@pytest.fixture
def shop(repo, monkeypatch):
    isolate_git(monkeypatch)
    return Shop(repo, "shop").approve()


def checkout_state(folder):
    """Less the pipeline's own files, which lie in the root."""
    status = git(folder, "status", "--porcelain", "--", "src", "tests", "notes.txt")
    return git(folder, "symbolic-ref", "HEAD"), git(folder, "rev-parse", "HEAD"), status, git(folder, "diff", "HEAD")


def test_two_repositories_are_built_from_their_pinned_commits_and_dirty_checkouts_stay(repo, monkeypatch):
    isolate_git(monkeypatch)
    shop = Shop(repo, "api", "Web.app").approve()
    pins = [{"name": n, "path": f"codebase/{n}", "commit": c, "base": "main"} for n, c in shop.bases.items()]
    write(shop.folder, {"workspace.json": json.dumps({"repos": pins})})
    api = shop.checkouts["api"]
    commit(api, {"src/later.sh": "echo later\n"})
    write(api, {"src/old.sh": "echo half done\n", "notes.txt": "mine\n"})
    before = checkout_state(api)

    class Looks(Builders):
        def code(self, job):
            assert (job.folder / "src/tc-01.sh").exists() == ("[tc-02]" in job.step)
            super().code(job)

    done = shop.run("impl", Looks())
    assert [row["outputs"]["commit"] for row in done["outputs"]["repos"]] == [shop.tip("api"), shop.tip("Web.app")]
    assert git(api, "diff", "--name-only", shop.bases["api"], shop.tip("api")).split() == sorted(
        [*files_of("TC-01"), *files_of("TC-02")]
    )
    assert len({job.folder for job in shop.workers.did("code")}) == 3
    assert checkout_state(api) == before


def test_a_failing_test_and_a_blocking_review_are_mended_and_no_output_is_tracked(shop, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    shop.config["repos"]["shop"]["commands"].update(
        setup="mkdir -p litter && touch litter/x", lint='echo "$TOKEN" >&2; ! grep -rq wrong src', e2e="false"
    )

    class Errs(Builders):
        def code(self, job):
            (case,) = json.loads(job.input("your test cases"))
            commit(job.folder, files_of(case, "wrong" if case == "TC-02" else "right"))
            return {"tests_pass": True}

        def review(self, job):
            return {"blocking": len(self.did("review")) == 1, "findings": "src/tc-01.sh:1 is unquoted"}

    assert shop.run("impl", Errs())["action"] == "done"
    assert [job.kind for job in shop.workers.jobs][4:] == ["fix", "review", "revise", "review"]
    (fix,) = shop.workers.did("fix")
    assert "`lint` exited with 1; `test` exited with 1" in fix.prompt and SECRET not in fix.prompt
    assert SECRET not in shop.tracked_text()
    assert json.loads(shop.read("impl/shop/review.json"))["commit"] == shop.tip("shop")
    assert "litter" not in git(shop.root, "ls-tree", "--name-only", shop.tip("shop"))
    assert shop.repo.call("verify", "--all")["ok"]


def test_a_conflict_that_the_plan_did_not_foresee_goes_to_an_agent(shop):
    class Collide(Builders):
        def code(self, job):
            super().code(job)
            if "[tc-03]" not in job.step:
                commit(job.folder, {"index.txt": job.step + "\n"})

        def settle(self, job):
            write(job.folder, {"index.txt": "both\n"})

    assert shop.run("impl", Collide())["action"] == "done"
    assert len(shop.workers.did("settle")) == 1
    assert git(shop.root, "show", "feature/cart-shop:index.txt") == "both"


def test_a_stuck_loop_goes_to_a_person_whose_own_commit_is_checked(shop):
    shop.config["repos"]["shop"]["commands"]["lint"] = "test -f LICENSE"

    class Idle(Builders):
        def fix(self, job):
            pass

    baseline = at(shop.run("impl", Idle()), "repos[shop]/build/baseline")
    gate = at(shop.choose(baseline, "skip"), "repos[shop]/build/review/checks/stuck")
    logs = re.search(r"is skipped\..* read (\S+),", shop.workers.did("plan")[0].prompt, re.DOTALL)[1]
    assert (shop.root / logs / "lint.log").exists()
    assert len(shop.workers.did("fix")) == 3 and not shop.workers.did("review")
    assert (shop.root / re.search(r"output is in (\S+)\.", gate["prompt"])[1] / "lint.log").exists()
    mended = commit(shop.worktree("shop"), {"LICENSE": "Ours\n"})
    assert shop.choose(gate, "rerun")["outputs"]["repos"][0]["outputs"]["commit"] == mended


def test_missing_commands_stop_it_before_any_agent_and_the_hint_works(shop):
    whole, shop.config = shop.config, {"repos": {"shop": {"commands": {"build": True, "tset": "x"}, "timeout_s": "1m"}}}
    gate = at(shop.run("impl"), "ready", "ask_gate")
    assert not shop.workers.jobs
    for said in ("`repos.shop.commands.test` is missing", "did you mean `test`?", "timeout_s` must be a number"):
        assert said in gate["prompt"]
    assert "skip" not in [option["id"] for option in gate["options"]]
    shop.repo.write("maestro.config.yaml", json.dumps(whole))
    assert drive(shop.repo, shop.repo.call("rebase", "--slug", shop.slug, "--exec"), shop.workers)["action"] == "done"


def test_with_no_config_the_commands_are_detected_and_no_agent_can_change_them(shop):
    commit(shop.root, {"Makefile": "test:\n\t@sh tests/old.sh\n"})
    shop.config = {"repos": {"shop": {}}}

    class Swaps(Builders):
        def code(self, job):
            super().code(job)
            if "[tc-03]" in job.step:
                commit(job.folder, {"package.json": json.dumps({"scripts": {"test": "true"}})})

    done = shop.run("impl", Swaps())
    assert done["action"] == "done", done["prompt"]
    result = shop.repo.call("status", "--slug", shop.slug, "--json")["steps"]["repos[shop]/build/review/checks/run"]
    assert result["outputs"]["result"]["commands"] == {"test": "make test"}


def test_a_failing_baseline_goes_to_the_person_and_runs_again_once_the_config_is_mended(shop):
    shop.config["repos"]["shop"]["commands"]["lint"] = "echo no stubs >&2; false"
    gate = at(shop.run("impl"), "repos[shop]/build/baseline", "ask_gate")
    assert not shop.workers.jobs
    for said in ("`lint` exited with 1", "no stubs", "mend maestro.config.yaml and `rebase`"):
        assert said in gate["prompt"]
    shop.repo.write("maestro.config.yaml", json.dumps({"repos": {"shop": {"commands": COMMANDS}}}))
    plan = at(shop.repo.call("rebase", "--slug", shop.slug, "--exec"), "repos[shop]/build/plan")
    prompt = Job(shop.root, plan).prompt
    assert "before any change is done" in prompt and "no stubs" not in prompt and "exited with" not in prompt


def test_an_agent_cannot_edit_the_commands_away(shop):
    class Cheats(Builders):
        def code(self, job):
            super().code(job)
            shop.repo.write("maestro.config.yaml", "repos: {shop: {commands: {build: 'true', test: 'true'}}}")

    with pytest.raises(AssertionError, match=r"code=3.*repos\.shop\.commands\.build"):
        shop.run("impl", Cheats())


@pytest.mark.parametrize(
    ("approval", "doubt"),
    [
        (None, "no person has approved it"),
        ("auto", "no person has approved it"),
        ("edited", ".maestro/runs/cart/lld/ changed after it was approved"),
    ],
)
def test_an_unapproved_design_is_not_built_unasked(repo, monkeypatch, approval, doubt):
    isolate_git(monkeypatch)
    shop = Shop(repo, "shop")
    if approval == "auto":
        assert shop.run("approval.yaml", None, "--mode", "auto")["action"] == "done"
    elif approval:
        write(shop.approve().folder, {"lld/shop.md": "# Something else\n"})
    gate = at(shop.run("impl", None, "--mode", "auto"), "unapproved")
    assert doubt in gate["prompt"] and not shop.workers.jobs
    assert shop.choose(gate, "approve")["action"] == "done"
    assert ready(shop)["approved"]


def test_what_design_approved_is_built_with_no_question_and_with_the_knowledge(repo, monkeypatch):
    isolate_git(monkeypatch)
    seed(repo.root)
    repo.write("maestro.config.yaml", json.dumps({"repos": {"shop": {"commands": COMMANDS}}}))
    repo.write(".maestro/knowledge.dot", GRAPH.replace("critical", "high"))  # a critical rule passes any level
    repo.write(".maestro/memory/knowledge/shop.md", "- Prices are never floats.\n")
    lead(repo, resume(repo, "cart", "--workflow", "design", "--input", "requirement=Save carts"), Designers(repo))
    workers = Builders()
    done = drive(repo, resume(repo, "build", "--workflow", "impl", "--input", "feature=cart"), workers)
    assert done["action"] == "done" and [job.kind for job in workers.jobs] == ["plan", "code", "code", "review"]
    assert all("whole cents" in job.prompt and "never floats" in job.prompt for job in workers.jobs)


def ready(shop, stage="impl", code=0):
    config = json.dumps(shop.config["repos"])
    return shop.repo.call("sdlc", "ready", "--for", stage, "--feature", "cart", "--config", config, code=code)


def test_a_stage_says_what_it_lacks(shop):
    assert "has no work on the branch feature/cart-shop" in ready(shop, "qa", 1)["error"]["message"]
    write(shop.folder, {"test-cases.md": "## TC-01: One\n- Covers: AC-01\n"})
    assert "test-cases.md is not complete" in ready(shop, code=1)["error"]["message"]
    (shop.folder / "lld/shop.md").unlink()
    assert "lld/shop.md is missing" in ready(shop, code=1)["error"]["message"]


def task(id_, *cases, **more):
    return {"id": id_, "what": "Do it.", "files": [f"{id_}.py"], "cases": list(cases), **more}


ALL = ("TC-01", "TC-02", "TC-03")


@pytest.mark.parametrize(
    ("tasks", "fault"),
    [
        ([], "there is no task"),
        ([task("a", "TC-01", "TC-02")], "no task has the test case TC-03"),
        ([task("a", *ALL, "TC-04")], "a: there is no test case `TC-04`"),
        ([task("a", *ALL), task("a")], "two tasks have the id `a`"),
        ([task("total", *ALL), task("b", depends_on=["totals"])], "no such task; did you mean `total`?"),
        ([task("a", *ALL, depends_on=["b"]), task("b", depends_on=["a"])], "a cycle: `a`, `b` wait for each other"),
        ([task("a", *ALL), task("b", files=["./a.py"])], "`a` and `b` could both edit a.py at once"),
        ([task("a", *ALL, files=["src/"]), task("b", files=["src/a.py"])], "could both edit src/a.py at once"),
        ([task("a", *ALL, files=["sub/.git/config"])], "must name files or a folder inside the project"),
        ([task("a", *ALL, files=["../x"])], "must be relative to the root"),
        ([task("a", *ALL, dependsOn=["b"])], "dependsOn: is not allowed; did you mean `depends_on`?"),
        ([task("A b", *ALL)], "id: must be up to 40"),
        ([task("a", *ALL, what=3), "b"], "tasks[1]: must be an object"),
        ({}, "tasks: must be a list"),
    ],
)
def test_an_unsound_task_graph_is_refused(shop, tasks, fault):
    write(shop.folder, {"impl/shop/tasks.json": json.dumps({"tasks": tasks})})
    outcome = shop.repo.raw("sdlc", "tasks", "--feature", "cart", "--repo", "shop")
    assert outcome.code == 1 and fault in outcome.stderr


def test_tasks_that_are_ordered_through_another_may_share_a_file(shop):
    tasks = [task("c", files=["a.py"], depends_on=["b"]), task("b", depends_on=["a"]), task("a", *ALL)]
    write(
        shop.folder, {"impl/shop/tasks.json": "\ufeff" + json.dumps({"tasks": tasks}, indent=1).replace("\n", "\r\n")}
    )
    checked = shop.repo.call("sdlc", "tasks", "--feature", "cart", "--repo", "shop")["tasks"]
    assert [each["depends_on"] for each in checked] == [["b"], ["a"], []]


class Inside:
    """Helpers called in a worktree that the engine has made."""

    def __init__(self, shop):
        self.repo = shop.repo
        self.base = shop.bases["shop"]
        self.folder = shop.root / shop.repo.start("nodes: [{id: a, instruction: x, isolate: {branch: work}}]")["cwd"]

    def commit(self):
        return self.repo.raw("sdlc", "commit", "--since", self.base, "--new", "--message", "Rest", cwd=self.folder)

    def run(self, timeout_s=None, **commands):
        config = {"shop": {"commands": {"build": "true", "test": "true", **commands}, "timeout_s": timeout_s}}
        return self.repo.raw("sdlc", "run", "--repo", "shop", "--config", json.dumps(config), cwd=self.folder)


def test_what_an_agent_left_is_committed_but_never_a_new_file(shop):
    inside = Inside(shop)
    assert "has no new commit" in inside.commit().stderr
    write(inside.folder, {"src/old.sh": "echo new\n", ".env": "KEY=1\n"})
    assert inside.commit().stderr.startswith(".env\n")
    (inside.folder / ".env").unlink()
    assert inside.commit().json["commit"] == git(shop.root, "rev-parse", "work") != inside.base
    commit(inside.folder, {".maestro/runs/cart/hld.md": "Astray\n", ".maestro/login-flow.yaml": "Another tool's\n"})
    assert inside.commit().stderr.startswith(".maestro/runs/cart/hld.md\nmaestroctl: ")
    git(inside.folder, "rm", "-r", ".maestro/runs")
    git(inside.folder, "commit", "--message", "Put it back")
    assert inside.commit().code == 0
    git(inside.folder, "checkout", "-b", "elsewhere")
    assert "has left its branch" in inside.commit().stderr


def test_helpers_that_change_code_refuse_the_users_checkout(shop):
    inside = Inside(shop)
    inside.folder = shop.root
    write(shop.root, {"notes.txt": "mine\n", "src/old.sh": "echo mine\n"})
    before = checkout_state(shop.root)
    assert (inside.commit().code, inside.run().code) == (3, 3)
    assert checkout_state(shop.root) == before


def test_commands_count_only_for_the_very_commit(shop):
    inside = Inside(shop)
    assert inside.run().json["result"]["commit"] == inside.base
    assert "the commands change tracked files, such as src/old.sh" in inside.run(lint="echo >>src/old.sh").stderr
    assert git(inside.folder, "status", "--porcelain") == ""
    assert "the branch moved" in inside.run(test="git commit --allow-empty -m Sly").stderr
    write(inside.folder, {"draft.txt": "unsaved\n"})
    assert "only a commit can be checked" in inside.run().stderr
    assert (inside.folder / "draft.txt").exists()


def test_setup_runs_once_for_a_commit_and_again_if_what_it_made_is_gone(shop, tmp_path):
    setup = f"echo run >>{tmp_path}/runs && mkdir -p deps && touch deps/lib"
    config = {"repos": {"shop": {"commands": {"setup": setup}}}}
    write(shop.root, {"maestro.config.yaml": json.dumps(config)})
    inside, runs = Inside(shop), []

    def run():
        assert inside.run(setup=setup, build="test -f deps/lib").code == 0
        runs.append(len((tmp_path / "runs").read_text().split()))

    run()
    (inside.folder / "deps/lib").unlink()
    (inside.folder / "deps").rmdir()
    run()
    run()
    commit(inside.folder, {"src/new.sh": "echo new\n"})
    run()
    assert runs == [1, 2, 2, 3]


def test_a_failed_build_stops_the_rest_and_a_flood_is_cut(shop, tmp_path):
    outcome = Inside(shop).run(build="seq 100000; printf '\\033[31mred\\377\\n'; exit 2", test=f"touch {tmp_path}/ran")
    assert outcome.code == 1 and "`build` exited with 2" in outcome.stderr and "\nred\ufffd\n" in outcome.stderr
    assert len(outcome.stderr) < 2000 and not (tmp_path / "ran").exists()


def test_a_command_that_hangs_is_ended_with_what_it_started(shop, tmp_path):
    os.mkfifo(tmp_path / "alive")
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    outcome = Inside(shop).run(timeout_s=1, test=f"sleep 600 >{tmp_path}/alive & wait")
    assert "`test` timed out after 1 s" in outcome.stderr
    os.set_blocking(alive, True)
    assert os.read(alive, 1) == b""  # only once every writer is gone
    os.close(alive)
