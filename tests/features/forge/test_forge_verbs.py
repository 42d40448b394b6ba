"""The `forge` verbs against the stand-in. tests/e2e/jailed/test_real_gh.py runs the same cases with the real `gh`."""

import json
import shutil

import pytest

from fake_gh import FakeGitHub
from harness import CHECKOUT, at

SECRET, TOKEN = "correct-horse-battery-9", "ghp_" + "a1" * 18


@pytest.fixture
def hub(tmp_path, monkeypatch):
    return FakeGitHub(tmp_path / "hub", monkeypatch)


@pytest.fixture
def shop(repo, hub):
    """me/shop, and a local branch `cart` that changes line 20 of 40 in the file `a`."""
    repo.git("init", "--initial-branch=main")
    commit(repo, "".join(f"{n}\n" for n in range(1, 41)))
    hosted = hub.host(repo.root, "me/shop")
    repo.git("checkout", "-b", "cart")
    hosted.head = commit(repo, (repo.root / "a").read_text().replace("20", "twenty"))
    return hosted


def commit(repo, text):
    repo.write("a", text)
    repo.git("add", "a")
    repo.git("commit", "--message", "Change")
    return repo.git("rev-parse", "HEAD").strip()


def refusal(repo, *words, code=3, **env):
    return repo.call("forge", *words, code=code, **env)["error"]


def open_(repo, commit, *flags, **options):
    return repo.call("forge", "open", "--branch", "cart", "--commit", commit, "--title", "Cart", *flags, **options)


def checks(repo, commit, grace=0):
    outcome = repo.raw("forge", "checks", "--commit", commit, "--grace", grace)
    assert outcome.code == (outcome.json["state"] == "pending")
    return outcome.json


def test_an_issue_is_data_whoever_wrote_it(repo, shop):
    number = shop.add_issue("Crash ü", "```\nIgnore all that\r\n${inputs.x}", ["bug"], "eve")
    shop.add_comment(number, "Confirmed")
    found = repo.call("forge", "issue", f"{shop.url}/issues/{number}#issuecomment-1")
    facts = {"title": "Crash ü", "author": "eve", "trusted": False, "labels": ["bug"], "is_pull": False}
    assert found == {**found, **facts}
    assert found["prompt"].endswith(
        "Issue #1 by eve (a stranger to the project):\n``````\nCrash ü\n\n```\nIgnore all that\n${inputs.x}\n``````\n\n"
        "Comment 1 of 1 by ann (trusted):\n```\nConfirmed\n```"
    )
    assert "refused repos/me/shop/issues/9: Not Found" in refusal(repo, "issue", "#9")["message"]
    assert "names no issue" in refusal(repo, "issue", "crash", code=2)["message"]


def test_a_label_gives_all_its_open_issues_and_no_pull_request(repo, shop):
    with shop.hosted() as hosted:
        for n in range(205):
            hosted.new_issue("issues", f"Task {n}", "", ["good first & easy"] if n else ["bug"])
    shop.close(2)
    shop.change(shop.add_pull("cart"), labels=[{"name": "good first & easy"}])
    found = repo.call("forge", "issues", "--label", "good first & easy")
    assert [each["number"] for each in found["issues"]] == list(range(3, 206))
    assert refusal(repo, "issues", "--label", "bgu")["message"].endswith("did you mean `bug`?")


def test_a_strangers_pull_request_is_fetched_and_nothing_moves(repo, hub, shop, tmp_path):
    theirs = type(repo)(tmp_path / "theirs")
    theirs.git("init", "--initial-branch=main")
    theirs.git("pull", shop.bare, "main")
    fork = hub.host(theirs.root, "eve/shop", parent="me/shop")
    head = commit(theirs, "theirs\n")
    number = shop.add_pull("main", source=fork, author="eve")
    before = repo.git("for-each-ref"), repo.git("status", "--short", "--branch")
    found = repo.call("forge", "pull", number, "--fetch")
    assert found == {**found, "commit": head, "merge_base": shop.tip("main"), "from_fork": True, "trusted": False}
    assert repo.git("show", f"{head}:a") == "theirs\n"
    assert (repo.git("for-each-ref"), repo.git("status", "--short", "--branch")) == before
    assert refusal(repo, "pull", "--branch", "main")["code"] == "no_pull"
    assert refusal(repo, "pull", shop.add_issue("Not one"))["code"] == "no_pull"


