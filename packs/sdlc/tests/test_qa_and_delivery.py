"""`qa` and `delivery`, each in a run of its own, on real repositories with local remotes."""

import json

import pytest
from builders import Builders, commit, files_of, git, isolate_git, write
from designers import review
from shop import Shop

from fake_gh import FakeGitHub
from harness import at


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    isolate_git(monkeypatch)


def built(repo, *names):
    """The branches, as someone might have made them by hand."""
    shop = Shop(repo, *names).approve()
    for name, cases in [(names[0], ["TC-01", "TC-02"]), (names[-1], ["TC-03"])]:
        branch, checkout = f"feature/cart-{name}", shop.checkouts[name]
        git(checkout, "checkout", *["-b"] * (not git(checkout, "branch", "--list", branch)), branch)
        for case in cases:
            commit(checkout, files_of(case), f"Build {case}")
        git(checkout, "checkout", "main")
    return shop


class Says(Builders):
    """QA's evidence, changed in each round by the next of these."""

    def __init__(self, *edits):
        super().__init__()
        self.edits = list(edits)

    def assess(self, job):
        evidence = {"summary": "All is well.", "cases": self.evidence(job)}
        if self.edits:
            self.edits.pop(0)(evidence)
        job.leave(evidence)
        return {"summary": "It passes."}


def test_the_pack_has_qas_summary_the_interface_and_what_the_design_review_left_open(repo):
    shop = built(repo, "shop")
    settled = "### F-02: Mended\n- Severity: settled\n"
    interface = "## API\n- `total(cart) -> int`: adds it up\n- `shop total --json`: prints that\n"
    write(shop.folder, {"reviews/architecture.md": review("hld.md", "advisory") + settled})
    write(shop.folder, {"hld.md": shop.read("hld.md") + interface})
    says = Says(lambda evidence: evidence.pop("summary"), lambda evidence: evidence.update(summary="Slow,\n# @all"))
    assert shop.run("qa", says)["action"] == "done" and len(says.jobs) == 2
    at(shop.run("delivery"), "release")
    pack = shop.read("delivery/review-pack.md")
    assert "## QA's summary\n\nA model's account: Slow, # @<!---->all\n" in pack
    assert "\n- F-01 (advisory, in hld.md): A race. Problem: Two saves. Cure: Lock.\n" in pack and "F-02" not in pack
    assert interface.partition("\n")[2] in pack


def test_each_stage_alone_takes_over_from_the_last_and_the_branch_is_left_free(repo):
    shop = Shop(repo, "shop").approve().finish("impl", "qa")
    tip = shop.tip("shop")
    assert f"` | `feature/cart-shop` | `{tip}` |" in shop.read("qa/report.md")
    gate = at(shop.run("delivery", None, "--mode", "auto"), "release")
    assert "2 of 2 shown by tests" in gate["prompt"] and "pushes nothing" in gate["prompt"]
    pack = shop.read("delivery/review-pack.md")
    assert "| AC-02 An empty cart totals 0. | tested | TC-02: `shows TC-02` in `tests/tc-02.sh` (shop)" in pack
    assert "Know before" not in pack
    summary = shop.choose(gate, "approve")["outputs"]["summary"]
    assert summary.startswith(f"shop: feature/cart-shop at {tip[:12]}. Merge it with `git merge feature/cart-shop`.")
    assert git(shop.root, "rev-parse", "main") == shop.bases["shop"]
    git(shop.root, "checkout", "feature/cart-shop")
    assert git(shop.root, "rev-parse", "HEAD") == tip


def test_a_defect_is_mended_in_a_new_commit_that_is_reviewed_and_tested(repo):
    shop = built(repo, "api", "web")
    before = shop.tip("api"), shop.tip("web")
    workers = Says(lambda evidence: evidence.update(defects=[{"repo": "web", "note": "It calls /total, not /totals."}]))
    assert shop.run("qa", workers)["action"] == "done"
    assert [job.kind for job in workers.jobs] == ["assess", "change", "review", "assess"]
    assert "It calls /total, not /totals." in workers.did("change")[0].prompt
    assert (shop.tip("api"), git(shop.checkouts["web"], "rev-parse", "feature/cart-web^")) == before
    assert shop.tip("web") in shop.read("qa/report.md") and before[1] not in shop.read("qa/report.md")
    assert repo.call("verify", "--all")["ok"]


def test_evidence_must_be_in_the_commit(repo):
    shop = built(repo, "shop")

    def invent(evidence):
        first, second, _ = evidence["cases"]
        evidence["cases"] = [{**first, "test": "test_imagined"}, {**second, "file": "tests/mine.sh"}]

    workers = Says(invent)
    assert shop.run("qa", workers)["action"] == "done"
    _, second = (job.prompt for job in workers.jobs)
    for fault in ('no test "test_imagined" of', 'has no file "tests/mine.sh"', "TC-03 has no entry"):
        assert fault in second


