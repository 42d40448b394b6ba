"""Conditions. They are parsed before values go in, so no value can change a condition's structure.

condition  = all { "or" all }
all        = negation { "and" negation }
negation   = "not" negation | "(" condition ")" | operand [ comparison operand ]
comparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not" "in"
operand    = word | quoted text | "[" operands "]"
"""

from __future__ import annotations

from maestroctl.syntax import CURLY_QUOTES, ODD_SPACES, about_lookalike, template
from maestroctl.syntax.template import BadSyntax, Unusable
from maestroctl.syntax.values import as_number, as_text, is_true, same, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator, Union

    from maestroctl.record import Json
    from maestroctl.syntax.template import Lookup, Parts

    Condition = Union["Test", "Logic"]

MAX_NESTING = 50
ORDERINGS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}  # the signs of left - right for which each holds
_SIGNS = ("==", "!=", "<=", ">=", "<", ">", "(", ")", "[", "]", ",")
_RESERVED = (*_SIGNS, "and", "or", "not", "in", "")
_ENDS_A_WORD = " \t\n()[],=!<>&|~\"'" + CURLY_QUOTES + ODD_SPACES
_LITERALS: dict[str, Json] = {"true": True, "false": False, "null": None}
_ADVICE = {"=": "write ==", "&&": "write `and`", "||": "write `or`", "!": "write `not`"}
_parsed: dict[str, Condition] = {}  # several lint rules read each condition


class Operand:
    """A word, a quoted text, or (with `items`) a list."""

    def __init__(self, source: str, items: list[Operand] | None = None) -> None:
        self.source = source
        self.items = items
        self.quoted = source[0] in "\"'"
        self.parts: Parts = [] if items is not None else template.parse(source[1:-1] if self.quoted else source)
        is_text = all(isinstance(part, str) for part in self.parts)
        self.is_literal: bool = is_text and all(item.is_literal for item in items or ())

    def value(self, lookup: Lookup) -> Json:
        if self.items is not None:
            return [item.value(lookup) for item in self.items]
        value = template.evaluate(self.parts, lookup)
        if self.quoted:
            return as_text(value)
        if not self.is_literal:
            return value
        number = as_number(value)
        return _LITERALS.get(value.lower(), value) if number is None else number


class Test:
    """A comparison, or (with no `sign`) a bare value."""

    def __init__(self, left: Operand, sign: str = "", right: Operand | None = None) -> None:
        self.left = left
        self.sign = sign
        self.right = right

    def holds(self, lookup: Lookup) -> bool:
        if self.right is None:
            return is_true(self.left.value(lookup))
        if self.sign in ORDERINGS:
            first, second = _number(self.left, lookup), _number(self.right, lookup)
            return (first > second) - (first < second) in ORDERINGS[self.sign]
        left, right = self.left.value(lookup), self.right.value(lookup)
        if self.sign in ("==", "!="):
            return same(left, right) == (self.sign == "==")
        if not isinstance(right, list) and right is not None:
            raise Unusable(f"`in` needs a list, and {self.right.source} is {show(right)}")
        return any(same(left, item) for item in right or ()) == (self.sign == "in")

    def tests(self) -> Iterator[Test]:
        yield self


class Logic:
    """`and`, `or` or `not`. Terms are tried from the left, and only until the answer is known."""

    def __init__(self, word: str, terms: list[Condition]) -> None:
        self.word = word
        self.terms = terms

    def holds(self, lookup: Lookup) -> bool:
        return self.combine(term.holds(lookup) for term in self.terms)

    def combine(self, answers: Iterator[bool]) -> bool:
        return not next(answers) if self.word == "not" else all(answers) if self.word == "and" else any(answers)

    def tests(self) -> Iterator[Test]:
        for term in self.terms:
            yield from term.tests()


def _number(operand: Operand, lookup: Lookup) -> float:
    value = operand.value(lookup)
    number = as_number(value)
    if number is None:
        found = "missing" if value is None else show(value)
        raise Unusable(f"a condition needs {operand.source} to be a number, and it is {found}")
    return number


