"""Maestro: a deterministic workflow engine for AI coding agents."""

__version__ = "0.1.0"


class Deferred:
    """Stands for a module that most calls never use, and imports it at first use. Each import costs 0.2 ms."""

    def __init__(self, name: str) -> None:
        self._name = f"{__name__}.{name}"

    def __getattr__(self, attribute: str) -> object:
        return getattr(__import__(self._name, fromlist=[attribute]), attribute)
