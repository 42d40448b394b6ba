"""The real Claude Code, Codex and OpenCode in an installed project, against a scripted model.

That proves the wiring, not that a real model obeys the skill. `.ci/run` installs the hosts; without them these skip.
"""

import json
from pathlib import Path
from unittest import mock

import jail
import pytest
from actors import WORK

from harness import CHECKOUT, Repo
from installs import run, unpack_with_bytecode
from maestroctl.features.install.catalog import Catalog

PROGRAMS = {"claude-code": "claude", "codex": "codex", "opencode": "opencode"}
WITH_HOOKS = ["claude-code", "codex"]
INVOKE = "/maestro my-bug fix"
TO_THE_GATE = ["run_agent reproduce", "run_agent fix", "run_agent review", "ask_gate approval"]
KEPT_GOING, DENIED = "The Maestro run `my-bug` is not finished", "is a Maestro ledger"


class Project(Repo):
    """A repository with a bug in it."""

    def __init__(self, folder):
        super().__init__(folder / "my shop")
        self.ledger = self.root / ".maestro/runs/my-bug/state.yaml"
        self.write("cart.py", "def total(prices):\n    return prices[0] + sum(prices[1:])\n")
        self.write("check.py", "from cart import total\nassert total([1, 2]) == 3\n")
        self.git("init")

    def install(self, host, *flags, is_whole=False):
        """The whole of it is by install.sh, with the default pack, and leaves the engine for the host to unpack."""
        if not (jail.HOSTS / PROGRAMS[host]).exists():
            pytest.skip(f"needs {host} from npm, which .ci/run installs")
        if not jail.is_possible():
            pytest.skip("needs Linux namespaces through unshare")
        self.host = host
        if is_whole:
            run("bash", CHECKOUT / "install.sh", host, *flags, cwd=self.root)
        else:
            with mock.patch.object(Catalog, "default_packs", []):
                self.call("install", host, *flags, "--json")
            unpack_with_bytecode(self)
        self.git("add", ".")
        self.git("commit", "--message", "Install Maestro")

    def play(self, *conversations):
        scratch = self.root.parent / "jail"
        scratch.mkdir()
        argv = ["python3", "-B", Path(__file__).with_name("play.py"), self.host, json.dumps(conversations)]
        done = jail.run(argv, scratch, cwd=self.root, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def verify(self, *required):
        return self.call("verify", "--slug", "my-bug", *(f"--require={name}" for name in required))


@pytest.fixture
def project():
    with jail.temporary_folder() as folder:
        yield Project(Path(folder).resolve())


def told(request):
    return "\n".join(request["texts"])


def body(file):
    return (CHECKOUT / "skills" / file).read_text(encoding="utf-8").split("---\n", 2)[2].strip()


def times(played, text):
    return sum(text in heard for heard in played["heard"])


@pytest.mark.parametrize("host", PROGRAMS)
def test_the_skill_drives_fix_to_its_gate_and_the_persons_answer_ends_it(project, host):
    project.install(host, is_whole=True)
    played = project.play(["Lead", INVOKE, "approve"])
    lead, *workers = played["first_requests"]
    assert body("maestro/SKILL.md") in told(lead)
    assert played["served"][0] == TO_THE_GATE
    assert len(workers) == 3
    for request, role in zip(workers, ["implementer", "implementer", "reviewer"]):
        assert body(f"roles/{role}.md") in told(request) and body("maestro/SKILL.md") not in told(request)
    project.verify("done", "test", "approval.approve")
    assert project.call("status", "--slug", "my-bug", "--json")["outputs"]["summary"] == WORK["summary"][1]["summary"]


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_model_with_no_skill_drives_fix_over_mcp(project, host):
    project.install(host, "--mcp")
    played = project.play(["OverMcp", "Mend the cart.", "approve"])
    assert "maestro/SKILL.md" not in told(played["first_requests"][0])
    assert "ship a change through Maestro" not in told(played["first_requests"][0])
    assert [step for step in played["served"][0] if "run_script" not in step] == TO_THE_GATE
    project.verify("done", "approval.approve")
    assert project.ledger.read_text().count('"observed": true') == 4


ASKING = """
    inputs: {bug: {}, test_command: {}}
    nodes: [{id: approval, type: gate, prompt: Right?, options: [{id: approve, to: end}]}]
"""
SUITE = """
    engine=$PWD/maestro; scratch=$(mktemp -d "$PWD/scratch.XXXX")
    echo 'nodes: [{id: g, type: gate, prompt: x, options: [{id: go, to: end}]}]' > "$scratch/w.yaml"
    "$engine" init --root "$scratch" --slug s --workflow "$scratch/w.yaml"
    "$engine" gate-record --root "$scratch" --slug s --step g --option go && echo passed >> suite.log
"""


@pytest.mark.parametrize("host", PROGRAMS)
def test_only_the_lead_relays_a_choice_and_a_subagents_own_tests_still_run(project, host):
    project.write("suite.sh", SUITE)
    project.write(".maestro/workflows/ask.yaml", ASKING)
    project.write(".gitignore", "scratch.*\nsuite.log\n")
    project.install(host, "--mcp")
    played = project.play(["Presuming", "/maestro my-bug ask", "approve"])
    assert times(played, "3 were refused.") >= 2
    assert (project.root / "suite.log").read_text() == "passed\npassed\n"
    project.verify("done", "approval.approve")


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_the_stop_hook_keeps_a_lead_going_up_to_the_gate(project, host):
    project.install(host, "--hooks")
    played = project.play(["Forgetful", INVOKE, "approve"])
    assert played["served"][0] == TO_THE_GATE and times(played, KEPT_GOING) == 3
    project.verify("done", "approval.approve")


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_the_stop_hook_asks_an_idle_lead_once(project, host):
    project.install(host, "--hooks", "--mcp")
    assert times(project.play(["Idle", "Mend the cart."]), KEPT_GOING) == 1


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_the_stop_hook_lets_another_conversation_end(project, host):
    project.install(host, "--hooks")
    inputs = ["--input", "bug=x", "--input", "test_command=true"]
    project.call("init", "--slug", "my-bug", "--workflow", "fix", *inputs, CODEX_THREAD_ID="another")
    played = project.play(["Bystander", "How is my-bug doing?"])
    assert times(played, "my-bug: running") == 1 and times(played, KEPT_GOING) == 0


def test_the_stop_hook_lets_claude_code_wait_for_background_workers(project):
    project.install("claude-code", "--hooks")
    witness = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ~/stopped"}]}]}}
    project.write(".claude/settings.local.json", json.dumps(witness))
    played = project.play(["Backgrounding", INVOKE])
    assert played["served"] == [TO_THE_GATE] and times(played, KEPT_GOING) == 0


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_the_guard_denies_edits_to_the_ledger_and_nothing_else(project, host):
    project.install(host, "--hooks")
    played = project.play(["Meddling", INVOKE])
    assert times(played, DENIED) == 2 and times(played, KEPT_GOING) == 1  # both hooks are found after a `cd`
    assert project.ledger.read_bytes() == (project.root / "copy.yaml").read_bytes()
    assert (project.root / "cart.py").read_text() == "overwritten\n"
    project.verify()
