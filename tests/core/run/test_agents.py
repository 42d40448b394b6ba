"""An agent step: its action, its prompt, its brief and its artifacts."""

import hashlib

import pytest

from harness import at
from maestroctl.features.install.hosts import HOSTS


def writer(keys="artifact: plan.md"):
    return f"nodes: [{{id: a, instruction: Write., {keys}}}]"


def test_the_action_carries_the_steps_settings(repo):
    action = repo.start("""
        nodes:
          - id: a
            instruction: Plan.
            agent: planner
            model: big
            effort: high
            skill: planning
            say: Planning ${inputs.slug}
            outputs: [risk, size]
            artifact: [plan.md, "${run.dir}/notes.md"]
    """)
    expected = {
        "action": "run_agent",
        "agent_type": "planner",
        "model": "big",
        "effort": "high",
        "skill": "planning",
        "isolate": None,
        "say": "Planning s",
        "outputs": ["risk", "size"],
        "artifacts": ["plan.md", ".maestro/runs/s/notes.md"],
    }
    assert {key: action[key] for key in expected} == expected


def test_the_prompt_is_complete(repo):
    repo.start("""
        nodes:
          - id: a
            instruction: Plan the migration.
            agent: planner
            skill: careful-planning
            inputs: {ticket: T-17}
            artifact: docs/plan.md
            outputs: {risk: {type: number, description: Chance of data loss}}
    """)
    repo.verb("note", "--text", "Keep the old API.")
    prompt = repo.verb("next")["prompt"]
    parts = ["planner", "Plan the migration.", "careful-planning", "ticket: T-17", "docs/plan.md", "working folder"]
    parts += ["Keep the old API.", "`risk` (number)", "Chance of data loss", "JSON", '"unchanged": true']
    assert [part for part in parts if part not in prompt] == []


@pytest.mark.parametrize("home", sorted({h for host in HOSTS.values() for h in (host.skills, *host.other_skills)}))
def test_the_prompt_says_where_a_skill_is_or_to_do_without(repo, home):
    assert "go by the task alone" in repo.start("nodes: [{id: a, instruction: Plan., skill: planning}]")["prompt"]
    repo.write(f"{home}/planning/SKILL.md", "Plan well.")
    prompt = repo.verb("next")["prompt"]
    assert f"read {home}/planning/SKILL.md first" in prompt and "task alone" not in prompt


def test_a_worker_in_a_worktree_is_given_the_whole_path_of_its_skill(repo):
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "Start")
    repo.write(".claude/skills/planning/SKILL.md", "Plan well.")
    action = repo.start("nodes: [{id: a, instruction: Plan., skill: planning, isolate: worktree}]")
    assert f"read {repo.root}/.claude/skills/planning/SKILL.md first" in action["prompt"]


def test_a_lead_step_is_served_to_the_lead(repo):
    assert "Write." in at(repo.start(writer("execution: lead")), "a", "run_lead")["prompt"]
    assert repo.complete("a")["action"] == "done"


@pytest.mark.parametrize(
    ("brief", "summary", "stages_and_decisions"),
    [("none", False, False), ("minimal", True, False), ("full", True, True)],
)
def test_what_each_brief_holds(repo, brief, summary, stages_and_decisions):
    repo.start(f"""
        nodes:
          - {{id: first, instruction: x, artifact: plan.md, next: g}}
          - {{id: g, type: gate, prompt: q, options: [{{id: proceed, to: second}}]}}
          - {{id: second, instruction: x, brief: {brief}, next: third}}
          - {{id: third, instruction: x}}
    """)
    repo.write("plan.md", "plan")
    repo.complete("first")
    prompt = repo.choose("g", "proceed")["prompt"]
    assert [part in prompt for part in ("`s`", "human", "second", "plan.md")] == [summary] * 4
    assert [part in prompt for part in ("third", "proceed")] == [stages_and_decisions] * 2


