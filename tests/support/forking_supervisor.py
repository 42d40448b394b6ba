"""The engine's supervisor, except that it forks where it would start a new Python for this very engine.

A pack's run has dozens of scripts that call the engine, and starting Python and importing is most of each one's time.
A fork has the same arguments, folder, environment, streams, locks and session.
"""

import gc
import os
import pkgutil
import subprocess
import sys
from functools import partial
from importlib import import_module

import maestroctl
from maestroctl.__main__ import run
from maestroctl.system.processes import supervisor
from maestroctl.system.project import assets

PROGRAM = f"import sys; sys.path += [sys.argv[1], {os.path.dirname(__file__)!r}]; import {__name__}; {__name__}.main()"


def _become_the_engine(argv, env, pass_fds):
    gc.freeze()  # or a file of the supervisor's might be collected, and close a number that has been used again
    kept = [2, *sorted(pass_fds), os.sysconf("SC_OPEN_MAX")]
    for below, above in zip(kept, kept[1:]):
        os.closerange(below + 1, above)
    os.environ.clear()
    os.environ.update({os.fsdecode(name): os.fsdecode(value) for name, value in env.items()})
    sys.argv, subprocess.Popen = list(map(os.fsdecode, argv[1:])), _Popen.__base__
    try:
        run()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


class _Popen(subprocess.Popen):
    def __init__(self, argv, **options):
        if list(map(os.fsdecode, argv[:2])) == assets.engine_argv():
            options["preexec_fn"] = partial(_become_the_engine, argv, options["env"], options["pass_fds"])
        super().__init__(argv, **options)


def main():
    for module in pkgutil.walk_packages(maestroctl.__path__, "maestroctl."):
        import_module(module.name)
    subprocess.Popen = _Popen
    supervisor.main()
