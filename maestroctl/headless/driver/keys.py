"""The model's key, and which variables a child of the driver is not given."""

from __future__ import annotations

import os
from typing import Collection

from maestroctl.system.secret_values import is_secret

MODEL_KEY = "LLM_API_KEY"  # of the runtime `chat`
_SHORTEST_KEY = 8  # a local model's may be `none`, which is no secret
_SHORTEST_COPY = 16  # a shorter value may be another variable's by chance


def holds_model_key(name: str) -> bool:
    """Whether a variable holds the model's key, which is often a copy of another one."""
    key = os.environ.get(MODEL_KEY, "").strip()
    return name == MODEL_KEY or (len(key) >= _SHORTEST_KEY and key in os.environ.get(name, ""))


def environment_for_tools() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not (is_secret(name) or holds_model_key(name))}


def with_copies(names: Collection[str]) -> set[str]:
    """These variables and those that hold the same key, as after `ANTHROPIC_AUTH_TOKEN=$GATEWAY_KEY`."""
    keys = {key for name in names if len(key := os.environ.get(name, "").strip()) >= _SHORTEST_COPY}
    return {*names, *(name for name, value in os.environ.items() if not keys.isdisjoint(value.split()))}


def environment_without(names: Collection[str]) -> dict[str, str]:
    withheld = with_copies(names)
    return {name: value for name, value in os.environ.items() if name not in withheld}
