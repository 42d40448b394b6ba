"""What the board is told of runs and tasks."""

import json
import os
import shutil

import pytest
from board_stage import FLOW, ask, begin, fix, to_the_branches

from classic_ledgers import begun, step
from maestroctl.core.run import engine
from maestroctl.frontends.web import levels, recording, step_files
from maestroctl.headless.tasks import journal
from maestroctl.system.lock import Lock
from maestroctl.system.project import drivers

LOGS = ".maestro/local/logs/s"


def run(server, **given):
    return ask(server, "run", slug="s", **given)


def paper(server, step, name, **given):
    return ask(server, "paper", slug="s", step=step, name=name, **given)


def statuses(answer):
    return {node["id"]: node["status"] for node in answer["level"]["nodes"]}


def taken(answer):
    return [(edge["from"], edge["label"] or edge["to"]) for edge in answer["level"]["edges"] if edge["taken"]]


def test_a_gate_shows_the_need_that_the_inbox_has(repo, server):
    begin(repo)
    fix(repo)
    shown = run(server)
    assert statuses(shown) == {"fix": "done", "test": "done", "approve": "waiting", "each": "pending"}
    assert shown["level"]["nodes"][0]["title"] == "Fix: It crashes"
    assert shown["run"]["status"] == ask(server, "runs")["runs"][0]["status"] == "waiting"
    (gate,) = shown["run"]["open"]
    assert gate["question"] == 'Is "Mended" right?'
    assert gate["need"]["id"] == repo.call("runs", "--waiting", "--json")["runs"][0]["needs"][0]["id"]
    repo.choose("approve", "rush")
    assert taken(run(server, level=".")) == [("fix", "test"), ("test", "approve"), ("approve", "rush")]


def test_a_step_has_each_visit_with_its_outputs_cost_and_reason(repo, server):
    to_the_branches(repo)
    shown = run(server, step="fix")
    first, second = shown["step"]["history"]
    assert (first["outputs"], second["outputs"]) == ({"summary": "First"}, {"summary": "Second"})
    assert first["why"] == "the run began" and second["why"].startswith("a person chose `again` at `approve` (")
    assert first["totals"]["cost_usd"] == 0.25 and shown["step"]["totals"] == {"cost_usd": 0.5, "input_tokens": 2000}
    assert shown["step"]["why"] == repo.verb("explain", "--step", "fix", "--json")["steps"][0]["why"]
    assert shown["run"]["totals"] == repo.verb("log", "--json")["totals"]


def test_a_visit_that_is_tried_again_runs_and_one_that_was_cut_short_does_not(repo, server):
    to_the_branches(repo)
    push = "each[api]/deliver/push"
    for _ in range(2):
        repo.fail(push)
    assert statuses(run(server))["push"] == "failed" and run(server)["run"]["status"] == "waiting"
    repo.choose(push, "retry")
    assert [visit["status"] for visit in run(server, step=push)["step"]["history"]] == ["served"]
    repo.verb("reset", "--step", "approve")
    assert [visit["status"] for visit in run(server, step="each")["step"]["history"]] == ["cancelled"]


def test_the_levels_lead_through_branches_and_subworkflows(repo, server):
    to_the_branches(repo)
    followed = run(server)["level"]
    assert [crumb["path"] for crumb in followed["way"]] == [".", "each", "each[api]", "each[api]/deliver"]
    assert followed["file"] == "deliver.yaml"
    assert run(server, level=".")["level"]["nodes"][3]["branches"] == {"served": 1, "pending": 1}
    branches = run(server, level="each", step="each[web]")
    assert statuses(branches) == {"api": "served", "web": "pending"}
    assert [(edge["from"], edge["to"]) for edge in branches["level"]["edges"]] == [("api", "web")]
    assert branches["step"]["item"]["depends_on"] == ["api"]
    assert statuses(run(server, level="each", seq=1)) == {"*": "pending"}
    lost = run(server, level="each[api]/gone/deeper", step="nowhere")
    assert lost["level"]["path"] == "each[api]" and lost["step"] is None


def test_the_branches_of_a_step_that_was_reset_are_pending(repo, server):
    to_the_branches(repo)
    repo.verb("reset", "--step", "approve")
    shown = run(server, level="each", step="each[api]")
    assert set(statuses(shown).values()) == {shown["step"]["status"]} == {"pending"}


def test_of_many_branches_those_that_need_a_look_are_drawn(repo, server):
    steps = [{"id": "a", "instruction": "x", "retries": 0}]
    repo.start(json.dumps({"nodes": [{"id": "p", "type": "parallel", "for_each": list(range(400)), "steps": steps}]}))
    assert run(server)["level"]["path"] == "."
    repo.fail("p[399]/a")
    assert run(server)["level"]["path"] == "p[399]"
    level = run(server, level="p")["level"]
    assert len(level["nodes"]) == levels.MAX_BRANCHES == 400 - level["left_out"]
    assert level["nodes"][-1]["id"] == "399" and level["branches"] == {"served": 399, "failed": 1}