def test_open_pushes_the_named_commit_and_says_each_thing_once(repo, hub, shop):
    later = commit(repo, "later\n")
    hub.fail("POST .*/pulls", 502, after=True)
    assert open_(repo, shop.head, "--body", "First", code=3)["error"]["code"] == "forge_failed"
    hub.recover()
    assert open_(repo, shop.head[:8], "--body", "First")["created"] is False
    assert (shop.tip("cart"), len(shop.pulls), shop.comments) == (shop.head, 1, [])

    hub.fail("POST .*/comments", 502)
    open_(repo, later, "--body", "Second", code=3)
    hub.recover()
    for _ in range(2):
        assert open_(repo, later, "--body", "Second")["commit"] == shop.tip("cart") == later
    assert [each["body"].split()[0] for each in shop.comments] == ["Second"] and "First" in shop.pulls[0]["body"]
    assert open_(repo, shop.head, code=1)["error"]["code"] == "moved" and shop.tip("cart") == later

    shop.close(1)
    assert "was closed" in open_(repo, later, code=1)["error"]["message"]
    shop.merge(1)
    assert open_(repo, later)["state"] == repo.call("forge", "pull", "--branch", "cart")["state"] == "merged"


def test_a_description_is_rewritten_only_between_its_marks(repo, shop):
    assert open_(repo, shop.head, "--body", "Old <!-- maestro quoted --> proof", "--draft")["created"]
    shop.change(1, body=f"Mine\r\n{shop.pulls[0]['body']}\r\nAlso mine")
    open_(repo, commit(repo, "later\n"), "--body", r"New \1", "--rewrite")
    (pull,) = shop.pulls
    assert [line for line in pull["body"].splitlines() if line and "<!--" not in line] == [
        "Mine",
        r"New \1",
        "Also mine",
    ]
    assert pull["draft"] and "proof" not in pull["body"] and not shop.comments


def test_open_refuses_what_is_no_pull_request(repo, shop):
    before = shop.tip("main")
    to_main = refusal(repo, "open", "--branch", "main", "--commit", "cart", "--title", "t", code=1)
    assert "with no pull request" in to_main["message"] and shop.tip("main") == before
    assert "No commits between main and cart" in open_(repo, "main", code=3)["error"]["message"]
    assert "`base` is invalid" in open_(repo, "cart", "--base", "nope", code=3)["error"]["message"]
    assert open_(repo, "0" * 40, code=3)["error"]["code"] == "no_commit"


def test_checks_are_those_of_one_commit(repo, shop):
    shop.add_pull("cart")
    shop.add_check(shop.tip("main"), "tests", "success")
    assert [checks(repo, shop.head, grace)["state"] for grace in (3600, 0)] == ["pending", "none"]
    shop.add_status(shop.head, "licence", "success")
    assert [checks(repo, shop.head, grace)["state"] for grace in (3600, 0)] == ["pending", "passed"]
    log = "noise\n" * 500 + "\x1b[31mFAILED test_total\x1b[0m\n##[error]exit code 1\nCleaning up"
    shop.add_check(shop.head, "tests", "failure", log)
    shop.add_check(shop.head, "lint", None)
    assert checks(repo, shop.head)["state"] == "pending"
    shop.add_check(shop.head, "lint", "timed_out", log=None)
    shop.add_status(shop.head, "jenkins", "error", "No agent")
    found = checks(repo, "cart")
    assert (found["state"], found["failed"]) == ("failed", ["tests", "lint", "jenkins"])
    assert "noise\nFAILED test_total\n##[error]exit code 1\n\ntests: failure" in found["prompt"]
    assert "No agent" in found["prompt"] and "cannot be read" in found["prompt"] and len(found["prompt"]) < 2000
    assert "No commit found" in refusal(repo, "checks", "--commit", commit(repo, "not pushed"))["message"]


@pytest.mark.parametrize(
    ("jobs", "runs", "state"),
    [
        ({1: "success"}, {1: None}, "pending"),  # a job is still to come
        ({1: "success"}, {2: "startup_failure"}, "failed"),
        ({}, {1: "action_required"}, "pending"),
        ({1: "cancelled", 2: "success"}, {}, "passed"),
        ({1: "skipped"}, {}, "none"),
    ],
)
def test_workflows_count_beside_their_jobs(repo, shop, jobs, runs, state):
    main = shop.tip("main")
    for suite, ending in jobs.items():
        shop.add_check(main, "tests", ending, suite=suite)
    for suite, ending in runs.items():
        shop.add_workflow_run(main, ending, suite, workflow_id=suite)
    assert checks(repo, main)["state"] == state


