"""`upgrade-run`: the preview, the backup, and each state that a classic run can be in."""

import json
import shutil
from pathlib import Path

import pytest

from classic_ledgers import AT, answer, begun, chosen, digest, document, kinds, save, step
from harness import at, workers
from maestroctl.features.memory.pages import PAGES

FLOW = """
    inputs: {t: {required: true}}
    nodes:
      - {id: a, instruction: "Do ${inputs.t}.", outputs: [v], artifact: out.md, next: g}
      - {id: g, type: gate, prompt: Good?, options: [{id: go, to: p}, {id: redo, to: a, input: why}]}
      - id: p
        type: parallel
        on_branch_fail: ask
        branches:
          - {id: l, steps: [{id: m, instruction: Count., outputs: {n: number}}]}
          - {id: r, steps: [{id: k, type: script, run: ["true"]}]}
        next: sub
      - {id: sub, type: subworkflow, workflow: c.yaml}
    outputs: {v: "${steps.a.outputs.v}", n: "${steps.p.branches.l.outputs.n}"}
"""
CHILD = """
    nodes:
      - {id: x, instruction: First., outputs: [v], next: y}
      - {id: y, instruction: "After ${steps.x.outputs.v}."}
"""
A = {"a": step(visits=2, outputs={"v": "two"}, artifact=["out.md"])}
G = {**A, "g": chosen("go", visits=2)}
BRANCHES = {"l": {"status": "done", "outputs": {"n": 3}}, "r": {"status": "done", "outputs": {"exit_code": 0}}}
P = {**G, "p": step(branches=BRANCHES), "p[l]/m": step(outputs={"n": 3}), "p[r]/k": step(outputs={"exit_code": 0})}
SUB = {**P, "sub": step("running"), "sub/x": step(outputs={"v": "z"})}
BOOM = step("failed", attempts=2, reason="boom", pending_ask={"kind": "fail", "reason": "boom"})
GATES = [answer("g", "redo", "more"), answer("g", "go")]


def classic(repo, steps, cursors=(), gates=GATES, **fields):
    repo.write("c.yaml", CHILD)
    repo.write("out.md", "Two.")
    frames = {"sub": "c.yaml"} if "sub" in steps else {}
    begun(repo, FLOW, steps, cursors, gates, **{"inputs": {"t": "hi"}, "frames": frames, **fields})


def at_its_gate(repo, **fields):
    classic(repo, {**SUB, "sub/y": BOOM}, ["sub/y"], **fields)


def upgrade(repo, *args, **options):
    return repo.verb("upgrade-run", "--apply", *args, **options)


def tree(repo):
    return {str(path.relative_to(repo.root)): path.is_file() and path.read_bytes() for path in repo.root.rglob("*")}


def test_the_preview_changes_nothing_and_says_what_apply_does(repo):
    at_its_gate(repo)
    before = tree(repo)
    preview = repo.verb("upgrade-run")
    assert tree(repo) == before and not preview["applied"]
    assert preview["resumes"] == [{"step": "sub/y", "on": "a person", "gate": "fail", "reason": "boom"}]
    assert preview["carried"]["results"] == ["a", "p[l]/m", "p[r]/k", "sub/x", "sub/y"] and preview["caveats"] == []
    applied = repo.shell(preview["next"]).json
    assert [key for key in preview if preview[key] != applied[key]] == ["applied", "message", "next"]
    at(repo.shell(applied["next"]).json, "sub/y", "ask_gate")


def test_a_second_call_changes_nothing(repo):
    at_its_gate(repo)
    upgrade(repo)
    before = tree(repo)
    assert [(reply["classic"], reply["applied"]) for reply in (upgrade(repo), repo.verb("upgrade-run"))] == [
        (False, False)
    ] * 2
    assert tree(repo) == before


def test_two_calls_at_once_upgrade_once(repo):
    at_its_gate(repo)
    children = [repo.spawn("upgrade-run", "--slug", "s", "--apply") for _ in range(2)]
    assert sorted(json.loads(child.communicate()[0])["applied"] for child in children) == [False, True]


