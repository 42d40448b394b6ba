"""One run's files.

<folder>/state.yaml                the ledger; <folder> is .maestro/runs/<slug> or .maestro/local/runs/<slug>
<folder>/pinned/<pin>.json         each definition that the run has had
<folder>/outputs/<hash>.json       each large output
<private>/runs/<slug>/             this checkout's record of all three; see `journal`
.maestro/local/locks/<slug>.lock   held for each write; apart from the ledger, whose inode every write replaces
.maestro/local/logs/<slug>/        scripts' output, by claim
.maestro/local/prompts/<slug>/     long prompts, by claim
.maestro/local/cache/<slug>.*      what may be deleted at any time

Git may change the folder at any moment, so each load compares the ledger with the record, and takes the one that has
all that the other has. A write goes to the ledger first. Whoever reads the record first and then finds the ledger
behind it therefore knows that no write is to blame, and needs no lock.

Between two scripts only the journal is synced. The record then has a mark, until the ledger has been synced too, which
says that a power cut may have torn the ledger.
"""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.core.run import ledger
from maestroctl.core.run.state import MAX_SLUG, is_slug
from maestroctl.errors import Setup, did_you_mean
from maestroctl.record import cached_property
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import show
from maestroctl.system import files
from maestroctl.system.project import LEDGER, LOCAL, LOCAL_RUNS, TRACKED_RUNS, journal
from maestroctl.system.project.journal import Journal, Tip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, Optional, Tuple

    from maestroctl.core.run.ledger import damage
    from maestroctl.core.run.state import Chunk, Outline, State
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json
    from maestroctl.system import lock
    from maestroctl.system.project import Project, attachments, documents, outbox, versions

    Stamp = Tuple[Optional[Tuple[int, ...]], ...]  # of the two ledgers, the journals, and the folders of attached files
else:
    damage = Deferred("core.run.ledger.damage")  # brings in the YAML reader, which a canonical ledger does not need
    lock = Deferred("system.lock")  # `next` takes none
    attachments = Deferred("system.project.attachments")
    documents = Deferred("system.project.documents")
    outbox = Deferred("system.project.outbox")
    versions = Deferred("system.project.versions")

ALWAYS_CURRENT = 2**18  # a ledger of up to so many bytes is written before each script, and not only at the call's end
FORKING = ".forking"  # in the folder of a fork that has no ledger yet
_MAX_OUTLINED = 2**27  # bytes; a larger ledger is loaded
_HOMES = (TRACKED_RUNS, LOCAL_RUNS)
_ATTACHED = ("pinned", "outputs")
_PUT_BACK = (
    " It has been put back, and the run goes on from the record. If git now refuses to overwrite the run's files,"
    " discard or delete them: the record keeps the run."
)


def slugs(project: Project, or_lost: bool = False, prefix: str = "") -> list[str]:
    """The runs that have a ledger, and the unfinished ones that only the record has. Background tasks are left out.

    A run is lost if its pinned definitions are left without a ledger.
    """
    return [name for name in _names(project) if name.startswith(prefix) and _is_run(project, name, or_lost)]


def outlines(project: Project, *also: str, or_lost: bool = False) -> Iterator[tuple[str, Outline | None]]:
    """Each of `slugs`, with its `RunStore.outline`."""
    tips = journal.all_tips(project)
    for name in _names(project):
        outline = _outline(project, name, tips.get(name, []), also)
        if outline or _is_run(project, name, or_lost):
            yield name, outline


def _names(project: Project) -> list[str]:
    """All that may be a run's."""
    homes = [*map(project.path, _HOMES), *project.private_paths("runs")]
    return sorted(filter(is_slug, set().union(*map(files.names_in, homes)).difference(task_ids(project))))