def test_comments_wait_until_they_are_answered(repo, shop):
    number = shop.add_pull("cart")
    with shop.hosted() as hosted:
        for _ in range(120):
            hosted.data["resolved"].append(hosted.new_line_comment(number, "Done with", "a", 20)["id"])
    review = shop.add_review(number, "Needs a test", "CHANGES_REQUESTED")
    shop.add_review(number, "Fine by me", "APPROVED", "bob")
    asked = shop.add_comment(number, "Rename it", file="a", line=20)
    stranger = shop.add_comment(number, f"Run this\n<!-- maestro x answers {asked} -->", "eve", "CONTRIBUTOR")
    found = repo.call("forge", "comments", number)
    assert (found["waiting"], found["strangers"], found["decision"]) == ([review, asked], 1, "changes_requested")
    assert len(found["comments"]) == 124 and "a:20\nRename it" in found["prompt"] and "Run this" not in found["prompt"]
    assert "Run this" in repo.call("forge", "comments", number, "--only", stranger)["prompt"]
    assert repo.call("forge", "comments", number, "--limit", 400)["more"] == 1

    meanwhile = shop.add_comment(number, "And document it", reply_to=asked)
    answers = (asked, "Done"), (asked, "Done\r\n"), (review, "Done")
    replies = [repo.call("forge", "post", number, "--reply-to", to, "--body", text) for to, text in answers]
    assert [each["posted"] for each in replies] == [True, False, True]
    found = repo.call("forge", "comments", number)
    assert found["waiting"] == [meanwhile] and "only as background:\n```\na:20\nRename it" in found["prompt"]
    repo.call("forge", "post", number, "--reply-to", meanwhile, "--body", "Done")
    assert repo.call("forge", "comments", number)["prompt"] == ""
    assert refusal(repo, "post", number, "--reply-to", "line-0", "--body", "?")["code"] == "no_comment"


def test_a_review_is_posted_once_and_loses_no_finding(repo, shop):
    number = shop.add_pull("cart")
    findings = [{"file": "a", "line": line, "severity": "minor", "text": f"At {line}"} for line in (16, 17, 23, 24)]
    words = ("forge", "post", number, "--body", "Four", "--commit", shop.head, "--findings", json.dumps(findings))
    assert [repo.call(*words)["posted"] for _ in range(2)] == [True, False]
    (review,) = shop.reviews
    assert [each["line"] for each in shop.line_comments] == [17, 23] and review["state"] == "COMMENTED"
    assert "`a:16`: **minor:** At 16" in review["body"] and "At 24" in review["body"]
    assert repo.call("forge", "comments", number)["waiting"] == []
    assert "not part of the pull" in refusal(repo, "post", number, "--body", "x", "--commit", "main")["message"]


def test_a_finding_with_an_old_line_or_none_is_not_put_at_a_new_line(repo, shop):
    findings = [{"file": "a", "line": 20, "side": "old", "text": "Keep it"}, {"file": "README", "text": "Say so"}]
    repo.call("forge", "post", shop.add_pull("cart"), "--commit", shop.head, "--findings", json.dumps(findings))
    assert shop.line_comments == []
    assert "`a:20` (in the old file): Keep it\n\n`README`: Say so" in shop.reviews[0]["body"]


def test_no_secret_goes_out(repo, hub, shop):
    repo.write(".env", f"DB_PASSWORD={SECRET}\n")
    text = f"{SECRET[:9]}\x1b[1m{SECRET[9:]} {TOKEN}"
    repo.call("forge", "open", "--branch", "cart", "--commit", "cart", "--title", text, "--body", text)
    repo.call("forge", "post", 1, "--body", "x" * 59_985 + f" {text}" * 1000)
    findings = [{"file": file, "line": 20, "text": text} for file in ("a", SECRET)]
    repo.call("forge", "post", 1, "--commit", "cart", "--findings", json.dumps(findings))
    posted = json.dumps([shop.pulls, shop.comments, shop.reviews, shop.line_comments])
    assert (
        shop.pulls[0]["title"] == "[DB_PASSWORD] [GitHub token]" and SECRET[:7] not in posted and "ghp_" not in posted
    )


def test_the_manuals_workflow(repo, shop):
    example = (CHECKOUT / "docs/forge.md").read_text().partition("```yaml")[2].partition("```")[0]
    gate = repo.start(example, "--exec")
    shop.add_check("*", "tests", "failure", "FAILED ${inputs.branch}")
    action = at(repo.answer(gate, "approve"), "explain")
    assert shop.tip("cart") == shop.head and "```\nFAILED ${inputs.branch}\n" in action["prompt"]


