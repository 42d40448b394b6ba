"""A lesson, its two JSON files, and when it is trusted. The readers raise ValueError, with the cause."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Dict, List, NamedTuple

from maestroctl.errors import did_you_mean
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import show

FORMAT = 1
MAX_TRUSTED = 40  # of one domain
MAX_KEY, MAX_TEXT = 160, 2000
DOMAIN = re.compile("[a-z0-9][a-z0-9._-]{0,99}")
_KEYS = ("domain", "key", "text", "authoritative")


class Witness(NamedTuple):
    """One run's word for a lesson."""

    run: str
    text: str
    authoritative: bool


class Lesson(NamedTuple):
    domain: str
    key: str
    witness: Witness


Candidates = Dict[str, List[Witness]]  # by key, oldest first


def read_incoming(text: str) -> list[Lesson]:
    document = jsontext.decode(text)
    if not isinstance(document, dict) or not isinstance(document.get("lessons"), list):
        raise ValueError("it must be an object with `slug` and a list of `lessons`")
    run = _line(document, "slug", "", MAX_KEY).lower()
    return [_lesson(item, run, f"lessons[{position}]") for position, item in enumerate(document["lessons"])]


def _lesson(item: Json, run: str, where: str) -> Lesson:
    if not isinstance(item, dict):
        raise ValueError(f"`{where}` must be an object")
    for key in item.keys() - set(_KEYS):
        if advice := did_you_mean(key, set(_KEYS) - item.keys()):
            raise ValueError(f"`{where}` has the key {show(key)}{advice}")
    domain = _line(item, "domain", f"{where}.", MAX_KEY).lower()
    if not DOMAIN.fullmatch(domain):
        raise ValueError(f"`{where}.domain` names a file, so it takes letters, digits, ., - and _, not {show(domain)}")
    if not isinstance(authoritative := item.get("authoritative", False), (bool, type(None))):
        raise ValueError(f"`{where}.authoritative` must be true or false, not {show(authoritative)}")
    witness = Witness(run, _line(item, "text", f"{where}.", MAX_TEXT), bool(authoritative))
    return Lesson(domain, _line(item, "key", f"{where}.", MAX_KEY).lower(), witness)


def _line(holder: dict[str, Json], key: str, above: str, limit: int) -> str:
    value = holder.get(key)
    if not isinstance(value, str) or not value.strip() or len(value) > limit:
        raise ValueError(f"`{above}{key}` must be text of 1 to {limit:,} characters, not {show(value)}")
    return " ".join(value.split())


def read_candidates(text: str) -> Candidates:
    document = jsontext.decode(text)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"it is not a file of candidates in format {FORMAT}")
    try:
        lessons = document["lessons"].items()
        return {key: [_witness(row, f"{key}.") for row in rows] for key, rows in lessons if list(rows)}
    except (KeyError, TypeError, AttributeError):
        raise ValueError("`lessons` must map each key to a list of `run`, `text` and `authoritative`") from None


def _witness(row: dict[str, Json], where: str) -> Witness:
    run, text = _line(row, "run", where, MAX_KEY), _line(row, "text", where, MAX_TEXT)
    return Witness(run, text, row.get("authoritative") is True)


def candidates_text(candidates: Candidates) -> str:
    lessons = {key: [witness._asdict() for witness in candidates[key]] for key in sorted(candidates)}
    return json.dumps({"format": FORMAT, "lessons": lessons}, indent=2, ensure_ascii=False) + "\n"


def fold(candidates: Candidates, lesson: Lesson) -> None:
    """A run that says it again takes its own earlier place, and so never counts twice."""
    by_run = {witness.run: witness for witness in candidates.get(lesson.key, ())}
    candidates[lesson.key] = list({**by_run, lesson.witness.run: lesson.witness}.values())


def runs_of(witnesses: list[Witness]) -> list[str]:
    return list(dict.fromkeys(witness.run for witness in witnesses))


def is_authoritative(witnesses: list[Witness]) -> bool:
    return any(witness.authoritative for witness in witnesses)


def wording(witnesses: list[Witness]) -> str:
    """The latest authoritative text. Else the commonest, and of those the first, so one run cannot reword a lesson."""
    ruled = [witness.text for witness in witnesses if witness.authoritative]
    return ruled[-1] if ruled else Counter(witness.text for witness in witnesses).most_common(1)[0][0]


def trusted(candidates: Candidates, threshold: int) -> list[str]:
    """Their keys, the best founded first. Only the first MAX_TRUSTED are published."""
    standing = {key: (is_authoritative(rows), len(runs_of(rows))) for key, rows in candidates.items()}
    keys = [key for key, (ruled, runs) in sorted(standing.items()) if ruled or runs >= threshold]
    return sorted(keys, key=standing.__getitem__, reverse=True)
