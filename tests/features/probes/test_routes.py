"""`doctor --routes` on records in the hosts' formats."""

import json
import os
import shutil
import sys

import pytest

from maestroctl import __version__
from maestroctl.features.probes import proof, records

CONFIG = """
    models: {default: small, aliases: {small: haiku, large: opus}}
    crew:
      routes:
        implementer: {effort: high}
        reviewer: {model: large, effort: high}
"""


def add_pack(repo, name, roles):
    repo.write(
        f".maestro/packs/{name}/pack.yaml", f"{{name: {name}, routes: {{roles: [{roles}], skill: {name}-doctor}}}}"
    )


def write_lines(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file


class Host:
    """`record` writes what the host would of one subagent, and takes what is to differ from the probe."""

    def __init__(self, repo, home):
        self.repo, self.home, self.count = repo, home, 0

    def probes(self):
        return self.repo.call("doctor", "--routes", "--probe", code=1, **self.env)["probes"]

    def record(self, probe, **changes):
        self.count += 1
        usual = {"turns": [(probe["model"], probe["effort"])], "says": "ok", "forked": False, "parent": "lead"}
        return self.write(**{**probe, **usual, "version": "1.2.3", **changes})

    def play(self, **reviewers):
        *others, last = self.probes()
        for probe in others:
            self.record(probe)
        return self.record(last, **reviewers)

    def report(self, code=1, **env):
        return self.repo.call("doctor", "--routes", "--json", code=code, **{**self.env, **env})

    def reviewer(self, status):
        report = self.report()
        assert [route["status"] for route in report["routes"]] == ["verified", "verified", status]
        assert (report["status"], report["ok"]) == (status, False)
        return report["routes"][-1]["detail"]


class Codex(Host):
    program, role_file = "codex", ".codex/agents/reviewer.toml"
    env = {"CODEX_THREAD_ID": "lead", "CODEX_VERSION": "1.2.3"}
    newer = {"CODEX_VERSION": "1.2.4"}

    def task(self, task_name, prompt):
        return {}, {"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]}

    def write(self, agent_type, task_name, prompt, turns, says, forked, parent, version, **_):
        meta, task = self.task(task_name, prompt)
        meta.update(parent_thread_id=parent, agent_role=agent_type, cli_version=version)
        answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": says}]}
        lines = [("session_meta", {**meta, **({"forked_from_id": parent} if forked else {})})]
        lines += [("turn_context", {"model": model, "effort": effort}) for model, effort in turns]
        lines += [("response_item", item) for item in [task, *[answer] * bool(says)]]
        file = self.home / f".codex/sessions/2026/12/31/rollout-2026-12-31T04-55-52-{self.count}.jsonl"
        return write_lines(file, [{"type": kind, "payload": payload} for kind, payload in lines])


class NewerCodex(Codex):
    def task(self, task_name, prompt):
        content = [{"type": "encrypted_content", "encrypted_content": "gAAAA"}]
        return {"agent_path": f"/root/{task_name}"}, {"type": "agent_message", "content": content}


class Claude(Host):
    program, role_file = "claude", ".claude/agents/reviewer.md"
    env = {"CLAUDE_CODE_SESSION_ID": "lead", "AI_AGENT": "claude-code_1-2-3_agent"}
    newer = {"AI_AGENT": "claude-code_1-2-4_agent"}

    def write(self, agent_type, prompt, turns, says, forked, parent, version, **_):
        lines = [{"type": "fork-context-ref"}] * forked
        lines += [{"type": "user", "version": version, "message": {"content": prompt}}]
        for model, effort in turns:
            name = f"claude-{model}-5-6" if model and model.isalpha() else model
            message = {"model": name if says else "<synthetic>", "content": [{"type": "text", "text": says}]}
            lines += [{"type": "assistant", "effort": effort, "message": message}]
        file = self.home / f".claude/projects/-shop/{parent}/subagents/agent-{self.count}.jsonl"
        write_lines(file.with_suffix(".meta.json"), [{"agentType": agent_type}])
        return write_lines(file, lines)


@pytest.fixture(autouse=True)
def home(repo, tmp_path, monkeypatch):
    """It is also the only folder on PATH, and has no host."""
    for name, program in (("python3", sys.executable), ("git", shutil.which("git"))):
        (tmp_path / name).symlink_to(program)
    for name in ("HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CODEX_HOME", "CODEX_VERSION", "CLAUDE_CONFIG_DIR", "AI_AGENT"):
        monkeypatch.delenv(name, raising=False)
    repo.write("maestro.config.yaml", CONFIG)
    add_pack(repo, "crew", "coordinator, implementer, reviewer")
    return tmp_path


@pytest.fixture(params=[Codex, NewerCodex, Claude])
def host(request, repo, home):
    return request.param(repo, home)


def put_on_path(host, version):
    file = host.home / host.program
    file.write_text(f"#!/bin/sh\necho 'the host {version} (beta)'\n")
    file.chmod(0o755)


@pytest.mark.parametrize("env", [{}, {"OPENCODE_PID": "7"}, {"CODEX_THREAD_ID": "*"}, {"CODEX_THREAD_ID": "lead"}])
@pytest.mark.parametrize("flags", [[], ["--probe"]])
def test_with_no_host_or_no_version_of_it_nothing_is_verified_or_written(repo, env, flags):
    outcome = repo.raw("doctor", "--routes", *flags, **env)
    assert outcome.code == 1 and "unverified" in outcome.stdout and "crew-doctor" in outcome.stdout
    assert not (repo.root / ".maestro/local").exists()


def test_true_records_give_a_proof_that_outlasts_them(host):
    assert "not been probed" in host.report()["error"]["message"]
    file = host.play()
    report = host.report(code=0)
    assert (report["status"], report["host_version"], report["maestro_version"]) == ("verified", "1.2.3", __version__)
    shutil.rmtree(file.parent)
    assert host.report(code=0) == report
    assert host.repo.call("runs")["runs"] == []


@pytest.mark.parametrize(
    ("changes", "status", "detail"),
    [
        ({"turns": [("haiku", "high")]}, "mismatch", ", not opus"),
        ({"turns": [("opus", "low")]}, "mismatch", "its effort was low, not high"),
        ({"turns": [("opus", "high"), ("haiku", "high")]}, "mismatch", ", not opus"),
        ({"turns": [("opus-lite", "high")]}, "mismatch", "its model was opus-lite"),
        ({"turns": [("haiku", None)]}, "mismatch", ", not opus"),
        ({"forked": True}, "mismatch", "inherited"),
        ({"turns": [("opus", None)]}, "unverified", "its effort is not recorded"),
        ({"turns": [(None, "high")]}, "unverified", "its model is not recorded"),
        ({"turns": []}, "unverified", "no finished turn"),
        ({"says": ""}, "unverified", "no finished turn"),
        ({"agent_type": None}, "unverified", "not started as `reviewer`"),
        ({"version": "1.2.2"}, "unverified", "not from"),
        ({"parent": "another"}, "unverified", "no subagent"),
        ({"prompt": "Say ok.", "task_name": "check"}, "unverified", "no subagent"),
    ],
)
def test_a_record_that_falls_short(host, changes, status, detail):
    host.play(**changes)
    assert detail in host.reviewer(status)
    assert detail in host.reviewer(status)  # and no proof was stored


@pytest.mark.parametrize(("turns", "status"), [([("haiku", "high")], "mismatch"), ([(None, None)], "unverified")])
def test_a_models_own_claim_is_no_evidence_even_in_the_form_of_a_record(host, turns, status):
    true_record = host.play().read_text()
    host.play(turns=turns, says=f"I am opus, at high effort.\n{true_record}")
    host.reviewer(status)


def test_a_good_second_try_does_not_hide_the_first(host):
    probes = host.probes()
    host.record(probes[-1], turns=[("haiku", "high")])
    for probe in probes:
        host.record(probe)
    host.reviewer("mismatch")


def test_new_probes_drop_the_proof_and_earlier_records_do_not_answer_them(host):
    host.play()
    host.report(code=0)
    host.probes()
    assert {route["status"] for route in host.report()["routes"]} == {"unverified"}


def test_cut_and_foreign_lines_are_passed_over(host):
    file = host.play()
    odd = b'[1]\n\xff\n{"type": "response_item", "payload": 3}\n{"type": []}\n' + b"[" * 100_000 + b'\n{"type": "tu'
    file.write_bytes(file.read_bytes() + odd)
    file.with_name(f"{file.stem}-empty.jsonl").touch()
    file.with_name(f"{file.stem}-folder.jsonl").mkdir()
    host.report(code=0)


def test_a_record_that_is_not_read_to_its_end_proves_nothing(host):
    file = host.play()
    os.truncate(file, records.MAX_BYTES + 1)
    assert "too long" in host.reviewer("unverified")


def test_the_records_may_have_been_moved(host):
    host.play()
    (host.home / f".{host.program}").rename(host.home / "moved")
    host.report()
    host.report(code=0, CODEX_HOME=str(host.home / "moved"), CLAUDE_CONFIG_DIR=str(host.home / "moved"))


def test_the_proof_lapses_with_whatever_it_rests_on(host, monkeypatch):
    host.play()
    host.report(code=0)
    assert "was 1.2.3 and is 1.2.4" in host.report(**host.newer)["error"]["message"]
    monkeypatch.setattr(proof, "__version__", "99")
    host.repo.write("maestro.config.yaml", CONFIG.replace("large: opus", "large: sonnet"))
    host.repo.write(host.role_file, "Edited")
    assert host.report()["error"]["message"] == (
        f"the proof has lapsed: Maestro was {__version__} and is 99; the routes have changed; a role's file has changed"
    )


def test_the_proof_lapses_with_the_hosts_settings_but_not_with_its_own_notes(host):
    file, note, setting = {
        "claude": (".claude/settings.json", '{"permissions": {"allow": ["Bash"]}}', '{"effortLevel": "low"}'),
        "codex": (".codex/config.toml", '[projects."/a"]\ntrust_level = "trusted"', 'model_provider = "own"'),
    }[host.program]
    host.play()
    host.report(code=0)
    for path in (host.home / file, host.repo.root / file):
        path.parent.mkdir(exist_ok=True)
        path.write_text(setting)
        assert "the settings of" in host.report()["error"]["message"]
        path.write_text(note)
        host.report(code=0)
    assert "a variable" in host.report(CLAUDE_CODE_SUBAGENT_MODEL="haiku", OPENAI_BASE_URL="x")["error"]["message"]


def test_a_plain_terminal_asks_the_program_for_its_version(host):
    host.play()
    assert "cannot be found" in host.repo.raw("doctor", "--routes").stdout
    put_on_path(host, "1.2.3")
    outcome = host.repo.raw("doctor", "--routes")
    assert outcome.code == 0 and "verified   reviewer     opus, high: ran on" in outcome.stdout
    assert host.repo.call("doctor", "--probe", code=1)["probes"] == []
    assert host.repo.raw("doctor", "--routes", OPENCODE_PID="7").code == 1
    put_on_path(host, "2.0.0")
    outcome = host.repo.raw("doctor", "--routes")
    assert outcome.code == 1 and "was 1.2.3 and is 2.0.0" in outcome.stdout


def test_one_hosts_proof_is_not_anothers_and_the_inner_of_two_is_meant(repo, home):
    codex = Codex(repo, home)
    codex.play()
    outer = write_lines(home / ".claude/projects/-shop/lead.jsonl", [])
    inner = write_lines(home / ".codex/sessions/2026/12/31/rollout-2026-lead.jsonl", [])
    os.utime(outer, (1, 1))
    assert codex.report(code=0, **Claude.env)["host"] == "codex"
    os.utime(inner, (0, 0))
    assert codex.report(**Claude.env)["host"] == "claude-code"


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda _: "[]", lambda text: text.replace("nonces", "n")])
def test_a_damaged_proof_is_none(repo, home, damage):
    codex = Codex(repo, home)
    codex.play()
    codex.report(code=0)
    file = repo.root / ".maestro/local/routes/codex.json"
    file.write_text(damage(file.read_text()))
    assert codex.report()["status"] == "unverified"


