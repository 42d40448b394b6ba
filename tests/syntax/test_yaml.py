"""The YAML reader: what it reads, what it refuses and where, and its agreement with other writers."""

from __future__ import annotations

import json
import math
import random
import re

import pytest

from maestroctl.syntax.yaml import (
    Mapping,
    Scalar,
    Sequence,
    YamlError,
    block,
    flow,
    load,
    normalize,
    parse,
    parse_typed,
    position,
)


def refusal(text, **limits):
    with pytest.raises(YamlError) as caught:
        load(text, **limits)
    return caught.value


def outline(node):
    """Everything that a tree holds, in a form that compares."""
    if isinstance(node, Mapping):
        inside = [(outline(node.keys[name]), outline(value)) for name, value in node.values.items()]
    elif isinstance(node, Sequence):
        inside = [outline(item) for item in node.items]
    else:
        inside = node.text, node.plain
    return node.start, node.end, inside


STRUCTURE = [
    ("", None),
    ("# nothing\n\n", None),
    ("---\n", None),
    ("%YAML 1.2 # new\n---\na: 1\n...\n# after\n", {"a": 1}),
    ("--- [a]", ["a"]),
    ("\ufeffa: 1\r\nb: |\r\n  x\r\n  y\rc: 2", {"a": 1, "b": "x\ny\n", "c": 2}),
    ("  a:\n  b: # none\n  c:", {"a": None, "b": None, "c": None}),
    ("a:\n- x\n-\n- - y\n  - z\nb: 1", {"a": ["x", None, ["y", "z"]], "b": 1}),
    ("-   a: 1\n    b:\n        c: 2\n# gap\n\n-\n  d: 3", [{"a": 1, "b": {"c": 2}}, {"d": 3}]),
    ("1.10: a\ntrue: b\n~: c\n'x y' : d\n\"\": e", {"1.10": "a", "true": "b", "~": "c", "x y": "d", "": "e"}),
    ("a:\tb\t# c\nd:\n  \te", {"a": "b", "d": "e"}),
    ("a: [b, [], {}, {c: d, e, f: }, g: h,]", {"a": ["b", [], {}, {"c": "d", "e": None, "f": None}, {"g": "h"}]}),
    ("[ # first\n  one\n  item, # second\n  two\n]", ["one item", "two"]),
    ('{"a":1,"b":[2],c:{d: e}}', {"a": 1, "b": [2], "c": {"d": "e"}}),
    ("[http://h:80/p#f, -x, ?y, a:b]", ["http://h:80/p#f", "-x", "?y", "a:b"]),
]
TEXT = [
    ("a: one\n  two\n\n  - three # note\n", {"a": "one two\n- three"}),
    ("a: it's C#, [so] {what}", {"a": "it's C#, [so] {what}"}),
    ("a: 10\xa0km\nb: \u3000wide", {"a": "10\xa0km", "b": "\u3000wide"}),
    ("'it''s \\n  \n  here\n\n  '", "it's \\n here\n"),
    ("'a\u2028  b'", "a\u2028b"),
    (r'"\t\x41\u00e9\U0001F600\ud83d\ude00\/\\\"\0\e\_"', '\tAé😀😀/\\"\0\x1b\xa0'),
    ('"one \\\n   two\\\n  \\ three\\t \n four"', "one two three\t four"),
    ('"\x7f\x9b\u2028 \uffff"', "\x7f\x9b\u2028 \uffff"),
    ("a: | # note\n  x\n   \ty # kept\n\n# gone\nb: 1", {"a": "x\n \ty # kept\n", "b": 1}),
    ("- |-\n  x\n\n- |+\n  x\n\n- |\n\n- |+\n\n- |\n  x", ["x", "x\n\n", "", "\n", "x"]),
    ("a:\n  b: |2-\n      x\n    y\n", {"a": {"b": "  x\ny"}}),
    ("a: >\n\n  one\n  two\n\n  three\n    code\n  four\n", {"a": "\none two\nthree\n  code\nfour\n"}),
    ("a: |\n  ---\n  =======\n...\n", {"a": "---\n=======\n"}),
]
ANCHORS = [
    ("a: &x\n- 1\nb: *x\nc: [*x, &y z, *y]", {"a": [1], "b": [1], "c": [[1], "z", "z"]}),
    ("- &k a: 1\n- *k : 2\n- &e\n- *e", [{"a": 1}, {"a": 2}, None, None]),
    ("- &x [&x 1]\n- *x", [[1], 1]),
    ("- &x {a: 1, b: 1}\n- b: 2\n  <<: *x\n  c: 3", [{"a": 1, "b": 1}, {"b": 2, "a": 1, "c": 3}]),
    ("[&x {a: 1}, &y {a: 2, b: 2}, {<<: [*x, *y]}]", [{"a": 1}, {"a": 2, "b": 2}, {"a": 1, "b": 2}]),
    ("<<: {a: 1, b: 1}\na: 2", {"b": 1, "a": 2}),
    ("'<<': {a: 1}", {"<<": {"a": 1}}),
]
LENIENT = [
    ("a: Note: keep it # not this\nb: ends in:\nc: 1", {"a": "Note: keep it", "b": "ends in:", "c": 1}),
    ("- a: &x Why: because\n    of this", [{"a": "Why: because of this"}]),
    ("{a: Note: keep it, b: c}", {"a": "Note: keep it", "b": "c"}),
    ("[echo, ${a.${b}}, x-${c:-1, [2]: #3}.md, $${d}]", ["echo", "${a.${b}}", "x-${c:-1, [2]: #3}.md", "$${d}"]),
    ("{when: ${a} == 1, to: ${b}}", {"when": "${a} == 1", "to": "${b}"}),
    ("[cat, -, -]", ["cat", "-", "-"]),
    ("a:\n  b: [\n  c,\nd\n]\n  e: {\n  f: 1\n  }", {"a": {"b": ["c", "d"], "e": {"f": 1}}}),
]


