"""`schema:` on outputs and artifacts."""

import json

import pytest

from harness import at

REVIEW = {
    "type": "object",
    "required": ["verdict", "score"],
    "properties": {"verdict": {"enum": ["pass", "fail"]}, "score": {"type": "number", "minimum": 0.5}},
    "additionalProperties": False,
}
GOOD, BAD = {"verdict": "pass", "score": 1}, {"verdikt": "pass", "score": 0}
OUTPUT = "nodes: [{id: a, instruction: x, retries: 0, outputs: {review: {schema: review.json}}}]"
ARTIFACT = "nodes: [{id: a, instruction: x, retries: 0, artifact: [notes.md, {path: FILE, schema: review.json}]}]"


@pytest.fixture
def repo(repo):
    repo.write("review.json", json.dumps(REVIEW))
    return repo


def test_an_output_that_does_not_fit_is_refused_with_every_fault_and_uses_no_attempt(repo):
    action = repo.start(OUTPUT)
    assert "`review` (object)" in action["prompt"] and json.dumps(REVIEW) in action["prompt"]
    error = repo.complete("a", review=BAD, code=4)["error"]
    assert error["code"] == "bad_outputs"
    assert [line.split(":")[0] for line in error["message"].splitlines()[1:]] == [
        "- review.verdict",
        "- review.score",
        "- review.verdikt",
    ]
    assert repo.answer(action, json.dumps({"review": json.dumps(GOOD)}))["action"] == "done"
    assert repo.status()["steps"]["a"]["outputs"] == {"review": GOOD}


def test_an_example_that_fits_does_not_stand_in_for_a_result_that_does_not(repo):
    reply = f"The form is {json.dumps({'review': GOOD})}, and mine is:\n{json.dumps({'review': BAD})}"
    assert repo.answer(repo.start(OUTPUT), reply, code=4)["error"]["code"] == "bad_outputs"


@pytest.mark.parametrize("file", ["r.json", "r.yaml"])
def test_an_artifact_is_held_to_its_schema_and_is_not_copied_into_the_ledger(repo, file):
    assert f"{file} must fit this JSON Schema" in repo.start(ARTIFACT.replace("FILE", file))["prompt"]
    repo.write("notes.md", "notes")
    for text, said in [("{", f"{file} is not"), (b"\xff", "UTF-8"), (json.dumps(BAD), "$.score: must be at least 0.5")]:
        repo.write(file, text)
        error = repo.complete("a", code=4)["error"]
        assert error["code"] == "bad_artifact" and said in error["message"]
    repo.write(file, "\ufeff" + json.dumps({**GOOD, "score": 987654321}))
    assert repo.complete("a")["action"] == "done" and "987654321" not in repo.ledger.read_text()
    repo.write(file, "{}")
    assert repo.verb("verify")["ok"]


def test_a_fault_quotes_no_part_of_a_secret(repo):
    secret = "s3cr3t-" + "q" * 100
    repo.start(ARTIFACT.replace("FILE", "r.json"))
    repo.write("notes.md", "notes")
    repo.write("r.json", json.dumps({**GOOD, "verdict": secret}))
    refused = repo.raw("complete", "--slug", "s", "--step", "a", "--outputs", "{}", DEPLOY_TOKEN=secret)
    assert "$.verdict" in refused.stdout and "s3cr3t" not in refused.stdout + refused.stderr


@pytest.mark.parametrize(
    "node",
    [
        """type: script, run: [echo, '{"review": {"z": 1, "b": 2}}'], outputs: {review: {schema: review.json}}""",
        "type: script, run: 'echo {} > r.json', artifact: {path: r.json, schema: review.json}",
    ],
)
def test_a_script_that_does_not_fit_fails_and_its_history_replays(repo, node):
    gate = repo.start(f"nodes: [{{id: a, {node}}}]", "--exec")
    assert gate["synthesized"] == "fail" and "verdict: is missing" in gate["prompt"]
    assert repo.verb("verify")["ok"]


def test_a_check_cannot_spoil_what_has_fitted(repo):
    repo.start("nodes: [{id: a, instruction: x, artifact: {path: r, schema: review.json}, check: {run: 'echo 1 > r'}}]")
    repo.write("r", json.dumps(GOOD))
    assert "must be an object" in repo.complete("a", "--exec")["prompt"]


def test_a_schema_file_is_pinned_and_is_found_beside_the_workflows_folder(repo):
    repo.write("pack/workflows/w.yaml", OUTPUT.replace("review.json", "schemas/r.yaml"))
    repo.write("pack/schemas/r.yaml", "{type: number, minimum: 0.50}")
    repo.verb("init", "--workflow", "pack/workflows/w.yaml")
    repo.complete("a", review=0.4, code=4)
    repo.write("pack/schemas/r.yaml", "{type: number}")
    assert "schema.minimum` was removed" in repo.complete("a", review=0.4, code=3)["error"]["message"]
    at(repo.verb("rebase"), "a")
    assert repo.complete("a", review=0.4)["action"] == "done"


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("outputs: {r: {schema: {type: string, format: date}}}", "`schema.format` is not a keyword that is checked"),
        ("outputs: {r: {schema: nope.json}}", "there is no file `nope.json`"),
        ("outputs: {r: {schema: [a]}}", "must be a schema"),
        ("outputs: {r: {schema: {maximum: .inf}}}", "is not JSON"),
        ("outputs: {r: {type: list, schema: review.json}}", "no value is both"),
        ("artifact: {path: out/, schema: review.json}", "a folder can have no `schema`"),
        ("artifact: {schema: review.json}", "needs `path`"),
        ("outputs: {r: {schema: review.json}}, say: '${steps.a.outputs.r.verdikt}'", "did you mean `verdict`?"),
    ],
)
def test_a_mistake_is_found_before_a_run(repo, keys, said):
    repo.write("w.yaml", f"nodes: [{{id: a, instruction: x, {keys}}}]")
    checked = repo.raw("validate", "w.yaml")
    assert checked.code == 1 and said in checked.stderr


def test_a_workflow_test_holds_its_answers_to_the_schema_but_not_its_placeholders(repo):
    repo.write("w.yaml", OUTPUT.replace("retries: 0", "artifact: {path: r.json, schema: review.json}"))
    for answers, code in [({}, 0), ({"a": {"outputs": {"review": GOOD}}}, 0), ({"a": {"outputs": {"review": BAD}}}, 1)]:
        case = {"name": "one", "answers": answers, "expect": {"status": "done"}}
        repo.write("w.test.yaml", json.dumps({"workflow": "w.yaml", "cases": [case]}))
        tested = repo.raw("test", "w.test.yaml")
        assert tested.code == code and ("review.verdict: is missing" in tested.stdout) == bool(code), tested
