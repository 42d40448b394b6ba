"""Make text fit to be posted, and know it again. A post ends in a hidden mark, by which it is never made twice."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Iterable

from maestroctl.features.forge.authors import login_of
from maestroctl.features.forge.quoting import visible
from maestroctl.record import Json
from maestroctl.system.redaction import redact

MAX_BODY = 60_000  # GitHub takes 65,536 characters
MAX_TITLE = 256
_TOKEN = re.compile(
    r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,})"
)  # `gh` keeps its own where no variable shows it
_MARK = re.compile(r"<!-- maestro ([\w-]+)(?: answers ([\w-]+))? -->")
_BEGIN = "<!-- maestro: description -->"
DESCRIPTION = re.compile(rf"{_BEGIN}.*?<!-- maestro (?P<key>\w+) -->", re.DOTALL)


def safe(text: str) -> str:
    return _TOKEN.sub("[GitHub token]", redact(visible(text)))


def key_of(text: str, *parts: Json) -> str:
    """The same words are the same post, however their file was saved."""
    return hashlib.sha256(json.dumps([text.split(), *parts]).encode()).hexdigest()[:20]


def marked(text: str, key: str, answers: str | None = None) -> str:
    """A post's body. Secrets go first, since one that was cut in two could not be found."""
    text = safe(text).rstrip().replace("<!-- maestro", "<!--  maestro")  # a mark that is quoted is none
    if len(text) > MAX_BODY:
        text = f"{text[:MAX_BODY]}\n\n(The rest was too long for GitHub.)"
    return f"{text}\n\n<!-- maestro {key}{f' answers {answers}' if answers else ''} -->"


def description(text: str, commit: str) -> str:
    """Our part of a pull request's description. People may write around it."""
    return f"{_BEGIN}\n{marked(text, commit)}"


def mark_of(post: Json, user: str) -> tuple[str, str] | None:
    """The key of one of our posts, and the comment that it answers. Anybody could copy a mark, so the author counts."""
    last_line = (post.get("body") or "").rstrip().rpartition("\n")[2].strip()
    found = _MARK.fullmatch(last_line) if login_of(post) == user else None
    return (found[1], found[2] or "") if found else None


def posted_as(key: str, posts: Iterable[Json], user: str) -> Json:
    """Our post with this key, or None."""
    return next((post for post in posts if (mark := mark_of(post, user)) and mark[0] == key), None)
