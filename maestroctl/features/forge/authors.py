"""Who wrote something on GitHub, and whether the project knows them."""

from __future__ import annotations

from maestroctl.record import Json

_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


def login_of(post: Json) -> str:
    return str((post.get("user") or {"login": "ghost"})["login"])  # an account that was deleted has none


def author_of(post: Json, user: str) -> dict[str, Json]:
    """`user` is logged in, and is trusted also where they are a guest."""
    login, association = login_of(post), post.get("author_association") or "NONE"
    return {"author": login, "association": association, "trusted": association in _MAINTAINERS or login == user}


def byline(author: dict[str, Json]) -> str:
    return f"by {author['author']} ({'trusted' if author['trusted'] else 'a stranger to the project'})"
