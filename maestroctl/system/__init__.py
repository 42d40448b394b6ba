"""The machine. Start at `project`, which knows where things lie, and `project.store`, which holds one run's files.

project/        a project's runs, workflows and settings. `journal` is the checkout's record of a run, which `versions`
                compares with the ledger when they differ. `disk` answers the core's questions about files
processes/      runs and ends programs; `logs` reads their output
files, lock     durable writes, and locks that die with their holder
git             what git knows; `git_runner` starts it
redaction       keeps secrets out of what is recorded or shown
"""

import time


def now() -> str:
    """The time as ledgers and journals write it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