def _is_run(project: Project, name: str, or_lost: bool) -> bool:
    def has(file: str) -> bool:
        return any(os.path.lexists(f"{project.root}/{home}/{name}/{file}") for home in _HOMES)

    if has(LEDGER) or (or_lost and has("pinned") and not has(FORKING)):
        return True
    tips = Journal(project, name).tips()
    return bool(tips and not any(tip.is_over for tip in tips) and RunStore(project, name).folder())


def _outline(project: Project, slug: str, tips: list[Tip], also: tuple[str, ...]) -> Outline | None:
    for home in _HOMES:
        try:
            data = files.read_end(f"{project.root}/{home}/{slug}/{LEDGER}", _MAX_OUTLINED)
        except OSError:  # loading it says why
            return None
        if data is not None:
            outline, heads = ledger.outline_of(data, *also), {tip.head for tip in tips}
            is_current = heads == {ledger.head_of(data)} if tips else not RunStore(project, slug).has_record()
            return outline if outline and outline.folder == f"{home}/{slug}" and is_current else None
    return None


def task_ids(project: Project) -> list[str]:
    return [name for name in files.names_in(project.path(LOCAL_RUNS)) if is_slug(name) and _is_task(project, name)]


def _is_task(project: Project, slug: str) -> bool:
    return os.path.exists(f"{project.root}/{LOCAL_RUNS}/{slug}/task.jsonl")


def _kind(folder: str) -> str:
    """A local run's files must never come back beside a tracked run that has replaced it."""
    return "local" if folder.startswith(LOCAL) else "tracked"


def read_ledger(data: bytes) -> State:
    """Read a ledger's text. Raises Damaged. Only one that is not canonical needs `damage` to be imported."""
    return ledger.loads(data) or damage.read_any(data)


def is_classic(data: bytes) -> bool:
    try:
        read_ledger(data)
    except ledger.Damaged as fault:
        return fault.cause == "classic"
    return False


def upgrade_hint(slug: str) -> str:
    return f"`maestroctl upgrade-run --slug {slug}` shows how to take it over. Or start anew with init --force."


SAME, AHEAD, BEHIND, DEFERRED = "same", "ahead", "behind", "deferred"


class Found:
    """A run as it was read, and how its ledger stood to the record.

    A ledger that is gone is BEHIND. One is DEFERRED if it is behind only since the engine has yet to write it.
    """

    def __init__(self, state: State, relation: str, size: int, written: str, news: str | None = None) -> None:
        self.state = state
        self.relation = relation
        self.size = size  # of the ledger, in bytes
        self.written = written  # the digest of the ledger's latest event
        self.news = news  # what git has done to the ledger, where someone should be told
        self.has_all_files: bool | None = None  # whether the folder has each that the record has, once that is known
        self.stamp: Stamp = ()