@pytest.mark.parametrize(("text", "expected"), STRUCTURE + TEXT + ANCHORS + LENIENT)
def test_reads(text, expected):
    assert repr(load(text)) == repr(expected)  # unlike ==, this tells 1 from True and checks the order of keys


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((word, None) for word in ("~", "null", "NULL")),
        *(("True", True), ("FALSE", False), ("-12", -12), ("+3", 3), ("010", 10), ("0o17", 15), ("0xfF", 255)),
        *(("1.10", 1.1), ("1e3", 1000.0), ("-.5", -0.5), ("2.", 2.0), ("-.inf", -math.inf), (".NaN", math.nan)),
        *(
            (word, word)
            for word in ("yes", "no", "on", "off", "tRUE", "1_000", "1:30", "2030-01-01", "1.2.3", "٣", "0x")
        ),
        pytest.param("9" * 5000, "9" * 5000, id="huge"),
    ],
)
def test_core_scalars(text, expected):
    node = parse(text)
    assert (node.text, node.plain, repr(node.value)) == (text, True, repr(expected))
    assert load(f"'{text}'") == load(f"|-\n {text}") == text


REFUSED = [
    # Indentation
    ("a: text\n  b: 1", 2, 3, "indentation"),
    ("a: Note: text\n  b:\n", 2, 3, "indentation"),
    ("a: 'text'\n  b: 1", 2, 3, "indentation"),
    ("a:\n    b: 1\n  c: 2", 3, 3, "indentation"),
    ("- a: 1\n - b", 2, 2, "indentation"),
    ("a: 1\n- b", 2, 1, "list item"),
    ("a: - b", 1, 4, "list item"),
    ("a: 1\nb:2", 2, 1, "space after"),
    ("a: 1\n[b]", 2, 1, "expected 'key: value'"),
    ("a: |\n    \n  x", 3, 3, "blank line"),
    ("a:\n\tb: 1", 2, 1, "tab"),
    ("a:\n  \t- b", 2, 3, "tab"),
    ("a: b\n \tc: 1", 2, 2, "tab"),
    ("- a\n\t- b", 2, 1, "tab"),
    ("a: |\n\tb", 2, 1, "tab"),
    ("a: [\n\tb]", 2, 1, "tab"),
    ("a: 'b\n\tc'", 2, 1, "tab"),
    # Characters
    ("a:\n\xa0\xa0b: 1", 2, 1, "non-breaking space"),
    ("a:\n  \u2003b: 1", 2, 3, "U+2003"),
    ("a:\xa0b", 1, 3, "non-breaking space"),
    ("a: 1\nb:\xa0Note: c", 2, 3, "non-breaking space"),
    ("- a\n-\xa0b", 2, 2, "non-breaking space"),
    ("{a:\xa0b}", 1, 4, "non-breaking space"),
    ('{"a":\xa01}', 1, 6, "non-breaking space"),
    ("a: 'b'\xa0", 1, 7, "non-breaking space"),
    ("a: 1\r\nb: '\0'", 2, 5, "U+0000"),
    ("# \x1b[0m", 1, 3, "U+001B"),
    ("a: b\x7f", 1, 5, "U+007F"),
    ("[${\x9b}]", 1, 4, "U+009B"),
    ("a: |\n  b\u2028  c", 2, 4, "U+2028"),
    ("a: \udc80", 1, 4, "UTF-8"),
    ("a: [\n<<<<<<< ours\n  b,\n=======\n  c,\n>>>>>>> theirs\n]", 2, 1, "conflict"),
    *((f"a: {char}b", 1, 4, "in quotes") for char in "@`%,]}"),
    ("a: >= 3", 1, 4, "in quotes"),
    # Quotes
    ('a: "b', 1, 4, "never closed"),
    ('a: "b\nc: 5"', 1, 4, "not closed before line 2"),
    ('- a: "b\n- c: "d"', 1, 6, "not closed before line 2"),
    ('- "b\n- c"', 1, 3, "not closed before line 2"),
    ('a: "b\n  c "d"', 1, 4, "not closed"),
    ("a: 'it's'", 1, 8, "after the closing quote"),
    ('a: "b" == c', 1, 8, "after the closing quote"),
    ("['it's']", 1, 6, "after the closing quote"),
    ("a: 'b'# c", 1, 7, "space before"),
    (r'a: "C:\Users"', 1, 7, "Windows path"),
    (r'a: "\d+"', 1, 5, "single quotes"),
    (r'"\ud83d x"', 1, 2, "surrogate"),
    (r'"\ude00\ud83d"', 1, 2, "surrogate"),
    (r'"\U00110000"', 1, 2, "Unicode"),
    # Brackets
    ("a: [b,\n", 1, 4, "never closed"),
    ("a: [b, c\nd: e", 1, 4, "not closed"),
    ("- {a: b\n- {c: d}", 1, 3, "not closed"),
    ("- [a,\n- b", 1, 3, "not closed"),
    ("{a: [b}", 1, 5, "not closed"),
    ("[${a]", 1, 2, "'${' is not closed"),
    ("{id: a next: b}", 1, 12, "missing"),
    ("{id: a\n next: b}", 2, 6, "missing"),
    ("{a:\n b: c}", 2, 3, "missing"),
    ("{a: Note: x next: b}", 1, 17, "missing"),
    ("['a' 'b']", 1, 6, "missing ','"),
    ("[a,, b]", 1, 4, "value is missing"),
    ("{a: 1,, b: 2}", 1, 7, "key is missing"),
    ("a: [WIP] fix", 1, 10, "in quotes"),
    # Anchors
    ("a: *.py", 1, 4, "unknown alias '*.py'"),
    ("a: &x [b, *x]", 1, 11, "recursive"),
    ("a: &x\n  <<: *x", 2, 7, "recursive"),
    ("a: &x 1\nb: &y *x", 2, 7, "anchor"),
    ("a: & b", 1, 4, "anchor"),
    ("a: &x 1\n<<: *x", 2, 1, "merges a mapping"),
    # Unsupported YAML
    ("a: !!str 1", 1, 4, "tags"),
    ("a: 1\n!t b: 2", 2, 1, "tags"),
    ("%TAG ! x\n---\n", 1, 1, "tags"),
    ("%YAML 2.0\n---\n", 1, 1, "%YAML 1.x"),
    ("? a\n: b", 1, 1, "explicit keys"),
    ("a: 1\n? b", 2, 1, "explicit keys"),
    ("[a]: b", 1, 1, "cannot be a key"),
    ("a: {{ b }}", 1, 5, "cannot be a key"),
    ("a: 1\nb: 2\n'a': 3", 3, 1, "duplicate key 'a', first used on line 1"),
    ("{a: 1, a: 2}", 1, 8, "duplicate key"),
    ("<<: {}\n<<: {}", 2, 1, "<<: [*a, *b]"),
    ("a: 1\n---\nb: 2", 2, 1, "second document"),
    ("a: 1\n...\nb: 2", 3, 1, "second document"),
    ("--- a: 1", 1, 5, "next line"),
]


