"""The versions of a run that a checkout holds, for when its ledger and its record do not plainly agree."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple

from maestroctl.core.run import ledger
from maestroctl.core.run.ledger import damage, lineage
from maestroctl.core.run.table import Garbled
from maestroctl.errors import Setup
from maestroctl.system import files, git
from maestroctl.system.project import LEDGER, journal

if TYPE_CHECKING:
    from maestroctl.core.run.state import State
    from maestroctl.system.project.store import RunStore

OURS, THEIRS = "--ours", "--theirs"
RECORD, SPARE = "this checkout's record", "this machine's copy"


class Version(NamedTuple):
    source: str
    state: State

    @property
    def flag(self) -> str:
        """Which flag of `repair` chooses it, where there is no git conflict."""
        return OURS if self.source in (RECORD, SPARE) else THEIRS


def recorded(store: RunStore) -> list[Version]:
    """What the checkout's journals hold, or else the copy that the first release kept of each ledger."""
    found = []
    for path in store.journal.paths:
        tip, state = journal.tip_of(path), journal.read(path)
        if tip and tip.head != "torn" and not (state and ledger.has_event(state, tip.head)):
            store.project.notify(f"{path} is damaged, and is read only as far as event {state.seq if state else 0}.")
        if state and state.folder in store.folders:
            found.append(Version(RECORD, store.with_files(state)))
    if found or not store.has_record():
        return found
    return list(sound(store, [(SPARE, files.read_bytes(store.spare_of_format_1))]))


def that_count(records: list[Version], in_ledger: State | None) -> list[Version]:
    """The first release let a ledger go another way than its copy, so that counts only where it has gone further."""
    return [each for each in records if each.source != SPARE or not in_ledger or lineage.extends(each.state, in_ledger)]


def in_ledger(store: RunStore) -> Version | None:
    """The ledger, if it is sound."""
    return next(sound(store, [(LEDGER, files.read_bytes(store.ledger_path()))]), None)


def present(store: RunStore) -> list[Version]:
    """The ledger, if it is sound, and the record."""
    current = in_ledger(store)
    return [current, *that_count(recorded(store), current.state)] if current else recorded(store)


def sound(store: RunStore, copies: Iterable[tuple[str, bytes | None]]) -> Iterator[Version]:
    """Those of these texts that are ledgers of this run, in every line."""
    for source, data in copies:
        try:
            state = damage.read_any(data or b"")
            ledger.check_lines(state)
        except (ledger.Damaged, Garbled):
            continue
        if state.folder in store.folders:
            yield Version(source, store.with_files(state))


def committed(store: RunStore) -> Iterator[tuple[str, bytes | None]]:
    """The ledger as each commit had it, newest first."""
    for commit, data in git.committed(store.project.root, _tracked(store)):
        yield f"commit {commit}", data


def _tracked(store: RunStore) -> str:
    return f"{store.folders[0]}/{LEDGER}"


def is_stashed(store: RunStore, state: State, written: str) -> bool:
    """Whether git's latest stash has a version of this run, other than the one that the working tree has."""
    root = store.project.root
    stashes = filter(None, (git.commit_of(root, name) for name in ("refs/stash", "refs/stash^3")))
    texts = (git.file_at(root, commit, _tracked(store)) for commit in stashes) if store.project.git_home else ()
    heads = (ledger.head(version.state) for version in sound(store, (("", text) for text in texts)))
    return any(head != written and ledger.has_event(state, head) for head in heads)


def furthest(versions: list[Version]) -> list[Version]:
    """The versions that no other includes. There are several only if they have diverged."""
    states = lineage.furthest([version.state for version in versions])
    return [version for version in versions if any(version.state is state for state in states)]


def to_go_on_with(versions: list[Version]) -> Version | None:
    """The version that `repair` can take unasked: the others have nothing more, or give way to it."""
    best = furthest(versions)
    state = lineage.leading([version.state for version in best]) if best[1:] else None
    return next((version for version in best if version.state is state or not best[1:]), None)


