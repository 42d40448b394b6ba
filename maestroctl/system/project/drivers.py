"""Whether a driver is working on a run. Two named locks say so:

<slug>.driver    held by the driver
<slug>.workers   held until its workers are gone, also if it was killed
"""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.errors import Setup
from maestroctl.syntax import jsontext
from maestroctl.system import files, lock, now
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.project.store import RunStore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.system.project import outbox
else:
    outbox = Deferred("system.project.outbox")

_FLAGS = "flags"
_HOSTS = ("claude", "codex", "opencode")  # each a runtime, and the name of its program
_A_LOOK = 0.5  # seconds; `is_driven` holds the lock for a moment


def take(project: Project, slug: str) -> lock.Lock:
    held = lock.take_named(project, f"{RunStore(project, slug).slug}.driver", _A_LOOK)
    if held is None:
        raise driven(slug)
    return held


def wait_for_old_workers(project: Project, slug: str) -> lock.Lock:
    busy = f"the workers of an earlier driver of `{slug}` are still ending"
    return lock.wait_for_named(project, f"{slug}.workers", busy)


def is_driven(project: Project, slug: str) -> bool:
    return lock.is_named_held(project, f"{slug}.driver")


def parked(store: RunStore) -> dict[str, list[str]]:
    """The steps that this checkout's latest driver has left undone, each with its claim, why, and since when."""
    return {step: row for step, row in store.cached("parked").items() if isinstance(row, list) and len(row) == 3}


def ever_parked(project: Project) -> set[str]:
    """The only runs that may have `parked` steps."""
    return {name.rpartition(".")[0] for name in files.names_in(project.path(LOCAL, "cache"), ".parked")}


def note_parked(store: RunStore, reasons: dict[tuple[str, str], str]) -> None:
    """Replace `parked` with these reasons, by step and claim."""
    since = {claim: at for claim, _, at in parked(store).values()}
    store.cache("parked", {step: [claim, why, since.get(claim, now())] for (step, claim), why in reasons.items()})
    if any(claim not in since for _, claim in reasons) and store.project.may_notify():
        outbox.start_sender(store.project, store.slug)


def note_flags(store: RunStore, flags: list[str]) -> None:
    """Keep a driver's flags for `last_flags`. They lie beside the record, which `git clean` spares."""
    try:
        if flags != last_flags(store):
            files.write_whole(store.journal.path_for_writing(_FLAGS), jsontext.encode({"flags": flags}).encode())
    except OSError:  # the run can do without
        pass


def last_flags(store: RunStore) -> list[str]:
    """Those with which this checkout's latest driver worked on the run."""
    paths = [path for home in store.journal.homes if os.access(path := f"{home}/{_FLAGS}", os.R_OK)]
    flags = files.read_object(max(paths, key=os.path.getmtime)).get("flags") if paths else None
    return flags if isinstance(flags, list) and all(isinstance(word, str) for word in flags) else []


def hosts_on_path() -> list[str]:
    from shutil import which

    return [host for host in _HOSTS if which(host)]


def driven(slug: str) -> Setup:
    hint = f"Let it finish, or end it with Ctrl-C or SIGTERM. `maestroctl status --slug {slug}` shows where it is."
    return Setup("driven", f"a driver is already working on `{slug}`", hint)
