"""Scripted workers for the whole of `sdlc-main`, and projects for them to work on.

As a program, it is one worker for `run --command`.
"""

import json
import os
import re
import sys
from pathlib import Path

from builders import COMMANDS, Builders, Job, seed, write
from designers import Designers

from harness import Repo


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


class WorkersRepo(Repo):
    def __init__(self):
        self.root = Path(os.environ["MAESTRO_ROOT"])


def main():
    prompt = sys.stdin.read()
    files = re.findall(r"^- (\S+)$", prompt.partition("## Files to write\n")[2].partition("\n## ")[0], re.MULTILINE)
    action = {"step": os.environ["MAESTRO_STEP"], "agent_type": os.environ["MAESTRO_ROLE"], "prompt": prompt}
    print(json.dumps(Crew(WorkersRepo())({**action, "cwd": os.getcwd(), "artifacts": files})))


if __name__ == "__main__":
    main()