def test_every_moment_of_the_past_is_what_was_shown_at_the_time(repo, server, monkeypatch):
    """Over a rebase that renames a step, a reset and a start over."""
    monkeypatch.setattr(recording, "_KEPT_EVERY", 2)
    then = {}

    def look(**given):
        shown = run(server, level=".", step="test", **given)
        asked = [(each["step"], each["question"]) for each in shown["run"]["open"]]
        kept = json.dumps([shown["level"], {**shown["step"], "open": None}, asked, shown["run"]["totals"]])
        return shown["run"]["seq"], kept.replace('"served"', '"open"')  # no ledger has who was served

    def rebase():
        repo.write("w.yaml", FLOW.replace("id: approve", "id: judge").replace("next: approve", "next: judge"))
        repo.verb("rebase", "--map", "approve=judge")

    for move in (
        lambda: begin(repo),
        lambda: fix(repo),
        lambda: repo.choose("approve", "again", "More"),
        rebase,
        lambda: fix(repo, "Again"),
        lambda: repo.verb("reset", "--step", "test"),
        lambda: repo.verb("reset", "--all"),
        lambda: repo.verb("note", "--text", "Last"),
    ):
        move()
        then.update([look()])
    assert {seq: look(seq=seq)[1] for seq in reversed(list(then))} == then
    assert taken(run(server, seq=5)) == [("fix", "test"), ("test", "judge"), ("judge", "again")]
    assert taken(run(server)) == []


def test_a_long_history_is_replayed_once(repo, server, monkeypatch):
    monkeypatch.setattr(recording, "_KEPT_EVERY", 5)
    begin(repo)
    for number in range(20):
        repo.verb("note", "--text", number)
    run(server, seq=20)
    repo.verb("note", "--text", "One more")
    applied, apply = [], engine.apply
    monkeypatch.setattr(engine, "apply", lambda *given: applied.append(1) or apply(*given))
    assert len(run(server, seq=17)["run"]["notes"]) == 16 and len(applied) == 2


def test_a_watcher_follows_a_growing_history_and_a_replaced_one(repo, server):
    repo.start("""
        nodes:
          - {id: a, instruction: x, outputs: [ok], routes: [{when: "${steps.a.outputs.ok}", to: b}, {to: end}]}
          - {id: b, instruction: y}
    """)
    run(server)
    repo.complete("a", ok=True)
    assert "`${steps.a.outputs.ok}`" in run(server, step="b")["step"]["why"][0]["text"]
    repo.verb("init", "--workflow", "w.yaml", "--force")
    assert run(server, step="b")["step"]["history"] == [] and run(server)["timeline"]["length"] == 1


def test_a_classic_run_is_named_and_after_its_upgrade_can_be_wound_back(repo, server):
    flow = "nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]"
    begun(repo, flow, {"a": step()}, ["b"])
    assert "classic" in run(server)["message"] and "upgrade-run --slug s" in run(server)["hint"]
    repo.verb("upgrade-run", "--apply")
    repo.complete("b")
    past = run(server, seq=1, step="a")
    assert statuses(past) == {"a": "done", "b": "open"} and "carried over" in past["step"]["history"][0]["why"]


