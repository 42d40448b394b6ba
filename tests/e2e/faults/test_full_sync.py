"""Syncing as macOS needs it, against a stand-in for its `fcntl`."""

import errno
import fcntl
import os
import re

import pytest

from harness import CHECKOUT
from maestroctl.system import files

FULL = 51


def on_macos(monkeypatch, error=None):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if error:
            raise OSError(error, os.strerror(error))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    return calls


def test_a_file_and_its_folder_leave_the_drives_cache(tmp_path, monkeypatch):
    calls = on_macos(monkeypatch)
    files.write_durably(str(tmp_path / "a"), b"new")
    assert calls == [FULL, FULL]


@pytest.mark.parametrize("error", [errno.ENOTSUP, errno.EINVAL, errno.ENOTTY])
def test_a_file_system_without_it_gets_fsync(tmp_path, monkeypatch, error):
    calls = on_macos(monkeypatch, error)
    files.sync(str(tmp_path))
    assert calls == [FULL, "fsync"]


def test_a_failing_disk_is_not_hidden(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    on_macos(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        files.write_durably(str(tmp_path / "a"), b"new")
    assert (tmp_path / "a").read_text() == "old"


def test_nothing_else_syncs():
    sources = (CHECKOUT / "maestroctl").rglob("*.py")
    syncing = sorted(file.name for file in sources if re.search(rb"\bos\.f(data)?sync\b", file.read_bytes()))
    assert syncing == ["files.py", "unpack.py"]  # the launcher, which runs before there is an engine to import