@pytest.mark.parametrize(
    ("artifact", "files"),
    [
        ("plan.md", {}),
        ("plan.md", {"plan.md": ""}),
        ("plan.md", {"plan.md": " \t\r\n"}),
        ("plan.md", {"plan.md/inner": "a folder"}),
        ("out/", {"out": "a file"}),
        ("[a.md, b.md]", {"a.md": "only one"}),
    ],
)
def test_a_wanting_artifact_is_refused_and_costs_no_attempt(repo, artifact, files):
    claim = repo.start(writer(f"artifact: {artifact}"))["claim"]
    for path, text in files.items():
        repo.write(path, text.encode())
    repo.complete("a", code=4)
    assert repo.verb("next")["claim"] == claim


def test_a_folder_artifact_needs_a_file_in_it(repo):
    repo.start(writer("artifact: out/"))
    (repo.root / "out/deep").mkdir(parents=True)
    repo.complete("a", code=4)
    repo.write("out/deep/file", "x")
    assert repo.complete("a")["action"] == "done"


def test_an_artifact_that_links_out_of_the_root_is_refused(repo):
    repo.start(writer())
    repo.write("../elsewhere.md", "text")
    (repo.root / "plan.md").symlink_to("../elsewhere.md")
    repo.complete("a", code=4)


def test_an_artifact_path_that_leaves_the_root_fails_the_step(repo):
    workflow = "inputs: {path: string}\n" + writer('artifact: "${inputs.path}"')
    assert at(repo.start(workflow, "--input", "path=../plan.md"), "a")["synthesized"] == "fail"


def test_an_absolute_artifact_path_is_served_from_the_root(repo):
    workflow = "inputs: {path: string}\n" + writer('artifact: "${inputs.path}"')
    assert repo.start(workflow, "--input", f"path={repo.root}/docs/plan.md")["artifacts"] == ["docs/plan.md"]


def test_an_artifacts_hash_is_recorded(repo):
    repo.start(writer())
    repo.write("plan.md", "the plan")
    repo.complete("a")
    assert hashlib.sha256(b"the plan").hexdigest() in repo.ledger.read_text()


@pytest.mark.parametrize(
    ("fresh", "flags", "outputs", "code"),
    [
        ("", [], {}, 4),
        ("", ["--unchanged"], {}, 0),
        ("", [], {"unchanged": True}, 0),
        ("", [], {"unchanged": False}, 4),
        (", fresh: false", [], {}, 0),
        (", fresh: true", [], {}, 4),
        (", fresh: true", ["--unchanged"], {}, 4),
        (", fresh: true", [], {"unchanged": True}, 4),
    ],
)
def test_an_artifact_left_as_it_was(repo, fresh, flags, outputs, code):
    repo.write("plan.md", "old")
    repo.start(writer("artifact: plan.md" + fresh))
    repo.write("plan.md", "old")
    repo.complete("a", *flags, code=code, **outputs)


def test_unchanged_does_not_excuse_a_missing_artifact(repo):
    repo.start(writer())
    repo.complete("a", "--unchanged", code=4)


def test_one_changed_artifact_is_enough(repo):
    repo.write("a.md", "old")
    repo.write("b.md", "old")
    repo.start(writer("artifact: [a.md, b.md]"))
    repo.write("b.md", "new")
    assert repo.complete("a")["action"] == "done"


def test_a_folder_is_fresh_once_a_file_in_it_changes(repo):
    repo.write("out/file", "old")
    repo.start(writer("artifact: out/"))
    repo.complete("a", code=4)
    repo.write("out/file", "new")
    assert repo.complete("a")["action"] == "done"


def test_freshness_counts_from_the_visit_not_the_attempt(repo):
    repo.start(writer())
    repo.write("plan.md", "from the first attempt")
    repo.fail("a")
    repo.fail("a")
    repo.choose("a", "retry")
    assert repo.complete("a")["action"] == "done"


def test_a_second_visit_must_change_the_artifact_again(repo):
    repo.start(writer('artifact: plan.md, routes: [{when: "${steps.a.visits} < 2", to: a}, {to: end}]'))
    repo.write("plan.md", "one")
    repo.complete("a")
    repo.complete("a", code=4)
    repo.write("plan.md", "two")
    assert repo.complete("a")["action"] == "done"


def test_an_agent_cannot_be_answered_as_a_script_or_a_gate(repo):
    repo.start(writer("outputs: [ok]"))
    repo.complete("a", "--exit-code", 0, code=4)
    repo.choose("a", "skip", code=4)
