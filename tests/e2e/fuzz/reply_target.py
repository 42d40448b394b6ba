"""A worker's reply: the result is an object that stands in it, and nothing written before a result takes its place."""

import json
from contextlib import suppress

from fuzzing import COMPARED, REFUSED, Target, text_of

from maestroctl.syntax import jsontext, reply, without_escapes, yaml

SEEDS = [
    '{"ok": true, "n": [1e-07, -2, null], "text": "a } and \\"{\\" \\u00e9"}',
    'Done.\n```json\n{\n  "ok": true,\n  "inner": {"a": []}\n}\n```\nAnything else?',
    'You asked for {"ok": false} or the like. I changed `if (x) { return; }`. Here: **{"ok": true}**.',
    'A broken sample: {ok: fals\n\nThe result:\n{"ok": true} Thanks.',
]
WORDS = (
    *"aA1 \n\t\r{}[]\"',:\\`*.!#é\x7f\x85\u2028\xa0\u201c",
    *("{}", '{"a": ', '{"a": 1}', "\n{", "}\n", "\n\n", "```", "//", "1e999", "1e22", "NaN", "\\ud800", "\\u0000"),
    *("\x1b", "\x1b[0m", "\x1b]0;", "\x07", "```py\n"),
)
_RESULT = {"the result": ["}", {"of": 1}]}
_JSON = json.JSONDecoder(strict=False)


def read(text, fit=None):
    reply.script_fields(text, is_cut=True)
    try:
        return reply.closing_object(text, fit)
    except ValueError as error:
        assert str(error)
        return None


def _fit(found):
    return found if "the result" in found else None


def check(data):
    text = text_of(data)
    result = json.dumps(_RESULT)
    assert read(f"{text}\n```json\n{result}\n```\n") == _RESULT
    assert read(f"{text}\n{result}") in (_RESULT, None)
    for malformed in (result[:-1], result.replace("]", ",]"), result.replace('"', "'")):
        assert read(f"{text}\n{malformed}") is None, f"something stands in for {malformed}"
    rival = json.dumps({"the result": 2})
    assert read(f"{rival}\n{text}\n```json\n{result}\n```\n", _fit) is None, "a rival went unnoticed"
    assert read(f"{result}\n{text}\n```json\n\x1b[1m{result}\x1b[0m\n```\n", _fit) == _RESULT
    ours = read(text)
    if ours is None:
        return REFUSED
    assert repr(ours) in map(repr, _objects_in(without_escapes(text)))
    line = jsontext.encode(ours)
    assert repr(jsontext.read(line)) == repr(yaml.load(line)) == repr(ours), "a ledger would not keep it"
    return COMPARED


def _objects_in(text):
    for at in (at for at, char in enumerate(text) if char == "{"):
        with suppress(ValueError, RecursionError):
            yield _JSON.raw_decode(text, at)[0]


TARGET = Target(check, read, lambda: SEEDS, WORDS)
