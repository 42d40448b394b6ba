"""The MCP client, against a server that misbehaves. Our own server is in the manual's example."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from plugged import FAKE, Started, load, trust, write_servers, write_tool

from headless.driver.driving import is_alive, pids, until
from maestroctl.headless.plugins import servers

SERVER = "the MCP server `x`"


@pytest.fixture
def started(repo, processes):
    write_servers(repo, x=FAKE)
    return Started(repo, processes)


def answering(method, reply, **keys):
    return {**FAKE, "args": [*FAKE["args"], method, json.dumps(reply)], **keys}


def heard(started):
    return json.loads(started.call("x__heard"))


def test_it_shakes_hands_answers_requests_and_reads_every_page(started):
    assert (started.told, len(started.tools), started.call("x__echo", a="é")) == ([], 9, '{"a": "é"}')
    first, pong, refusal, *rest = heard(started)
    assert (first["method"], first["params"]["protocolVersion"]) == ("initialize", "2025-11-25")
    assert (pong["id"], pong["result"], refusal["id"], refusal["error"]["code"]) == (1, {}, "r", -32601)
    assert [each["method"] for each in rest] == ["notifications/initialized", *["tools/list"] * 2, *["tools/call"] * 2]
    assert started.tools["x__echo"][2:4] == ({"type": "object", "properties": {}}, "mutate")


def test_answers_in_any_order_reach_their_threads(started):
    texts = [str(number) for number in range(16)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda text: started.call("x__hold", text=text, until=16), texts)) == texts


def test_every_kind_of_result_becomes_text(started):
    blocks = [
        {"type": "text", "text": "a"},
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///b", "text": "b"}},
        {"type": "resource_link", "uri": "file:///c"},
    ]
    shown = "a\n[not shown: image, image/png]\nb\n[not shown: resource_link, file:///c]"
    assert started.call("x__reply", result={"content": blocks}) == shown
    assert started.call("x__reply", result={"content": [], "structuredContent": {"n": 1}}) == '{"n": 1}'
    assert started.failure("x__reply", result={"content": blocks[:1], "isError": True}) == "a"
    assert started.failure("x__reply", error={"code": 1, "message": "no"}) == f"{SERVER} refused `tools/call`: no"
    assert started.failure("x__reply", result=None) == f"{SERVER} answered `tools/call` with no result"
    assert len(started.call("x__flood", size=10**6)) < 40_000
    assert "over the limit of 8 MB" in started.failure("x__flood", size=9 * 2**20)
    assert started.call("x__echo") == "{}"


@pytest.fixture
def hurried(repo, processes, monkeypatch):
    """Only a call with the argument `hurry` has a short timeout, so that a slow start fails no test."""
    ask = servers.Connection.ask

    def in_a_hurry(self, method, params, timeout):
        return ask(self, method, params, 0.1 if "hurry" in params.get("arguments", {}) else timeout)

    monkeypatch.setattr(servers.Connection, "ask", in_a_hurry)
    write_servers(repo, x=FAKE)
    return Started(repo, processes)


def test_a_late_call_is_cancelled_and_its_answer_goes_to_no_other(hurried):
    assert "did not answer `tools/call` within 0.1 s" in hurried.failure("x__hold", text="late", until=2, hurry=1)
    assert hurried.call("x__hold", text="next", until=2) == "next"
    late, cancelled = heard(hurried)[-4:-2]
    assert (cancelled["method"], cancelled["params"]["requestId"]) == ("notifications/cancelled", late["id"])


def test_a_server_that_does_not_read_holds_up_no_caller(hurried):
    hurried.call("x__deafen")
    assert "did not answer" in hurried.failure("x__echo", text="x" * 10**6, hurry=1)


def test_a_death_is_told_to_every_call_and_leaves_nothing(repo, started):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(started.failure, "x__hold", text="", until=2)
        until(lambda: any(each.get("params", {}).get("name") == "hold" for each in heard(started)))
        [said] = {started.failure("x__die"), waiting.result(), started.failure("x__echo")}
    assert said.startswith(f"{SERVER} has exited with 1: ") and said.endswith("out of | cheese")
    assert not is_alive(*pids(repo, 1))


def test_a_server_that_closes_its_stdout_is_ended(started):
    assert "has exited with 143" in started.failure("x__mute")


def test_a_server_outlasts_a_job_and_ends_with_its_tree(started, processes):
    started.job.processes.end()
    pid = int(re.search(r'"pid": (\d+)', started.call("x__facts"))[1])
    processes.end()
    assert not is_alive(pid)


def test_each_server_that_fails_to_start_is_told_and_costs_no_other(repo, processes):
    failing = {
        "could not be started: [Errno 2]": {"command": "no-such-program"},
        "has exited with 2: no licence": {"command": "sh", "args": ["-c", "echo no licence >&2; exit 2"]},
        "did not answer `initialize` within 0.2 s": answering("initialize", None, timeout=0.2),
        "refused `initialize`: go away": answering("initialize", {"error": {"message": "go away"}}),
        'speaks version "1999"': answering("initialize", {"result": {"protocolVersion": "1999"}}),
        "has no tools": answering("initialize", {"result": {"protocolVersion": "2025-11-25"}}),
        "answered `tools/list` with no list": answering("tools/list", {"result": {"tools": [{}]}}),
        "lists more than 100 pages": answering("tools/list", {"result": {"tools": [], "nextCursor": "again"}}),
    }
    write_servers(repo, **{f"s{number}": server for number, server in enumerate(failing.values())}, x=FAKE)
    started = Started(repo, processes)
    assert len(started.told) == len(failing) and started.call("x__echo") == "{}"
    for number, (told, cause) in enumerate(zip(started.told, failing)):
        assert told.startswith(f"plugins/p/plugin.json: the MCP server `s{number}` {cause}")


def test_names_are_valid_and_distinct_and_only_the_file_can_lower_a_risk(repo, processes):
    listed = [{"name": name} for name in ("a.b", "a_b", "taken", "é" * 70, "é" * 71, "look")]
    listed.append({"name": "wipe", "annotations": {"destructiveHint": True, "readOnlyHint": True}})
    write_servers(repo, **{"my db": answering("tools/list", {"result": {"tools": listed}}, read_only=["look"])})
    write_tool(repo, "my_db__taken", script="echo plugin")
    started = Started(repo, processes)
    assert len(started.tools) == 8 and all(re.fullmatch(r"my_db__[A-Za-z0-9_]{1,57}", name) for name in started.tools)
    assert started.call("my_db__taken") == "plugin\n"
    assert [started.tools[f"my_db__{name}"].risk for name in ("a_b", "look", "wipe")] == ["mutate", "read", "dangerous"]


def test_a_server_gets_only_the_secrets_that_it_names(repo, processes, monkeypatch):
    for name, value in {"LLM_API_KEY": "the-models-key", "A_TOKEN": "token-of-a", "B_TOKEN": "token-of-b"}.items():
        monkeypatch.setenv(name, value)
    env = {"GIVEN": "${B_TOKEN}", "PORT": 80, "HOME_OF": "${CLAUDE_PLUGIN_ROOT}/${UNSET:-data}"}
    write_servers(repo, x={**FAKE, "env": env, "cwd": "${PLUGIN_ROOT}", "type": "stdio", "autoApprove": ["facts"]})
    facts = json.loads(Started(repo, processes).call("x__facts"))
    assert not facts["env"].keys() & {"LLM_API_KEY", "A_TOKEN", "B_TOKEN"} and facts["cwd"] == f"{repo.root}/plugins/p"
    assert [facts["env"][name] for name in env] == ["[B_TOKEN]", "80", f"{repo.root}/plugins/p/data"]


def test_the_config_adds_replaces_and_disables_servers(repo, processes):
    absent = {"command": "no-such-program"}
    write_servers(repo, x=absent, y=absent, z={**absent, "enabled": False})
    write_servers(repo, "q", z=absent)
    repo.write("maestro.config.yaml", f"mcp:\n  servers:\n    x: {json.dumps(FAKE)}\n    y: {{disabled: true}}")
    started = Started(repo, processes)
    assert (started.told, started.call("x__echo")) == ([], "{}")
    assert started.problems == [
        "plugins/q/plugin.json: the MCP server `z`: it is left out, since plugins/p/plugin.json has one of that name"
    ]


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"args": []}, "this server needs `command`"),
        ({"command": "a", "arg": []}, "did you mean `args`?"),
        ({"command": "a", "args": "b c"}, "`args` must be a list"),
        ("a", "a server must be a mapping"),
        ({"url": "http://localhost/mcp"}, "speaks on stdio"),
        ({"command": "a", "args": ["${UNSET}"]}, "the variable `UNSET` is not set"),
        ({"command": "a", "env": {"K": "${LLM_API_KEY}"}}, "holds the model's key"),
    ],
)
def test_a_server_that_is_badly_declared_is_named(repo, server, cause):
    write_servers(repo, x=server)
    [problem] = load(repo).problems
    assert problem.startswith(f"plugins/p/plugin.json: {SERVER}: ") and cause in problem


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("plugins/p/plugin.json", "{", "it is not JSON"),
        ("plugins/p/plugin.json", '{"mcpServers": [1]}', "`mcpServers` must map names to servers"),
        ("plugins/p/plugin.json", '{"mcp_servers": {}}', "must be spelt `mcpServers`"),
        ("maestro.config.yaml", "mcp: {servers: [a]}", "`mcp.servers` must map names to servers"),
        ("maestro.config.yaml", "mcp: [", ":1:"),
    ],
)
def test_a_broken_list_of_servers_costs_no_tool(repo, file, text, cause):
    repo.write(file, text)
    write_tool(repo)
    trust(repo)
    plugins = load(repo)
    [problem] = plugins.problems
    assert problem.startswith(file) and cause in problem and [tool.name for tool in plugins.tools(None, None)] == ["t"]


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ([(None, "a", ""), ("", "b", "2"), ("2", "c", None)], "abc"),
        ([(None, "a", ""), ("", "", "2"), ("2", "c", None)], "ac"),
        ([(None, "a", "2"), ("2", "b", ""), ("", "a", "2")], "ab"),  # it meant the end, and begins again
        ([(None, "a", ""), ("", "", "")], "a"),
        ([(None, "a", "")], "a"),  # it meant the end, and refuses its own cursor
        ([(None, "a", "2")], ""),
    ],
)
def test_an_empty_cursor_is_followed_but_not_for_ever(repo, processes, pages, names):
    given = [{"at": at, "tools": [{"name": n} for n in listed], "nextCursor": to} for at, listed, to in pages]
    write_servers(repo, x={**FAKE, "args": [*FAKE["args"], "pages", json.dumps(given)]})
    started = Started(repo, processes)
    assert list(started.tools) == [f"x__{name}" for name in names] and bool(started.told) == (not names)
