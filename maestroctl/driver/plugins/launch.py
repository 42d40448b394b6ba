"""What a tool or a server is started with."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterable

from maestroctl.driver import keys

MODEL_KEY = "LLM_API_KEY"
_SHORTEST_KEY = 8  # a local model's may be `none`, which is no secret


def argv(words: Iterable[str], home: Path) -> list[str]:
    """`./FILE` is the plugin's own, if it has one."""
    return [str(home / word) if word.startswith("./") and os.path.isfile(home / word) else word for word in words]


def without_secrets() -> dict[str, str]:
    """The driver's environment, as any tool may have it."""
    return {name: value for name, value in os.environ.items() if not (keys.is_secret(name) or _is_model_key(name))}


def environment(home: Path, root: Path) -> dict[str, str]:
    return {**without_secrets(), "PLUGIN_ROOT": str(home), "MAESTRO_ROOT": str(root)}


def granted(name: str) -> str | None:
    """A variable that a file asks for by name. Raises ValueError."""
    if _is_model_key(name):
        raise ValueError(f"`{name}` holds the model's key, which no tool or server is given")
    return os.environ.get(name)


def _is_model_key(name: str) -> bool:
    """It is often a copy of another variable."""
    key = os.environ.get(MODEL_KEY, "").strip()
    return name == MODEL_KEY or (len(key) >= _SHORTEST_KEY and key in os.environ.get(name, ""))
