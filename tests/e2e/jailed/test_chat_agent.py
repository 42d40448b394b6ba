"""The built-in agent: approvals, its memory, and the agents that it spawns."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.jailed.chat_server import HANG, ChatServer, Reply, call, refusal, together
from e2e.jailed.chatting import ONE, RUN, Callbacks, notices, results, run, worker
from harness import CHECKOUT
from headless.driver.driving import PATIENCE, is_alive, pids, until
from maestroctl.headless.driver.contract import SetAside
from maestroctl.system.processes.tree import Ended

COUNT = call("exec", command="echo ran >> count")
READING = {"read_file", "list_files", "search_files", "read_git", "web_fetch", "think", "wait_for_input", "spawn_agent"}


def spawn(task="Help.", **more):
    return call("spawn_agent", task=task, **more)


def plugin_tool(repo, name, risk):
    tool = {"name": name, "description": "Echoes.", "run": ["cat"], "risk": risk}
    repo.write(f"plugins/p/tools/{name}.json", json.dumps(tool))
    repo.call("trust", "--yes", "--json")


def test_yes_no_and_always(repo):
    callbacks = Callbacks("no", "yes", "always", "no")
    told = results(repo, COUNT, COUNT, COUNT, COUNT, call("write_file", path="f", content="a\nb"), callbacks=callbacks)
    assert [result.startswith("Error: the person") for result in told] == [True, False, False, False, True]
    assert (repo.root / "count").read_text() == "ran\n" * 3 and not (repo.root / "f").exists()
    assert callbacks.asked[0] == (f"May it run a command in {repo.root}?\necho ran >> count", ["yes", "no", "always"])
    assert [text for text, _ in callbacks.asked[3:]] == ["May it write f?\na\nb"]


def test_only_a_yes_is_a_yes(repo):
    assert "did not allow" in results(repo, COUNT, callbacks=Callbacks("yes, but not that file"))[0]


@pytest.mark.parametrize(
    ("wanted", "allow", "cure"),
    [
        (call("exec", command="true"), "write_file", "exec"),
        (call("read_file", path="../secret"), "exec", "read_file"),
        (call("read_file", path="up/secret"), "exec", "read_file"),
        (call("read_file", path="~/secret"), "exec", "read_file"),
        (call("list_files", path="up"), "exec", "read_file"),
        (call("search_files", pattern="x", path=".."), "exec", "read_file"),
        (call("read_git", command="log", path=".."), "exec", "read_file"),
        (call("write_file", path="up/new", content=""), "write_file", "all"),
        (call("write_file", path="../project2", content=""), "write_file", "all"),
        (call("web_fetch", url="http://127.0.0.1:{}/"), "exec", "web_fetch"),
        (call("deploy"), "exec", "deploy"),
    ],
)
def test_with_nobody_there_it_names_the_flag_that_works(repo, wanted, allow, cure):
    (repo.root / "up").symlink_to("..")
    plugin_tool(repo, "deploy", "mutate")
    with ChatServer("A page") as site:
        ((name, written),) = wanted.calls
        wanted = Reply(calls=[(name, written.replace(":{}", f":{site.server_port}"))])
        with worker(repo, wanted, allow=[allow]) as (agent, _), pytest.raises(SetAside, match=f"--allow {cure}$"):
            agent.say("Go.")
        assert site.requests == []
        with worker(repo, "Done.", allow=[cure]) as (agent, server):
            assert agent.say("Go.") == "Done." and len(server.requests[0].results) == 1


def test_a_role_that_may_not_write_only_reads_whatever_is_allowed(repo):
    plugin_tool(repo, "deploy", "mutate")
    plugin_tool(repo, "look", "read")
    script = [together(COUNT, call("deploy"), call("look", at=1)), spawn(agent="sre"), COUNT, "No.", "Done."]
    with worker(repo, *script, allow=["all"], writes=False) as (agent, server):
        agent.say("Go.")
    assert all({*request.tools} == {*READING, "look"} for request in server.requests)
    assert [result[:18] for result in server.requests[1].results] == ["Error: you have no"] * 2 + ['{"at": 1}\n']
    assert not (repo.root / "count").exists()


def test_an_mcp_tool_parks_and_is_then_allowed_by_name(repo):
    server = {"command": sys.executable, "args": [str(CHECKOUT / "tests/headless/plugins/fake_mcp.py")]}
    repo.write("plugins/p/plugin.json", json.dumps({"mcpServers": {"x": server}}))
    repo.call("trust", "--yes", "--json")
    assert run(repo, call("x__echo", a=1), code=5)[0][-1]["reason"].endswith("--allow x__echo")
    events, (request,) = run(repo, "{}", flags=["--allow", "x__echo"])
    assert request.results == ['{"a": 1}'] and notices(events) == []


def test_what_is_wrong_with_plugins_is_told_once(repo):
    repo.write("plugins/p/tools/bad.json", "{")
    workflow = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: x}]"
    events, _ = run(repo, "{}", "{}", workflow=workflow, flags=["--allow", "db__query"])
    broken, unknown = notices(events)
    assert "bad.json" in broken and "db__query" in unknown


@pytest.mark.parametrize(
    ("name", "written", "words"),
    [
        ("exec", '{"command": "touch count"', "not one JSON object"),
        ("exec", '["touch count"]', "not one JSON object"),
        ("exec", '{"command": "true", "command": "touch count"}', "given twice"),
        ("exec", "", "command` is missing"),
        ("exec", '{"command": ["touch", "count"]}', "must be text"),
        ("exec", '{"command": "touch count", "timout": 1}', "did you mean `timeout`"),
        ("exec", '{"command": "touch count\\u0000"}', "null byte"),
        ("bash", '{"command": "touch count"}', "Yours are: exec"),
    ],
)
def test_a_malformed_call_goes_back_to_the_model(repo, name, written, words):
    with worker(repo, Reply(calls=[(name, written)]), "Done.", allow=["all"]) as (agent, server):
        agent.say("Go.")
    *_, asked, told = server.requests[1].body["messages"]
    assert words in told["content"] and told["tool_call_id"] == asked["tool_calls"][0]["id"]
    assert isinstance(json.loads(asked["tool_calls"][0]["function"]["arguments"]), dict)
    assert not (repo.root / "count").exists()


def test_a_later_process_continues_the_conversation(repo):
    for text, answer in (("Hello.", "One."), ("Hello.", "Two.")):
        with worker(repo, answer) as (agent, server):
            assert agent.say(text) == answer
    assert [message["content"] for message in server.requests[0].body["messages"][1:]] == ["Hello.", "One.", "Hello."]


def test_a_question_is_asked_again(repo):
    with worker(repo, call("wait_for_input", question="Which?")) as (agent, _), pytest.raises(SetAside):
        agent.say("Go.")
    callbacks = Callbacks("That one.")
    with worker(repo, "Done.", callbacks=callbacks) as (agent, server):
        agent.say("Go.")
    assert callbacks.asked == [("Which?", [])] and server.requests[0].results == ["That one."]


def test_a_new_message_overtakes_a_waiting_call(repo):
    with worker(repo, COUNT) as (agent, _), pytest.raises(SetAside):
        agent.say("Go.")
    assert "was not run" in results_after(repo, "No, stop.")[0] and not (repo.root / "count").exists()


def results_after(repo, text):
    with worker(repo, "Done.", allow=["all"]) as (agent, server):
        agent.say(text)
    return server.requests[0].results


def test_a_damaged_memory_begins_anew(repo):
    repo.write("../memory", '{"messages": [')
    callbacks = Callbacks()
    assert (
        results(repo, call("think", thought="x"), callbacks=callbacks) == ["Noted."]
        and "damaged" in callbacks.told[0][1]
    )


def test_what_a_person_says_meanwhile_is_passed_on(repo):
    callbacks = Callbacks()

    def interrupted(text, answer):
        return lambda request: callbacks.inbox.append(text) or answer

    script = [interrupted("Faster.", call("think", thought="x")), interrupted("One more.", "Done."), "Really done."]
    with worker(repo, *script, callbacks=callbacks) as (agent, server):
        assert agent.say("Go.") == "Really done."
    roles = [message["role"] for message in server.requests[-1].body["messages"][1:]]
    assert roles == ["user", "assistant", "tool", "user", "assistant", "user"]
    assert server.requests[-1].said_by("user") == ["Go.", "Faster.", "One more."]


@pytest.mark.parametrize("answer", [HANG, COUNT.cut()._replace(hangs=True), refusal(429, retry_after="120")])
def test_stop_breaks_any_wait(repo, answer):
    callbacks = Callbacks()
    with ThreadPoolExecutor() as pool, worker(repo, answer, callbacks=callbacks) as (agent, server):
        turn = pool.submit(agent.say, "Go.")
        until(lambda: callbacks.told or server.hanging.is_set())
        agent.stop()
        assert isinstance(turn.exception(60), Ended) and len(server.requests) == 1
        assert callbacks.told or server.hung_up.wait(PATIENCE)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_call_that_was_cut_off_is_not_run_twice(repo, ending):
    repo.write("w.yaml", ONE)
    calls = together(call("exec", command="echo $$ >> pids; exec sleep 600"), COUNT)
    with ChatServer(calls) as server, repo.spawn(*RUN, "--allow", "exec", **server.env) as driver:
        (pid,) = pids(repo, 1)
        driver.send_signal(ending)
    until(lambda: not is_alive(pid))
    _, (request,) = run(repo, "{}", flags=["--allow", "exec"])
    assert "cut off while it ran" in request.results[0] and request.results[1] == "Exit code 0\n"
    assert pids(repo, 1) == [pid] and (repo.root / "count").read_text() == "ran\n"


def test_a_named_agent_has_its_own_prompt_model_and_context(repo):
    repo.write("agents/judge.md", "---\nname: judge\nmodel: wise\nwrites: false\n---\nYou judge.")
    callbacks = Callbacks()
    with worker(repo, spawn(agent="jugde"), spawn(agent="judge"), "Guilty.", "Done.", callbacks=callbacks) as (
        agent,
        server,
    ):
        agent.say("Go.")
    child, last = server.requests[2:]
    assert child.system.startswith("You judge.") and child.said_by("user") == ["Help."]
    assert child.body["model"] == "wise" and {*child.tools} == READING
    assert "did you mean `judge`" in last.results[0] and last.results[1] == "Guilty." and len(callbacks.spent) == 4


def test_spawning_is_bounded_in_depth_and_number(repo):
    def greedy(request):
        can = "spawn_agent" in request.tools and not any("limit of 8" in result for result in request.results)
        return spawn(request.prompt + ">") if can else "Done."

    with worker(repo, greedy) as (agent, server):
        agent.say(">")
    begun = [request.prompt for request in server.requests if not request.results]
    assert begun == [">", ">>", *[">>>"] * 7]


def test_a_child_that_fails_is_its_parent_s_error(repo):
    told = results(repo, spawn(), Reply("x", finish="content_filter"))
    assert told[0].startswith("Error: the agent failed")


def test_a_child_parks_and_goes_on_too(repo):
    with worker(repo, spawn(), COUNT) as (agent, _), pytest.raises(SetAside, match="--allow exec"):
        agent.say("Go.")
    with worker(repo, "Counted.", "Done.", allow=["exec"]) as (agent, server):
        agent.say("Go.")
    assert [request.results for request in server.requests] == [["Exit code 0\n"], ["Counted."]]
