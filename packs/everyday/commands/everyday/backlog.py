"""The scripts of `backlog`: which items are to be done, and what to do with them in the end."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections import Counter
from typing import Iterator

from everyday import backlog_items, next_steps
from everyday.backlog_items import Item
from everyday.runs import workflow_of
from maestroctl import api
from maestroctl.api import CheckFailed, Json

MAX_ITEMS = 100
_BRANCH_LENGTH, _SHORTEST_NAME = 56, 16
_MAX_TEXT = 200_000  # characters of all issues together, so that they fit a step's outputs


def read(given: Json) -> Json:
    """The items that no other run has dealt with, and a line on each that is left out."""
    items = backlog_items.read(given["items"])
    _refuse_too_many(items, 10 * MAX_ITEMS)
    earlier = {} if given["again"] else dict(_dealt_with())
    titles = Counter(item.title for item in items)
    keyed = {_key(item, is_alone=titles[item.title] == 1): item for item in items}
    _refuse_too_many([item for key, item in keyed.items() if key not in earlier], MAX_ITEMS)
    rows: dict[str, Json] = {}
    left_out = []
    for key, item in keyed.items():
        row = _row(item, key, min(20_000, _MAX_TEXT // min(len(items), MAX_ITEMS))) if key not in earlier else None
        if why := earlier.get(row["key"] if row else key) or (row and row.pop("closed")):
            left_out.append(why)
        elif row:
            rows.setdefault(row["key"], row)
    named: dict[str, Json] = {}
    for row in rows.values():
        name = api.unused_name(_name_of(row["title"], given.get("slug", "")), named.__contains__)
        named[name] = {**row, "id": name}
    return {"items": [*named.values()], "left_out": left_out, "base": given["base"] or _checked_out()}


def _name_of(title: str, slug: str) -> str:
    """As many of its first words as fit in a branch's name, after the run's slug."""
    room = max(_SHORTEST_NAME, _BRANCH_LENGTH - len(f"change/{slug}-"))
    return api.name_from(title, room) or "item"


def _refuse_too_many(items: list[Item], most: int) -> None:
    if len(items) > most:
        message = f"the list has {len(items):,} items to do, and a backlog takes at most {MAX_ITEMS}"
        raise CheckFailed(message, hint="Split the list, or use a narrower label.")


def _checked_out() -> str:
    """So that all items start from one branch, whichever the person checks out meanwhile."""
    repositories = api.repositories()
    folder = os.path.join(api.root(), repositories[0][1]) if len(repositories) == 1 else None
    return (folder and api.git.current_branch(folder)) or ""


def _key(item: Item, *, is_alone: bool) -> str:
    """What an item is known by in later runs. Ticking a box in it, wrapping it or moving it makes no new item."""
    if item.is_issue:
        return item.title
    text = re.sub(r"\[[ xX]\]", "", " ".join([item.title, item.detail, "" if is_alone else item.under]))
    return hashlib.sha256(" ".join(unicodedata.normalize("NFC", text).casefold().split()).encode()).hexdigest()[:16]


def _row(item: Item, key: str, room: int) -> Json:
    if not item.is_issue:
        parts = [item.title, item.detail, item.under and f"\n(In the list, this stands under: {item.under})"]
        return {"key": key, "title": item.title, "request": "\n".join(filter(None, parts)), "closed": ""}
    issue = api.call("forge", "issue", item.title, limit=room)
    if issue["is_pull"]:
        raise CheckFailed(f"{issue['url']} is a pull request, and a backlog takes issues")
    title = f"#{issue['number']} {issue['title']}"
    request = "\n".join(filter(None, [f"Resolve {issue['url']}", item.detail, issue["prompt"]]))
    closed = _line(title, "it is closed") if issue["state"] == "closed" else ""
    return {"key": issue["url"], "title": title, "request": request, "closed": closed}


def _dealt_with() -> Iterator[tuple[str, str]]:
    """The key of each item that another backlog has finished, had rejected or still holds, with a line that says so."""
    runs = [run for run in api.call("runs")["runs"] if workflow_of(run) == "backlog"]
    for run in sorted(runs, key=lambda run: str(run["created_at"])):
        steps = api.call("status", slug=run["slug"])["steps"] if run["slug"] != os.environ.get("MAESTRO_SLUG") else {}
        for name, branch in steps.get("items", {}).get("branches", {}).items():
            change, *gates = (
                steps.get(f"items[{name}]/change{step}", {}).get("outputs", {}) for step in ("", "/agree", "/approval")
            )
            if branch["status"] in ("pending", "running"):
                how = "it is still under way"
            elif any(gate.get("choice") == "reject" for gate in gates):
                how = "it was rejected"
            elif branch["status"] == "done":
                how = f"it was done on {change['branch']}" if change.get("commit") else "it was handed over"
            else:
                continue
            yield branch["item"]["key"], _line(branch["item"]["title"], f"{how}, in the run {run['slug']}")


def close(given: Json) -> Json:
    """What the step's own summary does not say: how to go on with each item, and which were left out."""
    done = [(result["item"]["title"], result["outputs"]) for result in given["results"] if result["status"] == "done"]
    made = [outputs for _, outputs in done if outputs.get("commit")]
    merge = [f"  {next_steps.merge_command(each['repo'], each['base'], each['branch'])}" for each in made]
    on_github = set(filter(next_steps.can_ship, {each["repo"] for each in made}))
    ship = [f"  /maestro ship {each['branch']}" for each in made if each["repo"] in on_github]
    large = [_line(title, outputs["next"]) for title, outputs in done if not outputs.get("commit")]
    sections = {
        "To merge each:": merge,
        "Each was proved alone, and none together with another:": next_steps.after_merging(made),
        "Merged in that order, these need your hand:": [f"  {line}" for line in next_steps.conflicts(made)],
        "Or, for a pull request each:": ship,
        "Handed over:": large,
        "Left out (the input again=true does them anew):": given["left_out"],
    }
    opening = f"{len(made)} of {len(given['results'])} approved." if given["results"] else "Nothing is left to do."
    if made and os.path.isfile(os.path.join(api.root(), source := given["items"].strip())):
        opening += f" {source} is as you left it: tick each item yourself, once it is merged."
    return {"summary": "\n".join([opening, *(x for title, rows in sections.items() if rows for x in (title, *rows))])}


def _line(title: str, text: str) -> str:
    return f"  {api.clip(' '.join(title.split()), 80)}: {text}"
