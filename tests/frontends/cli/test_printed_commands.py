"""Every command that the engine prints works in a real shell, from outside a root with an awkward name."""

import os
import re
import shlex
import sys

import pytest

from harness import CHECKOUT, Repo, at

GATE = "{id: g, type: gate, options: [{id: go, to: end}, {id: say, to: end, input: why}, {id: nap, pause: true}]}"
WORK = "{id: a, instruction: Work, retries: 0}"


class Afar(Repo):
    """Each call is made from the folder above the root, with --root."""

    def raw(self, *args, **options):
        return super().raw("--root", self.root.name, *args, cwd="..", **options)

    def shell(self, command, stdin=""):
        outcome = super().shell(f"cd .. && {command}", stdin)
        assert outcome.code == 0, (command, outcome)
        return outcome


@pytest.fixture
def far(tmp_path):
    return Afar(tmp_path.resolve() / "Ann's $HOME project é")


def hinted(reply):
    commands = re.findall(r"`([^`]*maestroctl[^`]*)`", reply["error"]["hint"])
    assert commands, reply
    return commands


def shown(far):
    """The commands in `status`, as a person would copy them."""
    return [line.strip() for line in far.raw("status", "--slug", "s").stdout.splitlines() if " --slug s" in line]


def test_the_reply_of_each_action(far):
    steps = f"""[
        {{id: w, instruction: Work, next: l}}, {{id: l, instruction: Lead, execution: lead, next: s}},
        {{id: s, type: script, run: make, next: g}}, {GATE}]"""
    action = far.start(f"nodes: [{{id: p, type: parallel, branches: [{{id: b, steps: {steps}}}]}}]")
    for kind, more, stdin in [
        ("run_agent", "", "Done.\n{}"),
        ("run_lead", "", "{}"),
        ("run_script", " --exit-code 1", "log"),
        ("ask_gate", "", "skip\n"),
        ("ask_gate", "", "say\n"),
        ("ask_input", "", "because\n"),
    ]:
        assert action["action"] == kind
        action = far.shell(action["reply"] + more, stdin).json
    assert action["action"] == "done"


def test_a_reply_repeats_exec_and_serial(repo):
    assert {"--exec", "--serial"} <= set(repo.start(f"nodes: [{WORK}]", "--exec", "--serial")["reply"].split())
    assert not {"--exec", "--serial"} & set(repo.verb("next")["reply"].split())


def test_resume(far):
    far.start(f"nodes: [{GATE}]")
    at(far.shell(far.choose("g", "nap")["resume"]).json, "g", "ask_gate")


@pytest.mark.parametrize("on_path", [True, False])
def test_a_reply_names_the_installed_command_that_was_started(repo, on_path):
    repo.write(
        "my bin/maestroctl", f"import sys; sys.path[0] = {str(CHECKOUT)!r}; import maestroctl.__main__ as m; m.run()"
    )
    repo.write("w.yaml", f"nodes: [{WORK}]")
    program = repo.root / "my bin/maestroctl"
    path = shlex.quote(str(program.parent) if on_path else os.defpath)
    started = repo.shell(f"PATH={path} {shlex.join([sys.executable, str(program)])} init --slug s --workflow w.yaml")
    assert shlex.split(started.json["reply"])[0] == ("maestroctl" if on_path else str(program))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("nonsense", 2),
        ("next --nonsense", 2),
        ("reset --slug s", 2),
        ("next --slug t", 3),
        ("init --slug s --workflow fix", 3),
        ("repair --slug s --ours", 3),
        ("complete --slug s --step g", 4),
        ("complete --slug s --step nowhere", 4),
        ("reset --slug s --step g", 4),
    ],
)
def test_the_hint_of_a_refusal(far, line, code):
    far.start(f"nodes: [{{id: a, instruction: Work, next: g}}, {GATE}]")
    for command in hinted(far.call(*line.split(), code=code)):
        far.shell(command)


@pytest.mark.parametrize(("choice", "instruction"), [(0, "Work"), (1, "Play"), (2, "Play")])
def test_the_hints_for_an_edited_workflow(far, choice, instruction):
    far.start(f"nodes: [{WORK}]")
    far.write("w.yaml", f"nodes: [{WORK}]".replace("Work", "Play"))
    command = hinted(far.verb("next", code=3))[choice]
    assert command in "".join(shown(far))
    assert instruction in far.shell(command).json["prompt"]


@pytest.mark.parametrize("damage", [lambda path: path.write_text("oops"), lambda path: path.unlink()])
def test_the_hint_for_a_lost_ledger(far, damage):
    far.start(f"nodes: [{WORK}]")
    damage(far.ledger)
    [repair] = hinted(far.verb("init", "--workflow", "w.yaml", code=3))
    at(far.shell(far.shell(repair).json["next"]).json, "a")


@pytest.mark.parametrize(("position", "then"), [(0, "done"), (1, "done"), (2, "paused")])
def test_status_at_a_gate(far, position, then):
    far.start(f"nodes: [{GATE}]")
    assert far.shell(shown(far)[position], "typed").json["action"] == then


def test_status_when_text_is_owed(far):
    far.start(f"nodes: [{GATE}]")
    far.choose("g", "say")
    [command] = shown(far)
    assert far.shell(command, "typed").json["action"] == "done"


@pytest.mark.parametrize(("position", "then"), [(0, "run_agent"), (1, "done"), (2, "failed")])
def test_status_at_a_recovery_gate(far, position, then):
    far.start(f"nodes: [{WORK}]")
    far.fail("a")
    assert far.shell(shown(far)[position]).json["action"] == then


@pytest.mark.parametrize(
    ("position", "step"),
    [
        (0, "a"),
        (1, "b"),
    ],
)
def test_status_when_an_artifact_is_gone(far, position, step):
    far.start("nodes: [{id: a, instruction: Work, artifact: a.md, next: b}, {id: b, instruction: Work}]")
    far.write("a.md", "plan")
    far.complete("a")
    (far.root / "a.md").unlink()
    at(far.shell(shown(far)[position]).json, step, "run_agent")


@pytest.mark.parametrize(
    ("nodes", "calls", "then"),
    [
        pytest.param(WORK, [], "run_agent", id="worker"),
        pytest.param("{id: a, type: script, run: 'true'}", [], "done", id="script"),
        pytest.param(GATE, ["gate-record --step g --option nap"], "ask_gate", id="paused"),
        pytest.param(
            WORK, ["fail --step a --reason x", "gate-record --step a --option abort"], "run_agent", id="aborted"
        ),
        pytest.param(
            "{id: a, instruction: Work, next: a, max_visits: 1, on_exhausted: abort}",
            ["complete --step a"],
            "run_agent",
            id="exhausted",
        ),
        pytest.param(
            f"{{id: p, type: parallel, on_fail: abort, for_each: [x], steps: [{WORK}]}}",
            ["fail --step p[x]/a --reason x", "gate-record --step p[x]/a --option abort"],
            "run_agent",
            id="aborted in a branch",
        ),
    ],
)
def test_what_status_says_to_type_next(far, nodes, calls, then):
    far.start(f"nodes: [{nodes}]")
    for line in calls:
        far.verb(*line.split())
    [command] = shown(far)
    assert far.shell(command).json["action"] == then
