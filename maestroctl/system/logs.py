"""Scripts' output. It stays on this machine, since it can hold secrets that redaction does not know."""

from __future__ import annotations

import os

from maestroctl.syntax import without_escapes
from maestroctl.system.project import LOCAL
from maestroctl.system.redaction import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.system.project.store import RunStore

TAIL_BYTES = 2000  # of each stream


def path_for_writing(store: RunStore, claim: str, kind: str) -> str:
    """`kind` is `out`, `err` or `lock`."""
    return store.project.local_for_writing("logs", store.slug, f"{claim}.{kind}")


def read_end(path: str, size: int) -> tuple[str, bool]:
    """The file's last bytes as redacted text, and whether more came before them."""
    return Secrets().read_end(path, size)


def around_last(path: str, word: bytes, reach: int) -> str:
    """The text within `reach` bytes of the last place where a log has the word. Empty if it has it nowhere."""
    import mmap

    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            at = log.rfind(word)
            return log[max(at - reach, 0) : at + reach].decode(errors="replace") if at >= 0 else ""
    except (FileNotFoundError, ValueError):  # it is gone, or empty
        return ""


def tail(store: RunStore, claim: str) -> str:
    """The end of stdout and of stderr, without colours, for a prompt."""
    parts = []
    for kind in ("out", "err"):
        log = f"{LOCAL}/logs/{store.slug}/{claim}.{kind}"
        if os.path.isfile(store.project.path(log)):
            text, cut = read_end(store.project.path(log), TAIL_BYTES)
            parts.append((f"[the start is in {log}]\n" if cut else "") + without_escapes(text).rstrip())
    return "\n".join(filter(None, parts))
