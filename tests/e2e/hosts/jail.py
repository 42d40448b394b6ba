"""Run a command where it can reach nothing:  python3 tests/e2e/hosts/jail.py COMMAND...

Loopback is its only network, its environment is empty but for a scratch HOME, and every process that it starts ends
with it. Needs Linux, and `unshare`.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HOSTS = Path(__file__).resolve().parents[3] / ".ci/venvs/hosts/node_modules/.bin"
_SET_FLAGS, _UP = 0x8914, 1


def temporary_folder():
    """One for a host to work in, whatever TMPDIR says. In CI that is /dev/shm, which Codex's sandbox hides."""
    return tempfile.TemporaryDirectory(dir="/tmp")


def run(argv, scratch, **options):
    """`scratch` is an empty folder."""
    for name in ("home", "tmp", "bin"):
        (scratch / name).mkdir()
    for name, program in (("python3", sys.executable), ("node", shutil.which("node")), ("git", shutil.which("git"))):
        if program:
            (scratch / "bin" / name).symlink_to(os.path.realpath(program))
    path = os.pathsep.join([str(HOSTS), str(scratch / "bin"), os.defpath])
    env = {"PATH": path, "HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp"), "LANG": "C.UTF-8"}
    env["JAILED"] = "1"
    user = ["--map-root-user"] * bool(os.geteuid())
    unshare = [shutil.which("unshare"), *user, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    return subprocess.run([*unshare, sys.executable, __file__, "--inside", *argv], env=env, **options)


def is_possible():
    if not all(map(shutil.which, ("unshare", "git"))):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        return run(["true"], Path(scratch), capture_output=True).returncode == 0


def is_inside():
    return [name for _, name in socket.if_nameindex()] == ["lo"] and "JAILED" in os.environ


def insist_on_being_inside():
    if not is_inside():
        sys.exit("This runs only inside jail.py.")


def _be_the_first_process(argv):
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    child = os.spawnvp(os.P_NOWAIT, argv[0], argv)
    while (ended := os.wait())[0] != child:  # orphans come here, and a host waits until they are gone
        pass
    return bool(ended[1])


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        sys.exit(_be_the_first_process(sys.argv[2:]))
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(run(sys.argv[1:], Path(folder)).returncode)
