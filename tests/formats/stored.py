"""How a project is kept as a fixture. Each leading dot is spelt out, so that no tool takes its folder for a project."""

import shutil
from pathlib import Path

HERE = Path(__file__).resolve().parent


def keep(repo, patterns, folder):
    for file in (file for pattern in patterns for file in repo.root.glob(pattern) if file.is_file()):
        name = str(file.relative_to(repo.root))
        target = folder / (f"dot-{name[1:]}" if name[0] == "." else name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)


def lay_down(folder, repo):
    """The project is then in `repo`, as on a fresh clone."""
    shutil.rmtree(repo.root)
    shutil.copytree(folder, repo.root)
    for path in list(repo.root.glob("dot-*")):
        path.rename(path.with_name(path.name.replace("dot-", ".")))


def within(now, then):
    """What is said now, less any key that a later release has added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now
