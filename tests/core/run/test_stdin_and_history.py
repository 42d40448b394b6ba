"""A command's `stdin`, and `${steps.ID.history}`."""

import json

import pytest

from harness import at

LONG = "é\0" + "x" * 300_000  # more than an argument can hold
LOOP = """
    nodes:
      - id: review
        instruction: "Earlier: ${steps.review.history}"
        outputs: [text, again]
        on_fail: review
        retries: 0
        routes: [{when: "${steps.review.outputs.again} == true", to: review}, {to: sum}]
      - {id: sum, type: script, run: cat > got, stdin: "${steps.review.history}"}
"""


def got(repo):
    return (repo.root / "got").read_text("utf-8")


def stored(repo):
    return sum(file.stat().st_size for file in repo.ledger.parent.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("stdin", "expected"),
    [
        ('"${steps.a.outputs.text}"', LONG),
        ('{all: "${steps.a.outputs}", none: "${steps.a.outputs.x}"}', {"all": {"text": LONG}, "none": None}),
        ('""', ""),
    ],
    ids=["text", "mapping", "empty"],
)
@pytest.mark.parametrize("reader", ["next: b}, {id: b, type: script, READS}", "check: {READS}}"])
def test_a_script_and_a_check_read_a_long_value_which_is_stored_once(repo, reader, stdin, expected):
    repo.start(f"nodes: [{{id: a, instruction: x, {reader.replace('READS', f'run: cat > got, stdin: {stdin}')}]")
    repo.complete("a", text=LONG)
    assert stored(repo) < 1.1 * len(LONG)
    assert repo.verb("next", "--exec")["action"] == "done"
    assert (got(repo) if isinstance(expected, str) else json.loads(got(repo))) == expected
    assert repo.verb("verify")["ok"]


def test_the_action_has_the_text_or_a_file_with_it_and_a_script_need_not_read_it(repo):
    flow = (
        "nodes: [{id: a, instruction: x, next: b}, {id: b, type: script, run: 'true', stdin: '${steps.a.outputs.t}'}]"
    )
    repo.start(flow)
    assert at(repo.complete("a", t="short"), "b", "run_script")["stdin"] == "short"
    repo.verb("reset", "--step", "a")
    action = repo.complete("a", t=LONG)
    assert "stdin" not in action and (repo.root / action["stdin_file"]).read_text("utf-8") == LONG
    assert repo.verb("next", "--exec")["action"] == "done"
    repo.verb("reset", "--step", "a")
    assert "`stdin` needs ${steps.a.outputs.t}, which is missing" in repo.complete("a")["prompt"]


def test_history_has_each_success_in_order_and_stores_no_large_value_again(repo):
    assert "Earlier: []" in repo.start(LOOP, "--exec")["prompt"]
    visits = [{"again": True, "text": "one"}, {"again": True, "text": LONG}, {"again": False, "text": "three"}]
    assert f"Earlier: {json.dumps(visits[:1])}" in repo.complete("review", **visits[0])["prompt"]
    repo.fail("review")
    repo.complete("review", **visits[1])
    assert repo.complete("review", "--exec", **visits[2])["action"] == "done"
    assert json.loads(got(repo)) == visits and stored(repo) < 1.1 * len(LONG)
    repo.verb("reset", "--step", "review")
    repo.complete("review", "--exec", **visits[2])
    assert json.loads(got(repo)) == [*visits, visits[2]] and repo.verb("verify")["ok"]


def test_only_a_workflow_that_asks_keeps_history_and_a_rebase_starts_it(repo):
    repo.start(LOOP.replace("${steps.review.history}", "nothing"))
    repo.complete("review", text="unkept", again=True)
    assert '"history"' not in repo.ledger.read_text()
    repo.write("w.yaml", LOOP)
    repo.verb("rebase")
    repo.complete("review", text="a", again=True)
    repo.complete("review", "--exec", text="b", again=False)
    assert [visit["text"] for visit in json.loads(got(repo))] == ["a", "b"] and repo.verb("verify")["ok"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("${steps.review.history.text}", "takes a position"),
        ("${steps.review.history.0.txet}", "did you mean `text`?"),
        ("${steps.nope.outputs}", "there is no step `nope`"),
    ],
)
def test_the_lint_reads_both(repo, text, said):
    repo.write("w.yaml", LOOP.replace('stdin: "${steps.review.history}"', f'stdin: "{text}"'))
    assert said in repo.raw("validate", "w.yaml").stderr
