"""Real git repositories for the design stages to work on."""

from harness import Repo


def commit(repo, message="Work", **files):
    for name, text in files.items():
        repo.write(name, text)
    repo.git("add", "--all")
    repo.git("commit", "--allow-empty", "--message", message)
    return repo.git("rev-parse", "HEAD").strip()


def begin(repo):
    repo.git("init", "--initial-branch=main")
    commit(repo, README="A shop\n")
    return repo


def umbrella(repo, *names):
    repo.write(".gitignore", "/codebase/\n")
    begin(repo)
    return [begin(Repo(repo.root / "codebase" / name)) for name in names]


def clone(repo, folder):
    """With its own clones of the repositories under `codebase/`."""
    repo.git("clone", "--quiet", ".", str(folder))
    for member in sorted(repo.root.glob("codebase/*")):
        repo.git("clone", "--quiet", str(member), str(folder / "codebase" / member.name))
    return Repo(folder)
