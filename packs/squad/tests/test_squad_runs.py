"""A squad's run from its objective to its reports: headless, and with a lead agent's plain verbs."""

import re
import time

import pytest
from wishlist import (
    API,
    BAD_API,
    BUILD_API,
    BUILD_PAGE,
    FILE,
    MEND_API,
    MEND_PAGE,
    PAGE,
    QA,
    REVIEW,
    UNASKED,
    Shop,
    fixes,
    plan,
    writes,
)

from harness import at, workers

STUDIES = ["discovery[architect]/study", "discovery[researcher]/study"]


def statuses(rows, key):
    return {row[key]: row["status"] for row in rows}


def test_headless_a_failed_command_goes_back_to_its_builder_alone(tmp_path):
    findings = {STUDIES[0]: [{"findings": "# Design\nOne table.\n```\n# no heading\n```"}]}
    shop = Shop(tmp_path, parts={**BAD_API, **findings, MEND_API: [writes("api.txt", "good")]})
    parked = shop.run("Add a wishlist", code=5)
    [gate] = parked["waiting"]
    assert "- api (backend): Serve the list.\n- page (frontend, after api): Show the list." in gate["question"]
    assert sorted(shop.steps()) == [*STUDIES, "plan"]
    assert shop.shell(gate["options"][0]["command"]).code == 0

    assert shop.shell(shop.standing()["next"]).code == 0
    assert shop.steps()[3:] == [BUILD_API, BUILD_PAGE, QA, REVIEW, "triage", MEND_API, QA, REVIEW]
    may_write = {call["role"] for call in shop.calls() if call["writes"] == "true"}
    assert may_write == {"backend-engineer", "frontend-engineer", "qa-engineer"}
    [orders] = [call["prompt"] for call in shop.calls(MEND_API)]
    assert "grep -q good api.txt` failed: it exited with 1" in orders
    assert "total is wrong" in orders and "Over to backend." in orders

    assert "## architect\n\n### Design\nOne table.\n```\n# no heading\n```\n\n## researcher" in shop.report("discovery")
    assert "### page\n\n- Owner: `frontend`\n- Depends on: `api`" in shop.report("synthesis")
    assert "## Fixes after round 1, by backend\n\nMended.\n\nFiles: `api.txt`" in shop.report("build")
    second, first = shop.report("quality-gate").split("## Round 1: failed")
    assert "**Outcome: passed in round 2.**" in second and "failed" not in second
    assert "`grep -q good page.txt` passed" in first and "### Sent back to backend: F1" in first
    assert shop.git("status", "--porcelain") == "?? api.txt\n?? page.txt\n"
    standing = shop.standing()
    assert (standing["slug"], standing["outcome"], standing["next"]) == (parked["slug"], "passed in round 2", None)
    assert {row["status"] for row in (*standing["phases"], *standing["milestones"])} == {"done"}
    assert shop.raw("verify", "--slug", parked["slug"]).code == 0


def test_headless_peoples_words_stay_as_typed(tmp_path):
    objective = 'Say ${inputs.slug} and $${x}: "$(touch hit)" `touch hit` # it\'s é\n- {a: [\x1b[2J'
    command = """X=1; printf '%s\\n' "${X:-0}" '${run.dir} $${y}' "it's: # so" > out; echo '{"a": 1, "a": NaN}'"""
    text = "description: 'In ${config.x}'\nagents: {backend: {role: backend-engineer, description: '${item.id}'}}\n"
    text += f"workflow:\n synthesis: {{approval: no}}\n quality:\n  commands:\n  - |-\n    {command}\n"
    shop = Shop(tmp_path, text, {"plan": [plan({**API, "what": "Print ${item.id}"})]})
    shop.run(objective, code=0)
    assert (shop.root / "out").read_text() == "1\n${run.dir} $${y}\nit's: # so\n" and not (shop.root / "hit").exists()
    assert all(objective in call["prompt"] and ": In ${config.x}\n" in call["prompt"] for call in shop.calls())
    [prompt] = [call["prompt"] for call in shop.calls(BUILD_API)]
    assert "Print ${item.id}" in prompt and "your focus: ${item.id}\n" in prompt
    assert "\x1b" not in shop.raw("squad", "status").stdout


