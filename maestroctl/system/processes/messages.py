"""What an engine and its supervisor send each other over a socket: bytes, after their length, with open files.

Codex's sandbox refuses most calls on a socket, such as `send`, `shutdown` and `getsockopt`. So both sides use only
`sendmsg`, `recvmsg`, and what works on any file.
"""

from __future__ import annotations

import socket
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

_LENGTH, _FILE = struct.Struct("Q"), struct.Struct("i")
_ROOM_FOR_FILES = socket.CMSG_SPACE(32 * _FILE.size)


def line_of(descriptor: int) -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)  # else Python would ask it for its kind


def send(line: socket.socket, data: bytes, files: Sequence[int] = ()) -> None:
    whole = _LENGTH.pack(len(data)) + data
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, b"".join(map(_FILE.pack, files)))] if files else []
    write(line, whole[line.sendmsg([whole], rights) :])


def write(line: socket.socket, data: bytes) -> None:
    """Send bytes as they are."""
    while data:
        data = data[line.sendmsg([data]) :]


def receive(line: socket.socket) -> tuple[bytes, list[int]] | None:
    """Wait for a message. None if the other side has closed the line, or has died, before it was whole."""
    try:
        start, rights, _, _ = line.recvmsg(_LENGTH.size, _ROOM_FOR_FILES, socket.MSG_WAITALL)
        [length], data = _LENGTH.unpack(start), b""
        while len(data) < length and (more := line.recvmsg(length - len(data), 0, socket.MSG_WAITALL)[0]):
            data += more
    except (ConnectionError, struct.error):
        return None
    files = [file for *_, packed in rights for [file] in _FILE.iter_unpack(packed)]
    return (data, files) if len(data) == length else None
