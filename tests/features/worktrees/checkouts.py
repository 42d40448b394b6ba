"""What the tests of worktrees share."""

PLAIN = "nodes: [{id: a, instruction: x, isolate: worktree}]"
TASKS = """
    nodes:
      - {id: feature, type: subworkflow, workflow: tasks.yaml, isolate: {branch: "feature/${inputs.slug}"}}
"""
EACH = """
    nodes:
      - id: p
        type: parallel
        for_each: [{id: a}, {id: b}, {id: c, depends_on: [a, b]}]
        isolate: worktree
        steps: [{id: do, instruction: x, next: merge}, {id: merge, type: subworkflow, workflow: merge}]
"""


def isolated(how):
    return PLAIN.replace("worktree", how)


def commit(repo, folder, **files):
    for name, text in files.items():
        repo.write(f"{folder}/{name}", text)
    repo.git("-C", folder, "add", ".")
    repo.git("-C", folder, "commit", "--allow-empty", "--message", "Work")
    return repo.git("-C", folder, "rev-parse", "HEAD").strip()


def tip(repo, revision):
    return repo.git("rev-parse", revision).strip()


def start_tasks(project):
    project.write("tasks.yaml", EACH)
    return {agent["step"][len("feature/p[")]: agent["cwd"] for agent in project.start(TASKS, "--exec")["agents"]}


def finish(project, task):
    return project.complete(f"feature/p[{task}]/do", "--exec")


def kept(project, *flags):
    return sorted(row["reason"] for row in project.call("clean", *flags)["kept"])


def notices(reply):
    return " ".join(reply.get("notices", ()))
