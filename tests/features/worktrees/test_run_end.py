"""What becomes of worktrees, and what is said of the record, when a run ends."""

import pytest
from checkouts import PLAIN, commit, finish, isolated, notices, start_tasks, tip

NAMED = isolated("{branch: work}")


def test_the_folder_goes_and_the_branch_stays_and_a_reopened_run_gets_it_back(project):
    cwd = project.start(NAMED)["cwd"]
    head = commit(project, cwd, new="1")
    assert not notices(project.complete("a")) and not (project.root / cwd).exists()
    assert tip(project, "work") == head and project.git("worktree", "list").count("\n") == 1
    assert "only the branch is left" in project.raw("status").stdout and project.verb("verify", "--json")["ok"]
    again = project.verb("reset", "--step", "a")
    assert (project.root / again["cwd"] / "new").read_text() == "1" and not notices(again)


@pytest.mark.parametrize("name, why", [("a.txt", "uncommitted"), ("new", "uncommitted"), ("run.log", "only copy")])
def test_what_is_on_no_branch_stays_and_is_told(project, name, why):
    commit(project, ".", **{".gitignore": "*.log"})
    cwd = project.start(NAMED)["cwd"]
    project.write(f"{cwd}/{name}", "mine")
    said = notices(project.complete("a"))
    assert why in said and "clean s" in said and (project.root / cwd / name).read_text() == "mine"


@pytest.mark.parametrize(
    "flow",
    [
        f"{PLAIN}\noutputs: {{at: '${{steps.a.worktree.path}}'}}",
        PLAIN.replace("x,", "x, artifact: a.txt, fresh: false,"),
    ],
)
def test_a_worktree_that_is_part_of_the_result_stays(project, flow):
    cwd = project.start(flow)["cwd"]
    assert project.complete("a")["action"] == "done" and (project.root / cwd).exists()


def test_it_stays_under_a_worker_that_was_just_stopped_and_under_the_caller(project):
    cwd = project.start(PLAIN)["cwd"]
    assert "may still be at work" in notices(project.verb("cancel"))
    assert "you are in it" in notices(project.verb("next", cwd=cwd))
    assert not notices(project.verb("next")) and not (project.root / cwd).exists()


def test_it_goes_with_a_run_that_is_cancelled_while_it_only_waits_for_a_person(project):
    cwd = project.start("""
        nodes:
          - {id: a, instruction: x, isolate: worktree, next: ask}
          - {id: ask, type: gate, options: [{id: ok, to: end}]}
    """)["cwd"]
    project.complete("a")
    assert not notices(project.verb("cancel")) and not (project.root / cwd).exists()


def test_clean_later_deletes_only_the_merged_branches_that_the_engine_named(project):
    folders = start_tasks(project)
    for task in "abc":
        commit(project, folders[task], **{task: task})
        folders["c"] = finish(project, task).get("cwd")
    assert project.git("worktree", "list").count("\n") == 1 and project.git("branch").count("maestro/") == 3
    project.call("clean", "s")
    assert project.git("branch").split() == ["feature/s", "*", "main"]


def test_clean_keeps_an_unmerged_branch_of_its_own_naming(project):
    head = commit(project, project.start(PLAIN)["cwd"], new="1")
    project.complete("a")
    project.call("clean")
    assert "maestro/" in project.git("branch", "--contains", head)


def test_a_headless_run_leaves_none_either(project):
    project.write("w.yaml", "nodes: [{id: a, type: script, run: 'true', isolate: worktree}]")
    assert project.raw("run", "w.yaml", "--slug", "s").code == 0
    assert "maestro/" in project.git("branch") and project.git("worktree", "list").count("\n") == 1


@pytest.mark.parametrize("settled", [{}, {".gitignore": ".maestro/runs/"}, {".maestro/runs/.keep": ""}])
def test_the_lead_is_told_to_commit_the_record_until_the_person_has_settled_that(project, settled):
    commit(project, ".", **settled)
    project.start("nodes: [{id: a, instruction: x}]")
    assert (".maestro/runs/s/. Commit it" in notices(project.complete("a", "--terse"))) == (not settled)


def test_a_prompt_in_a_worktree_has_whole_paths_and_the_artifacts_folder_is_there(project):
    plan = "${run.dir}/plans/x.md"
    action = project.start(
        f"""
        nodes:
          - {{id: a, instruction: "Write {plan}.", inputs: {{plan: "{plan}"}}, artifact: "{plan}", isolate: worktree}}
        """
    )
    file = project.root / ".maestro/runs/s/plans/x.md"
    assert action["prompt"].count(f" {file}") == action["prompt"].count("x.md") == 3 and file.parent.is_dir()
