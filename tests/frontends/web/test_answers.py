"""What a person can do on the board, and what it is recorded as."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from board_stage import ask
from test_server import request

from harness import at
from headless.driver.driving import PATIENCE, is_alive, until
from maestroctl.frontends.web.access import READ_ONLY, SHARED
from maestroctl.frontends.web.calls import CALLS, WRITES
from maestroctl.system.project import Project, leads
from maestroctl.system.project.workers import STARTED_BY
from terminals import Terminal
from verbs.approvals.voting import LEGAL, OWNER, at_the_gate, in_git, release, voters

PLAIN = release("label: Approve")
INTERVIEW = """
    nodes:
      - id: intake
        type: interview
        sections: [{id: scope, proposal: Small}, {id: name, prompt: "Its name?"}]
        next: build
      - {id: build, instruction: Build.}
"""
REMARKS = [
    {"file": "plan.md", "line": 1, "quote": "The plan.", "text": "Say ${more}\n```"},
    {"file": "app.py", "line": 7, "side": "old", "quote": "    check()", "text": "Keep this"},
    {"file": "app.py", "text": "Split it"},
]


def shown(server, step="approval"):
    return ask(server, "question", slug="s", step=step)["shown"]


def run_of(server):
    return {"slug": "s", "run": ask(server, "next", slug="s")["run"]}


def events(repo):
    return repo.verb("log", "--json")["events"]


def refused(repo, server, call, **given):
    before = repo.ledger.read_bytes()
    error = ask(server, call, **given)
    assert repo.ledger.read_bytes() == before
    return error["code"]


def clicked(repo, server, call, **given):
    """Sent three times at once, it records once. Returns the reply of the one that did."""
    before = len(events(repo))
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: ask(server, call, **given), range(3)))
    replies.sort(key=lambda reply: reply["recorded"])
    assert [reply["recorded"] for reply in replies] == [False, False, True]
    assert [event["via"] for event in events(repo)[before:]] == ["board"]
    return replies[-1]


def test_a_choice_is_recorded_once_and_starts_nothing(repo, server):
    at_the_gate(repo, release("via: board").replace("instruction: Ship.", "type: script, run: [touch, shipped]"))
    reply = clicked(repo, server, "choose", shown=shown(server), option="approve")
    assert reply["next"]["state"] == "lead" and not (repo.root / "shipped").exists()
    assert [way["command"] for way in reply["next"]["commands"]] == [
        "/maestro s",
        "maestroctl run --slug s",
    ]
    assert repo.verb("next", "--exec")["action"] == "done" and repo.verb("verify")["ok"]
    assert ask(server, "next", slug="s")["state"] == "over"


def test_comments_reach_the_next_prompt_with_their_places(repo, server):
    at_the_gate(repo, PLAIN)
    assert refused(repo, server, "choose", shown=shown(server), option="revise", text=" ") == "blank_input"
    ask(server, "choose", shown=shown(server), option="revise", text="Nearly.", comments=REMARKS)
    assert (
        "Nearly.\n\nOn app.py:\nSplit it\n\nOn app.py:7 (a removed line, by its old number):\n>     check()\nKeep this"
        "\n\nOn plan.md:1:\n> The plan.\nSay ${more}\n```"
    ) in at(repo.verb("next"), "write")["prompt"]
    repo.complete("write")
    reply = ask(server, "choose", shown=shown(server), option="approve", comments=REMARKS[2:])
    assert "1 comment, which the next agent gets" in reply["said"][-1]
    assert "On app.py:\nSplit it" in at(repo.verb("next"), "ship")["prompt"]


def test_comments_that_nobody_will_read_are_kept_and_it_says_so(repo, server):
    at_the_gate(repo, PLAIN)
    reply = ask(server, "choose", shown=shown(server), option="reject", comments=REMARKS)
    assert "no agent is left to read" in reply["said"][-1] and "Keep this" in events(repo)[-1]["what"]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"comments": [{**REMARKS[0], **bad}]} for bad in ({"line": 0}, {"line": "1"}, {"side": "up"}, {"text": " "})),
        *({"comments": ["x"]}, {"option": "aprove"}, {"shown": {}}, {"text": 3}, {"text": "x" * 2**21}),
    ],
)
def test_a_malformed_answer_records_nothing(repo, server, wrong):
    at_the_gate(repo, PLAIN)
    given = {"shown": shown(server), "option": "revise", "text": "x", **wrong}
    assert refused(repo, server, "choose", **given) in ("usage", "blank_input", "unknown_option", "limit")


def test_a_stale_page_answers_no_newer_question_and_approves_no_other_file(repo, server):
    at_the_gate(repo, PLAIN)
    old = shown(server)
    repo.write("plan.md", "Another plan.\n")
    assert refused(repo, server, "choose", shown=old, option="approve") == "stale"
    (repo.root / "plan.md").unlink()
    without = ask(server, "question", slug="s", step="approval")
    assert without["barred"]["approve"]["code"] == "nothing_to_approve"
    repo.write("plan.md", "The plan.\n")
    assert refused(repo, server, "choose", shown=without["shown"], option="approve") == "stale"
    repo.choose("approval", "revise", "More")
    repo.complete("write")
    assert refused(repo, server, "choose", shown=old, option="approve") == "stale_claim"
    old, run = shown(server), run_of(server)
    at_the_gate(repo, PLAIN, "--force")
    for call, given in (("choose", {"shown": old, "option": "reject"}), ("cancel", run), ("note", run)):
        assert refused(repo, server, call, text="x", **given) == "stale"


def test_a_stale_page_approves_no_other_code(repo, server):
    at_the_gate(in_git(repo), release("label: Approve", "binds: tree"))
    old = shown(server)
    repo.write("app.py", "two\n")
    assert refused(repo, server, "choose", shown=old, option="approve") == "stale"
    hold = ask(server, "question", slug="s", step="approval")
    assert hold["action"]["synthesized"] == "stale"
    repo.write("app.py", "three\n")
    assert refused(repo, server, "choose", shown=hold["shown"], option="redo") == "stale"
    clicked(repo, server, "choose", shown=shown(server), option="redo")
    assert refused(repo, server, "choose", shown=old, option="approve") == "stale_claim"
    assert ask(server, "choose", shown=shown(server), option="approve")["recorded"]


def test_a_gate_cannot_be_answered_past_a_hold_that_the_page_has_not_shown(repo, server):
    repo.start(PLAIN.replace("instruction: Write.", "instruction: Write., artifact: notes.md"))
    for name in ("notes.md", "plan.md"):
        repo.write(name, "Text.\n")
    repo.complete("write")
    old = shown(server)
    (repo.root / "notes.md").unlink()
    assert refused(repo, server, "choose", shown=old, option="approve") == "stale"


def test_a_changed_file_is_accepted_only_as_it_was_shown(repo, server):
    at_the_gate(repo, PLAIN)
    repo.choose("approval", "approve")
    repo.write("plan.md", "Changed.\n")
    old = shown(server)
    repo.write("plan.md", "Changed again.\n")
    assert refused(repo, server, "choose", shown=old, option="accept") == "stale"
    assert clicked(repo, server, "choose", shown=shown(server), option="accept")["next"]["state"] == "lead"


def test_a_recovery_gate_passes_comments_on_or_refuses_them(repo, server):
    repo.start("{budget: {steps: 2}, nodes: [{id: a, instruction: x, retries: 0, next: b}, {id: b, instruction: x}]}")
    repo.fail("a")
    clicked(repo, server, "choose", shown=shown(server, "a"), option="retry", comments=REMARKS)
    assert "Keep this" in at(repo.verb("next"), "a")["prompt"]
    spent = shown(server, repo.complete("a")["step"])
    assert refused(repo, server, "choose", shown=spent, option="grant", text="1", comments=REMARKS) == "takes_no_text"
    assert ask(server, "choose", shown=spent, option="grant", text="1")["next"]["state"] == "lead"


def test_votes_add_up_and_a_stranger_is_told_before_choosing(repo, server, monkeypatch):
    at_the_gate(repo)
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "intern@example.com")
    asked = ask(server, "question", slug="s", step="approval")
    assert {name: why["code"] for name, why in asked["barred"].items()} == {"approve": "not_an_approver"}
    assert refused(repo, server, "choose", shown=asked["shown"], option="approve", who=OWNER) == "not_an_approver"
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", OWNER)
    reply = clicked(repo, server, "choose", shown=asked["shown"], option="approve", comments=REMARKS[2:])
    assert (reply["awaits_votes"], reply["next"]["state"], voters(repo)) == (1, "person", [OWNER])
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", LEGAL)
    assert clicked(repo, server, "choose", shown=asked["shown"], option="approve")["awaits_votes"] == 0
    assert f"{OWNER}: On app.py:\nSplit it" in at(repo.verb("next"), "ship")["prompt"]


def test_an_interview_is_answered(repo, server):
    repo.start(INTERVIEW)
    first = shown(server, "intake")
    clicked(repo, server, "decide", shown=first, responses={"scope": {"accept": True}}, raised=["No database"])
    last = {"responses": {"name": {"answer": "Shop"}}}
    assert refused(repo, server, "decide", shown=first, **last) == "conflicting_result"
    assert ask(server, "decide", shown=shown(server, "intake"), **last)["next"]["state"] == "lead"
    decided = (repo.ledger.parent / "intake.json").read_text()
    assert all(words in decided for words in ("Small", "No database", "Shop")) and repo.verb("verify")["ok"]


def test_a_note_a_pause_and_a_cancel(repo, server):
    at_the_gate(repo, PLAIN)
    clicked(repo, server, "note", text="Keep it small", **run_of(server))

    def pause():
        assert ask(server, "choose", shown=shown(server), option="later")["next"]["state"] == "paused"
        return ask(server, "runs")["runs"][0]["needs"][0]["id"]

    first = pause()
    assert clicked(repo, server, "resume", slug="s", need=first)["next"]["state"] == "person"
    second = pause()
    assert refused(repo, server, "resume", slug="s", need=first) == "stale"
    ask(server, "resume", slug="s", need=second)
    assert "Notes from the people running this\n" in (prompt := repo.choose("approval", "approve")["prompt"])
    assert "Keep it small" in prompt
    repo.write("w.yaml", PLAIN.replace("Ship.", "Sail."))
    assert ask(server, "next", slug="s")["state"] == "stuck"
    repo.write("w.yaml", PLAIN)
    ahead = clicked(repo, server, "cancel", reason="Not needed", **run_of(server))["next"]
    assert ahead["state"] == "over" and re.fullmatch("`s` was cancelled: .*Not needed", ahead["text"])
    assert "cancelled the run: Not needed (board)" in repo.raw("log", "--slug", "s").stdout
    assert repo.verb("verify")["ok"]


def test_a_driver_that_is_at_work_takes_the_answer_up(repo, server):
    repo.write(
        "w.yaml",
        """
        nodes:
          - id: p
            type: parallel
            branches:
              - {id: slow, steps: [{id: s, type: wait, signal: never}]}
              - id: asked
                steps:
                  - {id: g, type: gate, options: [{id: go, to: t}]}
                  - {id: t, type: script, run: [touch, went]}
        """,
    )
    with repo.spawn("run", "w.yaml", "--slug", "s", "--json") as driver:
        try:
            next(line for line in driver.stdout if b'"sleeping"' in line)
            assert ask(server, "choose", shown=shown(server, "p[asked]/g"), option="go")["next"]["state"] == "driver"
            until((repo.root / "went").exists)
            ask(server, "cancel", **run_of(server))
            assert json.loads(driver.stdout.readlines()[-1])["event"] == "cancelled"
        finally:
            driver.kill()


def test_notify_is_told_and_the_server_does_not_become_the_lead(repo, server, monkeypatch):
    told = []
    monkeypatch.setattr("maestroctl.system.project.outbox.start_sender", lambda _, slug: told.append(slug))
    repo.write("maestro.config.yaml", "notify: {run: [cat]}")
    repo.write("plan.md", "The plan.\n")
    repo.start(PLAIN, CLAUDE_CODE_SESSION_ID="lead")
    repo.complete("write")
    told.clear()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "other")
    ask(server, "choose", shown=shown(server), option="approve")
    ask(server, "cancel", **run_of(server))
    project = Project(str(repo.root))
    assert told == ["s"] and leads.run_of(project, "lead") and not leads.run_of(project, "other")


def test_no_call_escapes_the_rules_of_the_token_the_host_and_the_origin(repo, server, monkeypatch):
    assert {"choose", "decide", "note", "cancel", "resume"} <= WRITES.keys() and not WRITES.keys() & CALLS.keys()
    strangers = ({"X_Maestro_Token": ""}, {"Host": "other.invalid"}, {"Origin": "http://other.invalid"})
    for name in (*CALLS, *WRITES, "access"):
        assert [request(server, f"/api/{name}", "{}", **headers)[0] for headers in strangers] == [401, 403, 403]
        assert request(server, f"/api/{name}")[0] == 404  # a GET


def test_a_read_only_board_takes_no_write_and_a_shared_one_only_relays(repo, serve):
    at_the_gate(repo, release("via: board"))
    closed, shared = serve(READ_ONLY), serve(SHARED)
    given = {"shown": shown(closed), "option": "revise", "text": "x", "via": "board", **run_of(closed)}
    assert {refused(repo, closed, name, **given) for name in WRITES} == {"read_only"}
    assert [ask(server, "access")["via"] for server in (closed, shared)] == [None, "relayed"]
    assert "their own terminal" in ask(shared, "question", slug="s", step="approval")["barred"]["approve"]["hint"]
    assert refused(repo, shared, "choose", **{**given, "option": "approve"}) == "wrong_way"
    assert ask(shared, "choose", **given)["recorded"] and events(repo)[-1]["via"] == "relayed"


def way_of(address):
    host, token = re.search(r"http://(\S+)/#token=([\w-]{32})", address).groups()
    return ask(SimpleNamespace(hosts=[host], token=token), "access")["via"]


@pytest.mark.parametrize(("env", "via"), [({}, "board"), ({"CLAUDE_CODE_SESSION_ID": "lead"}, "relayed")])
def test_only_a_persons_own_terminal_gives_board(repo, env, via):
    terminal = Terminal(repo, "ui", "--port", "0", "--no-open", **env)
    try:
        assert way_of(terminal.expect(r"http://\S+\s+Serving")[0]) == via
    finally:
        terminal.close()


def test_a_pipe_gives_relayed_and_a_worker_may_only_look(repo):
    worker = {STARTED_BY: f"{repo.root}\n"}
    assert "without --read-only" in repo.call("ui", "--port", "0", code=4, **worker)["error"]["message"]
    for flags, env, via in (((), {}, "relayed"), (("--read-only",), worker, None)):
        with repo.spawn("ui", "--port", "0", *flags, **env) as ui:
            try:
                assert way_of(ui.stdout.readline().decode()) == via
            finally:
                os.kill(ui.pid, signal.SIGTERM)


def test_a_halted_run_can_be_cancelled_and_its_running_script_is_ended(repo, server):
    repo.write("w.yaml", flow := "nodes: [{id: a, type: script, run: [sh, -c, 'echo $$ > pid; exec sleep 600']}]")
    with repo.spawn("init", "--slug", "s", "--workflow", "w.yaml", "--exec") as lead:
        try:
            until(lambda: (repo.root / "pid").exists() and (repo.root / "pid").read_text())
            repo.write("w.yaml", flow.replace("600", "60"))
            assert ask(server, "cancel", **run_of(server))["next"]["state"] == "over"
            until(lambda: not is_alive(int((repo.root / "pid").read_text())))
        finally:
            lead.kill()


def test_a_driver_that_asks_at_its_terminal_takes_the_boards_answer(repo, server):
    repo.write("w.yaml", "nodes: [{id: g, type: gate, prompt: 'Ship?', options: [{id: go, to: end}]}]")
    terminal = Terminal(repo, "run", "w.yaml", "--slug", "s")
    try:
        terminal.expect(r"Ship\?")
        ask(server, "choose", shown=shown(server, "g"), option="go")
        assert terminal.child.wait(PATIENCE) == 0
    finally:
        terminal.close()
