import json
import sys

import pytest

from maestroctl.syntax import jsontext, reply, yaml

AWKWARD = [
    1e-07,
    1e22,
    -2e-300,
    1.5e-09,
    "1e-07",
    'a\\"1e+5',
    "\x7f\x85\u2028\ufeff\uffff",
    "\U0001f600",
    "\0\x1b",
    2**80,
]


@pytest.mark.parametrize("value", AWKWARD, ids=ascii)
def test_a_line_reads_the_same_as_json_and_as_yaml(value):
    line = jsontext.encode({"k": [value]})
    assert line.isprintable()
    assert repr(json.loads(line)) == repr(yaml.load(line)) == repr({"k": [value]})


def test_pyyaml_reads_it_too():
    assert repr(pytest.importorskip("yaml").safe_load(jsontext.encode(AWKWARD))) == repr(AWKWARD)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[NaN]", "NaN"),
        ("[1e999]", "infinity"),
        ('["\\ud800"]', "surrogate"),
        ('{"\\udc00": 1}', "surrogate"),
        ('{"a": 1, "a": 2}', "twice"),
        (json.dumps({"\x01" * 200: 1}), "key"),
        ("[" * 101 + "]" * 101, "nests"),
        ("[" * 100_000, "nests"),
    ],
    ids=lambda text: text[:12],
)
def test_a_value_that_a_ledger_cannot_keep_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        jsontext.decode(text)


def test_broken_json_at_the_edge_of_the_stack_is_refused_like_any_other():
    for depth in range(sys.getrecursionlimit() - 200, sys.getrecursionlimit()):
        with pytest.raises(ValueError, match=r"nests|Expecting"):
            jsontext.decode("[" * depth)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{\u201ca\u201d: 1}", "a curly quote"),
        ("[1, ]", "no comma"),
        ('{"a": 1,}', "no comma"),
        ("[1 // a\n]", "no comments"),
    ],
)
def test_a_usual_slip_is_named_with_its_line(text, cause):
    with pytest.raises(ValueError, match=f"^line 3, .*{cause}"):
        jsontext.decode("\n\n" + text)


@pytest.mark.parametrize(
    "text",
    [
        '{"ok": true}',
        'Done.\n```json\n{\n  "ok": true\n}\n```\nAnything else?',
        'You asked for {"ok": false} or the like. Here: {"ok": true}',
        'I changed `if (x) { return; }` and ${y}.\n{"ok": true}',
        'A broken sample: {"ok": fals}\n{"ok": true}',
        '```\n{"unclosed": [\n```\n```json\n{"ok": true}\n```',
        'He said "hi {" and left.\n{"ok": true}',
        '{"ok": true}\nI left the {} in the template alone.',
    ],
)
def test_the_closing_object_is_found(text):
    assert reply.closing_object(text) == {"ok": True}


def test_braces_in_strings_and_inner_objects_belong_to_it():
    value = {"text": 'a } and "{"', "inner": {"ok": False}}
    assert reply.closing_object("Result: " + json.dumps(value)) == value


@pytest.mark.parametrize(
    "text",
    [
        "All done!",
        'My results: [{"ok": true}]',
        '{"all": [\n{"ok": true}',
        '[{"ok": true}]',
        'The shape is {"ok": true}. Mine: {"ok": false,}',
        "The shape is {\"ok\": true}. Mine: {'ok': False}",
        '{"ok": oops, "inner": {"ok": true}}',
        '{"inner": {"ok": true}, "cut": "off in the mid',
    ],
)
def test_no_other_object_stands_in_for_a_malformed_one(text):
    with pytest.raises(ValueError, match=r"\w"):
        reply.closing_object(text)


@pytest.mark.parametrize(
    ("stdout", "fields"),
    [
        ('{\n "a": 1\n}\n', {"a": 1}),
        ('noise\r\n{"a": 1}\r\n\n', {"a": 1}),
        ('{"a": 1}\nnoise', {}),
        ("[1]", {}),
        ('\x1b[1m{\n \x1b[34m"a"\x1b[0m: 1\n}\x1b[0m\n', {"a": 1}),
        ('50%\r\x1b[K{"a": 1}\n\x1b[0m', {"a": 1}),
        ('{"a": "\\u001b[1m"}', {"a": "\x1b[1m"}),
        ("{x", {}),
    ],
)
def test_a_script_gives_all_of_stdout_or_its_last_line(stdout, fields):
    assert reply.script_fields(stdout) == (fields, None)


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_json_that_has_lost_its_start_is_a_fault(indent):
    text = json.dumps({"rows": [{"a": 'x "}\n', "b": -1e-07, "c": [True, None]}] * 3, "valid": False}, indent=indent)
    for cut in range(1, len(text) - 20):
        assert "limit" in reply.script_fields(text[cut:], is_cut=True)[1], cut


@pytest.mark.parametrize(
    "end", ["\ndone {ok}", "\r done {ok}", "\n{ok}", "\nint main() {\n}", "\nlog\n}", '\ngot {"a": 1}']
)
def test_a_long_log_that_ends_in_a_brace_is_no_json(end):
    assert reply.script_fields("piled module" + end, is_cut=True) == ({}, None)
