"""The command line: flags, exit codes, the form of a failure, and `--help`."""

import json
import re
import shlex
import subprocess

import pytest

from harness import CHECKOUT, MAESTROCTL, at
from maestroctl import __version__
from maestroctl.verbs import registry
from maestroctl.verbs.repair import Rebase

FLOW = """
    inputs:
      count: {type: number, default: 1}
      tags: {type: list, default: []}
      topic: {default: cats}
    nodes:
      - {id: a, instruction: Work, next: g}
      - {id: g, type: gate, options: [{id: go, to: end}, {id: back, to: a, input: why}]}
"""
VERBS = [
    *("validate", "init", "next", "complete", "complete-batch", "fail", "gate-record", "gate-input-record"),
    *("reset", "rebase", "repair", "note", "status", "runs", "graph"),
]
TEXT = "-two lines, 'quoted' $HOME\nand é😀"


@pytest.fixture
def run(repo):
    repo.start(FLOW)
    return repo


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("", 2, "no verb"),
        ("compelte --slug s", 2, "did you mean `complete`"),
        ("next", 2, "--slug"),
        ("next --slug", 2, "needs a value"),
        ("next --slgu s", 2, "did you mean `--slug`"),
        ("next --slug s extra", 2, "extra"),
        ("next --slug s --exec=no", 2, "takes no value"),
        ("status --slug s --exec", 2, "--exec"),
        ("graph a b", 2, "one workflow"),
        ("graph --format png", 2, "--format takes one of"),
        ("completion tcsh", 2, "completion takes one of"),
        ("reset --slug s", 2, "--step"),
        ("reset --slug s --all --step a", 2, "--all"),
        ("rebase --slug s --map a", 2, "OLD=NEW"),
        ("complete --slug s --step a --exit-code one", 2, "whole number"),
        ("complete --slug s --step a --outputs-file gone.json", 2, "gone.json"),
        ("complete --slug s --step a --outputs-file .", 2, "directory"),
        ("complete --slug s --step a --outputs - --telemetry -", 2, "stdin"),
        ("complete --slug s --step a --telemetry []", 2, "object"),
        ("complete-batch --slug s --results {}", 2, "list"),
        ("complete-batch --slug s --results [", 2, "JSON"),
        ("next --slug t", 3, "no run `t`"),
        ("next --slug s --root w.yaml", 3, "not a folder"),
        ("graph absent", 3, "absent"),
        ("init --slug t --workflow w.yaml --input topic", 3, "NAME=VALUE"),
        ("init --slug t --workflow w.yaml --input topci=x", 3, "did you mean `topic`"),
        ("init --slug t --workflow w.yaml --input count=many", 3, "number"),
        ("init --slug t --workflow w.yaml --input count=nan", 3, "number"),
        ("init --slug t --workflow w.yaml --input tags=[a", 3, "list"),
        ("init --slug s --input topic=dogs", 3, "cats"),
        ("init --slug s --workflow fix", 3, "w.yaml"),
        ("complete --slug s --step nowhere", 4, "nowhere"),
        ("complete --slug s --step ''", 4, "no step"),
        ("complete --slug s --step 'a[/'", 4, "no step"),
        ("complete --slug s --step 'a\nb'", 4, "no step"),
        ("complete --slug s --step g", 4, "not been reached"),
        ("complete --slug s --step a --claim old", 4, "claim"),
        ("complete --slug s --step a --outputs [1]", 4, "object"),
        ("complete-batch --slug s --results [1]", 4, "object"),
        ("gate-record --slug s --step a --option go", 4, "agent"),
        ("reset --slug s --step g", 4, "has not run"),
        ("note --slug s --text ' '", 4, "blank"),
        ("note --slug s --text x --step nowhere", 4, "nowhere"),
    ],
)
def test_a_failure_is_json_and_one_line_and_changes_nothing(run, line, code, words):
    before = run.ledger.read_bytes()
    outcome = run.raw(*shlex.split(line))
    error = outcome.json["error"]
    assert (outcome.code, outcome.json["ok"], list(error)) == (code, False, ["code", "message", "hint"])
    assert words in error["message"] and error["hint"]
    assert outcome.stderr.count("\n") == 1 and words in outcome.stderr
    assert run.ledger.read_bytes() == before


def test_a_failed_run_is_exit_0(repo):
    repo.start("nodes: [{id: a, instruction: Work, next: abort}]")
    assert repo.complete("a", code=0)["action"] == "failed"


def test_a_bug_is_exit_2_with_no_traceback(run):
    bug = "import maestroctl.verbs.drive.serve as s, maestroctl.__main__ as m; s.next_ = None; m.run()"
    command = [MAESTROCTL[0], "-c", bug, "next", "--slug", "s"]
    done = subprocess.run(command, env={"PYTHONPATH": str(CHECKOUT)}, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["ok"], done.stderr.count("\n")) == (2, False, 1)


@pytest.fixture(params=["inline", "attached", "stdin", "file"])
def send(run, request):
    """Call a verb, giving its last flag a value in each of the ways there are."""

    def send(line, value):
        *words, flag = line.split()
        run.write("value.txt", value.encode())
        ways = {
            "inline": [flag, value],
            "attached": [f"{flag}={value}"],
            "stdin": [flag, "-"],
            "file": [f"{flag}-file", "value.txt"],
        }
        return run.verb(*words, *ways[request.param], stdin=value)

    return send


