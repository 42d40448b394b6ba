"""What one more script costs: each test counts the work of a chain of scripts at two lengths."""

import json
import os
import signal
import socket
import threading
from unittest import mock

import pytest

from maestroctl.system.processes import launch
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import RunStore
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.session.scripts import Runner


def chain(count, run="true", last="true"):
    texts = [run] * (count - 1) + [last]
    nodes = [
        {"id": f"n{n}", "type": "script", "run": ["sh", "-c", text], "next": f"n{n + 1}" if n + 1 < count else "end"}
        for n, text in enumerate(texts)
    ]
    return json.dumps({"nodes": nodes})


def for_each_script(repo, owner, name):
    counts = []
    for count in (3, 3, 7):  # the first makes the folders
        repo.start(chain(count), "--force")
        with mock.patch.object(owner, name, side_effect=getattr(owner, name), autospec=True) as spy:
            assert len(repo.verb("next", "--exec")["ran"]) == count
        counts.append(spy.call_count)
    return (counts[2] - counts[1]) / 4


def test_a_script_costs_one_sync(repo):
    assert for_each_script(repo, os, "fsync") == 1


def test_scripts_in_a_row_share_a_line_to_the_supervisor(repo):
    assert for_each_script(repo, socket, "socketpair") == 0


def test_a_line_is_not_closed_while_it_is_on_its_way_to_the_supervisor(repo):
    repo.start(chain(1, last="echo $PPID > parent"))
    repo.verb("next", "--exec")
    parent, (ours, theirs) = int((repo.root / "parent").read_text()), socket.socketpair()
    connecting = threading.Thread(target=launch._supervisor.connect, args=[theirs])
    with ours, theirs:
        os.kill(parent, signal.SIGSTOP)
        connecting.start()
        connecting.join(0.1)
        has_waited = connecting.is_alive()
        os.kill(parent, signal.SIGCONT)
        connecting.join()
    assert has_waited


def test_a_script_runs_after_the_supervisor_was_killed_between_two(repo):
    repo.start(chain(1, last="echo $PPID > parent"))
    repo.verb("next", "--exec")
    os.kill(int((repo.root / "parent").read_text()), signal.SIGKILL)
    launch._supervisor._waiter.join()
    repo.start(chain(2), "--force")
    assert len(repo.verb("next", "--exec")["ran"]) == 2


def test_the_pinned_definition_and_the_packs_are_looked_up_once_for_all_scripts(repo):
    assert for_each_script(repo, RunStore, "pinned_path") == for_each_script(repo, Library, "pack_of") == 0


def test_the_ledger_is_current_for_each_script(repo):
    repo.start(chain(4, *['grep -c \'"event": "ran"\' $MAESTRO_RUN_DIR/state.yaml >> seen || true'] * 2))
    repo.verb("next", "--exec")
    assert (repo.root / "seen").read_text().split() == ["0", "1", "2", "3"]


def test_the_ledger_is_synced_when_a_call_ends_between_scripts(repo):
    repo.start(chain(3, "echo 'description: edited' > w.yaml"))
    synced = []
    with mock.patch.object(os, "fsync", lambda file: synced.append(os.fstat(file).st_ino)):
        repo.raw("next", "--slug", "s", "--exec")
    assert synced[-2:] == [repo.ledger.stat().st_ino, repo.ledger.parent.stat().st_ino]
    assert not list(repo.root.rglob("unsynced"))


@pytest.mark.parametrize(
    "tear",
    [lambda text: b"", lambda text: text[:600], lambda text: bytes(len(text)), lambda text: bytes(99) + text[99:]],
    ids=["empty", "cut", "zeros", "a hole"],
)
def test_a_ledger_that_a_power_cut_tears_between_scripts_comes_back(repo, tear):
    repo.start(chain(3, "echo >> ran", "[ -e cut ] || { touch cut; kill -9 $PPID; }"))
    with mock.patch.object(RunStore, "_sync_ledger"):
        repo.verb("next", "--exec", code=3)
    repo.ledger.write_bytes(tear(repo.ledger.read_bytes()))
    assert repo.status()["steps"]["n1"]["status"] == "done"
    assert [each["step"] for each in repo.verb("next", "--exec")["ran"]] == ["n2"]
    assert (repo.root / "ran").read_text() == "\n\n" and repo.verb("verify", "--json")["ok"]
    repo.ledger.write_bytes(tear(repo.ledger.read_bytes()))
    assert repo.verb("next", code=3)["error"]["code"] == "bad_ledger"  # no power cut can have done that


def test_the_signal_handlers_are_set_once_for_all_scripts(repo):
    assert for_each_script(repo, signal, "signal") == 0


def test_the_secrets_are_gathered_once_for_a_script_without_outputs(repo):
    assert for_each_script(repo, Secrets, "__init__") == 1


def test_the_ledger_is_looked_at_three_times_for_a_script(repo):
    """Before its start, before its result is written, and after that. A slow machine looks while it waits, too."""
    with mock.patch.object(Runner, "_look_around"):
        assert for_each_script(repo, RunStore, "stamp") == 3
