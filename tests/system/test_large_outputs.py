"""A large output is stored once, in a file beside the ledger."""

import json
import shutil

import pytest

from harness import at, clone_of

BIG = "é " + "a long report, " * 2000
FLOW = """
    nodes:
      - id: p
        type: parallel
        for_each: [x]
        steps: [{id: w, instruction: Work}]
        next: read
      - id: read
        instruction: Read ${steps.p.outputs.results}
        outputs: [again]
        routes: [{when: "${steps.read.outputs.again} == true", to: p}, {to: end}]
    outputs: {all: "${steps.p.outputs.results}"}
"""


@pytest.fixture
def run(repo):
    repo.git("init")
    repo.start(FLOW)
    repo.complete("p[x]/w", report=BIG, small=1)
    return repo


def prompt(repo):
    return (repo.root / at(repo.verb("next"), "read")["prompt_file"]).read_text("utf-8")


def the_file(repo):
    (file,) = repo.ledger.parent.glob("outputs/*")
    return file


def test_it_is_stored_once_and_read_as_any_other(run):
    assert BIG in prompt(run)
    run.complete("read", again=True)
    run.complete("p[x]/w", report=BIG, small=2)
    assert run.complete("read", again=False)["outputs"]["all"][0]["outputs"] == {"report": BIG, "small": 2}
    assert json.loads(the_file(run).read_bytes()) == BIG and "a long report" not in run.ledger.read_text("utf-8")
    assert run.status()["steps"]["p[x]/w"]["outputs"]["report"] == BIG and run.verb("verify")["ok"]


def test_to_send_it_again_is_a_harmless_retry(repo):
    action = repo.start(FLOW)
    for _ in range(2):
        at(repo.answer(action, json.dumps({"report": BIG})), "read")
    assert repo.answer(action, json.dumps({"report": BIG + "!"}), code=4)["error"]["code"] == "conflicting_result"


def test_an_output_that_looks_like_a_reference_stays_as_it_is(run):
    lookalike = {"report": f"outputs/{the_file(run).name}", "stored": [["outputs", "report"]], "again": False}
    run.complete("read", **lookalike)
    assert run.status()["steps"]["read"]["outputs"] == lookalike


def test_a_clone_reads_it_whatever_its_line_ends(run, tmp_path):
    run.git("add", ".")
    run.git("commit", "-m", "The run")
    clone = clone_of(run, tmp_path / "clone", "--config", "core.autocrlf=true")
    assert the_file(clone).read_bytes().endswith(b"\r\n")
    assert BIG in prompt(clone) and clone.verb("verify")["ok"]


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text('"other"')])
def test_one_that_is_gone_or_edited_comes_from_the_record_or_is_named(run, harm):
    file = the_file(run)
    harm(file)
    assert run.status()["steps"]["p[x]/w"]["outputs"]["report"] == BIG
    assert file.name in run.verb("verify", code=1)["findings"][0]["message"]
    assert run.verb("repair")["repaired"] and run.verb("verify")["ok"]
    harm(file)
    shutil.rmtree(run.root / ".git/maestroctl")
    assert file.name in run.verb("next", code=3)["error"]["message"]


def test_it_is_put_back_with_the_ledger(run):
    before = {path: path.read_bytes() for path in run.ledger.parent.rglob("*.*")}
    shutil.rmtree(run.root / ".maestro")
    run.verb("next")
    assert {path: path.read_bytes() for path in run.ledger.parent.rglob("*.*")} == before
