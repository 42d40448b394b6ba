"""The MCP server, as a real process. tests/e2e/hosts/ has it driven by the official client and by the hosts."""

import json
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT, at
from maestroctl.frontends.mcp import pages
from maestroctl.verbs import registry

VERSION = "io.modelcontextprotocol/protocolVersion"
STATELESS = {"_meta": {VERSION: "2026-07-28"}}
CHAIN = "nodes: [{id: a, instruction: x, outputs: [said], next: b}, {id: b, instruction: y}]"


class Client:
    def __init__(self, server):
        self.server = server

    def send(self, message):
        self.server.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.server.stdin.flush()

    def exchange(self, message):
        self.send(message)
        return json.loads(self.server.stdout.readline())

    def ask(self, method, **params):
        response = self.exchange({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
        assert (response["jsonrpc"], response["id"]) == ("2.0", 0)
        return response.get("result", response.get("error"))

    def texts(self, tool, failing=False, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert result["isError"] == failing, result
        return [part["text"] for part in result["content"]]

    def call(self, tool, **arguments):
        return json.loads(self.texts(tool, slug="s", **arguments)[0])

    def error(self, tool, **arguments):
        reply = self.call(tool, failing=True, **arguments)
        assert reply["ok"] is False and set(reply["error"]) == {"code", "message", "hint"}
        return reply["error"]

    def tools(self):
        return {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}


@pytest.fixture
def client(repo):
    with repo.spawn("mcp", CLAUDE_CODE_SESSION_ID="long-gone") as server:
        yield Client(server)
        assert server.communicate(timeout=120) == (b"", b"") and server.returncode == 0


@pytest.mark.parametrize("asked", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"])
def test_the_handshake(client, asked):
    result = client.ask("initialize", protocolVersion=asked)
    assert result["protocolVersion"] == asked.replace("1999-01-01", "2025-11-25")
    assert result["serverInfo"]["name"] == "maestro" and "tools" in result["capabilities"]
    client.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert client.ask("ping") == {}


def test_the_stateless_era(client):
    found, listed = client.ask("server/discover", **STATELESS), client.ask("tools/list", **STATELESS)
    called = client.ask("tools/call", name="runs", **STATELESS)
    assert "2026-07-28" in found["supportedVersions"] and called["content"][0]["text"] == '{"runs": []}'
    assert {result["resultType"] for result in (found, listed, called)} == {"complete"}
    assert (found["ttlMs"], listed["cacheScope"]) == (0, "private")
    refusal = client.ask("tools/list", _meta={VERSION: "2099-01-01"})
    assert (refusal["code"], refusal["data"]["requested"]) == (-32022, "2099-01-01")


@pytest.mark.parametrize(
    ("line", "number", "code"),
    [
        (b"{", None, -32700),
        (b"\xff", None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"[]", None, -32600),
        (b"7", None, -32600),
        (b'{"id": 1}', 1, -32600),
        (b'{"id": NaN, "method": "ping"}', None, -32600),
        (b'{"id": "x", "method": "resources/list"}', "x", -32601),
        (b'{"id": 1, "method": "tools/call", "params": []}', 1, -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "demo"}}', 1, -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "runs", "arguments": "x"}}', 1, -32602),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(client, line, number, code):
    response = client.exchange(line)
    assert (response["id"], response["error"]["code"]) == (number, code)
    assert client.ask("ping") == {}


def test_only_requests_are_answered(client):
    cancelled = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 5}}
    for message in (b"", b"\r", cancelled, [cancelled], {"jsonrpc": "2.0", "id": 9, "result": {}}):
        client.send(message)
    assert client.exchange(b'\xef\xbb\xbf{"id": 1, "method": "ping"}\r')["id"] == 1
    assert [response["id"] for response in client.exchange([cancelled, {"id": 2, "method": "ping"}])] == [2]


def test_the_tools_are_the_verbs_that_are_safe_outside_a_sandbox(client):
    tools, groups = client.tools(), dict(registry.groups())
    wanted = {*groups[registry.GROUPS["verbs.drive"]], *groups[registry.GROUPS["verbs.inspect"]]} - {"run-script", "ui"}
    assert wanted <= set(tools) and not set(tools) & {"run-script", "ui", *groups[registry.GROUPS["verbs.setup"]]}
    arguments = {name for tool in tools.values() for name in tool["inputSchema"]["properties"]}
    assert not arguments & {"exec", "exit_code", "junit", "root"}
    assert tools["status"]["annotations"]["readOnlyHint"] and not tools["complete"]["annotations"]["readOnlyHint"]
    assert tools["fail"]["inputSchema"]["required"] == ["slug", "step", "reason"]


def test_the_tools_that_the_manual_lists_exist(client):
    rows = (CHECKOUT / "docs/mcp.md").read_text(encoding="utf-8").split("| Tools |")[1].split("\n\n")[0]
    assert {"init"} <= set(rows.split("`")[1::2]) <= set(client.tools())


def test_the_schemas_are_sound_and_take_json_or_text(client):
    validator = pytest.importorskip("jsonschema").Draft202012Validator
    schemas = {name: tool["inputSchema"] for name, tool in client.tools().items()}
    for schema in schemas.values():
        validator.check_schema(schema)
    fits = [validator(schemas["complete"]).is_valid({"slug": "s", "step": "a", "outputs": v}) for v in ({}, "{}", 1)]
    assert fits == [True, True, False]


@pytest.mark.parametrize("said", ["-", "--exec", "é \0 ' \" \r\n $(x)", "long " * 100_000], ids=range(4))
@pytest.mark.parametrize("form", [lambda value: value, json.dumps], ids=["json", "text"])
def test_values_arrive_unchanged(repo, client, form, said):
    repo.start(CHAIN)
    at(client.call("complete", step="a", outputs=form({"said": said}), telemetry=form({"tokens": 77}), claim=None), "b")
    assert client.call("complete-batch", results=form([{"step": "b", "outputs": {}}]))["action"] == "done"
    assert client.call("status", whole=True)["steps"]["a"]["outputs"] == {"said": said}
    assert '"tokens": 77' in repo.ledger.read_text()


def test_an_interview(repo, client):
    sections = "[{id: a, title: A, proposal: Yes.}, {id: b, title: B}]"
    repo.start(f"nodes: [{{id: i, type: interview, artifact: d.json, batch_size: 2, sections: {sections}}}]")
    assert client.call("interview-brief", section="b")["action"] == "discuss"
    answers = {"responses": {"a": {"accept": True}, "b": {"answer": "-"}}, "raise": ["One.", "Two."]}
    assert client.call("interview-record-batch", step="i", **answers)["action"] == "done"
    decisions = json.loads((repo.root / "d.json").read_text())["decisions"]
    assert [decision["answer"] for decision in decisions] == ["Yes.", "-", "One.", "Two."]


def test_a_dash_is_text_and_reads_no_stdin(repo, client):
    repo.start(CHAIN)
    client.call("note", text="-")
    assert client.error("complete", step="a", outputs="-")["code"] == "bad_outputs"
    assert client.error("complete", step="--help")["code"] == "unknown_step"
    assert repo.status()["notes"][0]["text"] == "-"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("complete", {}, "needs --step or --claim"),
        ("complete", {"step": 1}, "`step` must be text"),
        ("complete", {"step": "a\0"}, "null character"),
        ("complete", {"step": "a", "outputs": []}, "must be an object or text"),
        ("complete", {"step": "a", "outputs": {"said": float("nan")}}, "NaN"),
        ("complete", {"step": "a", "outputs": "\ud800"}, "not valid Unicode"),
        ("complete", {"step": "a", "output": {}}, "did you mean `outputs`?"),
        ("complete", {"step": "a", "outputs_file": "w.yaml"}, "is not allowed"),
        ("complete", {"step": "a", "unchanged": "false"}, "must be true or false"),
        ("complete", {"step": "a", "exit_code": 0}, "only for the command line"),
        ("complete", {"step": "b"}, "not waiting for an answer"),
        ("next", {"exec": True}, "only for the command line"),
        ("init", {"input": [{"a": 1}]}, "`input[0]` must be text"),
        ("graph", {"format": "png"}, "must be one of"),
    ],
)
def test_a_failure_is_a_result_and_changes_nothing(repo, client, tool, arguments, message):
    repo.start(CHAIN)
    before = repo.ledger.read_bytes()
    assert message in client.error(tool, **arguments)["message"] and repo.ledger.read_bytes() == before


