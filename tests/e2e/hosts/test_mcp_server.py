"""Our MCP client calls a server that is written with the protocol's official package."""

import sys

import pytest

from headless.plugins.plugged import Started, write_servers
from maestroctl.system.processes import tree

SERVER = '''
from mcp.server import MCPServer

server = MCPServer("sums")


@server.tool()
def divide(a: int, b: int) -> float:
    """Divide a by b."""
    return a / b


server.run()
'''


def test_we_call_its_tools(repo):
    pytest.importorskip("mcp")
    repo.write("plugins/p/server.py", SERVER)
    write_servers(repo, sums={"command": sys.executable, "args": ["./server.py"]})
    with tree.supervised() as processes:
        started = Started(repo, processes)
        [tool] = started.tools.values()
        assert (tool.name, tool.description, tool.parameters["required"]) == (
            "sums__divide",
            "Divide a by b.",
            ["a", "b"],
        )
        assert "divide" in started.failure("sums__divide", a=1, b=0)
        assert started.call("sums__divide", a=6, b=4) == "1.5"
