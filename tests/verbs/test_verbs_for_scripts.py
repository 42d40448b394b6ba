"""The verbs and fields by which a script learns what runs have done, and hands in an agent's work."""

import json

FLOW = """
    nodes:
      - {id: write, type: script, run: [sh, -c, "mkdir -p docs; echo plan > docs/plan.md"], artifact: docs/plan.md,
         next: count}
      - {id: count, instruction: Count., outputs: [n], next: ok}
      - {id: ok, type: gate, options: [{id: approve, to: end, approves: [docs/]}]}
"""


def approved(repo):
    repo.start(FLOW, "--exec")
    repo.complete("count", n=3)
    repo.choose("ok", "approve")
    return repo


def test_provenance_names_the_approval_and_the_script_until_the_file_changes(repo):
    found = approved(repo).call("provenance", "docs/plan.md")
    approval = {"slug": "s", "step": "ok", "choice": "approve", "by": "person", "files": ["docs/"]}
    assert found["approvals"] == [{**approval, "changed": []}]
    assert found["scripts"] == [{"slug": "s", "step": "write", "seq": 2, "file": "docs/plan.md"}]
    assert repo.call("provenance", "./docs") == {**found, "path": "docs/"}
    assert repo.call("provenance", "docs/other.md")["approvals"] == found["approvals"]
    assert repo.call("provenance", "src/a.py") == {"path": "src/a.py", "runs": [], "approvals": [], "scripts": []}
    repo.write("docs/plan.md", "another plan\n")
    found = repo.call("provenance", "docs/plan.md")
    assert (found["approvals"], found["scripts"]) == ([{**approval, "changed": ["docs/"]}], [])


def test_status_has_the_approvals_and_log_the_outputs_of_a_step_that_was_reset(repo):
    status = approved(repo).status()
    assert (status["dir"], list(status["approvals"]["ok"])) == (".maestro/runs/s", ["docs/"])
    repo.verb("reset", "--step", "count")
    assert repo.status()["approvals"] == {}
    assert {"n": 3} in [event["outputs"] for event in repo.verb("log", "--json", "--outputs")["events"]]


def test_a_file_of_lessons_is_checked(repo):
    repo.write("a.json", json.dumps({"slug": "s", "lessons": [{"domain": "api", "key": "k", "text": "Mind it."}]}))
    repo.write("b.json", json.dumps({"slug": "s", "lessons": [{"domain": "api", "key": "k"}]}))
    assert repo.call("memory", "check", "a.json") == {"ok": True, "lessons": 1}
    assert "`lessons[0].text` must be" in repo.call("memory", "check", "b.json", code=1)["error"]["message"]


def test_a_map_is_stamped_with_an_earlier_commit(repo):
    repo.write("docs/codebase-map.md", "# Map\n")
    repo.git("init")
    for message in ("First", "Second"):
        repo.git("commit", "--allow-empty", "--message", message)
    (row,) = repo.call("map", "record", "--commit", "HEAD~")["repos"]
    assert row["recorded"] == repo.git("rev-parse", "HEAD~").strip()
    assert repo.call("map", "record", "--commit", "nothing", code=4)["error"]["code"] == "no_commit"


def test_only_a_sound_copy_of_the_current_graph_replaces_it(repo):
    graph = repo.root / repo.call("knowledge", "init")["file"]
    original = graph.read_text()
    repo.write("was.dot", original)

    def replace(node, *flags, code=0):
        repo.write("new.dot", f"{original.rpartition('}')[0]}{node}\n}}\n")
        return repo.call("knowledge", "replace", "new.dot", "--original", "was.dot", *flags, code=code)

    sound = 'mail [type=component level=architecture status=future description="Sends mail"]'
    assert replace("mail [type=component]", "--dry-run")["errors"]
    assert replace("mail [type=component]", code=4)["error"]["code"] == "invalid_graph"
    assert replace(sound, "--dry-run")["added"] == [{"id": "mail", "status": "future"}]
    assert graph.read_text() == original
    assert replace(sound)["changed"] and "Sends mail" in graph.read_text()
    assert replace(sound.replace("mail", "post"), code=4)["error"]["code"] == "graph_changed"


def test_a_worktree_gives_up_its_branch_unless_it_has_uncommitted_work(repo):
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "First")
    folder = repo.start("nodes: [{id: a, instruction: Work., isolate: {branch: work}}]")["cwd"]
    repo.write(f"{folder}/draft.txt", "unsaved\n")
    assert not repo.call("worktree", "release", folder)["released"]
    (repo.root / folder / "draft.txt").unlink()
    assert not repo.call("worktree", "release")["released"]  # the user's own checkout
    assert repo.call("worktree", "release", cwd=folder)["released"]
    repo.git("checkout", "work")