def test_the_backup_has_the_ledger_the_runs_folder_and_artifacts_elsewhere(repo):
    steps = {"a": step(outputs={"v": "1"}, artifact=["out.md", "site/", str(repo.root / "b.md"), "/etc/passwd"])}
    classic(repo, {**steps, "g": step("pending")}, ["g"], [], memory={"snapshot": "memory-snapshot.json"})
    for path in ("site/a b/index.html", "b.md", ".maestro/runs/s/memory-snapshot.json", "other.md"):
        repo.write(path, path)
    before, account = tree(repo), upgrade(repo)
    run = [f".maestro/runs/s/{name}" for name in ("memory-snapshot.json", "state.yaml")]
    assert account["backup"]["files"] == [*run, "b.md", "out.md", "site/a b/index.html"]
    for path in account["backup"]["files"]:
        assert (repo.root / account["backup"]["folder"] / path).read_bytes() == before[path]
    assert (repo.root / account["backup"]["ledger"]).read_bytes() == before[run[1]]
    assert [path for path, data in before.items() if tree(repo)[path] != data] == [run[1]]
    assert "outside" in kinds(account)


def test_a_ledger_that_git_has_set_back_gets_a_new_backup_and_new_claims(repo):
    at_its_gate(repo)
    text, first = repo.ledger.read_bytes(), upgrade(repo)
    claim = repo.verb("next")["claim"]
    repo.ledger.write_bytes(text)
    second = upgrade(repo)
    assert second["backup"]["folder"] != first["backup"]["folder"] and kinds(second) == ["set_back"]
    assert claim in repo.ledger.with_name("state.yaml.replaced-1").read_text() and repo.verb("next")["claim"] != claim


@pytest.mark.parametrize("verb", ["init", "next", "status", "rebase", "repair"])
def test_other_verbs_name_it(repo, verb):
    at_its_gate(repo)
    command = repo.verb(verb, code=3)["error"]["hint"].split("`")[1]
    assert repo.shell(command).json["classic"]


def test_a_step_being_served_keeps_its_attempts_and_hears_the_person(repo):
    steps = {"a": step("pending", 2, 1, {"v": "one"}, reason="crashed"), "g": chosen("redo", status="pending")}
    classic(repo, steps, ["a"], GATES[:1], notes=[{"at": AT, "text": "Be brief.", "at_steps": ["a"]}])
    upgrade(repo)
    repo.verb("note", "--text", "Be kind.")
    prompt = at(repo.verb("init"), "a", "run_agent")["prompt"]
    assert all(text in prompt for text in ("Do hi.", "more", "crashed", "- Be brief.\n- Be kind.", "visit 2"))
    assert repo.complete("a", v="two", code=4)["error"]["code"] == "stale_artifact"
    assert repo.fail("a")["synthesized"] == "fail"


def test_at_a_gate_it_asks_and_keeps_the_earlier_rounds(repo):
    classic(repo, {**A, "g": step("pending", 2, outputs={"choice": "redo"})}, ["g"], GATES[:1])
    upgrade(repo)
    at(repo.verb("next"), "g", "ask_gate")
    prompt = at(repo.choose("g", "redo", "again"), "a")["prompt"]
    assert "again" in prompt and "more" in prompt


def test_in_a_parallel_step_finished_branches_stay(repo):
    steps = {**P, "p": step("running", branches={"r": BRANCHES["r"]}), "p[l]/m": step("pending")}
    classic(repo, steps, ["p[l]/m"])
    upgrade(repo)
    assert workers(repo.verb("next")) == ["p[l]/m"]
    at(repo.complete("p[l]/m", n=1), "sub/x")


@pytest.mark.parametrize("cursors", [["p"], ["p[l]"], []], ids=str)
def test_at_a_failed_branchs_gate(repo, cursors):
    branches = {**BRANCHES, "l": {"status": "failed", "reason": "boom"}}
    ask = {"kind": "branch_fail", "branch": "l", "reason": "boom"}
    classic(repo, {**P, "p": step("running", branches=branches, pending_ask=ask), "p[l]/m": BOOM}, cursors)
    upgrade(repo)
    assert at(repo.verb("next"), "p[l]")["synthesized"] == "branch_fail"
    at(repo.choose("p[l]", "retry"), "p[l]/m")
    at(repo.complete("p[l]/m", n=1), "sub/x")


def test_at_a_failed_steps_gate_in_a_subworkflow(repo):
    at_its_gate(repo)
    upgrade(repo)
    prompt = at(repo.choose("sub/y", "retry"), "sub/y")["prompt"]
    assert "After z." in prompt and "boom" in prompt
    assert repo.complete("sub/y")["outputs"] == {"v": "two", "n": 3}


