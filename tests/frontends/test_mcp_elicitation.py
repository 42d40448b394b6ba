"""The tool `answer`, message by message."""

import json

import pytest
from test_mcp import STATELESS, Client

WORKFLOW = """
nodes:
  - id: g
    type: gate
    prompt: "Ship?\\e[2J"
    options:
      - {id: ship, label: Ship, description: It goes out., to: end, approves: notes.md, via: host}
      - {id: revise, input: feedback, to: a}
  - {id: a, instruction: x, next: g}
"""
CALL = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "answer", "arguments": {"slug": "s"}}}
WITH_FORMS = {**STATELESS["_meta"], "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}}}


@pytest.fixture
def client(repo):
    repo.write("notes.md", "Notes")
    repo.start(WORKFLOW)
    with repo.spawn("mcp") as server:
        client = Client(server)
        client.ask("initialize", protocolVersion="2025-06-18", capabilities={"elicitation": {}})
        yield client
        assert server.communicate(timeout=120) == (b"", b"")


def accepting(answer):
    return {"action": "accept", "content": {"answer": answer}}


def fill_in(client, form, **outcome):
    return client.exchange({"jsonrpc": "2.0", "id": form["id"], **outcome})


def reply_in(result):
    return json.loads(result["content"][0]["text"])


def chosen(repo):
    return [(gate["option"], gate["input"], gate["via"]) for gate in repo.status()["gates"]]


def test_the_host_asks_for_the_option_and_its_text_while_other_calls_are_served(repo, client):
    form = client.exchange(CALL)
    assert form["params"]["message"].startswith("s, at g: Ship?\\x1b[2J\n")
    assert form["params"]["requestedSchema"]["properties"]["answer"]["enumNames"] == ["Ship: It goes out.", "revise"]
    assert client.call("note", text="Meanwhile")
    response = fill_in(client, fill_in(client, form, result=accepting("revise")), result=accepting("Shorter"))
    assert response["id"] == 7 and "Shorter" in reply_in(response["result"])["prompt"]
    assert chosen(repo) == [("revise", "Shorter", "host")]


def test_the_next_action_can_be_terse(repo, client):
    form = client.exchange({**CALL, "params": {"name": "answer", "arguments": {"slug": "s", "terse": True}}})
    response = fill_in(client, fill_in(client, form, result=accepting("revise")), result=accepting("Shorter"))
    action = reply_in(response["result"])
    assert action["prompt"].startswith("Read ") and "--terse" in action["reply"]


def test_whatever_is_no_answer_records_nothing(repo, client):
    results = [{**accepting("ship"), "action": action} for action in ("decline", "cancel")]
    results += [{"action": "accept"}, accepting(""), accepting("other"), accepting(["ship"]), None]
    for outcome in [*({"result": result} for result in results), {"error": {"code": -1, "message": "Timed out"}}]:
        response = fill_in(client, client.exchange(CALL), **outcome)
        assert reply_in(response["result"])["error"]["code"] == "not_answered"
    text = fill_in(client, client.exchange(CALL), result=accepting("revise"))
    assert fill_in(client, text, result=accepting(" "))["result"]["isError"]
    assert chosen(repo) == []


def test_a_call_that_is_given_up_takes_its_form_with_it(repo, client):
    form = client.exchange(CALL)
    withdrawn = client.exchange({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
    assert withdrawn["params"] == {"requestId": form["id"]}
    client.send({"jsonrpc": "2.0", "id": form["id"], "result": accepting("ship")})
    assert client.ask("ping") == {} and chosen(repo) == []


def test_it_cannot_approve_a_file_that_changed_while_the_form_was_open(repo, client):
    form = client.exchange(CALL)
    repo.write("notes.md", "Other")
    assert reply_in(fill_in(client, form, result=accepting("ship"))["result"])["error"]["code"] == "stale"


def test_the_model_has_no_way_to_give_the_answer(repo, client):
    for name in ("option", "answer", "inputResponses", "via", "sign"):
        assert client.error("answer", **{name: "ship"})["code"] == "usage"
    assert client.error("gate-record", step="g", option="ship")["code"] == "wrong_way"
    subagent = client.ask("tools/call", **CALL["params"], _meta={"sessionId": "one", "threadId": "two"})
    assert reply_in(subagent)["error"]["code"] == "not_a_person" and chosen(repo) == []


def test_a_newer_client_answers_only_the_form_that_it_was_given(repo, client):
    def call(**more):
        return client.ask("tools/call", **CALL["params"], _meta=WITH_FORMS, **more)

    asked = call(requestState="made up", inputResponses={"gate": accepting("ship")})
    assert asked["resultType"] == "input_required" and chosen(repo) == []
    done = call(requestState=asked["requestState"], inputResponses={"gate": accepting("ship")})
    assert reply_in(done)["action"] == "done" and chosen(repo) == [("ship", None, "host")]
    assert reply_in(call())["error"]["code"] == "inactive_step"


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
def test_a_host_without_forms_is_told_the_other_ways(client, capabilities):
    client.ask("initialize", protocolVersion="2025-11-25", capabilities=capabilities)
    error = client.error("answer")
    assert error["code"] == "no_elicitation" and "gate-record" in error["hint"] and " answer s`" in error["hint"]
