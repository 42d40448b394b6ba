"""Replace given secrets in text, in JSON and in output that comes in pieces. `redaction` knows which there are."""

from __future__ import annotations

import os

from maestroctl.syntax import ESCAPE, regex, without_escapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Container

    from maestroctl.record import Json

_AS_A_VALUE = "[[[]]]"  # for a secret that a script may print as a value in its JSON, which must stay JSON
_UNFINISHED = r"\x1b(?:\[[0-?]*)?[ -/]*\Z"


class Redactor:
    def __init__(self, names: dict[str, str]) -> None:
        self.names = names  # of the variables, by each spelling of their secrets
        self._longest_first = sorted(names.items(), key=lambda row: -len(row[0]))  # a whole goes before its parts

    def found_in(self, text: str) -> str | None:
        """The name of a variable whose secret the text holds."""
        return next((name for spelling, name in self._longest_first if spelling in text), None)

    def stand_ins_in(self, text: str) -> dict[str, str]:
        """What stands for these secrets in a redacted text, each with the name of its variable."""
        every = {_stand_in(spelling, name).strip(":@"): name for spelling, name in self._longest_first}
        return {stand_in: name for stand_in, name in every.items() if stand_in in text}

    def redact(self, text: str) -> str:
        """A text loses its colours if they split a secret, as those of `grep` do."""
        if self._longest_first and "\x1b" in text and self.found_in(without_escapes(self._replace(text))):
            text = without_escapes(text)
        return self._replace(text)

    def _replace(self, text: str) -> str:
        for spelling, name in self._longest_first:
            if spelling in text:
                text = text.replace(spelling, _stand_in(spelling, name))
        return text

    def redact_json(self, value: Json, spare: Container[str] = ()) -> Json:
        """Redact every text in a value, keys too. What lies under a key in `spare` stays as it is."""
        if not self._longest_first:
            return value
        if isinstance(value, str):
            return self.redact(value)
        if isinstance(value, dict):
            return {self.redact(k): v if k in spare else self.redact_json(v, spare) for k, v in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.redact_json(item, spare) for item in value]
        if isinstance(value, int) and self.found_in(str(value)):
            return self.redact(str(value))
        return value

    def read_end(self, path: str, size: int) -> tuple[str, bool]:
        """About the last `size` bytes of a file, redacted, and whether more came before them."""
        reach = max(map(len, self._in_bytes()), default=0)
        with open(path, "rb") as file:
            skipped = max(os.fstat(file.fileno()).st_size - size, 0)
            file.seek(start := max(skipped - reach, 0))
            data = file.read(skipped - start + size)
        text = data[self._safe_cut(data, skipped - start) :].decode("utf-8-sig", errors="replace")
        return self.redact(text), skipped > 0

    def redact_so_far(self, data: bytes, *, is_all: bool = False) -> tuple[bytes, bytes]:
        """Split output that may go on: what can be passed on, redacted, and an end that may begin a secret."""
        if not self._longest_first:
            return data, b""
        cut = len(data) if is_all else self._settled_among_colours(data) if b"\x1b" in data else self._settled(data)
        return _encoded(self.redact(data[:cut].decode(errors="surrogateescape"))), data[cut:]

    def _settled(self, data: bytes) -> int:
        """How much of the data is part of no secret that may go on."""
        return self._safe_cut(data, min(_start_at_the_end(data, spelling) for spelling in self._in_bytes()))

    def _settled_among_colours(self, data: bytes) -> int:
        text = regex(_UNFINISHED).sub("", data.decode("latin-1"))  # a character for each byte
        escapes = regex(ESCAPE)
        cut = self._settled(escapes.sub("", text).encode("latin-1"))
        for escape in escapes.finditer(text):
            if escape.start() > cut:
                break
            cut += len(escape[0])
        return self._safe_cut(data, min(cut, self._settled(data)))  # one may lie within a link's escape, too

    def _in_bytes(self) -> list[bytes]:
        return [_encoded(spelling) for spelling, _ in self._longest_first]

    def _safe_cut(self, data: bytes, at: int) -> int:
        """The offset `at`, or else the start of the secret that a cut there would split."""
        starts = (data.find(each, max(at - len(each) + 1, 0), at + len(each) - 1) for each in self._in_bytes())
        return min((start for start in starts if start >= 0), default=at)


class Stream:
    """Redacts output that comes in pieces, and passes it on to `write`."""

    def __init__(self, secrets: Redactor, write: Callable[[bytes], None]) -> None:
        self._secrets = secrets
        self._write = write
        self._held = b""

    def take(self, data: bytes) -> None:
        ready, self._held = self._secrets.redact_so_far(self._held + data)
        self._write(ready)

    def flush(self) -> None:
        ready, self._held = self._secrets.redact_so_far(self._held, is_all=True)
        self._write(ready)


def _start_at_the_end(data: bytes, spelling: bytes) -> int:
    """Where the data ends in a part of the spelling, or else its length."""
    at = data.find(spelling[:1], max(len(data) - len(spelling) + 1, 0))
    while at >= 0 and not spelling.startswith(data[at:]):
        at = data.find(spelling[:1], at + 1)
    return len(data) if at < 0 else at


def _stand_in(spelling: str, name: str) -> str:
    if spelling.isdigit() or (spelling[0] == "{" and spelling[1:].lstrip().startswith('"')):
        return _AS_A_VALUE
    return f":[{name}]@" if spelling[0] + spelling[-1] == ":@" else f"[{name}]"


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
