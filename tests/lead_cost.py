"""What `sdlc-main` costs its lead, in calls and bytes:  python3 tests/lead_cost.py

A scripted lead takes a feature with no rework through an installed project of one repository, as the `maestro` skill
says to. Each call is a process, and its bytes are its stdout: progress on stderr depends on the machine's speed.
Overhead is those bytes less the prompts among them: the words for a worker, and the questions for the person.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parent
PACK = TESTS.parent / "packs/sdlc"
sys.path[:0] = [str(TESTS.parent), str(TESTS / "support"), str(PACK / "tests"), str(PACK / "commands")]

from crew import Crew, configure, seed_all  # noqa: E402
from designers import Designers, lead, queue, resume  # noqa: E402

from harness import Repo  # noqa: E402

QUESTIONS = ("ask_gate", "ask_input", "ask_interview", "ask_interview_batch")
IDENTITY = {"NAME": "test", "EMAIL": "test@example.invalid"}


class Metered(Repo):
    """Calls the project's own engine, and keeps what each call prints."""

    def __init__(self, root):
        super().__init__(root)
        self.calls = []

    def call(self, *args, stdin=""):
        argv = [sys.executable, ".maestro/engine/maestroctl.py", *args]
        done = subprocess.run(argv, cwd=self.root, input=stdin.encode(), capture_output=True, check=True)
        action = json.loads(done.stdout)
        self.calls.append((action, len(done.stdout)))
        return action


def prompt_bytes(action):
    """As they are printed. A prompt that went to a file counts as the line that points to it."""
    parts = [action, *action.get("agents", ()), *action.get("questions", ())]
    return sum(len(json.dumps(part["prompt"], ensure_ascii=False).encode()) for part in parts if "prompt" in part)


def run_a_feature(root):
    repo = Metered(root)
    configure(root, *seed_all(root, "shop"))
    assert repo.process("install", "claude-code").code == 0
    repo.git("add", "--all")
    repo.git("commit", "--message", "Install Maestro")
    crew = Crew(repo)
    asks = {"prd-questions.json": [queue("guests", "expiry")], "hld-questions.json": [queue("storage")]}
    crew.designers = Designers(repo, asks)
    last = lead(repo, resume(repo, "cart", "--workflow", "sdlc-main", "--input", "requirement=Save carts"), crew)
    assert last["action"] == "done", last
    return repo.calls


def figures(calls):
    actions = [action for action, _ in calls]
    kinds = Counter(action["action"] for action in actions)
    in_waves = sum(len(action.get("agents", ())) for action in actions)
    overheads = [size - prompt_bytes(action) for action, size in calls]
    return {
        "Engine calls": len(calls),
        "Agent steps": kinds["run_agent"] + in_waves,
        "of them, served alone": kinds["run_agent"],
        "Waves, which serve the rest": kinds["run_agents"],
        "Times that the person is asked": sum(kinds[kind] for kind in QUESTIONS),
        "of them, gates": kinds["ask_gate"],
        "Scripts and checks that the engine ran": sum(len(action.get("ran", ())) for action in actions),
        "Scripts relayed": kinds["run_script"],
        "Bytes read": sum(size for _, size in calls),
        "of them, prompts": sum(map(prompt_bytes, actions)),
        "Overhead of a call in bytes, mean": round(statistics.mean(overheads)),
        "Overhead of a call in bytes, largest": max(overheads),
        "Calls with over 1,000 bytes of overhead": sum(overhead > 1000 for overhead in overheads),
    }


def main():
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    os.environ.update({f"GIT_{who}_{key}": text for who in ("AUTHOR", "COMMITTER") for key, text in IDENTITY.items()})
    with tempfile.TemporaryDirectory() as folder:
        calls = run_a_feature(Path(folder).resolve() / "shop")
    print("| The lead's cost of `sdlc-main` | |\n|---|--:|")
    for title, count in figures(calls).items():
        print(f"| {title} | {count:,} |")


if __name__ == "__main__":
    main()