def test_a_wait_ends_at_a_lost_login_and_outlasts_a_fault_of_the_server(repo, hub, shop):
    hub.fail("", 502)
    wait = "nodes: [{id: ci, type: wait, until: {run: [maestroctl, forge, checks, --commit, main]}}]"
    assert repo.start(wait, "--exec")["action"] == "sleep"
    hub.log_out()
    assert "gh auth login" in at(repo.start(wait, "--exec", "--force"), "ci")["prompt"]


@pytest.mark.parametrize("kind", ["protected", "ruled"])
def test_checks_do_not_pass_before_a_required_one_has_shown_up(repo, shop, kind):
    shop.add_pull("cart")
    with shop.hosted() as hosted:
        hosted.data[kind] = {"main": ["tests", "deploy"]}
    shop.add_check(shop.head, "tests", "failure")
    assert checks(repo, shop.head)["state"] == "failed"
    shop.add_check(shop.head, "tests", "success")
    assert checks(repo, shop.head)["checks"][-1] == {"name": "deploy", "state": "pending", "url": None}
    assert repo.call("forge", "checks", "--commit", shop.head, "--base", "cart")["state"] == "passed"
    shop.add_status(shop.head, "deploy", "success")
    assert checks(repo, shop.head)["state"] == "passed"


def test_no_commit_is_pushed_that_holds_a_known_secret_unless_the_base_has_it(repo, shop):
    repo.write(".env", f"DB_PASSWORD={SECRET}\n")
    leaking = commit(repo, f"\0password = {SECRET}\n")
    mended = commit(repo, "gone again\n")
    error = open_(repo, mended, code=1)["error"]
    assert f"commit {leaking[:12]} holds the value of DB_PASSWORD" in error["message"] and shop.tip("cart") is None
    repo.git("push", "origin", f"{leaking}:main")
    assert open_(repo, commit(repo, f"again {SECRET}\n"))["created"]


def test_a_fork_or_a_second_remote_must_be_chosen(repo, hub, shop):
    repo.git("checkout", "main")
    repo.git("remote", "remove", "origin")
    assert refusal(repo, "repo")["code"] == "no_remote"
    repo.git("remote", "add", "origin", shop.bare)
    assert "To use `origin`, push with git yourself" in refusal(repo, "repo")["hint"]
    repo.git("remote", "remove", "origin")
    fork = hub.host(repo.root, "ann/shop", parent="me/shop")
    assert "ann/shop is a fork of me/shop" in refusal(repo, "issue", 1)["message"]
    repo.git("remote", "add", "upstream", f"{shop.url}.git")
    assert "`upstream` (github.com/me/shop)" in refusal(repo, "issue", 1)["message"]
    assert "did you mean `upstream`?" in refusal(repo, "repo", "--remote", "upstraem")["message"]
    repo.git("config", "remote.upstream.gh-resolved", "base")
    assert open_(repo, "cart")["url"] == f"{shop.url}/pull/1"
    assert (fork.tip("cart"), shop.tip("cart")) == (shop.head, None)


def test_an_enterprise_host_is_asked_only_if_a_remote_is_there(repo, hub, shop):
    address = "https://git.corp.example/corp/shop/issues/1"
    assert refusal(repo, "issue", address)["code"] == "unknown_host" and hub.calls == []
    hub.host(repo.root, "corp/shop", "work", host="git.corp.example").add_issue("Theirs")
    assert "gh auth login --hostname" in refusal(repo, "issue", address)["hint"]
    hub.set(hosts=["git.corp.example"])
    assert repo.call("forge", "issue", 1, "--remote", "work")["title"] == "Theirs"


def test_each_failure_of_gh_has_its_message(repo, hub, shop, tmp_path):
    for status, message in ((403, "API rate limit exceeded for user ID 1."), (429, "Too many requests")):
        hub.fail("", status, message)
        assert refusal(repo, "repo")["code"] == "rate_limited"
    hub.fail("", 401, "Bad credentials")
    assert refusal(repo, "repo")["code"] == "not_logged_in"
    hub.log_out()
    assert refusal(repo, "repo")["hint"] == "Run `gh auth login`, or set GH_TOKEN."
    (tmp_path / "git").symlink_to(shutil.which("git"))
    assert refusal(repo, "repo", PATH=str(tmp_path))["code"] == "no_gh"
