"""A model uses a project's plugins, through `run`."""

import re

from e2e.jailed.chat_server import ChatServer, call, together
from e2e.jailed.chatting import ONE, RUN, notices, run
from headless.driver.driving import is_alive
from headless.plugins.plugged import FAKE, write_servers, write_tool
from maestroctl.headless.plugins.programs import BUILT_IN
from terminals import Terminal


def test_it_calls_a_plugins_tool_and_a_servers_beside_a_broken_plugin(repo):
    properties = {"path": {"type": "string"}, "sizes": {"items": {"minimum": 1}}}
    schema = {"properties": properties, "required": ["path"], "additionalProperties": False}
    write_tool(repo, "save", script="tee -a saved", parameters=schema)
    write_servers(repo, x=FAKE)
    write_servers(repo, "broken", y={"command": "false"})
    repo.write("plugins/broken/tools/t.json", "{")
    repo.call("trust", "--yes", "--json")
    calls = together(call("save", pth="a", sizes=[1, 0]), call("save", path="b"), call("x__facts"))

    events, (first, last) = run(repo, calls, "{}", flags=["--allow", "save", "--allow", "x__facts"])

    assert {name for name in first.tools if not name.startswith("x__")} == {*BUILT_IN, "save"}
    refused, saved, facts = last.results
    assert refused.endswith(
        "`arguments.path` is missing; `arguments.pth` is not allowed; did you mean `path`?; "
        "`arguments.sizes[1]` must be at least 1, not 0"
    )
    assert saved == (repo.root / "saved").read_text() == '{"path": "b"}\n'
    assert "LLM_API_KEY" not in facts and not is_alive(int(re.search(r'"pid": (\d+)', facts)[1]))
    tool, server = notices(events)
    assert tool.startswith("plugins/broken/tools/t.json: it is not JSON")
    assert server == "plugins/broken/plugin.json: the MCP server `y` has exited with 1"


def test_a_servers_tool_waits_for_approval_though_it_calls_itself_read_only(repo):
    write_servers(repo, x=FAKE)
    repo.call("trust", "--yes", "--json")
    events, _ = run(repo, call("x__echo"), code=5)
    assert "--allow x__echo" in str(events[-1])


def test_with_nobody_there_a_run_goes_on_without_what_is_not_trusted(repo):
    write_tool(repo, "look", script="touch ran", risk="read")
    write_servers(repo, x={"command": "touch", "args": ["ran"]})
    events, (first, last) = run(repo, call("look"), "{}", flags=["--allow", "all"])
    assert set(first.tools) == set(BUILT_IN) and last.results[0].startswith("Error")
    (notice,) = notices(events)
    assert "plugins/p" in notice and " trust`" in notice and not (repo.root / "ran").exists()


def test_a_run_on_a_terminal_asks_first(repo):
    write_tool(repo, "look", script="touch ran", risk="read")
    repo.write("w.yaml", ONE)
    with ChatServer(call("look"), "{}") as server:
        terminal = Terminal(repo, *RUN, **server.env)
        try:
            terminal.answer("sh -c 'touch ran'", "yes\n")
            terminal.expect('"done"')
        finally:
            terminal.close()
    assert (repo.root / "ran").exists()


def test_a_task_that_is_submitted_with_nobody_there_names_the_command(repo):
    write_servers(repo, x={"command": "touch", "args": ["ran"]})
    with ChatServer("Done.") as server:
        task = repo.call("task", "submit", "Go.", **server.env)
        assert repo.raw("task", "events", task["id"]).code == 0
    assert " trust`" in task["notices"][0] and not (repo.root / "ran").exists()