@pytest.mark.parametrize(("text", "line", "column", "cause"), REFUSED, ids=[ascii(case[0]) for case in REFUSED])
def test_refuses(text, line, column, cause):
    error = refusal(text)
    assert (error.line, error.column) == (line, column)
    assert cause in error.message
    assert str(error) == f"line {line}, column {column}: {error.message}"


def test_nodes_know_their_place():
    raw = "\ufeffa: &x 'b' # c\r\nlist:\r\n  - [1, {k: v}]\r\n  - |\r\n    text\r\n\r\n  - *x\r\nz:\r\n"
    text = normalize(raw)
    root = parse(text)
    items = root.values["list"].items

    def source(node):
        return text[node.start : node.end]

    assert outline(parse(raw)) == outline(root)
    assert [source(item) for item in items] == ["[1, {k: v}]", "|\n    text", "'b'"]
    assert source(root.values["list"]) == "- [1, {k: v}]\n  - |\n    text\n\n  - *x"
    assert source(root) == text.rstrip()
    assert [position(text, key.start) for key in root.keys.values()] == [(1, 1), (2, 1), (8, 1)]
    assert position(text, root.values["z"].start) == (8, 3)
    assert items[2] is root.values["a"]


def test_an_empty_document_is_an_empty_plain_scalar():
    node = parse("# only this\n")
    assert isinstance(node, Scalar)
    assert (node.text, node.plain, node.value) == ("", True, None)


