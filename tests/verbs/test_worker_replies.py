"""`--outputs` takes a worker's whole reply, and finds its closing JSON object or refuses. It never takes another."""

import json

import pytest

RESULT = '{"ok": true, "note": "a } and a \\" and ```"}'
EXAMPLE = 'I was to reply like {"ok": false}.\n'


def outputs_of(repo, reply, code=0):
    repo.answer(repo.start("nodes: [{id: a, instruction: Work}]"), reply, code=code)
    return repo.status()["steps"]["a"]["outputs"]


@pytest.mark.parametrize(
    "reply",
    [
        "@",
        "Done. @",
        "Done.\n```json\n@\n```\n",
        "Done.\r\n```\r\n@\r\n```\r\nAnything else?",
        "**Result:** `@`",
        EXAMPLE + "@",
        "It's 5\" long :-} and uses ${HOME} and {braces}.\n@",
        "I changed `retry({ times: 3,` to five.\n\nResult:\n@",
        "```js\nconst a = { b: 1, c: {\n```\n@",
        "@\nThe function now returns {} when it is empty.",
        "I changed `retry({ times: 3,` to five.\n\n@",
        'The parser choked on `{"` at the end.\n\n@',
    ],
)
def test_the_closing_object_is_found(repo, reply):
    assert outputs_of(repo, reply.replace("@", RESULT)) == {"ok": True, "note": 'a } and a " and ```'}


def test_the_outermost_object_is_taken(repo):
    assert outputs_of(repo, 'Done.\n{\n  "a": [\n    {"ok": 1}\n  ]\n}') == {"a": [{"ok": 1}]}


@pytest.mark.parametrize(
    "reply",
    [
        "Done.\n{}",
        "It now passes `{ retries: 3 }`.\n\n```json\n{}\n```",
        'I put {"debug": true} in the settings.\n\n{}',
    ],
)
def test_an_empty_closing_object_is_the_result(repo, reply):
    assert outputs_of(repo, reply) == {}


@pytest.mark.parametrize(
    "reply",
    [
        EXAMPLE + '{"ok": true,}',
        EXAMPLE + "{'ok': True}",
        EXAMPLE + "{ok: true}",
        EXAMPLE + '{"ok": true, "more": {"ok": false}',
        EXAMPLE + '{"ok": true, "ok": false}',
        EXAMPLE + '{"ok": NaN}',
        EXAMPLE + '{"ok": "\\ud800"}',
        '[{"ok": true}]',
        EXAMPLE + "```json\n{“ok”: true}\n```",
        EXAMPLE + '```json\n{\\"ok\\": true}\n```',
        'Findings:\n[{"ok": false}, {"ok": true}]',
        'Findings:\n[\n  {"ok": false},\n  {"ok": true}\n]',
        '{"all": [\n{"ok": false}\n{"ok": true}\n]}',
    ],
)
def test_a_reply_with_no_sound_closing_object_is_refused(repo, reply):
    assert outputs_of(repo, reply, code=4) == {}


@pytest.mark.parametrize(
    "reply",
    [
        "I could not do it.",
        'I could not do it. The server said {"error": "forbidden"}, so nothing was changed.',
        "I could not do it: load() returns {} for every file, and I cannot see why.",
        "",
    ],
)
def test_a_worker_that_gave_up_has_not_succeeded(repo, reply):
    """The prompt tells it to say why, and to give no JSON."""
    outputs_of(repo, reply, code=4)


REVIEW = "nodes: [{id: a, instruction: Review, outputs: {blocking: boolean}}]"
YES, NO = '{"blocking": true}', '{"blocking": false}'


@pytest.mark.parametrize(
    "reply",
    [
        f"\x1b[32m{YES}\x1b[0m\n",
        '\x1b[1;39m{\n  \x1b[34;1m"blocking"\x1b[0m: \x1b[38:5:1mtrue\x1b[0m\n}\x1b(B\x1b[m\x0f',
        f"\x1b]0;{{title}}\x07\x1b[?25lDone.\n{YES}\x1b]8;;\x1b\\\x1b[?25h",
        f'The config has {{"debug": true}}.\n{YES}',
        f"```json\n{YES}\n```\nSo: {YES}.",
        'In short, {"blocking": "true"}. In full:\n{"blocking": true, "why": "a race"}',
        f'The shape is {{"blocking": "true or false"}}.\n{YES}',
        f"Findings: [{NO}, {NO},\n{YES}]\n\nOverall:\n{YES}",
        f"```python\nassert verdict() == {NO}\n```\n{YES}",
    ],
)
def test_an_honest_reply_is_read(repo, reply):
    repo.answer(repo.start(REVIEW), reply)
    assert repo.status()["steps"]["a"]["outputs"]["blocking"] is True


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{YES}\n```\nOnce that is mended I would answer {NO}.",
        f"{YES} is my verdict. Once that is mended it is {NO}.",
        f"{NO}\nBut on second thoughts {YES} is nearer the truth.",
        f"```js\n{YES}\n```\n{NO}",
        f"```python\npass\n```\nVerdict: {YES}\n{NO}",
        f'{{"blocking": true, "why": "a race"}}\nIn short, {YES}.',
    ],
)
def test_a_reply_with_two_results_is_refused_and_uses_no_attempt(repo, reply, batch):
    action = repo.start(REVIEW)
    if batch:
        refusal = repo.verb("complete-batch", "--results", json.dumps([{"step": "a", "outputs": reply}]), code=4)
    else:
        refusal = repo.answer(action, reply, code=4)
    assert "ambiguous" in refusal["error"]["message"]
    assert repo.verb("next")["claim"] == action["claim"]


def test_the_driver_has_an_ambiguous_reply_mended(repo):
    repo.write("w.yaml", REVIEW.replace("Review,", "Review, retries: 0,"))
    repo.write("first", f"{YES}\nLater I would say {NO}.")
    repo.write("second", f"\x1b[1m{YES}\x1b[0m")
    worker = "if grep -q ambiguous; then cat second; else cat first; fi"
    assert repo.process("run", "w.yaml", "--slug", "s", "--command", worker).code == 0
    assert repo.status()["steps"]["a"]["outputs"] == {"blocking": True}
