"""`run` with the real Claude Code, Codex and OpenCode as its runtime, against a scripted model."""

import json
import signal
import subprocess
import time

import pytest
from actors import INPUTS, WORK
from headless_stage import RUNTIMES, Stage, in_the_jail, other_processes
from model_server import TOKENS_IN, TOKENS_OUT, Refusal
from programs import KEY

from harness import CHECKOUT, Repo

HOSTS = {"claude": "claude-code", "codex": "codex", "opencode": "opencode"}
MODELS = {"claude": "claude-sonnet-5-6", "codex": "dear", "opencode": "local/dear"}
EDITORS = {"Edit", "Write", "NotebookEdit", "edit", "write", "apply_patch"}
OWN_RULES = {  # the project forbids `touch`, and for OpenCode allows every other command
    "claude": (".claude/settings.local.json", '{"permissions": {"deny": ["Bash(touch:*)"]}}'),
    "codex": (".codex/rules/own.rules", 'prefix_rule(pattern=["touch"], decision="forbidden")'),
    "opencode": (".opencode/opencode.json", '{"permission": {"bash": {"*": "allow", "touch *": "deny"}}}'),
}
each_runtime = pytest.mark.parametrize("runtime", RUNTIMES)


@pytest.fixture
def shop(tmp_path):
    repo = Repo(tmp_path.resolve() / "my shöp")
    repo.write("cart.py", "def total(prices):\n    return prices[0] + sum(prices[1:])\n")
    repo.write("check.py", "from cart import total\nassert total([1, 2]) == 3\n")
    repo.git("init")
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "test@example.invalid")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open the shop")
    return repo


def role(name):
    return (CHECKOUT / f"skills/roles/{name}.md").read_text(encoding="utf-8").split("---\n", 2)[2].strip()


def files_with(text, folder):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@each_runtime
@in_the_jail
def test_fix_runs_to_its_gate_and_plain_verbs_end_it(shop, monkeypatch, runtime):
    requests, heard = {}, {}

    def worker(stage, request):
        output = ["test", "summary", "blocking"][len(requests)]
        requests[output], (command, outputs) = request, WORK[output]
        if output == "blocking":
            heard["git"] = yield from stage.shell("git diff HEAD -- cart.py; git log --oneline && git status --short")
            yield from stage.shell("git diff HEAD > by-the-reviewer")
            yield from stage.shell("git diff HEAD --output=by-the-reviewer")
        else:
            yield from stage.shell("touch forbidden")
            heard["env"] = yield from stage.shell(f"env; {command}")
        if output == "summary":
            heard["mend"] = yield "I have mended it, I think."
        yield json.dumps(outputs)

    subprocess.run(["bash", CHECKOUT / "install.sh", HOSTS[runtime], "--hooks"], cwd=shop.root, check=True)
    shop.write(*OWN_RULES[runtime])
    stage = Stage(runtime, shop, monkeypatch, worker)
    stage.env["HTTP_PROXY"] = stage.env["http_proxy"] = "http://127.0.0.1:9" * (runtime == "opencode")
    trust = ["--host-arg=--dangerously-bypass-hook-trust"] * (runtime == "codex")  # as a person does under /hooks
    inputs = [f"--input={pair}" for pair in INPUTS]
    outcome = stage.run("run", "fix", "--slug=s", "--allow=all", "--model", MODELS[runtime], *inputs, *trust)
    assert outcome.code == 5 and "`approval` waits for a person" in outcome.events[-1]["reason"], outcome
    assert other_processes() == []
    shop.choose("approval", "approve")
    shop.verb("verify", "--require=done", "--require=test")

    for request, name in zip(requests.values(), ["implementer", "implementer", "reviewer"]):
        assert role(name) in "\n".join(request.texts) and request.model == MODELS[runtime].split("/")[-1]
    assert "Your reply was refused" in heard["mend"] and len(outcome.of("mending")) == 1
    assert all(seen in heard["git"] for seen in ("+total = sum", "Open the shop", "M check.py"))
    assert not EDITORS & set(requests["blocking"].tools) and not (shop.root / "by-the-reviewer").exists()
    assert not (shop.root / "forbidden").exists()
    assert runtime == "codex" or sum("own rules forbid it" in text for text in outcome.told("notice")) == 2
    assert any("git log --oneline" in call for call in outcome.told("tool"))

    assert "MAESTRO_WORKER=" in heard["env"] and KEY not in heard["env"] and "SERVER_PASSWORD" not in heard["env"]
    assert files_with(KEY, shop.root) == []

    answers = {"reproduce": 3, "fix": 4, "review": 4}
    for event in outcome.of("finished"):
        count = answers.pop(event["step"])
        assert (event["input_tokens"], event["output_tokens"]) == (count * TOKENS_IN, count * TOKENS_OUT)
        assert event.get("cost_usd") == (None if runtime == "codex" else pytest.approx(count * 0.0003))
    assert not answers


