"""`validate` for CI: its formats, and `--strict`."""

import json
import os
import re
from urllib.parse import unquote

import pytest

from harness import Repo
from maestroctl.core.workflow.lint import RULES
from oracles import sarif_faults

GOOD = "nodes: [{id: a, instruction: Work}]"
WARNED = "nodes: [{id: a, instruction: 'Run ${config.absent}'}]"
BOTH = "nmae: x\nnodes: [{id: a, label: 😀, instruction: 'Run ${config.absent}'}]"
FORMATS = ["text", "json", "sarif", "github"]


def sarif(repo, *args, code=1, **options):
    log = repo.call("validate", "--format", "sarif", *args, code=code, **options)
    assert sarif_faults(log) == []
    [run] = log["runs"]
    return run


def place(result):
    return result["locations"][0]["physicalLocation"]


def commands(outcome):
    """Each line that the runner of GitHub Actions would take as a command, read as it reads them."""
    found = []
    for line in (outcome.stdout + outcome.stderr).splitlines():
        if match := re.fullmatch(r"\s*::(\S+) (.*?)::(.*)", line):
            properties = dict(map(unquote, pair.split("=", 1)) for pair in match[2].split(","))
            found.append((match[1], properties, unquote(match[3])))
        else:
            assert "::" not in line and "##[" not in line
    return found


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(("text", "lax", "strict"), [(GOOD, 0, 0), (WARNED, 0, 1), (BOTH, 1, 1)])
def test_the_exit_code_is_the_same_in_every_format(repo, form, text, lax, strict):
    repo.write(".maestro/workflows/w.yaml", text)
    assert [repo.raw("validate", "--format", form, *flags).code for flags in ([], ["--strict"])] == [lax, strict]


def test_strict_fails_on_a_warning_that_stays_one(repo):
    repo.write("w.yaml", WARNED)
    outcome = repo.raw("validate", "--strict", "w.yaml")
    report = outcome.json
    assert report.pop("error")["message"] == "found 1 warning" and ": warning: " in outcome.stderr
    assert report == {"ok": False, "errors": 0, "warnings": 1, "files": 1}


def test_json_has_the_findings_that_text_tells(repo):
    repo.write(".maestro/workflows/w.yaml", BOTH)
    text, machine = (repo.raw("validate", "--format", form, cwd=".maestro") for form in ("text", "json"))
    findings = machine.json["findings"]
    assert [list(finding) for finding in findings] == [["file", "line", "column", "level", "rule", "message"]] * 2
    lines = ["{file}:{line}:{column}: {level}: {message} [{rule}]".format(**finding) for finding in findings]
    assert text.stderr.splitlines() == lines + machine.stderr.splitlines()


def test_json_with_no_findings(repo):
    repo.write("w.yaml", GOOD)
    report = repo.call("validate", "w.yaml", "--format", "json")
    assert report == {"ok": True, "errors": 0, "warnings": 0, "files": 1, "findings": []}


def test_an_unknown_format_is_a_usage_error(repo):
    assert "did you mean `sarif`" in repo.call("validate", "--format", "serif", code=2)["error"]["message"]


def test_the_schema_can_tell_a_bad_log():
    assert len(sarif_faults({"version": "2.0", "runs": [{"tool": {"driver": {}}, "columnKind": "bytes"}]})) == 3


def test_sarif_with_no_findings_describes_every_rule(repo):
    repo.write("w.yaml", GOOD)
    run = sarif(repo, "w.yaml", code=0)
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert run["results"] == [] and list(rules) == list(RULES)
    assert rules["yaml"]["shortDescription"] == rules["yaml"]["help"] == {"text": RULES["yaml"]}


def test_sarif_counts_columns_as_it_says(repo):
    repo.write("w.yaml", BOTH)
    run = sarif(repo, "w.yaml")
    assert run["columnKind"] == "unicodeCodePoints"
    assert [(result["ruleId"], result["level"], place(result)["region"]) for result in run["results"]] == [
        ("unknown-key", "error", {"startLine": 1, "startColumn": 1}),
        ("unknown-config", "warning", {"startLine": 2, "startColumn": BOTH.split("\n")[1].index("$") + 1}),
    ]


@pytest.mark.parametrize(
    ("name", "uri"), [("a:b #1?é%.yaml", "a%3Ab%20%231%3F%C3%A9%25.yaml"), (os.fsdecode(b"\xff.yaml"), "%FF.yaml")]
)
def test_a_sarif_uri_is_encoded(repo, name, uri):
    repo.write(name, "nodes: []")
    assert [place(result)["artifactLocation"]["uri"] for result in sarif(repo, ".")["results"]] == [uri]


def test_a_sarif_message_has_no_placeholder_or_link(repo):
    repo.write("w.yaml", '"{0} [a](b)": 1\n' + GOOD)
    assert r"{{0}} \[a\](b)" in sarif(repo, "w.yaml")["results"][0]["message"]["text"]


def test_paths_are_from_the_repository_wherever_the_root_and_the_call_are(repo):
    repo.git("init")
    Repo(repo.root / "app").write(".maestro/workflows/w.yaml", "nodes: []")
    [(_, properties, _)] = commands(repo.raw("validate", "--format", "github", cwd="app/.maestro"))
    [result] = sarif(repo, "--root", "app")["results"]
    assert properties["file"] == place(result)["artifactLocation"]["uri"] == "app/.maestro/workflows/w.yaml"


def test_a_file_outside_the_repository_has_an_absolute_uri(repo):
    repo.write("../far away.yaml", "nodes: []")
    [result] = sarif(repo, "../far away.yaml")["results"]
    assert place(result)["artifactLocation"] == {"uri": (repo.root.parent / "far away.yaml").as_uri()}


def test_github(repo):
    repo.write("w.yaml", BOTH)
    outcome = repo.raw("validate", "w.yaml", "--format", "github")
    error, warning, summary = outcome.stdout.splitlines()
    assert error.startswith("::error file=w.yaml,line=1,col=1,title=unknown-key::w.yaml:1:1: ") and "nmae" in error
    assert warning.startswith("::warning file=w.yaml,line=2,col=45,title=unknown-config::")
    assert summary == "failed: 1 workflow, 1 error, 1 warning"


@pytest.mark.parametrize(
    "text", ["::notice a=b::c", "a\n::notice a=b::c", "a\r::notice ::c", "%0A,line=9", "##[group]"]
)
def test_text_cannot_start_a_github_command(repo, text):
    repo.write(
        f"{text}.yaml", json.dumps({"nodes": [{"id": "a", "type": "subworkflow", "workflow": f"{text}?"}]}).encode()
    )
    [(command, properties, message)] = commands(repo.raw("validate", ".", "--format", "github"))
    assert (command, properties) == (
        "error",
        {"file": f"{text}.yaml", "line": "1", "col": "59", "title": "subworkflow"},
    )
    assert f"`{text}?`" in message


@pytest.mark.parametrize("form", FORMATS)
def test_no_format_prints_a_control_character(repo, form):
    repo.write("\x1b[2J.yaml", json.dumps({"\x1b\x00\x85\u2028": 1}))
    outcome = repo.raw("validate", ".", "--format", form)
    assert outcome.code == 1 and (outcome.stdout + outcome.stderr).replace("\n", "").isprintable()