def test_a_faulty_workflow_has_all_its_findings_shown(repo, client):
    repo.write("w.yaml", "nodes: [{id: a, instruction: x, next: nowhere, on_fail: neither}]")
    for tool, arguments in [("init", {"slug": "s", "workflow": "w.yaml"}), ("validate", {"paths": ["w.yaml"]})]:
        shown = "\n".join(client.texts(tool, failing=True, **arguments))
        assert "nowhere" in shown and "neither" in shown


def test_a_script_is_left_to_the_leads_shell_and_is_observed_there(repo, client):
    repo.write("w.yaml", "inputs: {f: {}}\nnodes: [{id: t, type: script, run: [touch, '${inputs.f}']}]")
    action, advice = client.texts("init", slug="s", workflow="w.yaml", input=["f=made"])
    assert "`command`" in advice and not (repo.root / "made").exists()
    assert repo.shell(json.loads(action)["command"]).json["action"] == "done"
    assert (repo.root / "made").exists() and '"observed": true' in repo.ledger.read_text()


def test_each_call_sees_what_others_have_done(repo, client):
    assert client.error("next")["code"] == "no_run"
    repo.start(CHAIN)
    at(client.call("next"), "a")
    repo.complete("a", said="x")
    at(client.call("next"), "b")
    repo.write("w.yaml", CHAIN.replace("y}", "Do otherwise.}"))
    assert client.error("next")["code"] == "workflow_changed"
    assert "Do otherwise." in client.call("rebase")["prompt"]
    assert not (repo.root / ".maestro/local/leads").exists()  # the server's own marker may be any old conversation's


