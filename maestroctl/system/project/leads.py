"""Which conversation leads which run, so that the Stop hook holds up no other, and never has to look through the runs.

.maestro/local/leads/<conversation>    the run that it drove last
.maestro/local/cache/<slug>.lead       the conversation that drove the run last
.maestro/local/cache/_begin.lead       the conversation that is about to call `begin`, whose slug no hook can know
.maestro/local/cache/<slug>.served     a line for each attempt that a lead was given: the run's id, the claim, the time

A conversation leads a run while the two agree. A note that is lost only lets a turn end.
"""

from __future__ import annotations

import os

from maestroctl.system import files, now
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.project.workers import CODEX_SESSION, CODEX_THREAD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.state import Outline, State

_EXPECTED, _EXPECTED_FILE = "MAESTRO_LEAD", ("cache", "_begin.lead")
# A host that was started from another's shell has the markers of both.
MARKERS = ("CLAUDE_CODE_SESSION_ID", CODEX_SESSION, CODEX_THREAD, "OPENCODE_PID", _EXPECTED)
WORKER = "MAESTRO_WORKER"  # set for a host that carries out one step, and leads nothing
_SERIAL = "--serial"


def in_environment() -> list[str]:
    """The conversation whose shell started this process."""
    return [os.environ[marker] for marker in MARKERS if os.environ.get(marker)]


def disown() -> None:
    """Drop the hosts' markers, for a driver: the agent whose shell started it does not thereby lead its run."""
    for marker in MARKERS:
        os.environ.pop(marker, None)


def note(project: Project, conversations: list[str], slug: str, *, serial: bool) -> None:
    """Note that these conversations lead the run. It never fails: no call is worth losing for it."""
    if not conversations or os.environ.get(WORKER):
        return
    names = [file_name(conversation) for conversation in conversations]
    try:
        for name in names:
            _write(project, [slug, _SERIAL] if serial else [slug], "leads", name)
        _write(project, names, "cache", f"{slug}.lead")
    except OSError:
        pass


def note_served(project: Project, state: State, claims: list[str]) -> None:
    """Note that a lead is given these attempts. No ledger has that, since `next` writes none."""
    try:
        if claims:
            with open(project.local_for_writing("cache", f"{state.slug}.served"), "ab") as file:
                file.write("".join(f"{state.id}/{claim}/{now()}\n" for claim in claims).encode())
    except OSError:
        pass


def forget_served(project: Project, slug: str) -> None:
    """For a driver, which takes over all that a lead had."""
    try:
        os.unlink(project.path(LOCAL, "cache", f"{slug}.served"))
    except OSError:
        pass


def served(project: Project, state: Outline) -> dict[str, str]:
    """When a lead on this checkout was last given each of the run's attempts, by claim."""
    rows = (line.split("/") for line in _read(project, "cache", f"{state.slug}.served"))
    return {row[1]: row[2] for row in rows if len(row) == 3 and row[0] == state.id}


def expect(project: Project, conversation: str) -> None:
    """For a hook: note that this conversation leads whichever run its coming call of `begin` leads to."""
    _write(project, [file_name(conversation)], *_EXPECTED_FILE)


def take_expected(project: Project) -> None:
    """Have this process count as started by the conversation that is expected, if one is."""
    try:
        for name in _read(project, *_EXPECTED_FILE):
            os.unlink(project.path(LOCAL, *_EXPECTED_FILE))
            os.environ[_EXPECTED] = name
    except OSError:
        pass


def run_of(project: Project, conversation: str) -> tuple[str, bool] | None:
    """The slug of the run that a conversation leads, and whether it does so with `--serial`."""
    name = file_name(conversation)
    words = _read(project, "leads", name)
    if words and name in _read(project, "cache", f"{words[0]}.lead"):
        return words[0], _SERIAL in words
    return None


def file_name(conversation: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in conversation[-200:])


def _read(project: Project, *parts: str) -> list[str]:
    return (files.read_bytes(project.path(LOCAL, *parts)) or b"").decode(errors="replace").split()


def _write(project: Project, words: list[str], *parts: str) -> None:
    if _read(project, *parts) != words:
        files.write_whole(project.local_for_writing(*parts), " ".join(words).encode())
