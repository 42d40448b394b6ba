"""This engine's own files: what it ships, and how to start it again."""

from __future__ import annotations

import os
import sys

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def shipped(*parts: str) -> str:
    """A wheel has `workflows/` and `schemas/` inside the package, and a checkout has them beside it."""
    inside = os.path.join(PACKAGE, "_assets")
    return os.path.join(inside if os.path.isdir(inside) else os.path.dirname(PACKAGE), *parts)


def engine_argv() -> list[str]:
    """Starts this very engine from any folder, whatever PATH holds."""
    return [sys.executable, PACKAGE]


def command_words() -> list[str]:
    """The shortest way to start this engine from the caller's shell."""
    started = os.path.abspath(sys.argv[0])
    is_script = os.path.basename(started) == "maestroctl" and os.path.isfile(started)
    program, *rest = [started] if is_script else engine_argv()
    name = os.path.basename(program)
    on_path = (os.path.join(folder, name) for folder in os.environ.get("PATH", "").split(os.pathsep))
    return [name if next(filter(os.path.isfile, on_path), None) == program else program, *rest]
