"""Scripted workers for the whole of `sdlc-main`, and projects for them to work on."""

import json

from builders import COMMANDS, Builders, Job, seed, write
from designers import Designers


class Crew:
    """Hands each served step to the designers or the builders, by its stage."""

    def __init__(self, repo, builders=None):
        self.root = repo.root
        self.designers = Designers(repo)
        self.builders = builders or Builders()

    def __call__(self, action):
        if action["step"].startswith("design/"):
            return self.designers(action)
        return self.builders(Job(self.root, action))


def configure(root, *names, **settings):
    repos = {name: {"commands": COMMANDS} for name in names}
    write(root, {"maestro.config.yaml": json.dumps({"repos": repos, **settings})})


def seed_all(root, *names):
    """Returns each name's checkout: the root if there is one name, else a folder under `codebase/`."""
    seed(root)
    if not names[1:]:
        return {names[0]: root}
    write(root, {".gitignore": "/codebase/\n"})
    checkouts = {name: root / "codebase" / name for name in names}
    for checkout in checkouts.values():
        seed(checkout)
    return checkouts