def parse(text: str) -> Condition:
    if text not in _parsed:
        parser = _Parser(text)
        condition = parser.condition(0)
        parser.expect("", "`and`, `or` or the end (text with spaces needs quotes)")
        _parsed[text] = condition
    return _parsed[text]


def _tokens(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        start = at
        if text[at] in " \t\n":
            at += 1
            continue
        if text[at] in "\"'":
            at = _skip_until(text, at + 1, text[at]) + 1
            if at > len(text):
                raise BadSyntax(f"the quote in `{text[start : start + 40]}` is not closed", text[start : start + 40])
        elif text.startswith(_SIGNS, at) and not text.startswith(("===", "!==", "<>"), at):
            at += next(len(sign) for sign in _SIGNS if text.startswith(sign, at))
        elif fault := about_lookalike(text[at]):
            raise BadSyntax(f"{fault}, or quote the text that it belongs to", text[at])
        elif (at := _skip_until(text, at, _ENDS_A_WORD)) == start:
            sign = text[start : len(text) - len(text[start:].lstrip("=!<>&|~"))]
            advice = _ADVICE.get(sign, "the comparisons are ==, !=, <, <=, >, >=, in and not in")
            raise BadSyntax(f"`{sign}` is not an operator; {advice}", sign)
        yield text[start:at]


def _skip_until(text: str, at: int, stops: str) -> int:
    """The offset of the first stop that is outside every reference."""
    while at < len(text) and text[at] not in stops:
        if text.startswith("$${", at):
            at += 3
        else:
            at = template.parse_reference(text, at)[1] if text.startswith("${", at) else at + 1
    return at


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(_tokens(text))
        self.ahead = ["", *reversed(self.tokens)]

    def take(self, token: str) -> bool:
        found = self.ahead[-1] == token
        if found and token:
            self.ahead.pop()
        return found

    def expect(self, token: str, wanted: str) -> None:
        if not self.take(token):
            raise self.unexpected(wanted)

    def unexpected(self, wanted: str) -> BadSyntax:
        token, behind = self.ahead[-1][:60], " ".join(self.tokens[: len(self.tokens) + 1 - len(self.ahead)])
        found = f"`{token}`" if token else "the end"
        return BadSyntax(f"expected {wanted}, found {found}", token, behind.count(token))

    def condition(self, depth: int) -> Condition:
        return self.joined("or", lambda: self.joined("and", lambda: self.negation(depth)))

    def joined(self, word: str, term: Callable[[], Condition]) -> Condition:
        terms = [term()]
        while self.take(word):
            terms.append(term())
        return terms[0] if len(terms) == 1 else Logic(word, terms)

    def negation(self, depth: int) -> Condition:
        if depth > MAX_NESTING:
            raise BadSyntax(f"the condition nests deeper than {MAX_NESTING} levels", "")
        if self.take("not"):
            return Logic("not", [self.negation(depth + 1)])
        if self.take("("):
            inner = self.condition(depth + 1)
            self.expect(")", "`)`")
            return inner
        return self.test()

    def test(self) -> Test:
        left = self.operand()
        if self.take("not"):
            self.expect("in", "`in` after `not`")
            return Test(left, "not in", self.operand())
        if self.ahead[-1] in ("==", "!=", "in", *ORDERINGS):
            return Test(left, self.ahead.pop(), self.operand())
        return Test(left)

    def operand(self) -> Operand:
        if not self.take("["):
            return self.word()
        items = []
        while not self.take("]"):
            items.append(self.word())
            if self.ahead[-1] != "]":
                self.expect(",", "`,` or `]`")
        return Operand("[" + ", ".join(item.source for item in items) + "]", items)

    def word(self) -> Operand:
        if self.ahead[-1] in _RESERVED:
            raise self.unexpected("a value")
        return Operand(self.ahead.pop())