def test_headless_a_hung_or_missing_command_fails_and_the_next_still_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-for-this-test")
    text = "agents: {backend: backend-engineer}\nworkflow:\n synthesis: {approval: false}\n"
    text += " quality_gate: {commands: [sleep 600, no-such-tool, touch ran; echo $SHOP_TOKEN; false],"
    text += " timeout: 2, on_failure: ask}"
    shop = Shop(tmp_path, text, {"plan": [plan(API)]})
    [gate] = shop.run("Add a wishlist", code=5)["waiting"]
    assert "`sleep 600` failed: it timed out after 2 s\n- `no-such-tool` failed: it exited with 127" in gate["question"]
    assert (shop.root / "ran").exists() and "triage" not in shop.steps()
    kept = [file.read_text() for file in shop.root.glob(".maestro/local/runs/*/*.*")]
    assert "[SHOP_TOKEN]" in shop.report("quality-gate") and "made-up-for-this-test" not in "".join(kept)


def test_a_lead_agent_starts_it_with_one_command_and_hears_why_a_plan_is_refused(tmp_path):
    shop = Shop(tmp_path)
    action = shop.call("squad", "start", "--objective", "-Add a wishlist", "--exec")
    assert workers(action) == STUDIES and action["slug"].endswith("-add-a-wishlist")
    for worker in action["agents"]:
        action = shop.answer(worker, '{"findings": "None."}')
    assert '{"depends_on": ["backend"], "id": "frontend", "owner": "frontend"}' in at(action, "plan")["prompt"]
    again = shop.answer(action, '{"approach": "So.", "milestones": [{"id": "my-first-try", "owner": "bakend"}]}')
    assert "there is no builder `bakend`; did you mean `backend`?" in at(again, "plan")["prompt"]
    assert "my-first-try" in (shop.root / re.search(r"kept in (\S+)\.", again["prompt"])[1]).read_text()


def test_a_person_adjusts_the_plan(tmp_path):
    shop = Shop(tmp_path, parts={"plan": [plan(API, PAGE), plan(API)]})
    at(shop.lead(), "approval")
    at(shop.lead(shop.choose("approval", "adjust", "No page yet.")), "approval")
    prompt = shop.calls("plan")[1]["prompt"]
    assert "No page yet." in prompt and "Show the list." in prompt
    assert "Show the list." not in shop.status()["steps"]["plan"]["outputs"]["outline"] + shop.report("synthesis")
    assert statuses(shop.standing()["phases"], "name") == {
        "discovery": "done",
        "synthesis": "done",
        "approval": "waiting",
        "build": "pending",
        "quality gate": "pending",
    }
    assert workers(shop.choose("approval", "approve", None, "--exec")) == [BUILD_API]


def test_a_builder_can_read_the_notes_of_those_before_it(tmp_path):
    shop = Shop(tmp_path)
    shop.lead()
    shop.choose("approval", "approve", None, "--exec")
    assert workers(shop.complete(BUILD_API, "--exec", summary="It is /v2/list.", files=[])) == [BUILD_PAGE]
    assert "It is /v2/list." in shop.report("build")


def test_by_default_a_builder_cannot_edit_the_files_of_an_independent_milestone(tmp_path):
    shop = Shop(tmp_path, FILE.replace("    parallel: true\n", ""), {"plan": [plan(API, {**PAGE, "depends_on": []})]})
    at(shop.lead(), "approval")
    [builder] = workers(shop.choose("approval", "approve", None, "--exec"))
    shop.write("page.txt", "not mine")
    outputs = '{"summary": "x", "files": []}'
    refused = shop.raw("complete", "--slug", "s", "--step", BUILD_API, "--outputs", outputs)
    assert refused.code and "bad_writes" in refused.stdout and "page.txt" in refused.stdout, (builder, refused)


@pytest.mark.parametrize(("parallel", "at_once"), [("true", 2), ("false", 1)])
def test_parallel_is_honoured(tmp_path, parallel, at_once):
    text = FILE.replace("parallel: true", f"parallel: {parallel}")
    shop = Shop(tmp_path, text, {"plan": [plan(API, {**PAGE, "depends_on": []})]})
    assert len(workers(shop.begin())) == at_once
    at(shop.lead(), "approval")
    assert len(workers(shop.choose("approval", "approve", None, "--exec"))) == at_once
    assert list(statuses(shop.standing()["milestones"], "id").values()).count("running") == at_once