def test_at_a_cap(repo):
    spent = step(visits=10, outputs={"v": "ten"}, pending_ask={"kind": "exhausted"})
    classic(repo, {"a": spent, "g": chosen("redo", visits=10)}, ["a"], GATES[:1])
    upgrade(repo)
    assert at(repo.verb("next"), "a")["synthesized"] == "exhausted"
    assert "more" in at(repo.choose("a", "continue"), "a", "run_agent")["prompt"]
    assert repo.status()["steps"]["g"]["status"] == "pending"


def test_a_done_run_stays_done_and_can_be_reopened(repo):
    classic(repo, {**SUB, "sub": step(), "sub/y": step()}, status="done", run={"outputs": {"v": "kept"}})
    upgrade(repo)
    assert repo.verb("init")["outputs"] == {"v": "kept"}
    assert repo.verb("verify", "--require", "done", "--require", "g.go")["ok"]
    at(repo.verb("reset", "--step", "p[l]/m"), "p[l]/m")
    assert repo.status()["steps"]["sub"]["status"] == "pending"


@pytest.mark.parametrize("container", ["running", "failed"])
def test_a_failed_run_stays_failed_and_can_be_reopened(repo, container):
    steps = {**SUB, "sub": step(container), "sub/y": step("failed", reason="boom")}
    classic(repo, steps, gates=[*GATES, answer("sub/y", "abort")], status="failed", run={"reason": "aborted"})
    upgrade(repo)
    assert repo.verb("next")["reason"] == "aborted"
    assert "After z." in at(repo.verb("reset", "--step", "sub/y"), "sub/y")["prompt"]


def test_every_verb_works_afterwards_and_verify_replays_across_it(repo):
    at_its_gate(repo)
    upgrade(repo)
    status = repo.status()
    assert (status["created_at"], status["steps"]["a"]["started_at"]) == (AT, None)
    assert status["gates"][0] == {"step": "g", "option": "redo", "input": "more", "by": "person", "at": AT}
    assert "carried over from the classic engine" in repo.raw("explain", "--slug", "s", "--step", "a").stdout
    assert "taken over from the classic engine" in repo.raw("log", "--slug", "s").stdout
    repo.write("c.yaml", CHILD.replace("id: y", "id: z").replace("next: y", "next: z"))
    at(repo.verb("rebase", "--map", "sub/y=sub/z"), "sub/z")
    at(repo.verb("reset", "--step", "g"), "g")
    repo.choose("g", "go", None, "--exec")
    [run] = repo.verb("verify")["runs"]
    assert [row["source"] for row in run["results"]] == ["carried"] * 5 + ["observed"]
    assert [row.get("source") for row in run["choices"]] == ["carried", "carried", None]
    at(repo.verb("reset", "--all"), "a")
    assert repo.verb("verify")["ok"]


def test_a_run_that_the_first_release_upgraded_still_opens_and_replays(repo):
    """The files in upgraded/ are never to be written again."""
    shutil.copytree(Path(__file__).with_name("upgraded"), repo.ledger.parent)
    repo.write("out.md", "Two.")
    [run] = repo.verb("verify", "--require", "g.go")["runs"]
    assert (run["events"], len(run["results"]), repo.status()["cursors"]) == (3, 5, ["sub/y"])


def test_a_lost_artifact_is_asked_about(repo):
    at_its_gate(repo)
    (repo.root / "out.md").unlink()
    assert upgrade(repo)["resumes"][0]["gate"] == at(repo.verb("next"), "a")["synthesized"] == "missing"


def test_outputs_are_cleaned_and_one_that_does_not_fit_is_named(repo):
    classic(repo, {**SUB, "a": step(), "p[l]/m": step(outputs={"n": "3"}), "sub/y": BOOM}, ["sub/y"])
    [caveat] = upgrade(repo)["caveats"]
    assert (caveat["kind"], caveat["step"]) == ("misfit", "a") and "`v` is missing" in caveat["text"]
    assert repo.status()["steps"]["p[l]/m"]["outputs"] == {"n": 3}


@pytest.mark.parametrize(
    ("snapshot", "lesson", "caveats"),
    [(None, "Old.", []), ('{"knowledge": {"api": "Edited."}}', "Edited.", ["memory"]), ("[]", "New.", ["memory"])],
)
def test_the_run_keeps_the_lessons_that_it_began_with(repo, snapshot, lesson, caveats):
    file = ".maestro/runs/s/memory-snapshot.json"
    repo.write(file, '{"knowledge": {"api": "Old."}}')
    repo.write(f"{PAGES}/api.md", "New.")
    flow = "nodes: [{id: a, instruction: 'Mind ${memory.knowledge.api}'}]"
    memory = {"snapshot": "memory-snapshot.json", "sha256": digest(repo, file)}
    begun(repo, flow, {"a": step("pending")}, ["a"], memory=memory)
    if snapshot:
        repo.write(file, snapshot)
    assert kinds(upgrade(repo)) == caveats
    assert f"Mind {lesson}" in repo.verb("next")["prompt"] and repo.verb("verify")["ok"]


