"""Checking the graph, changing it, and reviewing it."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from graphs import GRAPH, write

import oracles
from harness import CHECKOUT
from maestroctl.features.knowledge.checks import RULES
from maestroctl.frontends.cli.views import knowledge as views

NEW = ["--type", "pattern", "--level", "implementation", "--description", "Words."]
SPELT = '[type=pattern, level=implementation, status=current, description="Words."];'
FLAWED = """\
digraph {
  node [level=architecture, status="active"];
  api [type=rule, descripton="x"];
  db [type=store, description="x"];
  db [description="y"];
  api -> dbs [relation=reads];
  api -> db;
}
"""


def text(repo, file=GRAPH):
    return (repo.root / file).read_bytes().decode()


def attributes(repo, id):
    return repo.call("knowledge", "show", id)["attributes"]


def refused(repo, *call, code=4):
    before = text(repo)
    error = repo.call("knowledge", *call, code=code)["error"]
    assert text(repo) == before
    return error["message"]


@pytest.mark.parametrize("saved", [FLAWED, "\ufeff" + FLAWED.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_validate_reports_every_finding_at_its_place(repo, saved):
    repo.write(GRAPH, saved.encode())
    outcome = repo.raw("knowledge", "validate")
    assert outcome.code == 1 and outcome.json["error"]["code"] == "invalid_graph"
    assert [row.partition(":")[2].split("; expected")[0] for row in outcome.stderr.splitlines()[:-1]] == [
        "2:36: error: `active` is no `status`; did you mean `current`? [unknown-value]",
        "3:3: error: `api` has no `description` [missing-attribute]",
        "3:3: error: `api` has no `priority` [missing-attribute]",
        "3:30: warning: `descripton` is not an attribute; did you mean `description`? [misspelt-attribute]",
        "4:12: error: `store` is no `type`",
        "5:6: warning: `db` is described again, which replaces the first [duplicate-node]",
        "6:10: error: `dbs` ends an edge, and is not declared; did you mean `db`? [undeclared-node]",
        "6:24: error: `reads` is no `relation`",
        "7:7: warning: this edge has no `relation` [missing-relation]",
    ]


def test_validate_has_the_formats_of_workflows(repo):
    repo.write(GRAPH, FLAWED)
    found, log, github = (repo.raw("knowledge", "validate", "--format", f).stdout for f in ("json", "sarif", "github"))
    (run,) = json.loads(log)["runs"]
    assert len(json.loads(found)["findings"]) == len(run["results"]) == github.count(f" file={GRAPH},") == 9
    assert github.endswith("failed: 2 nodes, 2 edges, 6 errors, 3 warnings\n")
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [*RULES]
    assert oracles.sarif_faults(json.loads(log)) == []


def test_only_strict_fails_on_a_warning(repo):
    write(repo, " ".join(f"r{n} [type=rule, priority=critical]" for n in range(16)))
    assert "[critical-rules]" in repo.raw("knowledge", "validate").stderr
    assert [repo.raw("knowledge", "validate", *flags).code for flags in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(
    ("data", "finding"),
    [
        (None, "1:1: error: there is no such file [file]"),
        (b"digraph {\n a -> }", "2:7: error: expected a node after `->`, not `}` [dot]"),
        ("digraph {}".encode("utf-16"), "not UTF-8"),
        (b" " * (2**23 + 1), "over the limit of 8 MB"),
    ],
    ids=["absent", "syntax", "utf-16", "huge"],
)
def test_an_unreadable_graph_is_a_finding(repo, data, finding):
    if data:
        repo.write(GRAPH, data)
    outcome = repo.raw("knowledge", "validate")
    assert outcome.code == 1 and finding in outcome.stderr


def test_init_keeps_a_graph_that_is_there(repo):
    repo.write(GRAPH, "// mine")
    assert not repo.call("knowledge", "init")["changed"] and text(repo) == "// mine"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("// a\ndigraph {\n\ta // b }\n}\n// }", f"// a\ndigraph {{\n\ta // b }}\n\tn {SPELT}\n}}\n// }}"),
        ("\ufeffdigraph {\r\n    a\r\n  }\r\n", f"\ufeffdigraph {{\r\n    a\r\n    n {SPELT}\r\n  }}\r\n"),
        ("digraph { a }", f"digraph {{ a \n  n {SPELT}\n}}"),
        ("// nothing yet", f"// nothing yet\ndigraph knowledge {{\n  n {SPELT}\n}}\n"),
    ],
)
def test_add_keeps_comments_layout_and_line_ends(repo, before, after):
    repo.write(GRAPH, before.encode())
    (repo.root / GRAPH).chmod(0o640)
    assert [repo.call("knowledge", "add", "n", *NEW)["changed"] for _ in range(2)] == [True, False]
    assert text(repo) == after and (repo.root / GRAPH).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("typed", ['x"]; evil [a="', "C:\\dir\\", 'a\\"b', "one\\\ntwo", "} // <é>", "node"])
def test_what_is_added_stays_text(repo, typed):
    repo.write(GRAPH, b"digraph {\r\n}\r\n")
    id = typed.replace("\n", "")
    repo.call("knowledge", "add", id, *NEW, "--description", typed, "--to", f"uses={id}", "--note", typed)
    shown = repo.call("knowledge", "show", id)
    assert shown["attributes"]["description"] == shown["edges"][0]["note"] == typed
    assert repo.call("knowledge", "validate")["nodes"] == 1


def test_add_ties_nodes_that_are_there(repo):
    repo.write(GRAPH, "graph { a b c }")
    repo.call("knowledge", "add", "a", "--to", "uses=b", "--from", "calls=c")
    assert "  a -- b [relation=uses];\n  c -- a [relation=calls];\n}" in text(repo)


def test_add_brings_no_new_error(repo):
    write(repo, "apple [status=active] pear")
    assert "`n` has no `priority`" in refused(repo, "add", "n", *NEW, "--type", "rule")
    assert "did you mean `apple`" in refused(repo, "add", "n", *NEW, "--to", "uses=aple", code=3)
    assert "did you mean `uses`" in refused(repo, "add", "n", *NEW, "--to", "use=apple", code=2)
    assert "another `description`" in refused(repo, "add", "pear", *NEW)
    assert "control" in refused(repo, "add", "n", *NEW, "--example", "\x1b", code=2)
    repo.write(GRAPH, "strict digraph { a b a -> b [relation=uses] }")
    assert "strict" in refused(repo, "add", "a", "--to", "calls=b")
    repo.write(GRAPH, "digraph { a [ }")
    assert ":1:15:" in refused(repo, "add", "n", *NEW, code=3)


def test_edits_at_once_all_land(repo):
    write(repo, "old")
    calls = [["add", f"n{n % 5}", *NEW] for n in range(7)] + [["deprecate", "old"]]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda call: repo.process("knowledge", *call).json, calls))
    assert sum(reply["changed"] for reply in replies) == repo.call("knowledge", "validate", "--strict")["nodes"] == 6
    assert attributes(repo, "old")["status"] == "deprecated"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('a [status = "act" + "ive" /* c */]', 'a [status = "deprecated" /* c */]'),
        ("a [status=current] a [status=future]", "a [status=current] a [status=deprecated]"),
        ("a [tag=t // c\n]", "a [tag=t, status=deprecated // c\n]"),
        ("a [tag=t] a, b [status=current]", "a [tag=t] a, b [status=current]\n  a [status=deprecated];"),
    ],
)
def test_deprecate_changes_only_that_node(repo, before, after):
    write(repo, f'b {after}\n  a -> b [relation=superseded_by, note="Why."];')
    expected = text(repo)
    write(repo, f"b {before}")
    calls = [repo.call("knowledge", "deprecate", "a", "--by", "b", "--note", "Why.") for _ in range(2)]
    assert [call["changed"] for call in calls] == [True, False] and text(repo) == expected
    assert (attributes(repo, "a")["status"], attributes(repo, "b")["status"]) == ("deprecated", "current")


def test_a_successor_is_another_living_node(repo):
    write(repo, "a b [status=legacy]")
    assert "itself" in refused(repo, "deprecate", "a", "--by", "a")
    assert "retired too" in refused(repo, "deprecate", "a", "--by", "b")
    assert "no node" in refused(repo, "deprecate", "a", "--by", "c", code=3)


def test_an_included_graph_is_never_written(repo):
    write(repo, "shared", "team.dot")
    repo.write("maestro.config.yaml", "knowledge: {include: team.dot}")
    before = text(repo, "team.dot")
    repo.call("knowledge", "add", "n", *NEW, "--to", "uses=shared")
    assert "read-only" in refused(repo, "deprecate", "shared")
    (repo.root / GRAPH).unlink()
    (repo.root / GRAPH).symlink_to("../team.dot")
    assert "read-only" in refused(repo, "add", "m", *NEW) and text(repo, "team.dot") == before


def test_diff_shows_meaning_only(repo):
    repo.git("init")
    repo.git("commit", "--allow-empty", "-m", "empty")
    write(repo, "a [tag=t] b c  a -> b  c -> a [relation=supersedes]")
    assert [node["change"] for node in repo.call("knowledge", "diff")["nodes"]] == ["added"] * 3
    repo.git("add", ".")
    repo.git("commit", "-m", "graph")
    write(repo, '// c\n c b [color=red] "a" [tag="t"]  a -> c [relation=superseded_by]  a -> b')
    assert not repo.call("knowledge", "diff", "HEAD")["changed"]
    write(repo, "a [tag=u] b  a -> b [note=n]")
    assert views.changes(repo.call("knowledge", "diff", "HEAD")).split("\n") == [
        *("Nodes", "  ~ a", "      tag: t -> u", "  - c", ""),
        *("Edges", "  - a superseded_by c", "  ~ a uses b", "      note: (none) -> n"),
    ]
    assert repo.call("knowledge", "diff", "--ref=--all", code=3)["error"]["code"] == "bad_ref"


def test_debt_lists_retired_nodes_and_paths_that_are_gone(repo):
    for file in ("src/[id].py", "codebase/api/main.go"):
        repo.write(file, "x")
    write(
        repo,
        """old [status=deprecated] older [status=legacy] new [path="src/[id].py:12, src/*.py, main.go, gone/"]
        later [status=future, path=soon] site [path="https://example.com/x"]
        new -> old [relation=supersedes]  site -> old""",
    )
    report = repo.call("knowledge", "debt")
    assert views.debt(report).split("\n") == [
        "Retired",
        "  NODE   STATUS      SUCCESSOR  STILL USED BY",
        "  old    deprecated  new        site",
        "  older  legacy      -          -",
        *("", "Paths that are gone", "  new  gone/"),
    ]


def test_people_see_nodes_as_safe_text(repo):
    write(repo, 'a [description="one\n\x1b[2Jtwo"] b  b -> a [note=why]')
    shown = views.shown(repo.call("knowledge", "show", "a"))
    assert shown.startswith(f"a  {GRAPH}:2\n") and "\\x1b[2Jtwo" in shown and "b uses a  (why)" in shown
    assert views.found(repo.call("knowledge", "search", "one")) == "a  pattern  current  one \\x1b[2Jtwo"


def test_install_starts_a_graph_that_is_then_the_users(repo):
    repo.call("install", "codex", "--dry-run", "--json")
    assert not (repo.root / GRAPH).exists()
    assert {"path": GRAPH, "did": "added"} in repo.call("install", "codex", "--json")["changes"]
    assert repo.call("knowledge", "validate", "--strict")["nodes"]
    repo.write(GRAPH, "// mine")
    for verb in ("install", "uninstall"):
        repo.call(verb, "--json")
        assert [file.read_text() for file in repo.root.glob(f"{GRAPH}*")] == ["// mine"]


def test_the_manual_is_true(repo):
    page = (CHECKOUT / "docs/knowledge.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    repo.write(GRAPH, blocks["dot"])
    assert repo.raw("knowledge", "pack", "--text", "Refund a Braintree order").stdout == blocks["markdown"]
    for command in [*blocks["sh"].splitlines(), "maestroctl knowledge validate --strict"]:
        assert repo.call(*shlex.split(command)[1:])["ok"]
    assert all(f"`{rule}`" in page for rule in RULES)
