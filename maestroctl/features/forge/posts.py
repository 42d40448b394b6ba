"""Post a comment, a reply or a review, once."""

from __future__ import annotations

import re
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.features.forge import outgoing, pulls
from maestroctl.features.forge.comments import CONVERSATION, LINE, PATHS, REVIEW
from maestroctl.features.forge.github import GitHub
from maestroctl.record import Json

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Remark(NamedTuple):
    file: str
    line: int | None
    text: str
    is_old: bool = False  # whether `line` is a number in the old file

    @property
    def place(self) -> str:
        if self.line is None:
            return f"`{self.file}`"
        return f"`{self.file}:{self.line}`" + (" (in the old file)" if self.is_old else "")


def comment(github: GitHub, number: int, text: str) -> dict[str, Json]:
    key, path = outgoing.key_of(text), PATHS[CONVERSATION].format(number)
    known = outgoing.posted_as(key, github.every(path), github.user)
    return _outcome(CONVERSATION, known or github.post(path, body=outgoing.marked(text, key)), known)


def reply(github: GitHub, number: int, text: str, to: str) -> dict[str, Json]:
    """Only comments at a line have threads. Any other is answered in the conversation, with a link."""
    kind, _, wanted = to.partition("-")
    posts = github.every(PATHS[kind].format(number)) if kind in PATHS else []
    asked = next((post for post in posts if str(post["id"]) == wanted), None)
    if asked is None:
        raise Setup("no_comment", f"#{number} has no comment `{to}`", "`maestroctl forge comments` lists their ids.")
    key = outgoing.key_of(text, to)
    if kind == LINE:
        path = f"pulls/{number}/comments/{asked.get('in_reply_to_id') or asked['id']}/replies"
    else:
        kind, path, text = (
            CONVERSATION,
            PATHS[CONVERSATION].format(number),
            f"In reply to {asked['html_url']}:\n\n{text}",
        )
        posts = github.every(path)
    known = outgoing.posted_as(key, posts, github.user)
    return _outcome(kind, known or github.post(path, body=outgoing.marked(text, key, to)), known)


def review(github: GitHub, number: int, text: str, commit: str, remarks: list[Remark]) -> dict[str, Json]:
    """It has no verdict. One remark outside the diff would have GitHub refuse all, so those join the text."""
    head = pulls.get(github, number)["head"]["sha"]
    key, path = outgoing.key_of(text, commit, remarks), PATHS[REVIEW].format(number)
    if known := outgoing.posted_as(key, github.every(path), github.user):
        return _outcome(REVIEW, known, known)
    hunks = _hunks(github, number) if remarks and commit == head else {}
    placed, others = [], []
    for remark in remarks:
        file, line, said, is_old = remark
        if not is_old and any(line in hunk for hunk in hunks.get(file, [])):
            placed.append({"path": file, "line": line, "side": "RIGHT", "body": outgoing.marked(said, key)})
        else:
            others.append(f"{remark.place}: {said}")
    body = outgoing.marked("\n\n".join([text, *others]), key)
    return _outcome(REVIEW, github.post(path, commit_id=commit, event="COMMENT", body=body, comments=placed), None)


def _hunks(github: GitHub, number: int) -> dict[str, list[range]]:
    """The lines of each new file that GitHub's diff shows. It has no patch of a binary or a very large one."""
    found = {each["filename"]: _HUNK.findall(each.get("patch", "")) for each in github.every(f"pulls/{number}/files")}
    return {file: [range(int(at), int(at) + int(size or 1)) for at, size in hunks] for file, hunks in found.items()}


def _outcome(kind: str, post: Json, known: Json) -> dict[str, Json]:
    return {"id": f"{kind}-{post['id']}", "url": post["html_url"], "posted": not known}
