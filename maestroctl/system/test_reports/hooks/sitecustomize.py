"""Have `_maestro_runners` watch pytest or unittest once one is imported. Python runs this at its start.

Every Python process of the command runs it, whatever its version, so it imports nothing new and uses no new syntax.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)


class Watcher:
    """A finder that finds nothing itself. It lets the others find a runner's module, and acts when that has loaded."""

    def __init__(self) -> None:
        self.awaited = {"_pytest.config": "watch_pytest", "unittest.runner": "watch_unittest"}
        self.runners = {"__name__": "_maestro_runners", "__file__": os.path.join(HERE, "_maestro_runners.py")}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self.awaited:
            return None
        from importlib.util import find_spec

        function = self.awaited.pop(name)
        spec = find_spec(name)  # type: Any
        if spec and hasattr(spec.loader, "path"):  # any other kind of loader serves many modules
            load = spec.loader.exec_module

            def load_and_watch(module: "Any") -> None:
                load(module)
                self.watch(function, module)

            spec.loader.exec_module = load_and_watch
        return spec

    def watch(self, function: str, module: "Any") -> None:
        runners = self.runners  # type: Any
        try:
            if function not in runners:
                with open(runners["__file__"], "rb") as file:
                    exec(compile(file.read(), runners["__file__"], "exec"), runners)
        except (OSError, SyntaxError):  # a server has outlived the command, or this Python is older than 3.7
            return
        runners[function](module)


def hand_over() -> None:
    """Leave the search path as the user set it, and run the `sitecustomize` that this one hides."""
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as fault:
        if fault.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, Watcher())
hand_over()
