"""One run's files.

<folder>/state.yaml                the ledger; <folder> is .maestro/runs/<slug> or .maestro/local/runs/<slug>
<folder>/pinned/<pin>.json         each definition that the run has had
.maestro/local/locks/<slug>.lock   held for each write; apart from the ledger, whose inode every write replaces
.maestro/local/last/<slug>.yaml    the last ledger written here, for `repair`
.maestro/local/logs/<slug>/        scripts' output and locks, by claim
.maestro/local/prompts/<slug>/     long prompts, by claim
.maestro/local/cache/<slug>.*      what may be deleted at any time
"""

from __future__ import annotations

import os

from maestroctl.errors import Setup, did_you_mean
from maestroctl.run import ledger
from maestroctl.run.state import DONE, FAILED
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import show
from maestroctl.system import files, lock
from maestroctl.system.project import LOCAL, LOCAL_RUNS, TRACKED_RUNS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json
    from maestroctl.run.state import Chunk, State
    from maestroctl.system.project import Project
    from maestroctl.workflow.model import Flow

LEDGER = "state.yaml"
MAX_SLUG = 160
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"


def is_slug(text: str) -> bool:
    return 0 < len(text) <= MAX_SLUG and text[0] in _LETTERS and not text.strip(_LETTERS + "._-") and ".." not in text


def slugs(project: Project, or_lost: bool = False) -> list[str]:
    """A run is lost if its pinned definitions are left without a ledger. Background tasks are left out."""
    marks = (LEDGER, "pinned")[: 1 + or_lost]
    homes = [home for home in map(project.path, (TRACKED_RUNS, LOCAL_RUNS)) if os.path.isdir(home)]
    names = ((home, name) for home in homes for name in os.listdir(home))
    found = {name for home, name in names for mark in marks if os.path.lexists(f"{home}/{name}/{mark}")}
    return sorted(filter(is_slug, found - set(task_ids(project))))


def task_ids(project: Project) -> list[str]:
    home = project.path(LOCAL_RUNS)
    names = os.listdir(home) if os.path.isdir(home) else []
    return sorted(name for name in names if is_slug(name) and os.path.exists(f"{home}/{name}/task.jsonl"))


def read_ledger(data: bytes) -> State:
    """Raises Damaged."""
    state = ledger.loads(data)
    if state is None:
        from maestroctl.run import damage  # brings in the YAML reader, which a canonical ledger does not need

        state = damage.read(data.decode(errors="replace"))
    return state


def is_classic(data: bytes) -> bool:
    try:
        read_ledger(data)
    except ledger.Damaged as damage:
        return damage.cause == "classic"
    return False


def upgrade_hint(slug: str) -> str:
    return f"`maestroctl upgrade-run --slug {slug}` shows how to take it over. Or start anew with init --force."


class RunStore:
    def __init__(self, project: Project, slug: str) -> None:
        if not is_slug(slug):
            hint = f"Use up to {MAX_SLUG} lower-case letters, digits, ., _ and -, starting with a letter or digit."
            raise Setup("bad_slug", f"{show(slug)} cannot be a slug", hint)
        self.project = project
        self.slug = slug
        self.folders = [f"{TRACKED_RUNS}/{slug}", f"{LOCAL_RUNS}/{slug}"]
        self.last_written = f"{project.root}/{LOCAL}/last/{slug}.yaml"
        self._known: tuple[list[Chunk], State] | None = None

    def folder(self) -> str | None:
        """Where the run's ledger is, be it sound or not."""
        return next((f for f in self.folders if os.path.lexists(self.project.path(f, LEDGER))), None)

    def folder_for(self, flow: Flow) -> str:
        return self.folders[flow.workflow.state == "local"]

    def existing_folder(self) -> str:
        folder = self.folder()
        if folder:
            return folder
        message = f"there is no run `{self.slug}`{did_you_mean(self.slug, slugs(self.project))}"
        if os.path.exists(self.last_written):
            raise Setup("no_run", message, f"There was one here: `maestroctl repair --slug {self.slug}` restores it.")
        raise Setup("no_run", message, "`maestroctl runs` lists the runs, and init with --workflow starts one.")

    def lock(self) -> lock.Lock:
        busy = f"another process holds the lock of `{self.slug}`"
        return lock.wait_for(self.project.local_for_writing("locks", f"{self.slug}.lock"), busy)

    def load(self) -> State:
        folder = self.existing_folder()
        data = files.read_bytes(self.project.path(folder, LEDGER)) or b""
        if self._known is None or b"".join(self._known[0]) != data:
            try:
                state = read_ledger(data)
                if state.folder != folder:
                    raise ledger.Damaged("moved", f"belongs in {state.folder}/")
            except ledger.Damaged as damage:
                raise Setup("bad_ledger", f"{folder}/{LEDGER} {damage}", self._cure(damage.cause)) from None
            self._known = [data], state
        return self._known[1]

    def header_if_over(self) -> dict[str, Json] | None:
        """Of a sound ledger whose run has ended. Most have, and a list of runs needs no more of them."""
        for folder in self.folders:
            if data := files.read_bytes(f"{self.project.root}/{folder}/{LEDGER}"):
                header = ledger.header_of(data) or {}
                return header if header.get("status") in (DONE, FAILED) and header["folder"] == folder else None
        return None

    def _cure(self, cause: str) -> str:
        repair = f"maestroctl repair --slug {self.slug}"
        cures = {
            "conflict": f"Keep one side with `{repair} --ours` or `{repair} --theirs`.",
            "newer": "Upgrade maestroctl.",
            "classic": upgrade_hint(self.slug),
            "moved": "Move the folder back: a run cannot be renamed, since its paths hold its slug.",
        }
        return cures.get(cause, f"`{repair}` restores the last sound ledger, and keeps this one beside it.")

    def save(self, state: State) -> None:
        data = ledger.chunks(state)
        files.write_durably(self.project.path(state.folder, LEDGER), data)
        self._known = data, state
        self.write_spare(data, "last", f"{self.slug}.yaml")

    def keep(self, path: str) -> str | None:
        """Copy a file that is about to be replaced to a new name beside it. Returns that, from the root."""
        data = files.read_bytes(path)
        if data is None:
            return None
        number = 1
        while os.path.lexists(kept := f"{path}.replaced-{number}"):
            number += 1
        files.write_durably(kept, data)
        return self.project.relative(kept)

    def pinned_path(self, state: State, pin: str | None = None) -> str:
        return self.project.path(state.folder, "pinned", f"{pin or state.pin}.json")

    def write_spare(self, data: bytes | list[Chunk], *parts: str) -> bool:
        """Write a local file that the run can do without. A full or read-only disk must not fail the call for it."""
        try:
            files.write_whole(self.project.local_for_writing(*parts), data)
        except OSError:
            return False
        return True

    def cached(self, kind: str) -> dict[str, Json]:
        try:
            data = files.read_bytes(self.project.path(LOCAL, "cache", f"{self.slug}.{kind}"))
            value = jsontext.decode(data.decode()) if data else {}
        except (OSError, ValueError):
            return {}
        return value if isinstance(value, dict) else {}

    def cache(self, kind: str, value: dict[str, Json]) -> None:
        if value != self.cached(kind):
            self.write_spare(jsontext.encode(value).encode(), "cache", f"{self.slug}.{kind}")
