"""How a command ended, in the form in which the supervisor reports and stores it."""

from __future__ import annotations

import marshal
import zlib

TIMED_OUT = 124
_STABLE = 4  # the version of marshal's format that every Python since 3.4 reads


class Outcome:
    def __init__(
        self,
        code: int,
        fault: str | None = None,
        stdout: bytes = b"",
        is_result: bool = True,
        stand_ins: dict[str, str] | None = None,
    ) -> None:
        self.code = code
        self.fault = fault  # why it did not end by itself
        self.stdout = stdout  # its end
        self.is_result = is_result  # False if it was stopped, so that its code says nothing about its work
        self.stand_ins = stand_ins or {}  # for the secrets in its stdout, which a later call may not know

    def dumps(self) -> bytes:
        data = marshal.dumps((self.code, self.fault, self.stdout, self.is_result, self.stand_ins), _STABLE)
        return _checksum(data) + data

    @classmethod
    def loads(cls, data: bytes) -> Outcome | None:
        """The outcome that `dumps` gave, or None if its writer did not finish."""
        checksum, body = data[:4], data[4:]
        return cls(*marshal.loads(body)) if body and checksum == _checksum(body) else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")