def test_end_to_end_tests_see_the_other_worktree_and_run_again_when_it_changes(repo, tmp_path):
    shop = built(repo, "api", "web")
    seen = tmp_path / "seen"
    shop.config["repos"]["web"]["commands"]["e2e"] = f'git -C "$MAESTRO_REPO_API" rev-parse HEAD >>{seen}'
    git(shop.checkouts["api"], "checkout", "feature/cart-api")
    broken = commit(shop.checkouts["api"], {"src/tc-01.sh": "echo wrong\n"})
    git(shop.checkouts["api"], "checkout", "main")
    assert shop.run("qa")["action"] == "done"
    assert seen.read_text().split() == [broken, shop.tip("api")]


def test_a_failing_qa_ends_with_a_person_and_voids_an_earlier_pass(repo):
    shop = built(repo, "shop").finish("qa")

    class Obstinate(Says):
        def change(self, job):
            return {"summary": "It is right as it is."}

    failed = {"id": "TC-01", "status": "failed", "repo": "shop", "note": "Off by one."}
    workers = Obstinate(*[lambda evidence: evidence["cases"].__setitem__(0, failed)] * 4)
    gate = at(shop.run("qa", workers), "stuck")
    assert len(workers.did("change")) == 3 and "It is right as it is." in workers.jobs[-1].prompt
    assert shop.read("qa/report.md").startswith("# QA of cart: failed\n\nCriteria: 1 of 2 shown by tests, 1 failed.")
    assert shop.choose(gate, "abort")["action"] == "failed"
    assert "its latest QA failed" in at(shop.run("delivery"), "untested")["prompt"]


def test_delivery_wants_a_true_and_current_verdict(repo):
    shop = built(repo, "shop")

    def doubt():
        return repo.call("sdlc", "deliverable", "--feature", "cart", "--config", "{}")["doubt"]

    assert doubt() == "QA has not been run"
    tested, verdict, cases = shop.tip("shop"), shop.finish("qa").read("qa/verdict.json"), shop.read("test-cases.md")
    write(shop.folder, {"test-cases.md": cases.replace("\n", "\r\n")})
    assert doubt() == ""
    write(shop.folder, {"test-cases.md": cases + "## TC-04: More\n"})
    assert doubt() == "test-cases.md has changed since QA"
    write(shop.folder, {"test-cases.md": cases})
    git(shop.root, "worktree", "add", "../later", "feature/cart-shop")
    moved = commit(shop.root.parent / "later", {"src/sly.sh": "echo sly\n"})
    git(shop.root, "worktree", "remove", "../later")
    assert doubt() == f"feature/cart-shop was tested at {tested[:12]}, and is now at {moved[:12]}"
    write(shop.folder, {"qa/verdict.json": verdict.replace(tested, moved)})
    assert doubt().startswith("no run of `qa` wrote")
    assert repo.call("sdlc", "pack", "--feature", "cart", "--config", "{}", code=1)["error"]["code"] == "unready"


def test_the_person_is_told_what_is_not_proven_and_agents_text_stays_text(repo):
    shop = built(repo, "shop")
    manual = {"id": "TC-01", "status": "manual", "note": "Look | <!-- at\n# it @team ![x](y) `a<b`"}
    shop.run("qa", Says(lambda evidence: evidence["cases"].__setitem__(0, manual)))
    commit(shop.root, {"src/other.sh": "echo other\n"})
    write(shop.folder, {"hld.md": "## Repositories\n- shop: and more\n"})
    prompt = at(shop.run("delivery"), "release")["prompt"]
    for said in (
        "1 to check by hand",
        "design is not approved",
        "not been reviewed",
        "main has 1 commit",
    ):
        assert said in prompt
    assert "Look \\| \\<!-- at # it @<!---->team !\\[x](y) `a<b`<br>" in shop.read("delivery/review-pack.md")


def test_changes_asked_at_release_are_built_reviewed_and_tested(repo):
    shop = built(repo, "shop").finish("qa")
    before = shop.tip("shop")
    gate = at(shop.choose(shop.run("delivery"), "revise", "Show the tax."), "release")
    assert [job.kind for job in shop.workers.jobs] == ["write", "change", "review", "assess"]
    assert all("Show the tax." in job.prompt for job in shop.workers.jobs)
    assert shop.tip("shop") != before and shop.tip("shop")[:12] in gate["prompt"]
    assert shop.choose(gate, "approve")["action"] == "done"
    assert repo.call("verify", "--all")["ok"]


@pytest.fixture
def forge(tmp_path, monkeypatch):
    return FakeGitHub(tmp_path / "forge", monkeypatch)


def hosted(repo, forge, *names):
    shop = built(repo, *names)
    shop.config["delivery"] = {"mode": "pull-request"}
    shop.remotes = {name: forge.host(checkout) for name, checkout in shop.checkouts.items()}
    return shop.finish("qa")


