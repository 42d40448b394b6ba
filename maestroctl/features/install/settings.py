"""One settings file of a host, or of git, and our entries in it."""

from __future__ import annotations

import json
from codecs import BOM_UTF8

from maestroctl.errors import Setup
from maestroctl.features.install import attributes
from maestroctl.features.install.hosts import BLANKS
from maestroctl.features.install.manifest import Entry
from maestroctl.record import Json
from maestroctl.syntax import jsonc, toml
from maestroctl.system.files import read_bytes
from maestroctl.system.project import Project

ABSENT = object()


class Settings:
    """A settings file. Edits change only `text`. Whatever cannot be done safely raises Setup."""

    def __init__(self, project: Project, file: str) -> None:
        self.file = file
        self.form = attributes if file == attributes.FILE else toml if file.endswith(".toml") else jsonc
        self.blank = json.dumps(BLANKS.get(file, {}), indent=2) + "\n" if self.form is jsonc else ""
        try:
            self.saved = read_bytes(project.path(file))
            text = (self.saved or b"").decode("utf-8-sig")
            self.text = self.opened = text if text.strip() else self.blank
            self.form.load(self.text)
        except UnicodeDecodeError:
            raise _refusal(f"{file} cannot be read: it is not UTF-8") from None
        except (ValueError, RecursionError, OSError) as error:
            raise _refusal(f"{file} cannot be read: {getattr(error, 'strerror', error)}") from None

    def data(self) -> bytes:
        return self.text.encode("utf-8-sig" if (self.saved or b"").startswith(BOM_UTF8) else "utf-8")

    def is_blank(self) -> bool:
        return self.text.split() == self.blank.split()

    def get(self, entry: Entry) -> Json:
        """What stands in the entry's place, or ABSENT."""
        return self._find(entry)[1]

    def put(self, entry: Entry) -> None:
        self._widen(entry)
        self._edit(self.form.put(self.text, self._find(entry)[0], entry.value))

    def drop(self, entry: Entry) -> None:
        self._edit(self.form.drop(self.text, self._find(entry)[0]))

    def _edit(self, text: str) -> None:
        self.form.load(text)  # a fault of ours must not reach the file
        self.text = text

    def _along(self, keys: list[str]) -> list[Json]:
        """The whole file's value, and that after each key for as long as there is one."""
        values = [self.form.load(self.text)]
        for key in keys:
            if not isinstance(values[-1], dict) or key not in values[-1]:
                break
            values.append(values[-1][key])
        return values

    def _find(self, entry: Entry) -> tuple[list[str | int], Json]:
        *before, last = self._along(entry.keys)
        arrived = len(before) == len(entry.keys)
        if not arrived and not isinstance(last, dict) and not _is_permission(entry, before, last):
            raise self._misshapen(entry.keys[: len(before)], "a [table]" if self.form is toml else "an object")
        if not entry.runs:
            return [*entry.keys], last if arrived else ABSENT
        hooks = last if arrived else []
        if not isinstance(hooks, list):
            raise self._misshapen(entry.keys, "a list")
        index = next((index for index, hook in enumerate(hooks) if entry.runs in json.dumps(hook)), len(hooks))
        return [*entry.keys, index], [*hooks, ABSENT][index]

    def _widen(self, entry: Entry) -> None:
        """Write OpenCode's short permission "ask" as {"*": "ask"}, since only that form has room for ours."""
        *before, last = self._along(entry.keys[:-1])
        if _is_permission(entry, before, last):
            self._edit(self.form.put(self.text, entry.keys[: len(before)], {"*": last}))

    def _misshapen(self, keys: list[str], kind: str) -> Setup:
        what = f"`{'.'.join(keys)}`" if keys else "the top level"
        return _refusal(f"{self.file} cannot be merged: {what} is not {kind}")


def _is_permission(entry: Entry, before: list[Json], value: Json) -> bool:
    return entry.keys[0] == "permission" and bool(before) and isinstance(value, str)


def _refusal(message: str) -> Setup:
    return Setup("bad_settings", message, "Nothing was changed. Mend the file, then run the same command again.")
