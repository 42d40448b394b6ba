"""What the driver does with what a runtime reports, and the roles that it hands one."""

import pytest

from maestroctl.core.run import transitions
from maestroctl.errors import Setup
from maestroctl.features.install.catalog import Role
from maestroctl.features.install.hosts import HOSTS
from maestroctl.headless.driver import loop, roles
from maestroctl.headless.driver.activities import Scripts
from maestroctl.headless.driver.budget import Budget
from maestroctl.headless.driver.contract import Options, Runtime, SetAside, Worker, WorkerFailed
from maestroctl.system import secret_values
from maestroctl.system.project import Project, store
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Init

CHAIN = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: x, next: c}, {id: c, instruction: x}]"


def drive(repo, workflow, think, **budget):
    class Scripted(Runtime):
        KEYS = ("SCRIPTED_KEY",)

        def worker(self, job):
            worker = Worker()
            worker.say = lambda text: think(job) or "{}"
            return worker

    repo.write("w.yaml", workflow)
    project = Project(str(repo.root))
    options = loop.DriverOptions(
        "scripted", lambda kin: Scripted(project, Options(), kin), 4, Budget(**budget), None, id
    )
    return loop.drive(Context(project, ["maestroctl"], id), Init(slug="s", workflow=project.path("w.yaml")), options)


def test_the_cost_budget_parks_and_the_ledger_has_the_cost(repo):
    ending = drive(repo, CHAIN, lambda job: job.callbacks.spend(100, 10, 0.3), cost=0.5)
    assert ending["event"] == "parked" and "$0.5" in ending["reason"] and repo.status()["cursors"] == ["c"]
    assert repo.verb("log", "--json")["totals"] == {"cost_usd": 0.6, "input_tokens": 200, "output_tokens": 20}


@pytest.mark.parametrize("think", [lambda job: job.callbacks.spend(100, 10, None), lambda job: None])
def test_a_cost_budget_that_cannot_be_kept_parks(repo, think):
    assert "no cost" in drive(repo, CHAIN, think, cost=5)["reason"] and repo.status()["cursors"] == ["b"]


def test_failed_and_interrupted_work_is_paid_for_too(repo):
    troubles = [WorkerFailed("boom"), SetAside("needs a yes")]

    def think(job):
        job.callbacks.spend(1, 0, 1.0)
        if troubles:
            raise troubles.pop(0)

    assert drive(repo, CHAIN, think)["reason"] == "`a` needs a yes"
    assert drive(repo, CHAIN, think)["event"] == "done" and repo.verb("log", "--json")["totals"]["cost_usd"] == 5


def test_scripts_are_not_given_the_runtime_s_keys(repo, monkeypatch):
    monkeypatch.setenv("SCRIPTED_KEY", "dummy")
    workflow = "nodes: [{id: t, type: script, run: '! env | grep SCRIPTED_KEY', on_fail: abort}]"
    assert drive(repo, workflow, None)["event"] == "done"


@pytest.mark.parametrize("writes", [True, False])
@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_role_is_read_from_any_host_s_file(repo, host, writes):
    project, prompt = Project(str(repo.root)), 'Say """é""" and \\n.\nTwo.'
    text = host(project).role_text(Role("judge", "", "", "Judges.", writes, prompt + "\n"))
    repo.write(f"{host.roles}/judge{host.role_suffix}", ("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert roles.find(project, "judge") == ("judge", prompt, writes)


@pytest.mark.parametrize(
    ("keys", "writes"),
    [("tools: Read, Grep", False), ("tools: [Read, Edit]", True), ("tools: {write: false}", False), ("model: m", True)],
)
def test_a_list_of_tools_says_whether_it_writes(repo, keys, writes):
    repo.write(".claude/agents/mine.md", f"---\n{keys}\n---\nHello")
    assert roles.find(Project(str(repo.root)), "mine").writes is writes


def test_a_role_that_cannot_be_read_is_not_taken_for_a_writer(repo):
    repo.write(".claude/agents/reviewer.md", "---\ndisallowedTools: Write\nHello")
    with pytest.raises(Setup, match="no closing"):
        roles.find(Project(str(repo.root)), "reviewer")


def test_which_names_are_secret():
    secret = ["PGPASSWORD", "SECRET_KEY_BASE", "GH_TOKEN", "llm_api_key", "SSH_KEY"]
    assert list(filter(secret_values.is_secret, [*secret, "PWD", "MAX_TOKENS", "KEYBOARD", "MONKEY"])) == secret


def test_a_reply_that_leads_past_the_limit_of_moves_is_not_paid_for_again(repo, monkeypatch):
    fan = "{id: b, type: parallel, for_each: [1, 2, 3, 4, 5, 6, 7, 8], steps: [{id: c, instruction: x}]}"
    monkeypatch.setattr(transitions, "MAX_MOVES", 7)
    jobs = []
    drive(repo, f"nodes: [{{id: a, instruction: x, next: b}}, {fan}]", jobs.append, steps=3)
    assert len(jobs) == 1 and "moves at once" in repo.verb("next")["prompt"]


def test_a_file_that_changes_just_before_a_script_is_asked_about(repo, monkeypatch):
    workflow = """
        nodes:
          - {id: a, instruction: x, artifact: plan.md, next: g}
          - {id: g, type: gate, prompt: Good?, options: [{id: approve, approves: [plan.md], to: t}]}
          - {id: t, type: script, run: touch ran}
    """
    drive(repo, workflow, lambda job: repo.write("plan.md", "One"))
    repo.choose("g", "approve")
    run, starts = Scripts.run, []

    def run_after_an_edit(activity):
        assert not starts
        starts.append(activity)
        repo.write("plan.md", "Another")
        run(activity)

    monkeypatch.setattr(Scripts, "run", run_after_an_edit)
    assert "waits for a person" in drive(repo, workflow, None)["reason"] and not (repo.root / "ran").exists()


def test_the_driver_decodes_no_ledger_that_it_has_written(repo, monkeypatch):
    monkeypatch.delattr(store, "read_ledger")
    assert drive(repo, CHAIN, lambda job: None)["event"] == "done"