def test_no_agents_word_passes_a_failed_command_and_the_retries_end_at_a_person(tmp_path):
    praise = [{"report": "All is well.", "defects": [], "passed": True, "write": {"notes.txt": "x"}}]
    shop = Shop(tmp_path, UNASKED.replace("retries: 3", "retries: 2"), {**BAD_API, QA: praise})
    gate = at(shop.lead(), "stuck")
    assert "grep -q good api.txt` failed" in gate["prompt"] and len(shop.calls(MEND_API)) == 2
    at(shop.lead(shop.choose("stuck", "guide", "Look at rounding.")), "stuck")
    assert ["Look at rounding." in call["prompt"] for call in shop.calls(MEND_API)] == [False, False, True, True]
    assert not shop.calls(MEND_PAGE)
    done = shop.lead(shop.choose("stuck", "accept"))
    assert done["outputs"]["quality_gate"] == "1 failure in round 5, which a person has accepted"
    assert done["outputs"]["quality_gate"] in shop.report("quality-gate")


def test_each_builder_gets_only_its_own_failures(tmp_path):
    parts = {
        **BAD_API,
        REVIEW: [{"defects": ["page.txt:1 has no label"]}, {}],
        "triage": [fixes(frontend=["F2"]), fixes(frontend=["F2"], backend=["F1"])],
        MEND_API: [writes("api.txt", "good")],
    }
    shop = Shop(tmp_path, UNASKED, parts)
    assert shop.lead()["action"] == "done"
    assert shop.steps()[-6:] == ["triage", "triage", MEND_API, MEND_PAGE, QA, REVIEW]
    api, page = (shop.calls(step)[0]["prompt"] for step in (MEND_API, MEND_PAGE))
    assert "good api.txt` failed" in api and "no label" not in api
    assert "code-reviewer found: page.txt:1 has no label" in page and "api.txt" not in page
    assert all("no label" in shop.calls(judge)[1]["prompt"] for judge in (QA, REVIEW))


@pytest.mark.parametrize("in_git", [True, False])
def test_what_a_quality_agent_writes_is_held_to_the_commands(tmp_path, in_git):
    text = UNASKED.replace("fix_and_retry", "ask")
    shop = Shop(tmp_path, text, {QA: [{"write": {"page.txt": "oops"}}]})
    if not in_git:
        (shop.root / ".git").rename(tmp_path / "elsewhere")
    assert "`grep -q good page.txt` failed" in at(shop.lead(), "stuck")["prompt"]


def test_an_approval_that_is_not_asked_for_shows_as_skipped(tmp_path):
    shop = Shop(tmp_path, UNASKED)
    assert "only the exit code is known" in shop.lead()["outputs"]["tests"]
    assert statuses(shop.standing()["phases"], "name")["approval"] == "skipped"


def test_what_no_builder_can_mend_goes_to_a_person_at_once(tmp_path):
    shop = Shop(tmp_path, UNASKED, {**BAD_API, "triage": [fixes(blocker="Install grep.")]})
    assert "Install grep." in at(shop.lead(), "stuck")["prompt"] and not shop.calls(MEND_API)
    shop.write("api.txt", "good")
    assert shop.lead(shop.choose("stuck", "recheck"))["outputs"]["quality_gate"] == "passed in round 2"


def test_the_outcome_names_what_a_person_skipped(tmp_path):
    shop = Shop(tmp_path, FILE.replace("      - grep -q good page.txt\n", ""))
    shop.lead()
    shop.write("api.txt", "good")
    shop.choose("approval", "approve", None, "--exec")
    shop.complete(BUILD_API, "--exec", summary="Built.", files=[])
    shop.fail(BUILD_PAGE)
    shop.fail(BUILD_PAGE)
    done = shop.lead(shop.choose(BUILD_PAGE, "skip"))
    assert done["outputs"]["quality_gate"] == "passed in round 1 without page"
    assert "## page, by frontend\n\n**Not built**: its step is skipped." in shop.report("build")