def test_an_isolated_step_gets_its_worktree_from_apply_alone(repo):
    begun(repo, "nodes: [{id: a, instruction: Work., isolate: worktree, on_fail: end}]", {"a": step("pending")}, ["a"])
    text = repo.ledger.read_bytes()
    assert upgrade(repo, code=3)["error"]["code"] == "no_worktree" and repo.ledger.read_bytes() == text
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "First")
    before = tree(repo)
    assert kinds(repo.verb("upgrade-run")) == ["isolate"] and tree(repo) == before
    upgrade(repo)
    assert (repo.root / repo.verb("next")["cwd"] / ".git").is_file()
    assert repo.complete("a")["action"] == "done" and repo.verb("verify")["ok"]


# The workflow


def test_an_edited_workflow_is_named_with_the_steps_that_it_lost(repo):
    at_its_gate(repo)
    repo.write("c.yaml", "nodes: [{id: new, instruction: New., next: y}, {id: y, instruction: Last.}]")
    account = upgrade(repo)
    assert kinds(account) == ["edited", "passed", "no_place"] and account["cursors"] == ["sub/y"]
    assert "c.yaml" in account["caveats"][0]["text"] and "`sub/x`" in account["caveats"][2]["text"]
    at(repo.verb("reset", "--step", "sub/new"), "sub/new")


def test_a_checkout_with_other_line_ends_is_no_edit(repo):
    at_its_gate(repo)
    repo.write("w.yaml", (repo.root / "w.yaml").read_bytes().replace(b"\n", b"\r\n"))
    assert upgrade(repo)["caveats"] == []


def refused(repo, code, *args):
    before = tree(repo)
    outcome = repo.raw("upgrade-run", "--slug", "s", "--apply", *args)
    assert outcome.code == code and tree(repo) == before, outcome
    return outcome.stderr


def test_an_active_step_with_no_place_is_refused(repo):
    at_its_gate(repo)
    repo.write("c.yaml", "nodes: [{id: x, instruction: Alone.}]")
    assert "`sub/y` has no place" in refused(repo, 4)


def test_a_moved_workflow_must_be_named(repo):
    at_its_gate(repo)
    (repo.root / "w.yaml").rename(repo.root / ".maestro/workflows/w.yaml")
    assert ".maestro/workflows/w.yaml has its contents" in refused(repo, 3)
    account = repo.shell(repo.verb("upgrade-run", "--workflow", "w")["next"]).json
    assert kinds(account) == ["moved"] and repo.verb("init")["workflow"] == ".maestro/workflows/w.yaml"


def test_an_invalid_workflow_has_its_findings_shown(repo):
    at_its_gate(repo)
    repo.write("c.yaml", CHILD.replace("next:", "nxet:"))
    assert "c.yaml:2:" in refused(repo, 1)


def test_a_workflow_that_is_now_local_is_refused(repo):
    at_its_gate(repo)
    repo.write("w.yaml", FLOW + "    state: local")
    assert "state: local" in refused(repo, 4)


def test_a_new_input_can_be_given_and_a_lost_one_is_named(repo):
    at_its_gate(repo, inputs={"old": "x"})
    assert "the input `t`" in refused(repo, 3)
    assert kinds(upgrade(repo, "--input", "t=new")) == ["input"] and repo.status()["inputs"] == {"t": "new"}


def test_a_for_each_must_still_have_the_active_item(repo):
    flow = "nodes: [{id: p, type: parallel, for_each: [x, ITEM], steps: [{id: w, instruction: 'Do ${item}.'}]}]"
    steps = {"p": step("running", branches={"x": {"status": "done"}}), "p[x]/w": step(), "p[z]/w": step("pending")}
    begun(repo, flow.replace("ITEM", "other"), steps, ["p[z]/w"])
    assert "the item `z`" in refused(repo, 4)
    repo.write("w.yaml", flow.replace("ITEM", "z"))
    upgrade(repo)
    assert "Do z." in at(repo.verb("next"), "p[z]/w")["prompt"]


