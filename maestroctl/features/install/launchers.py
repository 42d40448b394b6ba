"""The small files through which a project starts its own copy of the engine."""

from __future__ import annotations

from pathlib import Path

from maestroctl.features.install import content, unpack
from maestroctl.system.project.assets import ENGINE, LAUNCHER, TYPED_AS

WRAPPER = "maestro"
INSTALLER = f"{ENGINE}/install.sh"
UNPACKER = f"{ENGINE}/unpack.py"
STOP_HOOK = f"{ENGINE}/stop_hook.py"
GUARD_HOOK = f"{ENGINE}/guard_hook.py"
SUBAGENT_HOOK = f"{ENGINE}/subagent_hook.py"
SUBAGENT_MCP_HOOK = f"{ENGINE}/subagent_mcp_hook.py"  # the same, since an entry in settings is known by its script

_LAUNCHER = '''\
"""Starts this project's copy of maestroctl. `install` writes this file."""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 8):
        sys.exit("maestroctl needs Python 3.8 or newer, and this is " + sys.version.split()[0])
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, here)
    import unpack

    unpack.use(os.path.dirname(os.path.dirname(here)))
    from maestroctl.__main__ import run

    run()
'''

_HOOK = '''\
"""Maestro's {name} hook. `install` writes this file."""

import os
import sys

try:
    here = os.path.dirname(os.path.realpath(__file__))
    root = os.path.dirname(os.path.dirname(here))
    sys.path.insert(0, here)
    import unpack

    unpack.use(root)
    from maestroctl.frontends.hooks.{name} import main

    main(root)
    sys.stdout.flush()
except BaseException:
    if os.environ.get("MAESTRO_DEBUG"):
        sys.excepthook(*sys.exc_info())
finally:  # a host may take any other exit code as an order to block
    os._exit(0)
'''

_WRAPPER = f"""\
#!/bin/sh
# This project's copy of Maestro. `./maestro help` lists the verbs. `install` writes this file.
here=$(dirname -- "$0")
[ $# -gt 0 ] || set -- help
case $* in
  "install "*--source* | "install "*--ref* | "install --help") # only the script can fetch another engine
    shift
    exec sh "$here/{INSTALLER}" "$@"
    ;;
esac
export {TYPED_AS}="$0" # so that hints say it that way too
exec python3 "$here/{LAUNCHER}" "$@"
"""

_IGNORE = b"""\
# A teammate needs these, whatever the project ignores. `install` writes this file.
!/.gitignore
!/install.sh
!/maestroctl.archive
!/*.py
__pycache__/
"""

# In the order in which they need each other.
BESIDE_THE_ARCHIVE = {
    f"{ENGINE}/.gitignore": _IGNORE,
    UNPACKER: content.plain(Path(unpack.__file__).read_bytes()),
    LAUNCHER: _LAUNCHER.encode(),
    STOP_HOOK: _HOOK.format(name="stop").encode(),
    GUARD_HOOK: _HOOK.format(name="guard").encode(),
    SUBAGENT_HOOK: _HOOK.format(name="subagent").encode(),
    SUBAGENT_MCP_HOOK: _HOOK.format(name="subagent").encode(),
}
WRAPPER_TEXT = _WRAPPER.encode()
