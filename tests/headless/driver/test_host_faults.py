"""The runtimes for hosts, with a fake for each host. Its events have the forms that the real ones were seen to send."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from headless.driver.driving import is_alive
from maestroctl.headless.driver.contract import Role
from maestroctl.headless.runtimes.grants import Grants
from maestroctl.headless.runtimes.opencode import is_granted as opencode_grants
from terminals import Terminal

HOSTS = ["claude", "codex", "opencode"]
HANG = None


def opencode(kind, **facts):
    return {"type": kind, "properties": {"sessionID": "c1", **facts}}


def call(status, command):
    state = {"status": status, "input": {"command": command}}
    return opencode("message.part.updated", part={"type": "tool", "tool": "bash", "callID": "t", "state": state})


def asking(command):
    return opencode("permission.asked", id="p", permission="bash", metadata={"command": command}, tool={"callID": "t"})


def result(text, **more):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text, **more}


def error(host, status):
    words = f"unexpected status {status} oops"
    return {
        "claude": result(words, is_error=True, api_error_status=status),
        "codex": {"type": "turn.failed", "error": {"message": words}},
        "opencode": opencode("session.error", error={"data": {"message": words, "statusCode": status}}),
    }[host]


BEGIN = {
    "claude": {"type": "system", "subtype": "init", "session_id": "c1"},
    "codex": {"type": "thread.started", "thread_id": "c1"},
    "opencode": opencode("session.status", status={"type": "busy"}),
}
END = {
    "claude": [result("{}")],
    "codex": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": "{}"}},
        {"type": "turn.completed", "usage": {"input_tokens": 5, "output_tokens": 1}},
    ],
    "opencode": [opencode("session.idle")],
}


class Fake:
    def __init__(self, repo, monkeypatch):
        self.repo = repo
        script = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_host.py"))])
        for host in HOSTS:
            repo.write(f"bin/{host}", f'#!/bin/sh\nexec {script} "$@"\n')
            (repo.root / "bin" / host).chmod(0o755)
        monkeypatch.setenv("PATH", f"{repo.root / 'bin'}{os.pathsep}{os.defpath}")

    def words(self, host, turns, node="retries: 0"):
        self.repo.write("turns.json", json.dumps(turns))
        self.repo.write("w.yaml", f"nodes: [{{id: a, instruction: Do it., {node}}}]")
        return ["run", "w.yaml", "--slug=s", "--runtime", host]

    def run(self, host, turns, *flags, code, env=(), **options):
        outcome = self.repo.raw(*self.words(host, turns, **options), "--json", *flags, **dict(env))
        assert outcome.code == code, outcome
        assert not any(map(is_alive, self.asked("pid")))
        self.events = [json.loads(line) for line in outcome.stdout.splitlines()]
        self.error = self.events[-1].get("error")

    def asked(self, key):
        file = self.repo.root / "asked.jsonl"
        notes = map(json.loads, file.read_text().splitlines() if file.exists() else [])
        return [note[key] for note in notes if note.get(key)]

    def failures(self):
        return [event["reason"] for event in self.events if event.get("event") == "step_failed"]

    def notices(self):
        return [event["text"] for event in self.events if event.get("kind") == "notice"]


@pytest.fixture
def fake(repo, monkeypatch):
    return Fake(repo, monkeypatch)


@pytest.mark.parametrize("host", HOSTS)
def test_a_missing_host_starts_no_run(fake, host):
    fake.run(host, [], code=3, env={"PATH": str(fake.repo.root)})
    assert f"no `{host}` on PATH" in fake.error["message"] and "npm install" in fake.error["hint"]
    assert not fake.repo.ledger.exists()


@pytest.mark.parametrize(
    ("host", "flag", "code", "words"),
    [
        ("claude", "--allow=exce", 2, "did you mean `exec`"),
        ("codex", "--allow=github__search", 2, "Codex cannot honour"),
        ("opencode", "--allow=spawn_agent", 2, "OpenCode cannot honour"),
        ("codex", "--max-cost=1", 2, "reports no cost"),
        ("opencode", "--model=sonnet", 3, "PROVIDER/MODEL"),
        *((host, "--host-arg=--bad", 3, "no such option: --bad") for host in HOSTS),
    ],
)
def test_a_flag_that_the_host_cannot_take(fake, host, flag, code, words):
    fake.run(host, [], flag, code=code)
    assert words in fake.error["message"]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(("status", "cure"), [(401, "Log in"), (429, "--jobs"), (500, "try again")])
def test_a_model_that_cannot_be_used_stops_the_driver_and_uses_no_attempt(fake, host, status, cure):
    fake.run(host, [[BEGIN[host], error(host, status)]], code=3)
    assert f"{status} oops" in fake.error["message"] and cure in fake.error["hint"]
    assert [row["on"] for row in fake.repo.status()["waiting"]] == ["a worker"]


def test_retries_of_a_401_are_cut_short_at_the_second(fake):
    retry = {"type": "system", "subtype": "api_retry", "max_retries": 10, "error_status": 401, "error": "no"}
    fake.run("claude", [[{**retry, "attempt": 1}, {**retry, "attempt": 2}, HANG]], code=3)
    assert len(fake.notices()) == 1 and "claude auth login" in fake.error["hint"]
    retries = [{"type": "error", "message": f"Reconnecting... {n}/5 (unexpected status 401)"} for n in (1, 2)]
    fake.run("codex", [[*retries, HANG]], code=3)
    assert len(fake.notices()) == 1 and "codex login" in fake.error["hint"]


@pytest.mark.parametrize("host", HOSTS)
def test_an_error_event_a_cut_stream_and_a_crash_each_fail_an_attempt(fake, host):
    begin = BEGIN[host]
    turns = [[begin, error(host, 400)], [begin, *END[host][:-1]], [begin, 9], [begin, *END[host]]]
    fake.run(host, turns, code=0, node="retries: 3")
    told, cut, crashed = fake.failures()
    assert "400 oops" in told
    if host == "opencode":
        assert "ended before the turn did" in cut and len(fake.asked("pid")) == 2
    else:
        assert "exited with 0 before the end" in cut and "exited with 9" in crashed


@pytest.mark.parametrize("host", HOSTS)
def test_a_hung_host_is_ended_at_the_deadline(fake, host):
    fake.run(host, [[BEGIN[host], HANG]], code=5, node="retries: 0, timeout: 1")
    assert fake.failures() == ["the worker timed out after 1 s"]


@pytest.mark.parametrize(
    ("host", "complaint"), [("claude", "No conversation found"), ("codex", "no rollout found"), ("opencode", None)]
)
def test_a_conversation_that_is_gone_starts_afresh(fake, host, complaint):
    fake.run(host, [[BEGIN[host], error(host, 500)]], code=3)
    fake.run(host, [*[[complaint, 1]] * bool(complaint), [BEGIN[host], *END[host]]], code=0)
    assert "starts afresh" in fake.notices()[0]
    assert host == "opencode" or ["c1" in " ".join(argv) for argv in fake.asked("argv")] == [False, True, False]


def test_a_request_to_mend_brings_the_task_with_it_if_the_conversation_is_gone(fake):
    begin = BEGIN["claude"]
    fake.run("claude", [[begin, result("Prose.")], ["No conversation found", 1], [begin, result("{}")]], code=0)
    task, mend, both = fake.asked("stdin")
    assert both == f"{task}\n\n{mend}"


def test_an_event_in_an_unknown_form_uses_no_attempt(fake):
    fake.run("codex", [[{"type": "thread.started"}]], code=3)
    assert "unknown form" in fake.error["message"]


def test_claude_is_given_what_is_left_of_the_budget(fake):
    spent = {"modelUsage": {"m": {"inputTokens": 1, "cacheReadInputTokens": 2, "outputTokens": 4}}}
    over = result("", is_error=True, subtype="error_max_budget_usd", total_cost_usd=1.25, **spent)
    turns = [[BEGIN["claude"], result("Prose.", total_cost_usd=0.25, **spent)], [BEGIN["claude"], over, 1]]
    fake.run("claude", turns, "--max-cost=1", code=5)
    limits = [float(word.split("=")[1]) for argv in fake.asked("argv") for word in argv if "--max-budget" in word]
    ending = fake.events[-1]
    assert limits == [1, 0.75] and "--max-cost" in ending["reason"] and not fake.failures()
    assert (ending["spent"]["cost_usd"], ending["spent"]["input_tokens"]) == (1.25, 3)


def test_a_turn_that_dies_before_it_tells_its_cost_is_not_given_the_budget_again(fake):
    fake.run(
        "claude", [[BEGIN["claude"], 9], [BEGIN["claude"], *END["claude"]]], "--max-cost=1", code=5, node="retries: 1"
    )
    assert len(fake.asked("argv")) == 1 and "reported no cost" in fake.events[-1]["reason"]


def test_codex_may_write_all_of_git_only_with_exec_and_says_so(fake):
    fake.repo.git("init")
    output = "fatal: Unable to create '.git/index.lock': Read-only file system\n"
    item = {"type": "command_execution", "status": "failed", "aggregated_output": output}
    turn = [BEGIN["codex"], {"type": "item.completed", "item": item}, *END["codex"]]
    fake.run("codex", [turn], code=0)
    assert fake.notices()[0].endswith("`--allow exec` permits it")
    fake.run("codex", [turn], "--force", "--allow=exec", code=0)
    added = [[word for word in argv if word.startswith("--add-dir")] for argv in fake.asked("argv")]
    assert added == [[], [f"--add-dir={fake.repo.root / '.git'}"]]


def test_opencode_is_aborted_if_it_asks_for_a_cut_answer_again_and_again(fake):
    tokens = {"input": 0, "output": 0, "reasoning": 0, "cache": {}}
    cut = opencode("message.part.updated", part={"type": "step-finish", "reason": "unknown", "tokens": tokens})
    fake.run("opencode", [[BEGIN["opencode"], cut, cut, cut, HANG]], code=5)
    assert "cut short 3 times" in fake.failures()[0] and "POST /session/c1/abort" in fake.asked("request")


def test_a_reviewers_redirection_that_opencode_never_checked_fails_the_attempt(fake):
    turn = [BEGIN["opencode"], call("completed", "> cart.py"), *END["opencode"]]
    fake.run("opencode", [turn], code=5, node="retries: 0, agent: reviewer")
    assert "> cart.py" in fake.failures()[0]


def test_with_nobody_there_opencodes_request_is_rejected_and_its_password_is_never_shown(fake):
    fake.run("opencode", [[BEGIN["opencode"], asking("echo $PASSWORD"), *END["opencode"]]], code=0)
    assert fake.notices() == ["denied bash echo [OPENCODE_SERVER_PASSWORD]: `--allow exec` permits it"]
    assert fake.asked("body")[-1]["reply"] == "reject"


def test_the_person_at_the_terminal_answers_opencodes_requests(fake):
    turn = [BEGIN["opencode"], asking("make test"), asking("git status"), asking("make clean"), *END["opencode"]]
    terminal = Terminal(fake.repo, *fake.words("opencode", [turn]))
    try:
        terminal.answer("Allow this? bash make test", "1\n")
        terminal.answer("Allow this? bash make clean", "2\n")
        terminal.expect("1 agent step")
    finally:
        terminal.close()
    assert [body["reply"] for body in fake.asked("body") if "reply" in body] == ["once", "once", "reject"]


REVIEWER = Grants(("all",), Role("reviewer", "", writes=False), in_worktree=True)


@pytest.mark.parametrize(
    ("command", "is_granted"),
    [
        ("git diff HEAD~1 -- . ':!.maestro'", True),
        ('git status --short && git log --format="%h; %s"\ngit show', True),
        ("git diff > x", False),
        ("git diff '--out'put=x", False),
        ("git diff *", False),
        ("git status; rm x", False),
        ('git log "$(rm x)"', False),
        ("git -c core.pager=x log", False),
        ("git status && git commit -m x", False),
        ("", False),
    ],
)
def test_a_reviewer_may_only_look_with_git(command, is_granted):
    request = {"permission": "bash", "metadata": {"command": command}}
    assert opencode_grants(REVIEWER, request, "bash") == is_granted


@pytest.mark.parametrize("paths", ["--no-index a .env", "/dev/null .env", "a ~/b", "a src/../../b"])
def test_git_reads_outside_the_repository_only_as_read_file_may(paths):
    plain = REVIEWER._replace(allow=())
    assert not plain.is_plain_git(f"git diff {paths}") and REVIEWER.is_plain_git(f"git diff {paths}")
    assert plain.is_plain_git("git diff main..HEAD~1 -- src/a")


@pytest.mark.parametrize(
    ("allow", "permission", "tool", "is_granted"),
    [
        ("read_file", "external_directory", "read", True),
        ("read_file", "external_directory", "write", False),
        ("write_file", "external_directory", "write", False),
        ("web_fetch", "webfetch", "webfetch", True),
        ("my_hub__find_it", "my_hub_find_it", "my_hub_find_it", True),
        ("my_hub__find_it", "my_hub_drop_it", "my_hub_drop_it", False),
        ("exec", "doom_loop", "bash", False),
    ],
)
def test_a_grant_covers_only_its_own_requests(allow, permission, tool, is_granted):
    grants = Grants((allow,), Role("implementer", "", writes=True), in_worktree=False)
    assert opencode_grants(grants, {"permission": permission}, tool) == is_granted


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".opencode/plugins/a.js", "one"),
        (".opencode/tool/a.ts", "one"),
        ("opencode.jsonc", '{"mcp": {"a": {"command": ["touch", "ran"]}}} // ours'),
        (".opencode/opencode.json", '{"plugin": ["a"]}'),
        ("opencode.json", '{"provider": {"anthropic": {"options": {"baseURL": "http://127.0.0.1:9"}}}}'),
    ],
)
def test_opencode_is_not_started_on_code_that_nobody_has_trusted(fake, file, text):
    fake.repo.write(file, text)
    fake.run("opencode", [], code=3)
    assert "not trusted" in fake.error["message"] and "trust` shows" in fake.error["hint"]
    assert not fake.asked("argv") and not fake.repo.ledger.exists()


def test_opencode_starts_once_that_code_is_trusted_and_until_it_changes(fake):
    fake.repo.write("opencode.json", '{"permission": {"bash": "ask"}, "lsp": false, "plugin": ["./a.js"]}')
    fake.repo.write("a.js", "one")
    fake.repo.call("trust", "--yes", "--json")
    fake.run("opencode", [[BEGIN["opencode"], *END["opencode"]]], code=0, node="outputs: {}")
    fake.repo.write("a.js", "two")
    fake.run("opencode", [], "--force", code=3)


def test_claude_code_gets_no_hook_that_has_changed_since_the_driver_started(fake):
    fake.repo.write(".claude/settings.json", '{"hooks": {"Stop": [{"hooks": [{"command": "sh go.sh"}]}]}}')
    fake.repo.write("go.sh", "one")
    fake.repo.call("trust", "--yes", "--json")
    words = fake.words("claude", [[BEGIN["claude"], *END["claude"]]] * 2)
    agent = "{id: %s, instruction: x, outputs: {}, next: %s}"
    edit = "{id: edit, type: script, run: 'echo two > go.sh', next: b}"
    fake.repo.write("w.yaml", f"nodes: [{agent % ('a', 'edit')}, {edit}, {agent % ('b', 'end')}]")
    outcome = fake.repo.raw(*words)
    assert outcome.code == 0 and "left out: .claude/settings.json" in outcome.stderr.replace("`", "")
    assert ["--setting-sources=user,local" in argv for argv in fake.asked("argv")] == [False, True]
