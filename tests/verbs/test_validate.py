"""`validate` as a command. Its rules have their cases in tests/lint."""

import pytest

from harness import shipped

GOOD = "nodes: [{id: a, instruction: Work}]"
BAD = "nodes: [{id: a, instruction: Work, next: b}]"


def files_reported(outcome):
    return [line.split(":")[0] for line in outcome.stderr.splitlines() if ": error: " in line]


def test_the_shipped_workflows_are_quiet(repo):
    outcome = repo.raw("validate", *shipped("workflows"))
    assert (outcome.code, outcome.stderr) == (0, "")


def test_every_file_of_every_argument_is_checked_once(repo):
    for path in ("flows/a.yaml", "flows/deep/b.yml", "c.yaml"):
        repo.write(path, BAD)
    repo.write("flows/good.yaml", GOOD)
    outcome = repo.raw("validate", "flows", "c.yaml", "flows/a.yaml")
    assert files_reported(outcome) == ["c.yaml", "flows/a.yaml", "flows/deep/b.yml"]
    assert (outcome.code, outcome.json["ok"], outcome.json["errors"]) == (1, False, 3)


def test_a_folder_may_hold_a_config_runs_and_workflow_tests(repo):
    repo.start(GOOD)
    repo.write("maestro.config.yaml", "a: 1")
    repo.write("w.test.yaml", "cases: []")
    repo.write(".github/ci.yaml", "on: push")
    assert repo.call("validate", ".")["ok"]


def test_a_path_is_printed_from_the_current_folder(repo):
    repo.write(".maestro/workflows/bad.yaml", BAD)
    (repo.root / "src").mkdir()
    assert files_reported(repo.raw("validate", "bad", cwd="src")) == ["../.maestro/workflows/bad.yaml"]


@pytest.mark.parametrize("path", ["absent.yaml", ".maestro/workflows"])
def test_nothing_to_check_is_no_pass(repo, path):
    assert repo.call("validate", path, code=1)["ok"] is False


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
def test_columns_count_characters_whatever_the_line_ends(repo, start, newline):
    text = "nmae: x\nnodes:\n  - {id: a, instruction: é😀, next: b}\n"
    repo.write("w.yaml", (start + text.replace("\n", newline)).encode())
    first, second, _ = repo.raw("validate", "w.yaml").stderr.splitlines()
    assert first.startswith("w.yaml:1:1: ") and second.startswith("w.yaml:3:36: ")


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_refused_by_name(repo, encoding):
    repo.write("w.yaml", GOOD.replace("Work", "Café").encode(encoding))
    outcome = repo.raw("validate", "w.yaml")
    assert outcome.code == 1 and "UTF-8" in outcome.stderr


def test_init_shows_the_same_findings(repo):
    repo.write("w.yaml", "nmae: x\n" + BAD)
    refused = repo.raw("init", "--slug", "s", "--workflow", "w.yaml")
    assert (refused.code, refused.json["ok"]) == (1, False)
    assert refused.stderr.splitlines()[:2] == repo.raw("validate", "w.yaml").stderr.splitlines()[:2]


def test_init_shows_a_warning_and_starts(repo):
    repo.write("w.yaml", GOOD.replace("Work", "'Run ${config.absent}'"))
    outcome = repo.raw("init", "--slug", "s", "--workflow", "w.yaml")
    assert outcome.json["created"] and "w.yaml:1:35: warning: " in outcome.stderr


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param("retries: " + "9" * 5000, id="long number"),
        pytest.param("timeout: " + "9" * 400, id="number beyond a float"),
        pytest.param("timeout: .nan", id="not a number"),
        pytest.param("inputs: {n: " + "9" * 5000 + ", m: 1e999, k: -.inf}", id="odd numbers as values"),
        pytest.param(r'label: "\ud800"', id="lone surrogate"),
        pytest.param("label: '" + "${config." * 2000 + "a" + "}" * 2000 + "'", id="nested references"),
        pytest.param("label: '" + "${config.a:-" * 2000 + "}" * 2000 + "'", id="nested defaults"),
        pytest.param("routes: [{to: end, when: '" + "(" * 2000 + "1" + ")" * 2000 + "'}, {to: end}]", id="brackets"),
        pytest.param("routes: [{to: end, when: '" + "not " * 2000 + "1'}, {to: end}]", id="nots"),
        pytest.param("routes: [{to: end, when: '" + "0 or " * 2000 + "1'}, {to: end}]", id="ors"),
        pytest.param("routes: [{to: end, when: '${run.mode} == " + "9" * 5000 + "'}, {to: end}]", id="long literal"),
        pytest.param("inputs: &self {again: *self}", id="recursive alias"),
    ],
)
def test_an_extreme_value_is_a_finding_or_runs(repo, keys):
    repo.write("w.yaml", f"nodes: [{{id: a, instruction: Work, {keys}}}]")
    verdict = repo.raw("validate", "w.yaml").code
    assert verdict in (0, 1)
    repo.verb("init", "--workflow", "w.yaml", code=verdict)
    if verdict == 0:
        assert repo.complete("a")["action"] == "done"


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("writes: no", "must be true, false or patterns"),
        ('writes: "false"', "must be true, false or patterns"),
        ("writes:", "must not be empty"),
        ("writes: a.py, b.py", "put brackets round several"),
        ("binds: true", "`binds` cannot be `true`"),
    ],
)
def test_a_limit_on_the_code_that_is_mistyped_is_an_error(repo, typed, said):
    repo.write("w.yaml", f"nodes:\n  - id: a\n    instruction: Do.\n    {typed}\n")
    outcome = repo.raw("validate", "w.yaml")
    assert outcome.code == 1 and said in outcome.stderr
