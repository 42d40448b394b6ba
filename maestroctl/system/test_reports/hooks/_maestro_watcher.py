"""Have `_maestro_runners` watch pytest or unittest once one is imported. Any other process pays next to nothing."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    FOLDER = ""  # `sitecustomize` sets it


class Watcher:
    """A finder that finds nothing itself. It lets the others find a runner's module, and acts when that has loaded."""

    def __init__(self) -> None:
        self.awaited = {"_pytest.config": "watch_pytest", "unittest.runner": "watch_unittest"}
        self.runners: dict[str, Any] = {"__name__": "_maestro_runners"}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.awaited:
            return None
        from importlib.util import find_spec

        function = self.awaited.pop(name)
        spec: Any = find_spec(name)
        if spec and hasattr(spec.loader, "path"):  # any other kind of loader serves many modules
            load = spec.loader.exec_module

            def load_and_watch(module: Any) -> None:
                load(module)
                self.watch(function, module)

            spec.loader.exec_module = load_and_watch
        return spec

    def watch(self, function: str, module: Any) -> None:
        if function not in self.runners:
            with open(f"{FOLDER}/_maestro_runners.py", "rb") as file:
                exec(compile(file.read(), "<maestro>", "exec"), self.runners)
        self.runners[function](module)


sys.meta_path.insert(0, Watcher())