def sides_of_conflict(store: RunStore) -> dict[str, Version | None]:
    """The two sides by flag, if there is a git conflict. A side that cannot be made out is None."""
    text = (files.read_bytes(store.ledger_path()) or b"").decode(errors="replace")
    staged = [git.side_of_merge(store.project.root, _tracked(store), theirs) for theirs in (False, True)]
    if not damage.has_conflict(text) and not all(staged):
        return {}
    return {
        OURS: _side(store, "our side of the conflict", staged[0], damage.side_of(text, theirs=False)),
        THEIRS: _side(store, "their side of the conflict", staged[1], damage.side_of(text, theirs=True)),
    }


def _side(store: RunStore, name: str, staged: bytes | None, text: str) -> Version | None:
    """Git merges the lines that only one side changed, so a side is known by its checksum, and may be elsewhere."""
    for version in sound(store, [(name, staged), (name, text.encode())]):
        return version
    checksums = tuple(line.encode() for line in re.findall(r"^checksum: .*$", text, re.MULTILINE))
    texts = [(name, ledger.dumps(version.state)) for version in recorded(store)]
    for copies in (texts, committed(store)):
        for version in sound(store, ((name, data) for _, data in copies if (data or b"").rstrip().endswith(checksums))):
            return version
    return None


def with_record(side: Version, records: list[Version]) -> Version:
    """A side of a conflict, with what this checkout has done since that side was committed."""
    further = [version.state for version in records if lineage.extends(version.state, side.state)]
    return side._replace(state=max([side.state, *further], key=lambda state: state.seq))


def accounts(sides: list[tuple[str, Version]]) -> str:
    """What each side has done since they parted. Each comes with the flag that chooses it."""
    common = lineage.shared(*(version.state for _, version in sides))
    parted = f"They agree up to event {common}" if common else "They are different runs"
    told = (f"{flag} ({version.source}) has {_since(version.state, common)}" for flag, version in sides)
    return ". ".join([parted, *told])


def _since(state: State, common: int) -> str:
    events = lineage.events_since(state, common)
    return lineage.summary(events) if events else "nothing more"


def how_to_choose(slug: str, sides: list[Version]) -> str:
    repair = f"maestroctl repair --slug {slug}"
    if sides[1:] and to_go_on_with(sides):
        return f"`{repair}` puts both sides together."
    return f"Keep one side with `{repair} {OURS}` or `{repair} {THEIRS}`. What the other did stays in the log."


def diverged(store: RunStore, sides: list[Version]) -> Setup:
    flagged = sorted(((version.flag, version) for version in sides), key=lambda side: side[0])
    message = f"the run `{store.slug}` has gone two ways. {accounts(flagged)}"
    return Setup("diverged", message, how_to_choose(store.slug, sides))


def in_conflict(store: RunStore) -> Setup:
    records = recorded(store)
    sides = [(flag, with_record(side, records)) for flag, side in sides_of_conflict(store).items() if side]
    message = f"{store.project.relative(store.ledger_path())} holds git conflict markers"
    if len(sides) == 2 and len(furthest([*(side for _, side in sides), *records])) == 1:
        hint = f"One version has all that the others have, and `maestroctl repair --slug {store.slug}` takes it."
        return Setup("bad_ledger", message, hint)
    if len(sides) < 2:
        return Setup("bad_ledger", message, how_to_choose(store.slug, []))
    hint = how_to_choose(store.slug, [*(side for _, side in sides), *records])
    return Setup("bad_ledger", f"{message}. {accounts(sides)}", hint)


def setback(in_ledger: State | None, state: State) -> str:
    """What has become of a ledger that lacks what the record has."""
    if in_ledger is None:
        return f"The ledger of `{state.slug}` was gone from {state.folder}/"
    if lineage.extends(state, in_ledger):
        return f"The ledger of `{state.slug}` had been set back from event {state.seq} to event {in_ledger.seq}"
    return f"The ledger of `{state.slug}` had been set back to a version that `repair` or `init --force` replaced"


def dropped_by(taken: State, records: list[Version]) -> str | None:
    """What this checkout had done that a teammate has since set aside, with `repair` or `init --force`."""
    for _, state in records:
        if lineage.extends(taken, state):
            continue
        if events := lineage.not_carried(lineage.events_since(state, lineage.shared(taken, state)), taken):
            lost = lineage.summary(events)
            return f"The ledger of `{taken.slug}` was repaired or begun anew elsewhere, without this checkout's {lost}"
    return None
