"""`verify --format markdown`: a short page for a pull request.

All that comes from a ledger is in a code span, in a list. There it cannot be a link, HTML, a mention or a heading.
"""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.model import PERSON, SIGNED
from maestroctl.core.workflow.restrictions import IN_WORDS
from maestroctl.frontends.cli.views.layout import line, page
from maestroctl.record import Json
from maestroctl.syntax.markdown import code_span
from maestroctl.wording import counted, first_few, listed

MAX_ITEMS = 25  # of one list
_WIDTH = 400
_RECOVERIES = {
    "stale": "The code had changed since {} saw it",
    "writes": "{} had changed files beyond its `writes`",
    "changed": "Files that {} left or approved had changed",
    "missing": "Files that {} left were missing",
    "policy": "{} lacked what a policy requires",
    "exhausted": "{} had used up its visits",
    "interrupted": "{} was cut off",
}


def markdown(report: Json) -> str:
    if not report["runs"]:
        heading = "## Maestro: there is no run" if report["ok"] else "## Maestro: not verified"
        return page([[heading], _items([_code(finding["message"]) for finding in report["findings"]])])
    return page(section for run in report["runs"] for section in _run(run, report["findings"]))


def _run(run: Json, findings: list[Json]) -> list[list[str]]:
    commits = [row["commit"][:12] for row in run["code"] if row["commit"]]
    verdict = "is not verified" if not run["ok"] else f"proves {', '.join(commits)}" if commits else "follows its rules"
    is_publishing = run["ok"] and commits and run["status"] == "running"
    status = "had come to the step that publishes it" if is_publishing else f"is {_code(run['status'])}"
    state = f"The run {status}, after {counted(run['events'], 'event')}."
    if run["item"] and run["ok"]:
        state = f"Its item {_code(run['item'])} is done, and stands alone."
    return [
        [f"## Maestro: the run {_code(run['slug'])} {verdict}", "", state],
        _section("Findings", [_code(each["message"]) for each in findings if each["slug"] in (run["slug"], None)]),
        _section("Which code", [text for row in run["code"] for text in _which_code(row)], "No step is bound to code."),
        _section("Which tests", [_tests(row, run) for row in run["tests"]], "No test results were read."),
        _section("Who chose", [_choice(gate, run) for gate in run["gates"]], "No gate has been answered."),
        _section("Exceptions", [*_exceptions(run)]),
        _section("What this does not prove", [*_limits(run, commits)]),
    ]


def _which_code(row: Json) -> Iterator[str]:
    where = "" if row["repository"] == "." else f" in {_code(row['repository'])}"
    groups: dict[tuple[str, bool], list[str]] = {}
    for step in row["steps"]:
        groups.setdefault((step["tree"], step["required"] or step["tree"] == row["tree"]), []).append(step["step"])
    for (tree, counts), steps in sorted(groups.items(), key=lambda group: not group[0][1]):
        if not tree:
            yield f"The code{where} changed under {_codes(steps)}."
        elif tree == row["tree"]:
            yield f"The code of commit {row['commit']}{where} is what {_codes(steps)} saw."
        elif not counts:
            yield f"{_codes(steps)} saw earlier or other code{where}, and cannot vouch for this."
        else:
            remark = "**is not that of the commit**" if row["commit"] else "was not compared with a commit"
            yield f"{_codes(steps)} saw the tree {_code(tree[:12])}{where}, which {remark}."
    if row["differs"]:
        yield f"Commit {row['commit'][:12]} differs in {_codes(row['differs'])}."
    elif row["differs"] is None:
        yield "The files that differ can be named only in the checkout where the run was made."


def _tests(row: Json, run: Json) -> str:
    seen = [(step, code) for code in run["code"] for step in code["steps"] if step["step"] == row["step"]]
    if not seen:
        remark = ", not bound to code"
    else:
        is_current = (step["tree"] == code["tree"] if code["tree"] else step["required"] for step, code in seen)
        remark = "" if all(is_current) else ", on other code"
    source = "" if row["observed"] else ", as the lead agent reported"
    return f"{_code(row['step'])}{remark}{source}: {_code(row['summary'])}"


def _choice(gate: Json, run: Json) -> str:
    people = [_voter(vote, run["signatures"]) for vote in gate["votes"]]
    who = "; ".join(first_few(people, MAX_ITEMS)) or (
        "a person" if gate["by"] == PERSON else f"**{_code(gate['by'])}**"
    )
    files = f" It approves {_codes(gate['files'])}." if gate["files"] else ""
    return f"{_code(gate['step'])}: {_code(gate['option'])}, by {who}.{files}"


def _voter(vote: Json, signatures: list[Json]) -> str:
    return f"{_code(vote['who']) if vote['who'] else 'an unnamed person'}, {way_of(vote, signatures)}"


def way_of(vote: Json, signatures: list[Json]) -> str:
    """How a vote came, in words."""
    if vote["via"] != SIGNED:
        return IN_WORDS.get(vote["via"], "in an unknown way")
    key = next((each["key"] for each in signatures if each["seq"] == vote["seq"]), None)
    return f"with a good signature of the key {_code(key)}" if key else "with a signature that was not checked"


def _exceptions(run: Json) -> Iterator[str]:
    accepted: dict[str, list[str]] = {}
    for row in run["accepted"]:
        accepted.setdefault(row["step"], []).append(row["file"])
    for step, files in accepted.items():
        yield f"During {_code(step)}, changes to {_codes(files)} were accepted as a person's own."
    for row in run["unfinished"]:
        reason = f": {_code(row['reason'])}" if row["reason"] else "."
        yield f"{_code(row['step'])} {'was skipped' if row['status'] == 'skipped' else 'failed'}{reason}"
    for row in run["choices"]:
        if row["recovery"]:
            what = _RECOVERIES.get(row["recovery"], "{} had failed").format(_code(row["step"]))
            yield f"{what}, and the answer was {_code(row['option'])}."
    yield from map(_code, run["cautions"])
    for row in run["unbound"]:
        yield f"No hash was kept of {_code(row['file'])}, which {_code(row['step'])} approved."


def _limits(run: Json, commits: list[str]) -> Iterator[str]:
    if not commits:
        yield "That any commit is this code. `verify --commit` checks that."
    yield "That the tests and reviews are good ones, or that files which git ignores played no part."
    latest = {row["step"]: row for row in run["results"] if row["kind"] == "script"}
    if reported := [step for step, row in latest.items() if row["source"] != "observed"]:
        yield f"That {_codes(reported)} ran: the engine was only told so."
    if signalled := list(dict.fromkeys(row["step"] for row in run["results"] if row["kind"] == "signal")):
        yield f"Who sent the signal for {_codes(signalled)}, or that it was true. Anybody may send one."
    checked = {each["seq"] for each in run["signatures"]}
    if any(vote["seq"] not in checked for gate in run["gates"] for vote in gate["votes"]):
        yield "Who chose, where no signature was checked. A name is only git's `user.email`."
    if run["excerpt"]:
        yield "That the history replays. This copy has only one item's part of it, and was replayed when it was taken."
    yield "Who wrote the ledger. It shows that the rules were followed, and whoever can commit can write one that does."


def _section(title: str, items: list[str], otherwise: str = "") -> list[str]:
    return [f"### {title}", "", *(_items(items) or [otherwise])] if items or otherwise else []


def _items(items: list[str]) -> list[str]:
    return [f"- {item}" for item in first_few(items, MAX_ITEMS)]


def _codes(texts: list[str]) -> str:
    return listed([_code(text) for text in texts], MAX_ITEMS)


def _code(text: object) -> str:
    return code_span(line(str(text), _WIDTH))
