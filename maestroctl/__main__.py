"""The entry point: `maestroctl`, `python3 -m maestroctl`, and `python3 path/to/maestroctl` from any folder."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Sequence


class _OwnModules:
    """Finds a module of this package where its name says that it is, and leaves any other to Python.

    Python would first ask its other finders, and list each folder. That would cost every call 2 ms.
    """

    @staticmethod
    def find_spec(name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        if not (path and name.startswith("maestroctl.")):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        is_package = not os.access(f"{stem}.py", os.F_OK)
        file = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        if is_package and not os.access(file, os.F_OK):
            return None
        like: Any = sys.modules["maestroctl"].__spec__  # has the classes of `importlib`, which is slow to import
        spec: ModuleSpec = type(like)(name, type(like.loader)(name, file), origin=file)
        spec.has_location, spec.submodule_search_locations = True, [stem] if is_package else None
        return spec


def _fill_closed_streams() -> None:
    """Or the next file to be opened, such as a lock or a ledger, would get a stream's number, and so its text."""
    for stream, useless in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:  # to use it still fails
            os.set_inheritable(os.open(os.devnull, useless), True)


def _leave_git_hook() -> None:
    if "GIT_INDEX_FILE" in os.environ or "GIT_DIR" in os.environ or "GIT_WORK_TREE" in os.environ:
        from maestroctl.system import git_hook

        git_hook.take_variables()


def run() -> None:
    """Make one call, and exit.

    A call is over in milliseconds. Collecting garbage and tearing down modules would add a fifth to that.
    """
    gc.set_threshold(500_000)
    sys.meta_path.insert(0, _OwnModules())
    _fill_closed_streams()
    _leave_git_hook()
    from maestroctl.frontends.cli.main import main

    code = main(sys.argv[1:])
    if launch := sys.modules.get("maestroctl.system.processes.launch"):  # most calls start no program
        launch.dismiss_supervisor()
    os._exit(code)


if __name__ == "__main__":
    if not __package__:
        sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    run()
