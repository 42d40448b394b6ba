"""The protocol's official client drives `fix`, in each era. It needs a newer Python than the engine does."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import MAESTROCTL, at

RESULTS = {
    "reproduce": {"test": "test_empty", "cause": "It takes the first item."},
    "fix": {"summary": "Use sum."},
    "review": {"blocking": False, "findings": ""},
}


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_it_drives_fix_to_the_end(repo, mode, version):
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(command=MAESTROCTL[0], args=[*MAESTROCTL[1:], "mcp"], cwd=repo.root)

    async def drive():
        async with mcp.Client(server, mode=mode) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, {"slug": "s", **arguments})
                reply = json.loads(result.content[0].text)
                assert result.is_error == ("error" in reply)
                return repo.shell(reply["command"]).json if reply.get("action") == "run_script" else reply

            assert client.protocol_version == version
            assert {"init", "complete", "gate-record"} <= {tool.name for tool in (await client.list_tools()).tools}
            action = await call("init", workflow="fix", input=["bug=It crashes", "test_command=test -e fix"])
            assert (await call("complete", step="reproduce", outputs={}))["error"]["code"] == "bad_outputs"
            for step, outputs in RESULTS.items():
                if step != "review":
                    repo.write(step, "")
                action = await call("complete", step=step, claim=at(action, step)["claim"], outputs=outputs)
            return await call("gate-record", step="approval", claim=at(action, "approval")["claim"], option="approve")

    with ThreadPoolExecutor() as thread:  # Playwright may hold this thread's event loop
        done = thread.submit(asyncio.run, drive()).result()
    assert (done["outputs"]["test"], done["outputs"]["summary"]) == ("test_empty", "Use sum.")
    repo.verb("verify", "--require", "done", "--require", "test")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_it_asks_the_person_itself(repo, mode):
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(command=MAESTROCTL[0], args=[*MAESTROCTL[1:], "mcp"], cwd=repo.root)
    repo.start("nodes: [{id: g, type: gate, options: [{id: ship, input: remark, via: host, to: end}]}]")
    said = iter([None, "ship", "Well done"])

    async def person(context, form):
        answer = next(said)
        return mcp.types.ElicitResult(action="accept" if answer else "decline", content={"answer": answer})

    async def ask_twice():
        async with mcp.Client(server, mode=mode, elicitation_callback=person) as client:
            return [json.loads((await client.call_tool("answer", {"slug": "s"})).content[0].text) for _ in range(2)]

    with ThreadPoolExecutor() as thread:
        declined, answered = thread.submit(asyncio.run, ask_twice()).result()
    assert (declined["error"]["code"], answered["action"]) == ("not_answered", "done")
    assert [(gate["input"], gate["via"]) for gate in repo.status()["gates"]] == [("Well done", "host")]