def test_loaded_aliases_do_not_share_state():
    data = load("a: &x [1]\nb: *x")
    data["a"].append(2)
    assert data["b"] == [1]


@pytest.mark.parametrize(
    "nest",
    [
        lambda levels: "[" * levels + "]" * levels,
        lambda levels: "{a: " * levels + "}" * levels,
        lambda levels: "- " * levels,
        lambda levels: "".join(" " * level + "a:\n" for level in range(levels)),
        lambda levels: "- &a0 []\n" + "".join(f"- &a{level + 1} [*a{level}]\n" for level in range(levels - 2)),
    ],
)
def test_depth_is_limited(nest):
    def depth(data):
        parts = list(data.values()) if isinstance(data, dict) else data
        return 0 if parts is None else 1 + max(map(depth, parts), default=0)

    assert depth(load(nest(200), max_depth=200)) == 200
    assert "more than 200 levels" in refusal(nest(201), max_depth=200).message
    assert "more than 100 levels" in refusal(nest(2000)).message


def test_a_deep_alias_of_a_deep_anchor_is_refused():
    text = "- &a " + "[" * 199 + "]" * 199 + "\n- " + "[" * 199 + "*a" + "]" * 199
    assert "more than 200 levels" in refusal(text, max_depth=200).message


def test_only_aliases_count_towards_the_value_limit():
    text = "a: &x [1, 2, 3]\nb: [*x, *x]"
    assert load(text, max_values=8)["b"] == [[1, 2, 3]] * 2
    assert "more than 7 values" in refusal(text, max_values=7).message
    assert load("&x [1, 2, 3]", max_values=1) == [1, 2, 3]


@pytest.mark.parametrize("level", ["[*a{0}, *a{0}]", "{{l: {{<<: *a{0}}}, r: {{<<: *a{0}}}}}"])
def test_doubling_aliases_are_refused(level):
    text = "- &a0 {k: v}\n" + "".join(f"- &a{n + 1} {level.format(n)}\n" for n in range(40))
    assert "more than 1,000,000 values" in refusal(text).message


@pytest.mark.parametrize("anchored", ["%s", "{%s: 1}", "[[%s]]"])
def test_aliases_of_long_text_are_limited(anchored):
    text = "- &a " + anchored % ("x" * 10**6) + "\n- *a" * 16
    assert len(load(text)) == 17
    assert "more than 16 MB of text" in refusal(text + "\n- *a").message


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("a: \u201cb\u201d", 4, "curly quote"),
        ("a: \u201eb\u201c", 4, "curly quote"),
        ("a: \u2018it\u2019s\u2019", 4, "curly quote"),
        ("[a, \u201cb, c\u201d]", 5, "curly quote"),
        ("\u201ca\u201d: b", 1, "curly quote"),
        ("[a,\xa0b]", 4, "non-breaking space"),
        ("a\u202f: b", 2, "U+202F"),
        ("a: b\xa0", 5, "non-breaking space"),
        ("a: b\xa0# c", 5, "non-breaking space"),
    ],
)
def test_a_typed_file_may_not_only_look_quoted_or_trimmed(text, column, cause):
    assert load(text)
    with pytest.raises(YamlError, match=f"^line 1, column {column}: .*{re.escape(cause)}"):
        parse_typed(text)


