"""Calls that something befalls. Each is a fork of the tests' process, which costs a tenth of a new Python.

A mishap is a function that the fork runs just before the call. MAESTRO_SEEDS=1000 makes a long run of the tests.
"""

import ctypes
import mmap
import os
import pickle
import posix
import random
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import pytest

from harness import Outcome
from maestroctl.__main__ import run

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "0"))
MEMORY, SECONDS = 512 * 2**20, 20  # that a capped call may take
KILLED, TORN = -signal.SIGKILL, -signal.SIGXFSZ
# What the disk holds changes only at these, or at an `open` that one of them follows.
_STEPS = {"mkdir", "write", "writelines", "sendfile", "fsync", "replace", "rename", "unlink", "rmdir", "fork_exec"}
_STEPS |= {"waitpid"}
_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000
_READ_ONLY, _REMOUNT, _BIND, _ALL_PRIVATE = 1, 0x20, 0x1000, 0x44000
_INHERITED = os.ST_NOSUID | 0xC  # with nodev and noexec, which a user may not lift


def some(choices, count, seed):
    """All of them in the long mode, else a seeded sample."""
    choices = list(choices)
    return choices if SEEDS else random.Random(seed).sample(choices, min(count, len(choices)))


def _exit_code(pid):
    status = os.waitpid(pid, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


def start(repo, args, mishap=lambda: None):
    """Returns a function that waits for the call's outcome."""
    streams = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]  # noqa: SIM115

    def outcome():
        code = _exit_code(pid)
        with streams[0], streams[1] as out, streams[2] as err:
            ended = Outcome(code, *(os.pread(s.fileno(), 2**28, 0).decode(errors="replace") for s in (out, err)))
        assert "Traceback" not in ended.stderr, ended.stderr
        return ended

    if pid := os.fork():
        return outcome
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        os.chdir(repo.root)
        os.environ["MAESTRO_DEBUG"] = "1"
        sys.dont_write_bytecode = True  # or that would count among its steps
        os.fsync = posix.fsync  # the real one, which does count
        sys.argv[1:] = map(str, args)
        mishap()
        run()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(99)


def call(repo, args, mishap=lambda: None):
    return start(repo, args, mishap)()


def _at_each_step(act):
    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in _STEPS and not isinstance(function.__self__, (str, bytes)):
            act()

    sys.setprofile(watch)


def steps_of(repo, args):
    """Makes the call, and counts its steps that touch a file or a process."""
    with mmap.mmap(-1, 2**20) as tally:
        outcome = call(repo, args, lambda: _at_each_step(lambda: tally.write(b"|")))
        assert outcome.code == 0, outcome
        return tally.find(b"\0", 0)


def capped():
    """Cap the call's memory and CPU time, and give it a stdin that never ends. Needs Linux."""
    most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MEMORY
    for kind, cap in ((resource.RLIMIT_AS, most), (resource.RLIMIT_CPU, SECONDS), (resource.RLIMIT_CORE, 0)):
        resource.setrlimit(kind, (cap, cap))
    os.dup2(os.open("/dev/zero", os.O_RDONLY), 0)


def killed_before(step):
    left = iter(range(step))
    return lambda: _at_each_step(lambda: next(left, None) is None and os.kill(os.getpid(), signal.SIGKILL))


def kill(repo, args, step):
    """A call that waits for a child takes more steps at one time than at another, so it may die at its very end."""

    def mishap():
        os._exit = lambda code: os.kill(os.getpid(), signal.SIGKILL)
        killed_before(step)()

    outcome = call(repo, args, mishap)
    assert outcome.code == KILLED, outcome
    return outcome


def killed_at_byte(size):
    """In the middle of the first write that takes a file past this size."""

    def mishap():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return mishap


def _libc(name, *args):
    encoded = (os.fsencode(arg) if isinstance(arg, (str, os.PathLike)) else arg for arg in args)
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*encoded):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def _own_mounts():
    user, group = os.geteuid(), os.getegid()
    _libc("unshare", _NEW_MOUNTS | _NEW_USER * bool(user))
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")) * bool(user):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    _libc("mount", None, "/", None, _ALL_PRIVATE, None)


def with_own_mounts(body):
    """What a function returns in a fork whose mounts nobody else sees."""
    with tempfile.TemporaryFile(buffering=0) as answer:
        if not (pid := os.fork()):
            code = 2
            try:
                _own_mounts()
                code = 1
                pickle.dump(body(), answer)
                code = 0
            except BaseException:
                pickle.dump(traceback.format_exc(), answer)
            finally:
                os._exit(code)
        code = _exit_code(pid)
        result = pickle.loads(os.pread(answer.fileno(), 2**28, 0))
    if code == 2:
        pytest.skip("needs a Linux mount namespace")
    assert code == 0, result
    return result


def read_only(folder):
    """Only inside `with_own_mounts`. Root could write in spite of any mode."""

    def mishap():
        _own_mounts()
        _libc("mount", folder, folder, None, _BIND, None)
        _libc("mount", None, folder, None, _REMOUNT | _BIND | _READ_ONLY | os.statvfs(folder).f_flag & _INHERITED, None)
        os.chdir(os.getcwd())

    return mishap


class SmallDisk:
    """An empty disk in a folder's place. Only inside `with_own_mounts`."""

    def __init__(self, folder):
        self.folder = folder
        _libc("mount", "small", folder, "tmpfs", 0, "size=64m,nr_inodes=9999")

    def leave(self, blocks=9999, files=9999):
        """So much room, and no more."""
        now = os.statvfs(self.folder)
        blocks, files = now.f_blocks - now.f_bfree + blocks, now.f_files - now.f_ffree + files
        assert blocks  # 0 would mean no limit
        _libc("mount", None, self.folder, None, _REMOUNT, f"nr_blocks={blocks},nr_inodes={files}")
