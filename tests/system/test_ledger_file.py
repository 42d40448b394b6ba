"""`state.yaml`: its form, what is harmless to it, and what is refused as damage."""

import json
import re

import pytest

from harness import at
from maestroctl.core.run import ledger

FLOW = """
    nodes:
      - {id: a, instruction: Work, next: b}
      - {id: b, instruction: More}
    outputs: {all: "${steps.a.outputs}"}
"""
AWKWARD = {
    "texts": ["yes", "1.10", "010", "1_000", "12:30", "2026-01-01", "~", "", " a ", "- b: c", "<<", "="],
    "lines": 'one\r\ntwo\n<<<<<<< ours\nhistory:\nchecksum: "x"\nformat: 2\n\t' + "long " * 40,
    "characters": "é😀\x00\x1b\x7f\x85\xa0\u2028\ufeff\ufffd",
    "numbers": [0, -0.0, 1.0, 1e-7, 1e22, 10**30],
    "keys": {"1": None, "true": [], "a: b": {}, "<<": {"a": 1}, "null": 0},
}
DAMAGE = {
    "empty": (lambda text: "", "empty"),
    "cut short": (lambda text: text[: len(text) // 2], "truncated"),
    "no checksum": (lambda text: text[: text.rindex("checksum")], "truncated"),
    "edited value": (lambda text: text.replace('"running"', '"done"', 1), "edited"),
    "deleted event": (lambda text: re.sub(r"(?m)^- .*\n", "", text, count=1), "edited"),
    "added key": (lambda text: text + "approved: true\n", "edited"),
    "doubled": (lambda text: text + text, "YAML"),
    "conflict": (lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n", "conflict"),
    "classic": (lambda text: "version: 1\nslug: s\nrun: {status: running}\nsteps: {}\n", "classic"),
    "newer": (lambda text: text.replace("format: 2", "format: 3"), "newer"),
    "zeroed": (lambda text: "\0" * len(text), "YAML"),
    "other YAML": (lambda text: "- a list\n", "not a ledger"),
}
VERBS = [
    "init --workflow w.yaml",
    "next --exec",
    "complete --step b",
    "complete-batch --results []",
    "fail --step b --reason x",
    "gate-record --step b --option x",
    "note --text x",
    "reset --all",
    "rebase",
    "status",
]


@pytest.fixture
def text(repo):
    """The ledger of a run that is at `b`."""
    repo.start(FLOW)
    repo.complete("a", word="kept")
    return repo.ledger.read_text()


def test_it_starts_with_its_format_and_ends_with_a_checksum(text):
    lines = text.splitlines()
    assert lines[0] == "format: 2" and lines[-1].startswith("checksum: ")


def test_each_line_holds_one_json_value(text):
    for line in text.splitlines():
        json.loads(line[2:] if line.startswith("- ") else line.partition(": ")[2] or "null")


def test_history_is_only_added_to(repo, text):
    events = re.findall(r"(?m)^- .*", text)
    repo.verb("reset", "--all")
    assert re.findall(r"(?m)^- .*", repo.ledger.read_text())[:-1] == events


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_and_left_alone(repo, text, kind):
    damage, cause = DAMAGE[kind]
    repo.ledger.write_text(damage(text))
    for line in VERBS:
        error = repo.verb(*line.split(), code=3)["error"]
        assert cause in error["message"] and error["hint"], line
    assert repo.ledger.read_text() == damage(text)
    assert [(run["slug"], run["status"]) for run in repo.call("runs")["runs"]] == [("s", "unreadable")]


RESEALED = {
    "header": ('"running"', "running"),
    "missing key": ('pin: "', 'pen: "'),
    "two keys on a line": ("epoch: 1\nseq:", 'epoch: 1, "seq":'),
    "unknown table": ("steps:", "stops:"),
    "table twice": ("\nsteps:\n", "\nsteps:\nsteps:\n"),
    "row twice": ("\nsteps:\n", '\nsteps:\n  "a": {}\n'),
    "row": ('"kept"}, ', '"kept", '),
    "not a number": ('"kept"', "NaN"),
    "event": ("\nhistory:\n", "\nhistory:\n- {}\n"),
    "comment": ('"w.yaml"}\n- ', '"w.yaml"}\n# '),
    "no history": ("\nhistory:\n", "\n"),
}


@pytest.mark.parametrize("kind", RESEALED)
def test_a_broken_line_is_damage_even_with_its_checksum_made_right(repo, text, kind):
    body = text[: text.rindex("checksum")].replace(*RESEALED[kind], 1)
    repo.ledger.write_bytes(b"".join(ledger.sealed(body.encode())))
    assert repo.verb("log" if kind == "event" else "status", code=3)["error"]["code"] == "bad_ledger"
    assert [run["slug"] for run in repo.call("runs")["runs"]] == ["s"]
    assert repo.verb("repair")["repaired"] and repo.ledger.read_text() == text


@pytest.mark.parametrize("line", ["\n", "<<<<<<< ours\n=======\n"], ids=["blank", "marker"])
def test_many_odd_lines_are_read_once(repo, text, line):
    """At this size a quadratic scan takes many minutes."""
    repo.ledger.write_text("format: 1\n" + line * 300_000 + "a: b")
    repo.verb("next", code=3)
    repo.verb("repair", "--ours", code=3)


def test_a_cut_anywhere_is_noticed(repo, text):
    for size in [*range(0, len(text) - 30, 23), *range(len(text) - 30, len(text) - 1)]:
        repo.ledger.write_text(text[:size])
        assert repo.verb("init", "--workflow", "w.yaml", code=3)["error"]["code"] == "bad_ledger"


def test_a_changed_byte_anywhere_is_noticed(repo, text):
    for place in range(0, len(text), 13):
        repo.ledger.write_bytes(text[:place].encode() + b"\xe9" + text[place + 1 :].encode())
        repo.verb("next", code=3)


@pytest.mark.parametrize("make", [lambda path: path.mkdir(), lambda path: path.symlink_to("gone")], ids=["dir", "link"])
def test_something_else_in_its_place_is_not_taken_for_absent(repo, text, make):
    repo.ledger.unlink()
    make(repo.ledger)
    repo.verb("init", "--workflow", "w.yaml", code=3)
    assert repo.call("runs")["runs"][0]["status"] == "unreadable"


def test_a_renamed_run_never_writes_to_the_old_name(repo, text):
    repo.ledger.parent.rename(repo.ledger.parent.with_name("t"))
    repo.call("complete", "--slug", "t", "--step", "b", code=3)
    assert not repo.ledger.exists()


def survives(repo, reformat, outputs=AWKWARD):
    repo.start(FLOW)
    repo.verb("note", "--text", "on")
    repo.complete("a", **outputs)
    repo.ledger.write_bytes(reformat(repo.ledger.read_bytes().decode()).encode())
    at(repo.verb("next"), "b")
    assert json.dumps(repo.complete("b")["outputs"]["all"], sort_keys=True) == json.dumps(outputs, sort_keys=True)


@pytest.mark.parametrize(
    "reformat",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(lambda text: "\ufeff" + text, id="BOM"),
        pytest.param(lambda text: text.rstrip(), id="no last newline"),
        pytest.param(lambda text: text.replace("\n", "  \n\n"), id="white space"),
        pytest.param(lambda text: f"# generated\n---\n{text}...\n", id="comment and markers"),
        pytest.param(lambda text: text.replace("\n- ", "\n  - "), id="indented list"),
    ],
)
def test_an_editors_changes_are_harmless(repo, reformat):
    survives(repo, reformat)


@pytest.mark.parametrize(
    "style",
    [{}, {"sort_keys": False, "allow_unicode": True}, {"default_flow_style": True}, {"width": 20, "indent": 6}],
    ids=str,
)
def test_a_dump_by_pyyaml_is_harmless(repo, style):
    yaml = pytest.importorskip("yaml")
    survives(repo, lambda text: yaml.safe_dump(yaml.safe_load(text), **style))


@pytest.mark.parametrize("commit", ["1234e56", "0891234"])
def test_a_dump_by_pyyaml_is_harmless_to_text_that_looks_like_a_number(repo, commit):
    yaml = pytest.importorskip("yaml")
    survives(repo, lambda text: yaml.safe_dump(yaml.safe_load(text)), {"commit": commit})


def test_a_dump_as_json_is_harmless(repo):
    yaml = pytest.importorskip("yaml")
    survives(repo, lambda text: json.dumps(yaml.safe_load(text), indent=2))


@pytest.mark.parametrize("junk", [b"", b"[]", b"\xff", b'{"workflows": 1, "key": 1, "sources": 1}'])
@pytest.mark.parametrize("files", ["runs/s/pinned/*", "local/cache/*"])
def test_what_can_be_made_again_may_be_damaged(repo, text, files, junk):
    found = list((repo.root / ".maestro").glob(files))
    assert found
    for file in found:
        file.write_bytes(junk)
    assert repo.complete("b")["outputs"] == {"all": {"word": "kept"}}


@pytest.mark.parametrize(
    "reform", [lambda text: json.dumps(json.loads(text), indent=1), lambda text: text.replace("\n", "\r\n")]
)
def test_a_pinned_definition_may_be_reformatted(repo, reform):
    repo.start("nodes: [{id: a, instruction: First, next: b}, {id: b, instruction: Second}]")
    (pinned,) = repo.root.glob(".maestro/runs/s/pinned/*")
    pinned.write_bytes(reform(pinned.read_text()).encode())
    assert repo.verb("next") == repo.verb("next") and "Second" in repo.complete("a")["prompt"]


@pytest.mark.parametrize("place", ['\nsteps:\n  "a": {', "\nhistory:\n- {"], ids=["row", "event"])
def test_a_field_of_a_later_release_is_named_and_never_dropped(repo, text, place):
    body = text[: text.rindex("checksum")].replace(place, f'{place}"deadline": 1, ', 1)
    later = b"".join(ledger.sealed(body.encode()))
    repo.ledger.write_bytes(later)
    error = repo.verb("log", "--json", code=3)["error"] if "history" in place else repo.verb("status", code=3)["error"]
    assert "unknown field 'deadline'" in error["message"] and error["hint"].startswith("Upgrade maestroctl.")
    assert repo.ledger.read_bytes() == later