def pushed(shop, name):
    return git(shop.remotes[name].bare, "for-each-ref", "--format=%(objectname)", "refs/heads/feature", "refs/tags")


def pulls(shop):
    return [pull for remote in shop.remotes.values() for pull in remote.pulls]


def deliver(repo, code=0):
    return repo.call("sdlc", "deliver", "--feature", "cart", code=code)


def test_pull_requests_are_opened_only_after_approval_and_only_once(repo, forge):
    shop = hosted(repo, forge, "api", "web")
    git(shop.checkouts["api"], "config", "push.followTags", "true")
    git(shop.checkouts["api"], "tag", "--message", "Private", "private", "main")
    gate = at(shop.run("delivery"), "release")
    assert "the release is not approved" in deliver(repo, 1)["error"]["message"]
    assert (pushed(shop, "api"), pulls(shop)) == ("", [])

    forge.fail("POST repos/me/web/", 502, "Bad gateway (token hunter2)")
    gate = at(shop.choose(gate, "approve"), "deliver", "ask_gate")
    assert "HTTP 502" in gate["prompt"] and "hunter2" not in shop.tracked_text()
    forge.recover()
    assert "https://github.com/me/web/pull/1" in shop.choose(gate, "retry")["outputs"]["summary"]

    opened = pulls(shop)
    assert [(pr["head"]["ref"], pr["base"]["ref"], pr["title"]) for pr in opened] == [
        (f"feature/cart-{name}", "main", "Cart totals") for name in ("api", "web")
    ]
    assert shop.read("delivery/review-pack.md") in opened[0]["body"]
    assert [pushed(shop, name) for name in ("api", "web")] == [shop.tip("api"), shop.tip("web")]
    assert [row["url"] for row in deliver(repo)["repos"]] == [pr["html_url"] for pr in opened]
    assert pulls(shop) == opened and not shop.remotes["api"].comments


def test_a_commit_made_while_the_person_decides_is_not_pushed_on_that_approval(repo, forge):
    shop = hosted(repo, forge, "shop")
    gate = shop.run("delivery")
    commit(shop.worktree("shop"), {"src/sly.sh": "echo sly\n"})
    assert repo.answer(gate, "approve", code=4)["error"]["code"] == "stale"
    gate = at(shop.choose(repo.call("next", "--slug", shop.slug, "--exec"), "redo"), "untested")
    gate = at(shop.choose(gate, "test"), "release")
    assert deliver(repo, 1) and pushed(shop, "shop") == ""
    shop.choose(gate, "approve")
    assert pushed(shop, "shop") == shop.tip("shop")


def test_a_later_release_updates_the_open_pull_request_and_forces_nothing(repo, forge):
    shop = hosted(repo, forge, "shop")
    shop.choose(shop.run("delivery"), "approve")
    shop.choose(shop.choose(shop.run("delivery"), "revise", "Show the tax."), "approve")
    (pr,), (comment,) = pulls(shop), shop.remotes["shop"].comments
    assert shop.read("delivery/review-pack.md") in comment["body"] and pushed(shop, "shop") == shop.tip("shop")

    remote, ours = shop.remotes["shop"].bare, shop.tip("shop")
    theirs = git(remote, "commit-tree", f"{ours}^{{tree}}", "-p", ours, "-m", "Theirs")
    git(remote, "update-ref", "refs/heads/feature/cart-shop", theirs)
    assert "`git push` failed" in deliver(repo, 1)["error"]["message"] and pushed(shop, "shop") == theirs

    git(remote, "update-ref", "-d", "refs/heads/feature/cart-shop")
    shop.remotes["shop"].change(1, state="closed", head=pr["head"])
    assert "was closed" in deliver(repo, 1)["error"]["message"]
    shop.remotes["shop"].merge(1)
    assert deliver(repo)["repos"][0]["url"] == pr["html_url"]
    assert pushed(shop, "shop") == "" and len(pulls(shop)) == 1

    release = json.loads(shop.read("delivery/release.json"))
    write(shop.folder, {"delivery/release.json": json.dumps({**release, "remote": "elsewhere"})})
    assert "changed after it was approved" in deliver(repo, 1)["error"]["message"]


@pytest.mark.parametrize(
    ("config", "code", "said"),
    [
        ({"mode": "pull-request"}, 1, "`shop`: there is no remote `origin`"),
        ({"mode": "pr"}, 3, "must be branch or pull-request"),
        ({"mdoe": "pull-request"}, 3, "did you mean `mode`?"),
        ("pull-request", 3, "must be a mapping"),
    ],
)
def test_a_release_that_cannot_be_made_is_never_offered(repo, config, code, said):
    built(repo, "shop")
    outcome = repo.raw("sdlc", "deliverable", "--feature", "cart", "--config", json.dumps(config))
    assert outcome.code == code and said in outcome.stderr
