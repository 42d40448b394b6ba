"""A call that is killed, or runs out of disk, leaves a whole ledger; sending it again ends as if nothing happened."""

import itertools
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

import classic_ledgers as classic
from harness import CHECKOUT, MAESTROCTL, at

FLOW = """
    nodes:
      - {id: a, instruction: Work, next: b}
      - {id: b, type: script, run: [echo], next: c}
      - {id: c, instruction: Work}
"""
# Runs the engine, and kills it just before its Nth step that touches a file or a process.
LAUNCHER = """
import os, sys
from maestroctl.cli.main import main

STEPS = {"mkdir", "write", "flush", "fsync", "replace", "rename", "unlink", "flock", "fork_exec", "waitpid"}
left = int(sys.argv[1])

def watch(frame, event, function):
    global left
    if event == "c_call" and function.__name__ in STEPS and not isinstance(function.__self__, (str, bytes)):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)

sys.setprofile(watch)
os._exit(main(sys.argv[2:]))
"""


def meaning(repo):
    """The ledger without its times, once the engine has taken it as sound."""
    if not repo.ledger.exists():
        return None
    text = repo.ledger.read_text()
    if text != "damaged":
        repo.status()
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z|crc32:\w+", "", text)


def snapshot(repo):
    """Returns a function that puts `.maestro/` back as it is now."""
    saved = shutil.copytree(repo.root / ".maestro", repo.root.parent / "saved", dirs_exist_ok=True)

    def restore():
        shutil.rmtree(repo.root / ".maestro")
        shutil.copytree(saved, repo.root / ".maestro")

    return restore


def killed_at_each_step(repo, restore, *args):
    for step in itertools.count():
        restore()
        command = [sys.executable, "-c", LAUNCHER, str(step), *args, "--slug", "s", "--root", repo.root]
        done = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
        if done.returncode == 0:
            assert step > 5
            return
        assert done.returncode == -signal.SIGKILL, done
        yield step


def check_every_kill(repo, *args, between=()):
    restore, before = snapshot(repo), meaning(repo)
    reply, after = repo.verb(*args), meaning(repo)
    seen = set()
    for step in killed_at_each_step(repo, restore, *args):
        seen.add(meaning(repo))
        assert seen <= {before, *between, after}, step
        assert repo.verb(*args).get("step") == reply.get("step"), step
        assert meaning(repo) == after, step
    assert seen == {before, *between, after}


def test_init(repo):
    repo.write("w.yaml", FLOW)
    check_every_kill(repo, "init", "--workflow", "w.yaml")


def test_complete_with_exec(repo):
    line = ["complete", "--step", "a", "--claim", repo.start(FLOW)["claim"]]
    restore = snapshot(repo)
    repo.verb(*line)
    before_the_script = meaning(repo)
    restore()
    check_every_kill(repo, *line, "--exec", between=[before_the_script])


def test_rebase(repo):
    repo.start(FLOW)
    repo.write("w.yaml", FLOW.replace("Work", "Other work"))
    check_every_kill(repo, "rebase")


def test_repair(repo):
    repo.start(FLOW)
    repo.ledger.write_text("damaged")
    check_every_kill(repo, "repair")


def test_force_never_loses_the_old_ledger(repo):
    repo.start(FLOW)
    repo.complete("a")
    old = repo.ledger.read_bytes()
    for step in killed_at_each_step(repo, snapshot(repo), "init", "--force"):
        assert old in [path.read_bytes() for path in repo.ledger.parent.glob("state.yaml*")], step
        assert repo.verb("next")["step"] in ("a", "b")


def test_upgrade_run_leaves_the_classic_ledger_or_ours_with_a_whole_backup(repo):
    repo.write("out.md", "Work.")
    classic.begun(repo, FLOW, {"a": classic.step(artifact=["out.md"]), "b": classic.step("pending")}, ["b"])
    old, seen = repo.ledger.read_bytes(), set()
    for step in killed_at_each_step(repo, snapshot(repo), "upgrade-run", "--apply"):
        backups = list((repo.root / ".maestro/local/backups").glob("run-*"))
        for backup in backups:
            assert (backup / ".maestro/runs/s/state.yaml").read_bytes() == old and (backup / "out.md").exists(), step
        is_classic = repo.ledger.read_bytes() == old
        assert is_classic or backups, step
        seen.add(is_classic)
        assert repo.verb("upgrade-run", "--apply")["applied"] == is_classic, step
        assert repo.verb("next")["step"] == "b" and repo.verb("verify")["ok"], step
    assert seen == {True, False}


def test_kills_at_random_moments(repo):
    items = ", ".join(f"i{n}" for n in range(150))
    repo.start(f"nodes: [{{id: p, type: parallel, for_each: [{items}], steps: [{{id: w, type: script, run: ':'}}]}}]")
    dice, history = random.Random(3), []
    for _ in range(8):
        with repo.spawn("next", "--slug", "s", "--exec") as child:
            time.sleep(dice.uniform(0.03, 0.15))
            child.kill()
        earlier, history = history, re.findall(r"(?m)^- .*", meaning(repo))
        assert history[: len(earlier)] == earlier
    assert repo.verb("next", "--exec")["action"] == "done"
    assert len(re.findall(r"(?m)^- .*", meaning(repo))) == 151


@pytest.mark.parametrize("room", [0, 200])
def test_a_full_disk(repo, room):
    repo.start(FLOW)
    before = {path: path.read_bytes() for path in repo.ledger.parent.glob("*.*")}
    done = subprocess.run(
        [*MAESTROCTL, "complete", "--slug", "s", "--step", "a"],
        cwd=repo.root,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 3
    assert {path: path.read_bytes() for path in repo.ledger.parent.glob("*.*")} == before
    at(repo.complete("a"), "b")