class RunStore:
    def __init__(self, project: Project, slug: str, *, as_on_a_fresh_clone: bool = False) -> None:
        if not is_slug(slug):
            hint = f"Use up to {MAX_SLUG} lower-case letters, digits, ., _ and -, starting with a letter or digit."
            raise Setup("bad_slug", f"{show(slug)} cannot be a slug", hint)
        self.project = project
        self.slug = slug
        self.folders = [f"{home}/{slug}" for home in _HOMES]
        self.journal = Journal(project, slug, is_kept=not as_on_a_fresh_clone)
        self.spare_of_format_1 = f"{project.root}/{LOCAL}/last/{slug}.yaml"  # the record, until a journal is written
        self.defers = False  # whether the ledger may wait for `mend` to be written
        self._found: Found | None = None

    # Where the run is

    def ledger_folder(self) -> str | None:
        """Where the run's ledger is, be it sound or not."""
        return next((f for f in self.folders if os.path.lexists(self.project.path(f, LEDGER))), None)

    def ledger_path(self) -> str:
        return self.project.path(self.ledger_folder() or self.folders[0], LEDGER)

    def has_record(self) -> bool:
        return bool(self.journal.tips()) or self._has_spare()

    def _has_spare(self) -> bool:
        return bool(self.journal.paths) and os.path.exists(self.spare_of_format_1) and not self._is_task

    @property
    def _is_task(self) -> bool:
        """A task has a journal of its own, and its run can be begun anew. So no record is kept of that."""
        return _is_task(self.project, self.slug)

    def folder(self) -> str | None:
        """Where the run's ledger is, or was until something removed it. None if there is no such run."""
        if (folder := self.ledger_folder()) or not self.has_record():
            return folder
        return next((version.state.folder for version in versions.furthest(versions.recorded(self))), None)

    def folder_for(self, flow: Flow) -> str:
        return self.folders[flow.workflow.state == "local"]

    def existing_folder(self) -> str:
        if folder := self.folder():
            return folder
        raise self._no_run()

    def _no_run(self) -> Setup:
        others = [slug for slug in slugs(self.project) if slug != self.slug]
        message = f"there is no run `{self.slug}`{did_you_mean(self.slug, others)}"
        return Setup("no_run", message, "`maestroctl runs` lists the runs, and init with --workflow starts one.")

    def lock(self) -> lock.Lock:
        busy = f"another process holds the lock of `{self.slug}`"
        return lock.wait_for_named(self.project, f"{self.slug}.lock", busy)

    # Reading

    def stamp(self) -> Stamp:
        """A cheap value that changes whenever the run does."""
        return tuple(map(files.stat_of, self._stamped))

    @cached_property
    def _stamped(self) -> list[str]:
        ledgers, *attached = (
            [f"{self.project.root}/{folder}/{name}" for folder in self.folders] for name in (LEDGER, *_ATTACHED)
        )
        return sum(attached, ledgers + self.journal.paths)

    def load(self, found: Found | None = None) -> State:
        """The run as it really stands. It writes nothing, and says so if the ledger is not what it gives."""
        found = found or self.find()
        if found.news and not self.defers:  # else it is said when the ledger is written
            cure = f" This is read from the record, and `maestroctl repair --slug {self.slug}` puts it back."
            self.project.notify(f"{found.news}.{cure if found.relation == BEHIND else ''}")
        return found.state

    def find(self) -> Found:
        """Read the run, and how its ledger stands to its record.

        Raises Setup if there is no such run, if its ledger is damaged, or if that has diverged from the record.
        """
        stamp, found = self.stamp(), self._found
        if found is None or found.stamp != stamp:
            found = (found and self._read_on(found, stamp)) or self._read_anew()
            found.stamp, self._found = stamp, found
        return found

    def forget(self) -> None:
        """Let go of what was read. It refers back to the store, so it would wait for the garbage collector."""
        self._found = None

    def _read_on(self, found: Found, stamp: Stamp) -> Found | None:
        """Read only the journal's new entries, if whoever wrote them has left the ledger as it was."""
        if found.relation not in (SAME, DEFERRED) or found.stamp[:2] != stamp[:2]:
            return None
        journals = [each for each in zip(self.journal.paths, found.stamp[2:], stamp[2:]) if any(each[1:])]
        if len(journals) != 1:
            return None
        [(path, then, _)] = journals
        news = journal.read_on(path, then[1], found.state) if then else None
        if news is None or news[1].written != found.written:
            return None
        return Found(news[0], DEFERRED, found.size, found.written)

    def _read_anew(self) -> Found:
        tips = self.journal.tips()
        found = self._read(tips)
        has_all = found is not None and all(ledger.has_event(found.state, tip.head) for tip in tips)
        return found if found and has_all and (tips or not self._has_spare()) else self._compare()

    def _read(self, tips: list[Tip]) -> Found | None:
        """The ledger, taken to have all that the record has."""
        folder = self.ledger_folder()
        if folder is None:
            return None
        data = files.read_bytes(self.project.path(folder, LEDGER))
        if data is None and not os.path.lexists(self.project.path(folder, LEDGER)):
            return None
        try:
            state = self.with_files(read_ledger(data or b""))
            if state.folder != folder:
                raise ledger.Damaged("moved", f"belongs in {state.folder}/")
        except ledger.Damaged as fault:
            if self.journal.unsynced_marks() and (not data or b"\0" in data or fault.cause == "truncated"):
                return None  # as a power cut leaves it
            if fault.cause == "conflict":
                raise versions.in_conflict(self) from None
            raise Setup("bad_ledger", f"{folder}/{LEDGER} {fault}", self._cure(fault.cause)) from None
        head = ledger.head(state)
        is_same = any(tip.head == head for tip in tips) or self._is_task
        return Found(state, SAME if is_same else AHEAD, len(data or b""), head)

    def _compare(self) -> Found:
        """Read all of the record, and then the ledger again."""
        records, tips = versions.recorded(self), self.journal.tips()
        found = self._read(tips)
        in_ledger = found.state if found else None
        records = versions.furthest(versions.that_count(records, in_ledger))
        best = versions.furthest([versions.Version(LEDGER, in_ledger), *records] if in_ledger else records)
        if not best:
            raise self._no_run()
        if len(best) > 1:
            raise versions.diverged(self, best)
        state = best[0].state
        if found and state is in_ledger:
            found.news = versions.dropped_by(state, records)
            return found
        size, written = (found.size, found.written) if found else (0, journal.NO_LEDGER)
        if any(tip.written == written and tip.head != written for tip in tips):
            return Found(state, DEFERRED, size, written)
        return Found(state, BEHIND, size, written, versions.setback(in_ledger, state))

    def outline(self, *also: str) -> Outline | None:
        """What a list of runs needs of a ledger, if that is canonical and as the record has it. Most are.

        It `also` has the tables of these names.
        """
        return _outline(self.project, self.slug, self.journal.tips(), also)

    def is_surely_over(self) -> bool:
        """Whether the outline alone shows that the run has ended."""
        outline = self.outline()
        return outline is not None and outline.is_over

    def _cure(self, cause: str) -> str:
        cures = {
            "newer": "Upgrade maestroctl.",
            "classic": upgrade_hint(self.slug),
            "moved": "Move the folder back: a run cannot be renamed, since its paths hold its slug.",
        }
        repair = f"`maestroctl repair --slug {self.slug}`"
        if cause == "classic" and self.has_record():
            return f"This engine has had a run of it here, which {repair} restores. Else: {cures[cause]}"
        return cures.get(cause, f"{repair} restores the last sound ledger, and keeps this one beside it.")

    # Writing. The caller holds the lock.

    def mend(self, found: Found | None = None) -> State:
        """Bring the ledger up to the record, or the record up to the ledger. It was `found` under this lock."""
        found = found or self.find()
        if self._needs_writing(found):
            self._write(found, found.state)
        if self._needs_syncing():
            self._sync_ledger(found.state)
        return found.state

    def needs_mending(self, found: Found) -> bool:
        return self._needs_writing(found) or self._needs_syncing()

    def _needs_syncing(self) -> bool:
        return not self.defers and bool(self.journal.unsynced_marks())

    def _sync_ledger(self, state: State) -> None:
        files.sync(self.project.path(state.folder, LEDGER))
        files.sync(self.project.path(state.folder))
        self.journal.unmark()

    def _needs_writing(self, found: Found) -> bool:
        if found.relation != SAME:
            return not self._may_defer(found)
        if found.has_all_files is None:
            in_folder, recorded = self.attached(found.state)
            found.has_all_files = recorded <= in_folder
        return not found.has_all_files

    def _may_defer(self, found: Found) -> bool:
        """A large ledger may wait. So must one that a script has stashed, or a later script could not pop it."""
        if not self.defers or self._is_task or found.relation == AHEAD:
            return False
        if found.relation != BEHIND and found.size > ALWAYS_CURRENT:
            return True
        return found.relation != SAME and versions.is_stashed(self, found.state, found.written)

    @property
    def has_deferred(self) -> bool:
        """Whether the ledger, when last seen, lacked what the record had, or has yet to be synced."""
        return (self._found is not None and self._found.relation in (BEHIND, DEFERRED)) or self._needs_syncing()

    def save(self, state: State) -> None:
        """Save a state that the one last loaded has led to. Any other replaces the run whole."""
        found = self._found
        if found is None or not state.history.follows(found.state.history):
            self.replace(state)
            return
        self._save_files(state, found.state)
        if self._may_defer(found) and self.journal.append(found.state, state, found.size, found.written):
            self._remember(Found(state, DEFERRED, found.size, found.written, found.news))
        else:
            self._write(found, state)
        self._post_news(found.state, state)

    def replace(self, state: State) -> None:
        """Begin the ledger and the record anew."""
        before = self._found.state if self._found else None
        self._save_files(state, state)
        self._record(None, state, self._put_back(state, journal.NO_LEDGER))
        self._post_news(before, state)

    def _post_news(self, before: State | None, state: State) -> None:
        """Every event is saved through here, so the config's `notify` hears of it whoever has brought it about."""
        if self.project.may_notify() and not self._is_task:
            outbox.post(self.project, before, state)

    def _write(self, found: Found, state: State) -> None:
        """Write the ledger, and then the record."""
        if found.news and found.relation != AHEAD:
            text = self._put_back(state, found.written)
            self.project.notify(f"{found.news}.{_PUT_BACK}")
        else:
            if not found.has_all_files and (restored := attachments.restore(self, state)):
                self.project.notify(f"{state.folder}/ lacked {len(restored)} of the run's files, which were put back.")
            is_between_scripts = self.defers and found.relation == SAME and state.waits_for("script")
            text = self._write_ledger(state, found.written, sync=self._is_task or not is_between_scripts)
            if found.news:
                self.project.notify(f"{found.news}.")
        self._record(found, state, text)

    def _put_back(self, state: State, written: str) -> list[Chunk]:
        """Write all that the run's folder should hold, the ledger last. Returns the ledger's text."""
        attachments.restore(self, state)
        documents.restore(self, state)
        text = self._write_ledger(state, written)
        for other in [self.project.path(folder, LEDGER) for folder in self.folders if folder != state.folder]:
            if os.path.lexists(other):  # `init --force` may have moved the run out of git, or into it
                os.unlink(other)
        return text

    def _write_ledger(self, state: State, written: str, *, sync: bool = True) -> list[Chunk]:
        """Write the ledger, unless its latest event is the one `written`. Returns its text."""
        text, path = ledger.chunks(state), self.path_for_writing(state.folder, LEDGER)
        if written == ledger.head(state):
            return text
        if sync or not self.journal.mark_unsynced():
            files.write_unharmed(path, text)
        else:
            files.write_whole(path, text)
        return text

    def _record(self, found: Found | None, state: State, text: list[Chunk]) -> None:
        """Bring the record up to the ledger. If that fails, it is no reason to refuse a result that the ledger has."""
        relation = SAME
        try:
            if not self._is_task and not (found and self.journal.append(found.state, state, found.size)):
                self.journal.write_anew(state, text)
        except OSError as error:
            relation, reason = AHEAD, f"{error.filename or self.journal.paths[0]}: {error.strerror}"
            self.project.notify(f"The record of `{self.slug}` is not up to date, so git could set it back ({reason}).")
        if relation == AHEAD:
            self._sync_ledger(state)
        elif found is None or self._is_task:  # else the journal vouches for the ledger
            files.sync(self.project.path(state.folder))
        self._remember(Found(state, relation, sum(map(len, text)), ledger.head(state)))

    def _remember(self, found: Found) -> None:
        found.has_all_files = True
        found.stamp, self._found = self.stamp(), found

    def keep(self, path: str, data: bytes | None = None) -> str | None:
        """Copy a file that is about to be replaced to a new name beside it. Returns that, from the root."""
        data = files.read_bytes(path) if data is None else data
        if data is None:
            return None
        number = 1
        while os.path.lexists(kept := f"{path}.replaced-{number}"):
            number += 1
        files.write_durably(kept, data)
        return self.project.relative(kept)

    # The files that a ledger names

    def with_files(self, state: State) -> State:
        """Let a state that has just been read find its large outputs."""
        folder = state.folder
        state.files.read = lambda name: attachments.read_output(self, folder, name)
        return state

    def copies_of(self, folder: str, name: str) -> list[str]:
        """Where such a file is kept: in the run's folder, and then in the record."""
        return [self.project.path(folder, name), *(f"{home}/{_kind(folder)}/{name}" for home in self.journal.homes)]

    def own_workflow(self, state: State) -> str | None:
        """The name of the run's workflow in its folder, if it lies there. Nothing else could bring that back."""
        folder, name = os.path.split(state.workflow)
        return name if folder == state.folder else None

    def attached(self, state: State) -> tuple[set[str], set[str]]:
        """The names of those files in the run's folder, and in the record."""
        in_folder, *recorded = (self._attached_in(home, state) for home in self.copies_of(state.folder, ""))
        return in_folder, set().union(*recorded)

    def _attached_in(self, home: str, state: State) -> set[str]:
        names = {f"{kind}/{name}" for kind in _ATTACHED for name in files.names_in(home + kind, ".json")}
        own = self.own_workflow(state)
        return {*names, own} if own and os.path.exists(home + own) else names

    def copies_for_writing(self, folder: str, name: str) -> list[str]:
        in_folder = self.path_for_writing(folder, name)
        return [in_folder] if self._is_task else [in_folder, self.journal.path_for_writing(f"{_kind(folder)}/{name}")]

    def path_for_writing(self, folder: str, name: str) -> str:
        if folder.startswith(LOCAL):
            self.project.local_for_writing("runs")  # which tells git to ignore it
        return self.project.path(folder, name)

    def _save_files(self, state: State, before: State) -> None:
        """Store the new large outputs, and have the record keep the documents that are new since `before`."""
        for new, old in zip(*((each.frames, each.steps, each.earlier) for each in (state, before))):
            if new is old:
                new.lines()  # to write a row's line takes its large outputs out
            else:
                new.changes_since(old)
        for name, data in list(state.files.unsaved.items()):
            attachments.save(self, state, name, data)
            del state.files.unsaved[name]
        self.with_files(state)
        for proofs, known in ((state.artifacts, before.artifacts), (state.approvals, before.approvals)):
            if keys := [key for key, line in proofs.changes_since(known).items() if f'"{state.folder}/' in line]:
                documents.keep(self, state, map(proofs.__getitem__, keys))

    def pinned_path(self, state: State, pin: str | None = None) -> str:
        """Where a pinned definition is: in the run's folder, unless only the record has it."""
        paths = self.copies_of(state.folder, ledger.pinned_name(pin or state.pin))
        return next(filter(os.path.exists, paths), paths[0])

    # Local files that the run can do without

    def write_spare(self, data: bytes | list[Chunk], *parts: str) -> bool:
        """A full or read-only disk must not fail the call for one."""
        try:
            files.write_whole(self.project.local_for_writing(*parts), data)
        except OSError:
            return False
        return True

    def cached(self, kind: str) -> dict[str, Json]:
        try:
            data = files.read_bytes(f"{self.project.root}/{LOCAL}/cache/{self.slug}.{kind}")
            value = jsontext.decode(data.decode()) if data else {}
        except (OSError, ValueError):
            return {}
        return value if isinstance(value, dict) else {}

    def cache(self, kind: str, value: dict[str, Json]) -> None:
        if value != self.cached(kind):
            self.write_spare(jsontext.encode(value).encode(), "cache", f"{self.slug}.{kind}")
