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

from crew import Crew, configure, seed_all  # noqa: E402
from designers import Designers, queue  # noqa: E402

from harness import Repo  # noqa: E402
from metered_lead import MeteredLead, install  # noqa: E402

IDENTITY = {"NAME": "test", "EMAIL": "test@example.invalid"}


def a_feature(root):
    repo = Repo(root)
    configure(root, *seed_all(root, "shop"))
    install(repo)
    crew = Crew(repo)
    asks = {"prd-questions.json": [queue("guests", "expiry")], "hld-questions.json": [queue("storage")]}
    crew.designers = Designers(repo, asks)
    return MeteredLead(repo, crew).drive("cart sdlc-main Save carts").figures()


RUNS = {"`sdlc-main`": a_feature}


def main():
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    os.environ.update({f"GIT_{who}_{key}": text for who in ("AUTHOR", "COMMITTER") for key, text in IDENTITY.items()})
    columns = []
    for run in RUNS.values():
        with tempfile.TemporaryDirectory() as folder:
            columns.append(run(Path(folder).resolve() / "shop"))
    print("| |", " | ".join(RUNS), "|\n|---|" + "--:|" * len(RUNS))
    for title in columns[0]:
        print(f"| {title} |", " | ".join(f"{column[title]:,}" for column in columns), "|")


if __name__ == "__main__":
    main()