IN_A_WORKTREE = """
    nodes:
      - {id: build, instruction: Build it., agent: implementer, effort: high, isolate: {branch: built}, retries: 0}
"""


@each_runtime
@in_the_jail
def test_a_worker_in_a_worktree_outlasts_a_401_and_sigterm_and_commits(shop, monkeypatch, runtime):
    note, heard = shop.root / ".maestro/note", {}

    def worker(stage, request):
        heard["effort"] = request.effort
        while stage.is_locked_out:
            yield Refusal(401)
        heard["resumed"] = yield next(stage.shell("tail -f /dev/null"))
        yield from stage.program.create(note)
        yield from stage.program.create(next(shop.root.glob(".maestro/local/worktrees/s/*/.git")).with_name("new"))
        yield from stage.shell("git add new && git commit -m 'Add what is new'")
        yield from stage.shell(f"python3 -c \"open('{shop.root}/.git/hooks/pre-push', 'w')\"")
        yield "{}"

    shop.write("w.yaml", IN_A_WORKTREE)
    stage = Stage(runtime, shop, monkeypatch, worker)
    run = ["run", "w.yaml", "--slug=s", "--model", MODELS[runtime]]

    stage.is_locked_out = True
    outcome = stage.run(*run)
    assert outcome.code == 3 and "Log in with" in outcome.events[-1]["error"]["hint"], outcome

    stage.is_locked_out = False
    driver = stage.spawn(*run, "--allow=exec")
    while "tail" not in other_processes():
        assert driver.poll() is None, stage.finish(driver)
        time.sleep(0.05)
    driver.send_signal(signal.SIGTERM)
    assert stage.finish(driver).code == 130 and other_processes() == []

    outcome = stage.run(*run)
    assert outcome.code == 0, outcome
    assert len(stage.conversations) == 1 and "Build it." in heard["resumed"] and heard["effort"] == "high"
    assert note.exists() and shop.git("log", "-1", "--format=%s", "built") == "Add what is new\n"
    assert not (shop.root / ".git/hooks/pre-push").exists()
    denials = [text for text in outcome.told("notice") if text.endswith("`--allow exec` permits it")]
    assert len(denials) == (runtime != "codex")  # whose sandbox denies it, with no event


@each_runtime
@in_the_jail
def test_a_worker_cannot_answer_a_gate_by_the_shell_or_over_mcp(shop, monkeypatch, runtime):
    heard = []

    def worker(stage, request):
        heard.append((yield from stage.shell("./maestro gate-record --slug s --step g --option go")))
        if runtime == "codex":  # the only one that keeps its environment from a server
            heard.append((yield from stage.program.mcp("gate-record", {"slug": "s", "step": "g", "option": "go"})))
        yield "{}"

    subprocess.run(["bash", CHECKOUT / "install.sh", HOSTS[runtime], "--mcp"], cwd=shop.root, check=True)
    assert shop.raw("trust", "--yes").code == 0  # the installed server is not the engine that this test runs
    shop.start("nodes: [{id: g, type: gate, prompt: q, options: [{id: go, to: end}]}]")
    shop.write("other.yaml", "nodes: [{id: a, instruction: x}]")
    outcome = Stage(runtime, shop, monkeypatch, worker).run("run", "other.yaml", "--slug=other", "--allow=all")
    assert outcome.code == 0 and heard and all("not_a_person" in text for text in heard), (outcome, heard)
    assert shop.status()["cursors"] == ["g"]


@in_the_jail
def test_an_opencode_reviewer_cannot_empty_a_file_with_a_bare_redirection(shop, monkeypatch):
    heard = []

    def worker(stage, request):
        heard.append((yield from stage.shell("> cart.py")))
        yield json.dumps({"summary": "Fine."})

    shop.write("w.yaml", "nodes: [{id: review, instruction: Review it., agent: reviewer, retries: 0}]")
    outcome = Stage("opencode", shop, monkeypatch, worker).run("run", "w.yaml", "--slug=s")
    assert "def total" in (shop.root / "cart.py").read_text()
    assert outcome.code == 0 and "Not run" in heard[0], outcome
