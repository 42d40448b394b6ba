"""What a tool or a server is started with."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterable

from maestroctl.headless.driver import keys


def argv(words: Iterable[str], home: Path) -> list[str]:
    """`./FILE` is the plugin's own, if it has one."""
    return [str(home / word) if word.startswith("./") and os.path.isfile(home / word) else word for word in words]


def environment(home: Path, root: Path) -> dict[str, str]:
    """Python is to write no bytecode, which would change a trusted plugin's files."""
    ours = {"PLUGIN_ROOT": str(home), "MAESTRO_ROOT": str(root), "PYTHONDONTWRITEBYTECODE": "1"}
    return {**keys.environment_for_tools(), **ours}


def granted(name: str) -> str | None:
    """A variable that a file asks for by name. Raises ValueError."""
    if keys.holds_model_key(name):
        raise ValueError(f"`{name}` holds the model's key, which no tool or server is given")
    return os.environ.get(name)