# Unknown fields


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda ledger: ledger["steps"]["sub/y"].update(lease=3), "steps.sub/y.lease"),
        (lambda ledger: ledger["steps"]["sub"].update(lease=3), "steps.sub.lease"),
        (lambda ledger: ledger["steps"]["sub/y"]["pending_ask"].update(round=2), "steps.sub/y.pending_ask.round"),
        (lambda ledger: ledger["frames"]["sub"].update(cwd="x"), "frames.sub.cwd"),
        (lambda ledger: ledger.update(worktrees={"sub/y": "x"}), "worktrees"),
    ],
)
def test_an_unknown_field_that_an_active_step_depends_on_is_refused_by_name(repo, edit, name):
    at_its_gate(repo)
    steps = json.loads(json.dumps({**SUB, "sub/y": BOOM}))
    ledger = document(repo, steps, ["sub/y"], GATES, inputs={"t": "hi"}, frames={"sub": "c.yaml"})
    edit(ledger)
    save(repo, ledger)
    assert f"`sub/y` depends on `{name}`" in refused(repo, 4)
    assert "no unknown field `x`" in refused(repo, 2, "--drop", "x")
    [caveat] = repo.shell(repo.verb("upgrade-run", "--drop", name)["next"]).json["caveats"]
    assert name in caveat["text"]


def test_other_unknown_fields_are_listed_and_stay_in_the_backup(repo):
    classic(repo, {"a": {**A["a"], "cost": 2}, "g": step("pending")}, ["g"], [], owner="team")
    account = upgrade(repo)
    assert [caveat["text"].partition(": ")[2] for caveat in account["caveats"]] == ["`steps.a.cost`", "`owner`"]
    assert "cost: 2" in (repo.root / account["backup"]["ledger"]).read_text()


# The file


def outcome_of(repo, data):
    repo.ledger.write_bytes(data)
    outcome = repo.raw("upgrade-run", "--slug", "s")
    assert repo.ledger.read_bytes() == data
    return outcome


@pytest.mark.parametrize(
    "resave",
    [
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="BOM"),
        pytest.param(lambda data: b"# mine\n---\n" + data.rstrip(), id="comment"),
        pytest.param(lambda data: data.replace(b'"', b"'"), id="quotes"),
        pytest.param(lambda data: data.replace(f'"{AT}"'.encode(), b"2026-12-31 01:53:52.1+01:00"), id="times"),
    ],
)
def test_an_editors_changes_are_harmless(repo, resave):
    at_its_gate(repo)
    data = repo.ledger.read_bytes()
    assert outcome_of(repo, resave(data)) == outcome_of(repo, data)


def test_sorted_keys_do_not_change_the_order_of_the_steps(repo):
    steps = dict(sorted({**SUB, "sub/y": BOOM}.items(), reverse=True))
    classic(repo, steps, ["sub/y"])
    upgrade(repo)
    assert list(repo.status()["steps"]) == [*SUB, "sub/y"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"visits: 2", b"visits: two", "steps.a.visits): `visits` must be a whole number"),
        (b'{"v": "two"}', b"[two]", "steps.a.outputs): `outputs` must be a mapping"),
        (b'{"v": "two"}', b'{v: .nan, w: "\\ud800"}', "not valid"),
        (b'status: "running"', b"status: paused", "run.status): `status` cannot be `paused`"),
        (b'"kind": "fail"', b"kind: interview", "steps.sub/y.pending_ask.kind)"),
        (AT.encode(), b"2026-02-30T00:00:00Z", "created_at): `created_at` must be a time"),
        (b'cursors: ["sub/y"]', b"cursors: []", "no `run.cursors`"),
        (b"version: 1", b"version: 2", "`version` must be at most 1"),
        (b'slug: "s"', b"slug: t", 'is of the run "t"'),
        (b"boom", b"b\xf6\xf6m", "is not UTF-8 (see line"),
        (b"run:\n", b"<<<<<<< HEAD\nrun:\n", "conflict"),
    ],
)
def test_damage_is_named(repo, old, new, said):
    at_its_gate(repo)
    repo.ledger.write_bytes(repo.ledger.read_bytes().replace(old, new, 1))
    assert said in refused(repo, 3)


def test_a_cut_anywhere_is_refused_or_has_the_gate_asked_again(repo):
    at_its_gate(repo)
    data = repo.ledger.read_bytes()
    for size in [*range(0, len(data) - 160, 7), *range(len(data) - 160, len(data) - 1)]:
        outcome = outcome_of(repo, data[:size])
        assert outcome.code == 3 or (outcome.json["cursors"], kinds(outcome.json)[0]) == (["g"], "no_choice"), size