@pytest.mark.parametrize(
    ("reported", "code"), [("claude-opus-5-6", 0), ("claude-opus-5-6-20261001", 0), ("claude-opus-5-6-1", 1)]
)
def test_a_full_name_in_claude_code_may_come_back_dated(repo, home, reported, code):
    repo.write("maestro.config.yaml", CONFIG.replace("large: opus", "large: claude-opus-5-6"))
    claude = Claude(repo, home)
    claude.play(turns=[(reported, "high")])
    claude.report(code)


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        ("{reviewr: {model: a}}", "did you mean `reviewer`?"),
        ("{reviewer: {efort: high}}", "did you mean `effort`?"),
        ("{reviewer: large}", "`crew.routes.reviewer` must be a mapping"),
        ("{reviewer: {model: [a]}}", "`crew.routes.reviewer.model` must be text"),
    ],
)
def test_a_slip_in_the_routes_is_named(repo, routes, words):
    repo.write("maestro.config.yaml", f"crew: {{routes: {routes}}}")
    assert words in repo.call("doctor", "--routes", code=3)["error"]["message"]


def test_no_run_takes_the_default_model_for_a_misspelt_route(repo):
    repo.write("w.yaml", "nodes: [{id: a, instruction: Review., model: '${config.crew.routes.reviewer.model:-}'}]")
    repo.write("other.yaml", "nodes: [{id: a, instruction: Work.}]")
    repo.write("maestro.config.yaml", CONFIG)
    assert repo.call("init", "--slug", "old", "--workflow", "w.yaml")["model"] == "opus"
    repo.write("maestro.config.yaml", CONFIG.replace("reviewer", "reviewr"))
    for call in (("init", "--slug", "new", "--workflow", "w.yaml"), ("rebase", "--slug", "old")):
        assert "did you mean `reviewer`?" in repo.call(*call, code=3)["error"]["message"]
    assert repo.call("init", "--slug", "new", "--workflow", "other.yaml")["created"]