@pytest.mark.parametrize(
    ("damage", "cause", "cure"),
    [
        (lambda text: text[:200], "truncated", "repair --slug s`"),
        (lambda text: text.replace("running", "done", 1), "edited by hand", "repair --slug s`"),
        (lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n", "conflict", "--theirs"),
    ],
)
def test_a_damaged_ledger_is_shown_with_its_cure_until_it_is_sound(repo, server, damage, cause, cure):
    begin(repo)
    sound = repo.ledger.read_text()
    run(server)
    repo.ledger.write_text(damage(sound))
    assert cause in run(server)["message"] and cure in run(server)["hint"]
    assert ask(server, "runs")["runs"][0]["status"] == "unreadable"
    repo.ledger.write_bytes(b"\xef\xbb\xbf" + sound.replace("\n", "\r\n").encode())
    assert run(server)["run"]["status"] == "served"


def test_a_lost_definition_costs_only_what_needs_it(repo, server):
    begin(repo)
    fix(repo)
    shutil.rmtree(repo.ledger.parent / "pinned")
    edited = FLOW.replace("Fix it.", "Mend it.")
    repo.write("w.yaml", edited)
    assert statuses(run(server, seq=1))["fix"] == "open"  # the record has a copy
    for copy in server.context.project.private_paths("runs/s/tracked/pinned"):
        shutil.rmtree(copy, ignore_errors=True)
    repo.write("w.yaml", FLOW)
    assert statuses(run(server, seq=1))["fix"] == "open"  # the files still mean the same
    repo.write("w.yaml", edited)
    shown = run(server, seq=1, step="fix")
    assert shown["level"] is None and "missing from pinned/" in shown["timeline"]["fault"]
    assert shown["run"]["live"] and shown["step"]["outputs"] == {"summary": "Mended"}
    assert ask(server, "verify", slug="s")["findings"][0]["rule"] == "replay"


def test_a_run_that_went_two_ways_tells_what_repair_has_dropped(repo, server):
    begin(repo)
    earlier = repo.ledger.read_bytes()
    repo.verb("note", "--text", "Theirs")
    theirs = repo.ledger.read_bytes()
    for record in server.context.project.private_paths("runs"):
        shutil.rmtree(record, ignore_errors=True)
    repo.ledger.write_bytes(earlier)
    fix(repo)
    repo.ledger.write_bytes(theirs)
    repo.verb("repair", "--ours")
    shown = run(server)
    timeline, event = shown["timeline"], shown["run"]["events"][-1]
    assert "repair kept this side" in event["what"] and "Theirs" in event["then"][-1]
    assert timeline["marks"][-1] == {"seq": timeline["length"], "tone": "edited"}
    assert statuses(run(server, seq=1))["fix"] == "open"


def test_each_kind_of_change_ends_the_stamp(repo, server):
    to_the_branches(repo)
    shown = run(server, step="test")

    def news():
        nonlocal shown
        shown = run(server, step="test", stamp=shown["stamp"])
        assert run(server, step="test", stamp=shown["stamp"]) == {"stamp": shown["stamp"]}
        return shown

    repo.write(shown["step"]["logs"][0]["path"], "longer than it was")
    assert news()["step"]["logs"][0]["size"] == 18
    with drivers.take(server.context.project, "s"):
        assert news()["run"]["driven"]
    assert not news()["run"]["driven"]
    repo.write("fix.md", "Not what was approved")
    assert "changed after `approve` approved it" in news()["run"]["open"][0]["question"]
    repo.write("deliver.yaml", "nodes: [{id: push, instruction: Other.}]")
    assert "rebase --slug s" in news()["run"]["needs"][0]["hint"] and shown["run"]["status"] == "halted"
    assert run(server, seq=3)["run"]["needs"] == []


def test_a_step_serves_its_own_artifacts_and_logs(repo, server):
    to_the_branches(repo)
    logs = run(server, step="test")["step"]["logs"]
    assert [(log["visit"], log["kind"]) for log in logs] == [(1, "stdout"), (1, "stderr"), (2, "stdout"), (2, "stderr")]
    assert [paper(server, "test", log["path"])["text"] for log in logs[:2]] == ["testing\n", "slow"]
    now, earlier = paper(server, "fix", "fix.md"), paper(server, "fix", "fix.md", seq=3)
    assert (now["text"], now["changed"], earlier["changed"]) == ("# Second\n", False, True)
    for name in ("w.yaml", "./fix.md", "../fix.md", str(repo.root / "fix.md"), logs[0]["path"], "\0"):
        assert paper(server, "fix", name)["code"] == "not_recorded"
    assert ask(server, "run", slug="../s")["code"] == "bad_slug"


def test_the_transcript_of_an_open_attempt_is_read_as_it_grows(repo, server):
    claim = repo.start("nodes: [{id: a, instruction: x}]")["claim"]
    turn = {"at": "2026-01-01T00:00:00Z", "kind": "tool", "text": "ls"}
    repo.write(f"{LOGS}/{claim}.jsonl", json.dumps(turn) + '\n{"at": "20')
    repo.write(f"{LOGS}/{claim}.kept", "{}")
    (log,) = run(server, step="a")["step"]["logs"]
    assert paper(server, "a", log["path"])["turns"] == [turn]


def test_only_text_inside_the_root_is_served_and_only_so_much(repo, server):
    repo.start("nodes: [{id: a, instruction: x, artifact: out/}]")
    for name, data in {
        "big": "x" + "é" * step_files.MAX_SHOWN,
        "bom": "\ufeffHi",
        "png": b"\x89PNG",
        "nul": b"a\0",
    }.items():
        repo.write(f"out/{name}", data)
    repo.complete("a")
    (repo.root.parent / "secret").write_text("secret")
    (repo.root / "out/link").symlink_to(repo.root.parent / "secret")
    os.mkfifo(repo.root / "out/pipe")
    read = {each["path"][4:]: paper(server, "a", each["path"]) for each in run(server, step="a")["step"]["artifacts"]}
    assert read["big"]["cut"] == "end" and len(read["big"]["text"]) == step_files.MAX_SHOWN // 2
    assert read["bom"]["text"] == "Hi"
    absent = [read[name]["absent"] for name in ("png", "nul", "link", "pipe")]
    assert absent == ["not text", "not text", "outside the project", "not a regular file"]
    shutil.rmtree(repo.root / "out")
    (repo.root / "out").symlink_to(repo.root.parent)
    assert [each["path"] for each in run(server, step="a")["step"]["artifacts"]] == ["out/"]


def make_task(server, *events):
    task = journal.Task.create(server.context.project)
    with task.locked():
        task.record(journal.status("queued", settings={"agent": "sre"}), journal.log("message", "Why?"), *events)
    return task


def test_a_task_is_listed_apart_and_its_death_is_seen(repo, server):
    task = make_task(server)
    with Lock.take(task.file("lock"), 0):
        listed = ask(server, "runs")
    assert listed["runs"] == [] and [(row["prompt"], row["status"]) for row in listed["tasks"]] == [("Why?", "queued")]
    assert ask(server, "runs", stamp=listed["stamp"])["tasks"][0]["status"] == "failed"
    assert ask(server, "task", id=task.id)["next"] == f"maestroctl task resume {task.id}"
    repo.write(task.file("jsonl"), "{\n")
    assert ask(server, "runs")["tasks"][0]["status"] == "unreadable"
    assert ask(server, "task", id=task.id)["code"] == "bad_task"


def test_a_whole_tour_writes_nothing(repo, server):
    """Here `status` would restore a definition and write its cache, and `task list` would record three things."""
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "First")
    repo.write(
        "i.yaml", "nodes: [{id: a, instruction: x, isolate: worktree, next: b}, {id: b, type: script, run: touch ran}]"
    )
    repo.call("init", "--slug", "apart", "--workflow", "i.yaml")
    to_the_branches(repo)
    for folder in ("runs/s/pinned", "local/cache", "local/worktrees"):
        shutil.rmtree(repo.root / ".maestro" / folder)
    question = {"event": "task:waiting", "text": "May I?", "options": [{"id": "yes", "label": "Yes"}]}
    tasks = [make_task(server), make_task(server, question, journal.status("waiting"))]
    with open(tasks[0].file("jsonl"), "a") as half_written:
        half_written.write('{"event')

    def everything():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in repo.root.rglob("*")}

    before, read = everything(), []
    for slug in [row["slug"] for row in ask(server, "runs")["runs"]]:
        ask(server, "verify", slug=slug)
        for seq in range(1, 8):
            for node in ask(server, "run", slug=slug, seq=seq, level=".")["level"]["nodes"]:
                place = {"slug": slug, "seq": seq, "step": node["path"]}
                shown = ask(server, "run", **place, level=node["path"])["step"]
                read += [
                    ask(server, "paper", **place, name=each["path"]) for each in shown["artifacts"] + shown["logs"]
                ]
    assert [ask(server, "task", id=task.id)["status"] for task in tasks] == ["failed", "waiting"]
    assert everything() == before and sum("text" in each for each in read) > 10


