"""A disk that is full or read-only, and one that loses its power."""

import itertools
import os
import stat

import pytest
from deeds import FLOW, offer

from maestroctl.core.run import ledger
from maestroctl.system.project import journal
from mishaps import SEEDS, SmallDisk, call, read_only, some, with_own_mounts

READERS = ["next --slug s", "status --slug s", "init --slug s", "verify --all", "log --slug s", "runs"]
READERS += ["memory list", "knowledge pack --text errors", "validate w.yaml"]


def check_refusal(trial, outcome, cause):
    if outcome.code:
        error = outcome.json["error"]
        assert (outcome.code, error["code"]) == (3, "io_error") and cause in error["message"], outcome
        assert error["message"].startswith(str(trial.repo.root)), "it does not say where"
    trial.check(outcome)
    return outcome.code != 0


def test_a_full_disk(trial, record_property):
    def is_refused(disk, **room):
        trial.rewind()
        disk.leave(**room)
        outcome = call(trial.repo, trial.args)
        disk.leave()
        return check_refusal(trial, outcome, "No space left on device")

    def body():
        disk, refusals = SmallDisk(trial.repo.root), 0
        for unit in some(["blocks", "files"], 1, trial.name):
            for room in itertools.count() if SEEDS else [0]:
                if not is_refused(disk, **{unit: room}):
                    break
                refusals += 1
        return refusals

    refusals = with_own_mounts(body)
    assert refusals
    record_property("calls that a full disk stopped", refusals)


def test_a_read_only_folder(trial, record_property):
    changed = [trial.repo.root / name for name, _ in trial.after.items() ^ trial.before.items()]
    folders = {next(folder for folder in path.parents if folder.exists()) for path in changed}
    folders = some(sorted({trial.repo.root, *folders}), 1, trial.name)

    def body():
        for folder in folders:
            trial.rewind()
            assert check_refusal(trial, call(trial.repo, trial.args, read_only(folder)), "Read-only file system")

    with_own_mounts(body)
    record_property("calls that a read-only folder stopped", len(folders))


@pytest.mark.parametrize("is_full", [True, False], ids=["full", "read-only"])
def test_a_fresh_clone_can_still_be_read(repo, is_full):
    def body():
        disk = SmallDisk(repo.root)
        repo.start(FLOW)
        repo.call("knowledge", "init")
        offer(repo, "a", "api")
        (repo.root / ".maestro/local").rename(repo.root / "elsewhere")
        disk.leave(blocks=0, files=0) if is_full else read_only(repo.root)()
        return {line: repo.raw(*line.split(), CODEX_SESSION_ID="a lead").code for line in READERS}

    assert with_own_mounts(body) == dict.fromkeys(READERS, 0)


def is_in_the_journal(repo, synced):
    """Then the ledger's new name need not be synced: if it is lost, the ledger is behind, and is put back."""
    (path,) = repo.root.glob(".maestro/local/private/runs/s/journal")
    is_synced = (path.stat().st_ino, path.stat().st_size) in synced
    return is_synced and ledger.dumps(journal.read(str(path))) == repo.ledger.read_bytes()


def test_what_was_acknowledged_would_outlast_a_power_cut(trial, monkeypatch):
    """Each new file was synced at its full size, and so was each name on the way to it."""
    synced, real = set(), os.fsync

    def fsync(descriptor):
        about = os.fstat(descriptor)
        held = os.scandir(descriptor) if stat.S_ISDIR(about.st_mode) else ()
        synced.update([(about.st_ino, about.st_size), *((about.st_ino, each.name, each.inode()) for each in held)])
        real(descriptor)

    root = trial.repo.root
    old = {(path, path.stat().st_ino) for path in root.rglob("*")}
    monkeypatch.setattr(os, "fsync", fsync)
    assert trial.repo.raw(*trial.args).code == 0
    for name, _ in trial.files().items() - trial.before.items():
        file = root / name
        assert (file.stat().st_ino, file.stat().st_size) in synced, name
        for path in [file, *file.parents][: name.count("/") + 1]:
            inode = path.stat().st_ino
            if path == trial.repo.ledger and is_in_the_journal(trial.repo, synced):
                continue
            assert (path, inode) in old or (path.parent.stat().st_ino, path.name, inode) in synced, path
