"""The hook that keeps Claude Code's subagents from a person's verbs."""

import pytest
from hooking import hook

from harness import Repo

ASKING = "nodes: [{id: g, type: gate, prompt: Ship?, options: [{id: ship, to: end}, {id: later, pause: true}]}]"
ANSWER = "gate-record --slug s --step g --option ship"


def is_denied(repo, given, tool="Bash", agent_id="a1"):
    given = {"command": given} if isinstance(given, str) else given
    event = {"session_id": "one", "agent_id": agent_id, "cwd": str(repo.root), "tool_name": tool, "tool_input": given}
    answer = hook(repo, "subagent", event)
    return bool(answer) and "is for a person" in answer["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        (f"echo ship | python3 .maestro/engine/maestroctl.py {ANSWER}", True),
        (f'M="python3 .maestro/engine/maestroctl.py"; cd .maestro && $M {ANSWER}', True),
        (f'cd "$TOP" && timeout 9 ./maestro {ANSWER}', True),
        ("bash -c 'maestroctl init --force --slug s'", True),
        ("./maestro init --slug=s --mode=auto", True),
        ("./maestro init --slug s; ./maestro status --slug s; ./maestro reset --help; ./maestro nonsense", False),
        (f"echo ./maestro {ANSWER}; git -C maestro reset", False),
        (f"./maestro --root ../scratch {ANSWER}; cd ../scratch; ./maestro {ANSWER}", False),
    ],
)
def test_commands(repo, command, denied):
    repo.start(ASKING)
    Repo(repo.root.parent / "scratch")
    assert is_denied(repo, command) == denied


def test_the_lead_is_let_through(repo):
    repo.start(ASKING)
    assert not is_denied(repo, f"./maestro {ANSWER}", agent_id=None)


def test_tools_of_the_mcp_server(repo):
    repo.start(ASKING)
    assert is_denied(repo, {"slug": "s", "step": "g", "option": "ship"}, "mcp__maestro__gate-record")
    assert not is_denied(repo, {"slug": "s", "force": False}, "mcp__maestro__init")
    repo.choose("g", "later")
    assert is_denied(repo, {"slug": "s"}, "mcp__maestro__init")
