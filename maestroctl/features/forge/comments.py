"""All that was said on a pull request, and which of it still waits for an answer."""

from __future__ import annotations

from typing import Collection, Iterator

from maestroctl.errors import Setup
from maestroctl.features.forge import outgoing, pulls, quoting
from maestroctl.features.forge.authors import author_of, byline
from maestroctl.features.forge.github import GitHub
from maestroctl.features.forge.quoting import Piece
from maestroctl.record import Json

REVIEW, LINE, CONVERSATION = "review", "line", "conversation"
PATHS = {REVIEW: "pulls/{}/reviews", LINE: "pulls/{}/comments", CONVERSATION: "issues/{}/comments"}
_VERDICTS = ("approved", "changes_requested", "dismissed")
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $endCursor) {
      nodes { isResolved comments(first: 1) { nodes { id } } }
      pageInfo { hasNextPage endCursor }
} } } }"""


def read(github: GitHub, number: int, skip: Collection[str], only: Collection[str], limit: int) -> dict[str, Json]:
    pull = pulls.get(github, number)
    posts = {kind: github.every(path.format(number)) for kind, path in PATHS.items()}
    resolved = _resolved(github, number) if posts[LINE] else set()
    closed_threads = {f"{LINE}-{post['id']}" for post in posts[LINE] if post["node_id"] in resolved}
    comments = [_comment(kind, post, github.user, closed_threads) for kind in posts for post in posts[kind]]
    comments = sorted((each for each in comments if each["state"] != "pending"), key=lambda each: each["created"])
    if unknown := set(only) - {each["id"] for each in comments}:
        raise Setup("no_comment", f"pull request #{number} has no comment `{min(unknown)}`")
    threads: dict[str, list[Json]] = {}
    for each in comments:
        threads.setdefault(each["thread"], []).append(each)
    unanswered = [each for each in _unanswered(comments, threads) if each["id"] not in skip]
    wanted = [each for each in comments if each["id"] in only] or [each for each in unanswered if each["trusted"]]
    waiting, pieces = _as_many_as_fit(wanted, threads, quoting.room_for(limit))
    return {
        "number": number,
        "url": pull["html_url"],
        "commit": pull["head"]["sha"],
        "decision": _decision(comments),
        "comments": comments,
        "waiting": waiting,
        "more": len(wanted) - len(waiting),
        "strangers": sum(not each["trusted"] for each in unanswered),
        "prompt": quoting.all_as_data(pieces, limit),
    }


def _resolved(github: GitHub, number: int) -> set[str]:
    """The first comment of each resolved thread. Only GraphQL knows of those."""
    owner, name = github.repository.name.split("/")
    pages = github.query(_THREADS, owner=owner, name=name, number=number)
    threads = [thread for page in pages for thread in page["repository"]["pullRequest"]["reviewThreads"]["nodes"]]
    return {first["id"] for thread in threads if thread["isResolved"] for first in thread["comments"]["nodes"]}


def _comment(kind: str, post: Json, user: str, closed_threads: set[str]) -> dict[str, Json]:
    """Whatever is not at a line is a thread by itself."""
    thread, mark = f"{kind}-{post.get('in_reply_to_id') or post['id']}", outgoing.mark_of(post, user)
    return {
        "id": f"{kind}-{post['id']}",
        "kind": kind,
        **author_of(post, user),
        "bot": (post["user"] or {}).get("type") == "Bot",
        "ours": mark is not None,
        "answers": mark[1] if mark else "",
        "file": post.get("path"),
        "line": post.get("line") or post.get("original_line"),
        "thread": thread,
        "resolved": thread in closed_threads,
        "outdated": post.get("line") is None and post.get("original_line") is not None,
        "state": post.get("state", "").lower(),
        "url": post["html_url"],
        "created": post.get("submitted_at") or post.get("created_at") or "",
        "body": post.get("body") or "",
    }


def _unanswered(comments: list[Json], threads: dict[str, list[Json]]) -> Iterator[Json]:
    """An answer settles its thread up to the comment that it names, and an approval its author's earlier reviews."""
    answered = {each["answers"] for each in comments}
    settled: set[str] = set()
    for thread in threads.values():
        last = max((at + 1 for at, each in enumerate(thread) if each["id"] in answered), default=0)
        settled.update(each["id"] for each in thread[:last])
    approvers = set()
    for review in reversed([each for each in comments if each["kind"] == REVIEW]):
        if review["state"] == "approved":
            approvers.add(review["author"])
        if review["author"] in approvers or review["state"] == "dismissed":
            settled.add(review["id"])
    return (
        each
        for each in comments
        if each["body"].strip() and not (each["ours"] or each["resolved"] or each["id"] in settled)
    )


def _decision(comments: list[Json]) -> str:
    """By the latest verdict of each trusted reviewer."""
    verdicts = {each["author"]: each["state"] for each in comments if each["trusted"] and each["state"] in _VERDICTS}
    return next((word for word in ("changes_requested", "approved") if word in verdicts.values()), "")


def _as_many_as_fit(wanted: list[Json], threads: dict[str, list[Json]], room: int) -> tuple[list[str], list[Piece]]:
    """The ids that are shown, and their pieces. A reply comes with how its thread began, and with what it follows."""
    ids: list[str] = []
    shown: dict[str, Json] = {}
    for each in wanted:
        thread = threads[each["thread"]]
        before = thread[: thread.index(each)]
        added = {one["id"]: one for one in (*before[:1], *before[-2:], each) if one["id"] not in shown}
        if ids and len(shown) + len(added) > room:
            break
        ids.append(each["id"])
        shown.update(list(added.items())[-room:])
    return ids, [_piece(each, each["id"] in ids) for each in shown.values()]


def _piece(comment: Json, is_wanted: bool) -> Piece:
    heading = f"Comment {comment['id']} {byline(comment)}"
    if comment["thread"] != comment["id"]:
        heading += f", in the thread of {comment['thread']}"
    place = ":".join(str(part) for part in (comment["file"], comment["line"]) if part)
    if comment["outdated"]:
        place += " (the code there has changed since)"
    return Piece(heading if is_wanted else f"{heading}, only as background", f"{place}\n{comment['body']}")
