import pytest

from maestroctl.syntax import condition
from maestroctl.syntax.template import BadSyntax, Unusable


def holds(text, value=None):
    return condition.parse(text).holds(lambda keys: value if keys == ["v"] else None)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("${v} == 3", "3", True),
        ("${v} == 3", 3.0, True),
        ("${v}==3", "three", False),
        ("${v} == true", "Yes", True),
        ("${v} == true", 1, False),
        ("${v} == false", None, False),
        ("${v} != true", None, True),
        ("${v} == 0", None, False),
        ("${v} == null", None, True),
        ("${v} == ''", None, True),
        ("${v} == pass", "Pass", False),
        ("${v} == '1.10'", "1.1", False),
        ('${v} == "needs work"', "needs work", True),
        ("${v} == '\u201ca\xa0b\u201d'", "\u201ca\xa0b\u201d", True),
        ("'${v}!' == 'a b!'", "a b", True),
        ("${v} == []", [], True),
        ("${v} == [a, 1]", ["a", "1"], True),
        ("${v} < 10", "9", True),
        ("-1.5 <= ${v}", -1.5, True),
        ("${v} > 1e2", 100, False),
        ("${v:-0} >= 0", None, True),
        ("${v} in [a, 'b c', 3]", "3", True),
        ("${v} not in [a, b]", None, True),
        ("a in ${v}", ["a"], True),
        ("a in ${v}", None, False),
        ("not ${v} == a", "a", False),
        ("true or false and false", None, True),
        ("(true or false) and false", None, False),
        ("not not (${v})", "x", True),
        ("${v} and ${v} > 1", None, False),
        ("${v} == a", "x or true", False),
        ("${v} == a", "a' or 'a' == 'a", False),
    ],
)
def test_truth(text, value, expected):
    assert holds(text, value) is expected


@pytest.mark.parametrize(
    "value", [None, "", " ", False, "FALSE", "No", 0, "0", 0.0, "null", "None", [], "[]", {}, "{}"]
)
def test_bare_values_that_are_false(value):
    assert holds("${v}", value) is False


@pytest.mark.parametrize("value", [True, "yes", "nope", 1, -1, [0], {"k": None}])
def test_bare_values_that_are_true(value):
    assert holds("${v}", value) is True


@pytest.mark.parametrize("value", [None, "", "many", True, [1], "nan", "1e999", "1_0", "\u0663"])
def test_only_numbers_can_be_ordered(value):
    with pytest.raises(Unusable, match=r"\$\{v\} to be a number"):
        holds("${v} < 5", value)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("${v} = 1", "write =="),
        ("${v} && ${v}", "write `and`"),
        ("!${v}", "write `not`"),
        ("${v} =~ a", "not an operator"),
        ("${v} === 1", "not an operator"),
        ("${v} == needs work", "needs quotes"),
        ("${v} + 1 > 2", "found `+`"),
        ("len(${v}) > 1", "found `(`"),
        ("1 < ${v} < 3", "found `<`"),
        ("${v} ==", "expected a value"),
        ("(${v}", "expected `)`"),
        ("${v} in [a b]", "expected `,` or `]`"),
        ("${v} == 'a", "not closed"),
        ("${v} == \u201cpass\u201d", "curly quote"),
        ("${v}\xa0== pass", "non-breaking space"),
        ("${v} == pass\u200b", "U+200B"),
        ("", "expected a value"),
        ("(" * 5000, "nests deeper"),
    ],
)
def test_anything_else_is_an_error(text, advice):
    with pytest.raises(BadSyntax) as raised:
        condition.parse(text)
    assert advice in str(raised.value)