def test_each_call_runs_the_engine_as_it_is_now(repo, tmp_path):
    engine = shutil.copytree(CHECKOUT / "maestroctl", tmp_path / "engine/maestroctl")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, engine, "--root", repo.root, "mcp"], cwd=tmp_path, **pipes) as server:
        client = Client(server)
        repo.start(CHAIN)
        assert client.call("status")["status"] == "running"
        with (engine / "verbs/inspect/status.py").open("a") as source:
            source.write("\nstatus = lambda context, verb: {'upgraded': True}\n")
        assert client.call("status") == {"upgraded": True}
        shutil.rmtree(engine)
        assert "no reply" in client.error("status")["message"]


def test_a_verb_of_two_words_is_one_tool(repo, client):
    repo.call("knowledge", "init")
    assert {name for name in client.tools() if "knowledge" in name} == {
        f"knowledge-{v}" for v in ("pack", "search", "show")
    }
    assert "`auth_tokens`" in client.texts("knowledge-pack", text="Add a login")[0]
    assert json.loads(client.texts("knowledge-search", words=["timeout"])[0])["nodes"][0]["id"] == "external_calls"


def test_only_the_lead_relays_a_choice(repo, client):
    repo.start("nodes: [{id: g, type: gate, prompt: q, options: [{id: go, to: end}]}]")
    call = {"name": "gate-record", "arguments": {"slug": "s", "step": "g", "option": "go"}}
    with repo.spawn("mcp", MAESTRO_STARTED_BY=f"{repo.root}\n") as workers_own:
        assert Client(workers_own).error("gate-record", step="g", option="go")["code"] == "not_a_person"
    refused = client.ask("tools/call", **call, _meta={"sessionId": "one", "threadId": "two"})
    assert "not_a_person" in refused["content"][0]["text"]
    assert not client.ask("tools/call", **call, _meta={"sessionId": "one", "threadId": "one"})["isError"]


def test_a_long_list_of_waiting_runs_still_says_why_each_waits(repo, client):
    gate = f"{{id: g, type: gate, prompt: {'Ship it? ' * 200}, options: [{{id: go, to: end}}]}}"
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: {[f'i{n}' for n in range(40)]}, steps: [{gate}]}}]")
    text, remark = client.texts("runs", waiting=True)
    assert "gate at p[i0]/g" in text and "Ship it?" in text and "`whole: true`" in remark


def test_a_large_run_reads_as_on_the_command_line_and_more_can_be_asked_for(repo, client):
    items = json.dumps([f"i{number}" for number in range(400)])
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: {items}, steps: [{{id: w, instruction: x}}]}}]")
    results = [{"step": f"p[i{number}]/w", "outputs": {}} for number in range(400)]
    assert client.call("complete-batch", results=results)["action"] == "done"

    text, remark = client.texts("status", slug="s")
    assert text == repo.raw("status", "--slug", "s").stdout.strip() and "`whole: true`" in remark
    assert client.call("status", whole=True) == repo.status()

    for number in range(3):
        repo.verb("note", "--text", f"note {number}")
    assert len(client.call("log", whole=True)["events"]) > 400
    last, *remarks = client.texts("log", slug="s", page=-1)
    assert "note 2" in last and len(last) <= pages.PAGE_BYTES and "`whole: true`" in remarks[-1]
    assert "there is no page 99" in client.error("log", page=99)["message"]
    assert "is not allowed" in client.error("next", page=2)["message"]


@pytest.mark.parametrize("text", ["line é\n" * 20_000, "a" + "€" * 50_000, "x" * 80_000], ids=range(3))
def test_the_pages_are_small_and_together_are_the_whole(text):
    count = int(pages.one_of([text], 1)[1].split()[5].rstrip("."))
    parts = [pages.one_of([text], number)[0] for number in range(1, count + 1)]
    assert "".join(parts) == text and not any(map(pages.is_long, parts)) and pages.one_of([text], -1)[0] == parts[-1]


@pytest.mark.parametrize(
    ("start", "end", "number"),
    [
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "', b'"}}', 7),
        (b'{"method":"ping","params":{"a":"', b'","id":1},"id":"x-1","jsonrpc":"2.0"}', "x-1"),
        (b'{"params":{"id":1,"a":"', b'","id":2}}', None),
    ],
)
def test_a_message_over_the_limit_is_refused_by_its_id_and_the_server_goes_on(client, start, end, number):
    response = client.exchange(start + b"x" * 17 * 2**20 + end)
    assert response["id"] == number and "16 MB" in response["error"]["message"] and client.ask("ping") == {}
