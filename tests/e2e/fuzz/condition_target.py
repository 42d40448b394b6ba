"""Conditions: the tree is the one that Python's grammar gives for the same tokens."""

import ast
from contextlib import suppress

from fuzzing import COMPARED, REFUSED, Target, text_of
from template_target import lookup

from maestroctl.syntax import condition
from maestroctl.syntax.template import BadSyntax, Unusable

SEEDS = [
    "${steps.review.outputs.blocking} == true",
    "not (${a} < 2 or ${b:-0}>=-1.5e3) and ${c} != 'x ${d} y'",
    '${a} not in [b, "c d", 3, null] or e in ${f} and not not ${g}',
    "[] == ${a} or (${b} <= 1 and (${c} > 2))",
]
WORDS = (
    *"ab1 \n\t()[],=!<>&|'\"$.-}é\xa0\u201c",
    *(" and ", " or ", "not ", " in ", " not in ", " == ", " != ", " <= ", "${", "$${", "${a}", ":-", "true", "1e9"),
)
_SIGNS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "In": "in", "NotIn": "not in"}
_GRAMMAR = {*_SIGNS.values(), *"()[],", "and", "or", "not"}


def read(text):
    condition._parsed.clear()
    try:
        tree = condition.parse(text)
    except BadSyntax as error:
        return None, error
    with suppress(Unusable):
        assert tree.holds(lookup) in (True, False)
    return tree, None


def check(data):
    text = text_of(data)
    tree, error = read(text)
    if error:
        assert error.near in text
        return REFUSED
    tokens = list(condition._tokens(text))
    assert "".join("".join(tokens).split()) == "".join(text.split()), "a part of the text is in no token"
    python = " ".join(token if token in _GRAMMAR else f"v{n}" for n, token in enumerate(tokens))
    assert _ours(tree) == _pythons(ast.parse(python, mode="eval").body, tokens)
    return COMPARED


def _ours(part):
    if isinstance(part, condition.Logic):
        return part.word, *map(_ours, part.terms)
    if isinstance(part, condition.Test):
        return (part.sign, _ours(part.left), _ours(part.right)) if part.sign else _ours(part.left)
    return part.source if part.items is None else list(map(_ours, part.items))


def _pythons(node, tokens):
    def each(nodes):
        return [_pythons(inner, tokens) for inner in nodes]

    if isinstance(node, ast.BoolOp):
        return type(node.op).__name__.lower(), *each(node.values)
    if isinstance(node, ast.UnaryOp):
        return "not", *each([node.operand])
    if isinstance(node, ast.Compare):
        return _SIGNS[type(node.ops[0]).__name__], *each([node.left, *node.comparators])
    return each(node.elts) if isinstance(node, ast.List) else tokens[int(node.id[1:])]


TARGET = Target(check, read, lambda: SEEDS, WORDS)
