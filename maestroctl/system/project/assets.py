"""This engine's own files: what it ships, and how to start it again."""

from __future__ import annotations

import os
import sys

from maestroctl.system.files import read_bytes

PACKAGE = os.path.abspath(f"{__file__}/../../..")
ENGINE = ".maestro/engine"  # where `install` puts a project's own engine
LAUNCHER = f"{ENGINE}/maestroctl.py"
TYPED_AS = "MAESTRO_TYPED_AS"  # a project's ./maestro gives its own path in this, and the MCP server OVER_MCP
OVER_MCP = "mcp"


def shipped(*parts: str) -> str:
    """A wheel and a project's copy have `workflows/` and the like inside the package. A checkout has them beside it."""
    inside = os.path.join(PACKAGE, "_assets")
    return os.path.join(inside if os.path.isdir(inside) else os.path.dirname(PACKAGE), *parts)


def engine_argv() -> list[str]:
    """Starts this very engine from any folder, whatever PATH holds."""
    return [sys.executable, PACKAGE]


def own_project() -> str | None:
    """The root of the project from whose archive this engine was unpacked, if it was."""
    home = os.path.dirname(PACKAGE)
    if "engines" not in os.path.basename(os.path.dirname(home)):
        return None
    return os.fsdecode(read_bytes(f"{home}/project") or b"") or None


def command_words() -> list[str]:
    """The shortest way to start this engine from the caller's shell."""
    root = own_project()
    if root and os.path.isfile(os.path.join(root, LAUNCHER)):
        return launcher_words(root)
    started = os.path.abspath(sys.argv[0])
    is_script = os.path.basename(started) == "maestroctl" and os.path.isfile(started)
    program, *rest = [started] if is_script else engine_argv()
    return [_shortest(program), *rest]


def typed_words(wrapper: str) -> list[str] | None:
    """How the caller started this engine, if by this wrapper or by `python3 -m maestroctl`."""
    if "/" in wrapper and os.access(wrapper, os.X_OK):
        return [_shortest(wrapper)]
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    return [_shortest(sys.executable), "-m", "maestroctl"] if spec and spec.name == "maestroctl.__main__" else None


def _shortest(program: str) -> str:
    name = os.path.basename(program)
    return name if _on_path(name) == program else program


def launcher_words(root: str) -> list[str]:
    """Starts a project's own engine. From its root, these are the words that the skills use, on any machine."""
    found = _on_path("python3")
    # Apple's python3 is a stub that starts another file.
    is_this_python = found and (sys.platform == "darwin" or os.path.samefile(found, sys.executable))
    launcher = LAUNCHER if os.path.samefile(root, ".") else os.path.join(root, LAUNCHER)
    return ["python3" if is_this_python else sys.executable, launcher]


def _on_path(name: str) -> str | None:
    files = (os.path.join(folder, name) for folder in os.environ.get("PATH", "").split(os.pathsep))
    return next(filter(os.path.isfile, files), None)
