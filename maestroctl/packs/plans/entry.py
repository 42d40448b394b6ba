"""One object of a list that an agent wrote. Every fault is collected, so that one round mends them all."""

from __future__ import annotations

from maestroctl.record import Json


class Entry:
    def __init__(self, name: str, values: dict[str, Json], faults: list[str]) -> None:
        self.name, self.values, self.faults = name, values, faults

    def fault(self, text: str) -> None:
        self.faults.append(f"{self.name}: {text}")

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if isinstance(value, str) and value.strip() and "\0" not in value:
            return value.strip()
        self.fault(f"`{key}` must be text, and not empty")
        return ""

    def texts(self, key: str) -> list[str]:
        value = self.values.get(key) or []
        listed = [value] if isinstance(value, str) else value
        if isinstance(listed, list) and all(isinstance(item, str) for item in listed):
            return list(dict.fromkeys(item.strip() for item in listed))
        self.fault(f"`{key}` must be a list of texts")
        return []