def test_secrets_are_redacted_in_steps_logs_and_files(repo, server, monkeypatch):
    secret, filling = "made-up-4f9Qz7Lm2Xw8", "x" * (step_files.MAX_SHOWN - 10)
    repo.start("nodes: [{id: a, instruction: x, artifact: a.md, next: b}, {id: b, instruction: y}]")
    repo.write("a.md", filling + secret)
    repo.write(f"{LOGS}/c1-2.out", secret + filling)
    repo.complete("a", said=secret)
    monkeypatch.setenv("DEPLOY_TOKEN", secret)
    assert run(server, step="a")["step"]["outputs"] == {"said": "[DEPLOY_TOKEN]"}
    assert paper(server, "a", "a.md")["text"] == filling
    assert paper(server, "a", f"{LOGS}/c1-2.out")["text"] == "[DEPLOY_TOKEN]" + filling


def test_the_list_has_what_each_run_needs_also_where_only_the_files_show_it(repo, server, monkeypatch):
    def shown(seconds):
        monkeypatch.setattr("maestroctl.frontends.web.watch.monotonic", lambda: seconds)
        [row] = ask(server, "runs")["runs"]
        return row["status"], [need["kind"] for need in row["needs"]]

    repo.write("plan.md", "one")
    repo.start("nodes: [{id: g, type: gate, options: [{id: go, to: a, approves: plan.md}]}, {id: a, instruction: x}]")
    repo.choose("g", "go")
    assert shown(0) == ("running", [])
    repo.write("plan.md", "two")
    assert shown(10) == ("waiting", ["recovery"])
    repo.write("w.yaml", "nodes: [{id: b, instruction: y}]")
    assert shown(20) == ("halted", ["halted"])
