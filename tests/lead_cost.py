"""What the shipped workflows cost their lead, in calls and bytes:  python3 tests/lead_cost.py

The lead of tests/support/metered_lead.py takes each through an installed project of one repository, with no rework.
"""

import os
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent
PACKS = TESTS.parent / "packs"
sys.path[:0] = map(str, [TESTS.parent, TESTS / "support", PACKS / "sdlc/tests", PACKS / "sdlc/commands"])
sys.path.append(str(PACKS / "everyday/tests"))

import changes  # noqa: E402
import clean_run  # noqa: E402

from harness import Repo  # noqa: E402

IDENTITY = {"NAME": "test", "EMAIL": "test@example.invalid"}
RUNS = {"A small `change`": changes.cost, "`sdlc-main`": clean_run.cost}


def main():
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    os.environ.update({f"GIT_{who}_{key}": text for who in ("AUTHOR", "COMMITTER") for key, text in IDENTITY.items()})
    columns = []
    for run in RUNS.values():
        with tempfile.TemporaryDirectory() as folder:
            columns.append(run(Repo(Path(folder).resolve() / "shop")))
    print("| |", " | ".join(RUNS), "|\n|---|" + "--:|" * len(RUNS))
    for title in columns[0]:
        print(f"| {title} |", " | ".join(f"{column[title]:,}" for column in columns), "|")


if __name__ == "__main__":
    main()