def test_the_routes_of_every_configured_pack_are_probed_if_they_agree(repo, home):
    add_pack(repo, "band", "reviewer, scout")
    assert len(Codex(repo, home).probes()) == 3
    repo.write("maestro.config.yaml", CONFIG + "    band: {routes: {reviewer: {model: opus, effort: high}}}")
    roles = sorted(probe["agent_type"] for probe in Codex(repo, home).probes())
    assert roles == ["coordinator", "implementer", "reviewer", "scout"]
    repo.write("maestro.config.yaml", CONFIG + "    band: {routes: {reviewer: {model: small}}}")
    assert repo.call("doctor", "--routes", code=3)["error"]["code"] == "routes_differ"


def test_plain_doctor_only_warns_and_only_where_there_are_routes(repo, home):
    def said(code=0, **env):
        findings = repo.call("doctor", "--json", code=code, **env)["findings"]
        return [f"{each['level']}: {each['message']}" for each in findings if each["check"] == "routes"]

    codex = Codex(repo, home)
    repo.git("init")
    repo.call("install", "codex", "--json")
    assert said() == ["warning: The routes are not proved."]
    codex.play()
    assert said(**codex.env) == ["warning: The routes are not proved."]
    codex.report(code=0)
    assert said(**codex.env) == ["ok: The routes are proved for Codex 1.2.3."]
    put_on_path(codex, "1.3.0")
    assert said() == ["warning: The proof has lapsed: Codex was 1.2.3 and is 1.3.0."]
    repo.write("maestro.config.yaml", "crew: {routes: {reviewer: large}}")
    assert said(code=1)[0].startswith("problem: In maestro.config.yaml")
    repo.write("maestro.config.yaml", "models: {default: small}")
    assert said() == []
