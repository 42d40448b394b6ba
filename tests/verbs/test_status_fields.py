"""What `status`, `runs` and `roles` tell a script."""

FLOW = """
    nodes:
      - id: each
        type: parallel
        for_each: [{id: a, n: 1}, {id: b, n: 2}]
        steps: [{id: run, type: script, run: "echo said >&2"}]
        next: last
      - {id: last, instruction: Do it.}
"""


def test_status_has_each_steps_branches_log_and_whom_it_waits_on(repo):
    repo.start(FLOW)
    step = repo.status()["steps"]["each[a]/run"]
    assert (step["waits_on"], step["log"]) == ("a script", None)
    repo.verb("next", "--exec")
    status = repo.status()
    steps = status["steps"]
    assert steps["each"]["branches"]["b"] == {"item": {"id": "b", "n": 2}, "status": "done", "reason": None}
    assert (repo.root / steps["each[a]/run"]["log"]).read_text() == "said\n"
    assert [steps[path]["waits_on"] for path in ("each[a]/run", "last")] == [None, "a worker"]
    assert repo.call("runs")["runs"][0]["created_at"] == status["created_at"]


def test_roles_says_which_may_write_and_which_cannot_be_read(repo):
    repo.write(".claude/agents/dba.md", "---\ntools: Read, Grep\n---\nYou know databases.")
    repo.write(".claude/agents/broken.md", "---\ntools: Read\n")
    roles = {role["name"]: role for role in repo.call("roles")["roles"]}
    assert (roles["dba"]["writes"], roles["general"]["writes"]) == (False, True)
    assert "no closing `---`" in roles["broken"]["error"]