@pytest.mark.parametrize(
    "value", ["\u201cGo\u201d means go", "say \u201cgo\u201d", "it\u2019s", "10\xa0km", "'\u201ca\u201d\xa0'"]
)
def test_a_typed_file_may_have_prose(value):
    assert parse_typed(f"a: {value}").data() == {"a": value.strip("'")}


@pytest.mark.parametrize("run", [" ", "\n", "\t", " \n", "a", "a "])
def test_long_runs_do_not_backtrack(run):
    """At this size a quadratic scan takes many minutes."""
    middle = "x" + run * 200_000 + " y!"
    expected = load(f"'{middle}'")
    assert expected.split() == middle.split()
    assert load(f'"{middle}"') == load(middle) == expected
    assert load(f"[{middle}]") == [expected]
    assert load(f"{{k: {middle}}}") == load(f"k: {middle}") == {"k": expected}


PIECES = [
    *"ab  \n\t\r:-#,[]{}'\"\\&*!|>%@`?$é😀\x1b\x7f",
    ": ",
    "- ",
    "---",
    "...",
    "${",
    "<<",
    "some words ",
    "true",
    "~",
]


def random_data(rng, depth=0):
    def text():
        return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 2, 4, 20])))

    kind, size = rng.random(), rng.randrange(4)
    if depth < 3 and kind < 0.3:
        return [random_data(rng, depth + 1) for _ in range(size)]
    if depth < 3 and kind < 0.6:
        # A writer puts `?` before a key that is empty or has a line break.
        return {re.sub("[\r\n]", "", text())[:8] or "k": random_data(rng, depth + 1) for _ in range(size)}
    return text() if kind < 0.9 else rng.choice([None, True, False, 0, -7, 2.5, 1e-07, 1e22])


def test_reads_back_json():
    rng = random.Random(1)
    for _ in range(1000):
        data = [random_data(rng), "\x85\u2028 \ufeff\xa0"]
        text = json.dumps(
            data,
            indent=rng.choice([None, 0, 2, "\t"]),
            separators=rng.choice([None, (",", ":"), ("\n,", "\n:\t")]),
            ensure_ascii=rng.random() < 0.5,
        )
        assert repr(load(text)) == repr(data), text


def test_reads_back_what_pyyaml_writes():
    yaml = pytest.importorskip("yaml")
    rng = random.Random(2)
    for _ in range(1500):
        shared = random_data(rng)
        data = rng.choice([shared, [shared, shared], {"k": shared}])
        text = yaml.safe_dump(
            data,
            width=rng.choice([8, 30, 80]),
            indent=rng.choice([2, 4]),
            default_flow_style=rng.choice([True, False, None]),
            allow_unicode=rng.random() < 0.5,
            explicit_start=rng.random() < 0.2,
            sort_keys=False,
        )
        # At narrow widths PyYAML sometimes writes a different text than it was given, so its reader is the judge.
        assert repr(load(text)) == repr(yaml.safe_load(text)), text


@pytest.mark.parametrize("style", "|>'\"")
def test_reads_back_every_scalar_style(style):
    yaml = pytest.importorskip("yaml")
    rng = random.Random(3)
    for _ in range(300):
        value = "".join(rng.choices(["word", "# x", "k: v", " ", " ", "\n", "\n", "'"], k=rng.randrange(12)))
        data = rng.choice([value, [value, "z"], {"a": {"b": value}, "c": [value]}])
        text = yaml.safe_dump(data, default_style=style, width=10)
        assert load(text) == yaml.safe_load(text), text


def test_shortcuts_change_nothing_and_noise_never_crashes(monkeypatch):
    def outcome(text):
        try:
            return outline(parse(text))
        except YamlError as error:
            return str(error)

    rng = random.Random(4)
    pieces = [
        *"ab\n\n :[]{}'\"|>?\\\t",
        "c: ",
        "d: e",
        "\n  ",
        "- ",
        ", ",
        "'x'",
        '"y"',
        " #z",
        "&p ",
        "*p ",
        "---",
        "${",
    ]
    frames = ["%s", "k: %s\nl: m", "{k: %s}", "{%s}", "[%s]"]
    texts = [rng.choice(frames) % "".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(8000)]
    expected = [outcome(text) for text in texts]
    for module, name in ((block, "BLOCK_ENTRY"), (flow, "FLOW_ENTRY"), (flow, "FLOW_ITEM")):
        monkeypatch.setattr(module, name, re.compile("(?!)"))
    for text, result in zip(texts, expected):
        assert outcome(text) == result, text