def test_text_flags(run, send):
    send("note --text", TEXT)
    assert run.status()["notes"][0]["text"] == TEXT
    assert "-the reason" in send("fail --step a --reason", "-the reason")["prompt"]
    run.complete("a")
    send("gate-record --step g --option", "back\n")
    send("gate-input-record --step g --input", TEXT)
    assert run.status()["gates"][-1]["input"] == TEXT
    send("init --force --input", f"topic={TEXT}=")
    assert run.status()["inputs"]["topic"] == f"{TEXT}="


def test_json_flags(run, send):
    send("complete --step a --outputs", json.dumps({"text": TEXT}))
    assert run.status()["steps"]["a"]["outputs"] == {"text": TEXT}
    run.choose("g", "back", "again")
    send("complete --step a --telemetry", '{"cost_usd": 0.125}')
    assert '"cost_usd": 0.125' in run.ledger.read_text()
    run.choose("g", "back", "again")
    at(send("complete-batch --results", '[{"step": "a", "outputs": {}}]'), "g")


@pytest.mark.parametrize("value", ["--help", "-h", "--version", "--root", "--slug", "--", "-1", "help"])
def test_a_value_may_look_like_a_flag(run, value):
    run.verb("note", "--text", value)
    assert run.status()["notes"][0]["text"] == value


@pytest.mark.parametrize(("typed", "tags"), [('["a", 1]', ["a", 1]), ("[a b, 1.10]", ["a b", "1.10"]), ("[]", [])])
def test_a_list_input(repo, typed, tags):
    repo.start(FLOW, "--input", f"tags={typed}")
    assert repo.status()["inputs"]["tags"] == tags


def test_the_same_input_in_another_spelling_resumes(run):
    assert run.verb("init", "--input", "count=1.0", "--input", "topic=cats")["created"] is False


def test_a_bom_is_dropped_and_utf_16_is_refused(run):
    assert "UTF-8" in run.verb("note", "--text", "-", stdin="é".encode("utf-16"), code=2)["error"]["message"]
    run.verb("note", "--text", "-", stdin="é".encode("utf-8-sig"))
    assert [note["text"] for note in run.status()["notes"]] == ["é"]


def test_a_scripts_stdout_need_not_be_utf_8(repo):
    action = repo.start("nodes: [{id: a, type: script, run: make}]")
    repo.answer(action, b'caf\xe9\n{"n": 1}\n', "--exit-code", "0")
    assert repo.status()["steps"]["a"]["outputs"] == {"n": 1, "exit_code": 0}


def test_text_survives_an_ascii_locale(run):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run.process("note", "--slug", "s", "--text", "é😀", **ascii_only).code == 0
    assert "é😀" in run.process("status", "--slug", "s", **ascii_only).stdout


@pytest.mark.parametrize("redirection", ["| true", "2>&-", "<&-"])
def test_a_closed_stream_does_not_cost_the_result(run, redirection):
    outcome = run.shell(f"{shlex.join(MAESTROCTL)} complete --slug s --step a {redirection}")
    assert (outcome.code, outcome.stderr, run.status()["cursors"]) == (0, "", ["g"])


def test_version(repo):
    assert repo.process("--version") == (0, f"maestroctl {__version__}\n", "")


def test_usage_brackets_what_may_be_left_out(repo):
    assert "Usage: maestroctl run [WORKFLOW] --slug SLUG [FLAGS]" in repo.raw("run", "--help").stdout
    assert "Usage: maestroctl task view TASK [FLAGS]" in repo.raw("task", "view", "--help").stdout


def test_help_lists_every_verb(repo):
    assert set(VERBS) <= set(re.findall(r"(?m)^  (\S+)  ", repo.raw("help", "--all").stdout))


@pytest.mark.parametrize("verb", VERBS)
def test_each_verbs_help_has_an_example_that_parses(repo, verb):
    page = repo.raw(verb, "--help")
    program, *example = shlex.split(page.stdout.partition("Example:")[2])
    assert (page.code, program, example[0]) == (0, "maestroctl", verb)
    assert repo.raw(*example).code != 2
    assert repo.raw("help", verb) == repo.raw(verb, "-h") == page


@pytest.mark.parametrize("outputs", ['{"n": NaN}', '{"n": 1, "n": 2}'])
def test_outputs_that_cannot_be_kept_cost_a_batch_only_their_own_result(repo, outputs):
    repo.start("nodes: [{id: p, type: parallel, for_each: [a, b], steps: [{id: w, instruction: Work}]}]")
    results = f'[{{"step": "p[a]/w", "outputs": {{}}}}, {{"step": "p[b]/w", "outputs": {outputs}}}]'
    reply = repo.verb("complete-batch", "--results", results, code=4)
    assert [entry["status"] for entry in reply["batch"]] == ["ok", "error"]


def test_each_verb_that_prints_text_only_on_a_terminal_can_be_asked_for_json_there():
    verbs = [verb for _, group in registry.groups() for verb in group.values() if verb.JSON_WHEN_PIPED]
    assert [verb.NAME for verb in verbs if not verb.FIELDS.keys() & {"json", "format"}] == []
    assert Rebase(all=True).view(terminal=True) and not Rebase(all=True, json=True).view(terminal=True)
