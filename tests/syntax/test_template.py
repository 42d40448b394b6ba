import pytest

from maestroctl.syntax import template
from maestroctl.syntax.template import BadSyntax, Unusable
from maestroctl.syntax.values import dig

VALUES = {
    "a": {"text": "x", "empty": "", "null": None, "zero": 0, "no": False, "list": ["p", {"q": 1}], "key": "text"},
    "tricky": "${a.text} $${ }",
    "dotted": "with.dot",
    "by": {"with.dot": "found", "x-x": "joined"},
}


def lookup(keys):
    return dig(VALUES, keys)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("costs $5, {x} and $", "costs $5, {x} and $"),
        ("<${a.text}>", "<x>"),
        ("${a.zero} ${a.no} [${a.null}${a.absent}${a.text.deeper}]", "0 false []"),
        ("${a.list}", '["p", {"q": 1}]'),
        ("${a.list.1.q}${a.list.2}${a.list.-1}", "1"),
        ("${a.${a.key}}", "x"),
        ("${by.${a.text}-${a.text}}", "joined"),
        ("${by.${dotted}}", "found"),
        ("${a.${a.absent}:-none}", "none"),
        ("${a.absent:-one, two: three}", "one, two: three"),
        ("${a.empty:-d} ${a.null:-d} ${a.zero:-d} ${a.no:-d}", "d d 0 false"),
        ("${a.absent:-${a.null:-${a.text}!}}", "x!"),
        ('${a.absent:-{"k": {}}} after', '{"k": {}} after'),
        ("$${a.text} ${a.text}", "${a.text} x"),
        ("${a.absent:-$${HOME}}", "${HOME}"),
        ("${tricky}", "${a.text} $${ }"),
    ],
)
def test_text(text, expected):
    assert template.render_text(text, lookup) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${a.zero}", 0),
        ("${a.no}", False),
        ("${a.list}", ["p", {"q": 1}]),
        ("${a.absent}", None),
        ("${a.absent:-${a.zero}}", 0),
        ("${a.absent:-[]}", []),
        ("${a.absent:-}", ""),
        (" ${a.zero}", " 0"),
        ({"k": ["${a.zero}", 1]}, {"k": [0, 1]}),
    ],
)
def test_exactly_one_reference_keeps_its_type(text, expected):
    assert repr(template.render_value(text, lookup)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "rules", "fault"),
    [
        ("--to=${a.absent}", {}, "${a.absent}, which is missing"),
        ("${a.absent:-x/${a.null}}", {}, "${a.null}, which is missing"),
        ("${a.empty}", {"filled": True}, "${a.empty}, which is empty"),
        ("${a.empty}/build", {"path": True}, "which is empty"),
        ("build/${a.empty}", {"path": True}, "which is empty"),
        ("${a.empty}${a.absent:-}/x", {"path": True}, "which is empty"),
    ],
)
def test_strict_places_refuse_a_value_that_is_not_there(text, rules, fault):
    with pytest.raises(Unusable) as raised:
        template.render_strictly(text, lookup, "it", **rules)
    assert fault in str(raised.value)


@pytest.mark.parametrize(
    ("text", "expected"), [("${a.empty:-}/x", "/x"), ("${a.absent:-}", ""), ("a${a.empty}b", "ab")]
)
def test_strict_places_take_an_empty_value_that_is_meant_or_harmless(text, expected):
    assert template.render_strictly(text, lookup, "it", filled=True, path=True) == expected


@pytest.mark.parametrize(
    "text", ["${a", "${}", "${a..b}", "${a.}", "${ a }", "${a:b}", "${a[0]}", "${a:-{}", "${" * 5000]
)
def test_a_malformed_reference_is_an_error(text):
    with pytest.raises(BadSyntax):
        template.parse(text)
