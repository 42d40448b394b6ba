"""What people do with git while a staged run is under way."""

from stagehands import FOLDER, read, task

from harness import at


def commit_upstream(repo, file):
    """On a branch from the first commit."""
    repo.git("worktree", "add", "-b", "upstream", ".git/other", repo.git("rev-list", "--max-parents=0", "HEAD").strip())
    repo.write(f".git/other/{file}", "Theirs\n")
    repo.git("-C", ".git/other", "commit", "--all", "--message", "Theirs")


def test_a_commit_takes_odd_names_and_leaves_what_only_the_index_has(repo, stage):
    def work():
        (repo.root / "README").unlink()
        repo.write("README/[é] *.txt", "right\n")
        repo.write("notes", "Only staged\n")
        repo.git("add", "notes")
        (repo.root / "notes").unlink()

    stage.planned["runs"][0]["tasks"] = [task("T001", "README", verification_plan=["grep -r right README"])]
    stage.script["task/implement"] = [work]
    assert "notes" in at(stage.to_the_work(), "next")["prompt"]
    assert repo.git("ls-tree", "-rz", "--name-only", "HEAD") == "README/[é] *.txt\0"
    assert repo.git("status", "--porcelain") == "AD notes\n" and repo.git("show", ":notes") == "Only staged\n"


def test_work_that_git_does_not_see_goes_to_the_lead(repo, stage):
    repo.write(".git/info/exclude", "*.cfg\n")
    repo.git("update-index", "--assume-unchanged", "README")
    stage.planned["runs"][0]["tasks"][0]["target_files"] += ["local.cfg", "README"]
    worker = stage.to_the_work(until="task/implement")
    repo.write("local.cfg", "What the verification needs\n")
    assert "- local.cfg\n- README" in at(stage.go(worker), "question")["prompt"] and stage.commits() == []


def test_a_task_with_nothing_to_do_goes_to_the_lead_at_once(repo, stage):
    stage.planned["runs"][0]["tasks"][0]["verification_plan"] = ["true"]
    stage.script["task/implement"] = [lambda: None]
    assert "no file is changed" in at(stage.to_the_work(until="gap"), "gap")["prompt"]
    assert len(stage.prompts("task/implement")) == 1


def test_the_work_waits_for_its_commits_and_finds_them_after_a_rebase(repo, stage):
    stage.planned["runs"][0]["tasks"].append(task("T002", "bye.txt", target_files=["bye.txt", "README"]))
    worker = stage.go(stage.do(stage.to_the_work(until="task/review")), until="task/implement")
    commit_upstream(repo, "README")
    repo.git("switch", "--detach", "upstream")
    gate = at(stage.choose(at(stage.go(stage.do(worker, accept=["hello.txt"])), "question"), "answer", "Go on"), "next")
    assert "R001/T001 was committed as" in gate["prompt"]
    repo.git("switch", "--detach", "main")
    repo.git("rebase", "upstream")
    summary = stage.choose(gate, "retry")["outputs"]["summary"]
    assert stage.commits() == ["Theirs", "Add hello.txt", "Add bye.txt"]
    assert repo.git("rev-parse", "HEAD^")[:12] in summary and "HEAD is detached" in summary
    assert "rebased or amended" in stage.prompts("finish/review")[0]
    assert "Theirs" not in read(repo, f"{FOLDER}/candidate.diff")
