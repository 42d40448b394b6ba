"""A run's decisions. The ledger holds them, and each decision file is written from it.

So only a person's recorded answer counts as one. What a file held before the run first wrote it is kept in the file,
and its questions are asked all the same.
"""

from __future__ import annotations

import json

from maestroctl.core.run.facts import BLANK, MISSING, is_hash, sight_of
from maestroctl.core.run.state import Decision, State
from maestroctl.core.run.transitions import Transition
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import clip

ACCEPTED, ALTERNATIVE, ANSWERED = "accepted-proposal", "chosen-alternative", "user-answer"
ASSUMED, DEFERRED, RAISED, EVIDENCE = "assumption", "deferred", "user-raised", "evidence"
MAX_SUMMARY = 20_000
_FIRST_KEYS = ("id", "title", "question", "answer", "source", "confirmed_at")


def _rows(state: State, file: str) -> list[tuple[str, Decision]]:
    return sorted(((key, row) for key, row in state.decisions.items() if row.file == file), key=lambda r: int(r[0]))


def made(state: State, file: str) -> list[Decision]:
    """This run's, oldest first."""
    return [row for _, row in _rows(state, file) if row.order]


def read_text(t: Transition, file: str) -> str:
    """Read a file through the event's `Files`. Raises Unusable."""
    sight = t.files.look(file)
    text = t.files.read(file) if is_hash(sight) else None
    if text is None:
        raise Unusable("it is " + ("not UTF-8 text of at most 1 MB" if is_hash(sight) else sight))
    return text


def adopt(t: Transition, file: str) -> None:
    """Take in what the file already holds. Raises Unusable rather than overwrite something else."""
    if _rows(t.state, file) or t.files.look(file) in (MISSING, BLANK) or file in t.files.to_write:
        return
    try:
        _take_in(t, file)
    except (Unusable, ValueError) as fault:
        raise Unusable(f"{file} exists and is no decision file, so it is left alone: {fault}") from None


def _take_in(t: Transition, file: str) -> None:
    """Keep the file's entries whose ids the run lacks. Raises Unusable or ValueError."""
    held = jsontext.decode(read_text(t, file))
    entries = held.get("decisions") if isinstance(held, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unusable("it has no list of `decisions`")
    known = {repr(row.entry.get("id")) for _, row in _rows(t.state, file)}
    for entry in (each for each in entries if repr(each.get("id")) not in known):
        t.state.decisions[str(t.state.next_tick())] = Decision(file=file, entry=entry, order=0)


def _keep_what_others_added(t: Transition, file: str) -> None:
    """A run that had ended may be taken up again, after another has used its file."""
    is_shared = not file.startswith(f"{t.state.folder}/") and file not in t.files.to_write
    if is_shared and t.files.look(file) != sight_of(text_of(t.state, file)):
        try:
            _take_in(t, file)
        except (Unusable, ValueError):  # it is gone or damaged, and is written anew
            return


def record(t: Transition, file: str, order: int, entries: list[dict[str, Json]]) -> None:
    """An entry takes the place of an earlier one with its id. Then the file is written."""
    _keep_what_others_added(t, file)
    state, names = t.state, [entry["id"] for entry in entries]
    for key, row in _rows(state, file):
        if row.entry.get("id") in names:
            state.decisions.discard(key)
    for entry in entries:
        kept = {key: value for key, value in {**entry, "confirmed_at": t.at}.items() if value is not None}
        state.decisions[str(state.next_tick())] = Decision(file=file, entry=kept, order=order)
    t.files.write(file, text_of(state, file))


def text_of(state: State, file: str) -> str:
    listed = [_in_reading_order(row.entry) for _, row in _rows(state, file)]
    return json.dumps({"schema_version": 2, "decisions": listed}, indent=2, ensure_ascii=False) + "\n"


def lacks_one(text: str, state: State, file: str) -> bool:
    """Whether this text of a decision file is from before one of the run's decisions."""
    marks = (row.entry[key] for row in made(state, file) for key in ("id", "confirmed_at"))
    return any(json.dumps(mark, ensure_ascii=False) not in text for mark in marks)


def _in_reading_order(entry: dict[str, Json]) -> dict[str, Json]:
    """The same text whether or not the entry has been through a ledger, which sorts keys."""
    plain: dict[str, Json] = json.loads(jsontext.encode(entry, sort=True))
    return {**{key: plain[key] for key in _FIRST_KEYS if key in plain}, **plain}


def forget_visit(t: Transition, order: int) -> None:
    """A person has reset the run to this visit's interview, to answer again."""
    forgotten = {key: row.file for key, row in t.state.decisions.items() if row.order and row.order == order}
    files = dict.fromkeys(forgotten.values())
    for file in files:
        _keep_what_others_added(t, file)
    for key in forgotten:
        t.state.decisions.discard(key)
    for file in files:
        t.files.write(file, text_of(t.state, file))


def outputs(state: State, file: str, order: int) -> dict[str, Json]:
    """What still stands is counted over all rounds. What asks for another round is counted over this one."""
    rows = made(state, file)
    sources = [row.entry["source"] for row in rows]
    this_round = [row.entry["source"] for row in rows if row.order == order and row.entry["source"] != EVIDENCE]
    directions = [row for row in rows if row.entry.get("kind") == "direction"]
    latest = [row.entry["source"] for row in directions if row.order == directions[-1].order]
    lines = (f"- {row.entry['title']}: {row.entry['answer']} ({row.entry['source']})" for row in rows)
    return {
        "context_path": file,
        "confirmed_count": len(rows),
        "assumption_count": sources.count(ASSUMED),
        "deferred_count": sources.count(DEFERRED),
        "raised_count": this_round.count(RAISED),
        "all_accepted": set(this_round) <= {ACCEPTED},
        "direction_accepted": set(latest) == {ACCEPTED},
        "summary": clip("\n".join(lines), MAX_SUMMARY),
    }