def test_the_same_objective_resumes_an_unfinished_run_and_leaves_a_finished_one(tmp_path, monkeypatch):
    shop, real = Shop(tmp_path), time.strftime
    first = shop.call("squad", "start", "Café: it's a wish-list!\nWith more lines.")["slug"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\d-cafe-its-a-wish-list", first)
    other = shop.call("squad", "start", "Café: it's a wish-list!\nBut another.")
    assert other["slug"] == f"{first}-2" == shop.standing()["slug"] and shop.standing()["other_unfinished"] == [first]
    assert shop.call("squad", "start")["slug"] == other["slug"]
    with monkeypatch.context() as later:
        later.setattr(time, "strftime", lambda form, *at: "2099-01-01" if form == "%Y-%m-%d" else real(form, *at))
        again = shop.call("squad", "start", " Café: it's a  wish-list!\r\nWith more lines.\n")
    assert (again["slug"], again["created"]) == (first, False)

    assert shop.answer(shop.lead(again), "reject")["action"] == "failed"
    anew = shop.raw("squad", "start", "Café: it's a wish-list!\nWith more lines.")
    assert anew.json["slug"] == f"{first}-3" and f"`{first}` had this objective" in anew.stderr
    assert len(shop.standing("--slug", first)["reports"]) == 2
    assert shop.call("squad", "start", "--slug", first)["action"] == "failed"
    assert shop.call("squad", "start", "心愿单")["slug"].endswith("-squad")


def test_a_call_that_was_refused_does_not_use_up_the_slug(tmp_path):
    shop = Shop(tmp_path)
    shop.call("squad", "run", "Add a wishlist", "--runtime", "command", code=2)
    assert shop.call("squad", "start", "Add a wishlist")["slug"].endswith("-add-a-wishlist")


def test_editing_the_file_or_starting_another_run_leaves_a_run_alone_until_it_is_reloaded(tmp_path):
    shop = Shop(tmp_path, FILE.replace("fix_and_retry", "ask").replace("good page", "typo page"))
    shop.lead()
    shop.write("maestro.yaml", "agents: [devops-sre]")
    shop.call("squad", "start", "Something else")
    shop.write("maestro.yaml", "agents: [")
    resumed = shop.raw("squad", "start", "--slug", "s")
    assert "maestro.yaml has changed" in resumed.stderr
    at(shop.lead(shop.answer(resumed.json, "approve")), "stuck")

    shop.call("squad", "start", "--slug", "s", "--reload", code=1)
    shop.write("maestro.yaml", FILE)
    at(shop.call("squad", "start", "--slug", "s", "--reload"), "stuck")
    assert shop.lead(shop.choose("stuck", "recheck"))["outputs"]["quality_gate"] == "passed in round 2"
    assert len(shop.calls(BUILD_API)) == 1


def test_a_reload_that_cannot_be_carried_out_changes_nothing(tmp_path):
    shop = Shop(tmp_path)
    at(shop.lead(), "approval")
    shop.write(
        "maestro.yaml", FILE.replace("backend:", "server:").replace("backend,", "server,").replace("[backend]", "[]")
    )
    assert "backend" in shop.call("squad", "start", "--reload", code=4)["error"]["message"]
    at(shop.verb("next"), "approval")


def test_mistakes_on_the_command_line(tmp_path):
    shop = Shop(tmp_path, FILE.replace("[opencode]", "[cursor]"))

    def refusal(*args, code):
        return shop.call("squad", *args, code=code)["error"]["message"]

    assert refusal("status", code=3) == "the squad has no run yet"
    assert "no unfinished squad run" in refusal("run", code=2)
    assert "empty" in refusal("run", " ", code=2)
    assert "needs --runtime" in refusal("run", "Add a wishlist", code=2)
    assert "cannot be a slug" in refusal("start", "Add a wishlist", "--slug", "../x", code=3)
    assert shop.call("runs")["runs"] == []
    shop.begin()
    assert "has another objective" in refusal("start", "Something else", "--slug", "s", code=3)
    assert shop.call("squad-step", "verdict", "--slug", "s", code=4)["error"]["code"] == "not_due"
    shop.write("w.yaml", "nodes: [{id: a, instruction: x}]")
    shop.call("init", "--slug", "t", "--workflow", "w.yaml")
    assert "not a squad's" in refusal("start", "Add a wishlist", "--slug", "t", code=3)
    assert shop.standing()["slug"] == "s"


def test_a_run_outlasts_git_clean_though_all_its_files_are_local(tmp_path):
    shop = Shop(tmp_path)
    shop.git("init")
    shop.git("add", ".")
    first = shop.call("squad", "start", "Add a wishlist")
    shop.git("clean", "-fdx")
    assert shop.standing()["slug"] == first["slug"]
    again = shop.call("squad", "start", "Add a wishlist")
    assert (again["created"], again["agents"]) == (False, first["agents"])
