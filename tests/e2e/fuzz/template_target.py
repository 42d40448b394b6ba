"""Templates: the text is the one that a second, naive reader makes."""

import re
import zlib
from contextlib import suppress

from fuzzing import COMPARED, REFUSED, Target, text_of

from maestroctl.syntax import template
from maestroctl.syntax.template import BadSyntax, Unusable
from maestroctl.syntax.values import as_text

SEEDS = [
    "Build ${inputs.ticket} for $5, {so} and $${HOME}.",
    "${config.repos.${item}.test}",
    '${a.b:-${c:-{"k": {}}}/x} ${d.${e:-f}-${g}:-$${h}}',
    "${a:-[]}",
]
WORDS = (*'abc.$:-{}[] /\n"é\0', "${", "$${", ":-", "${a}", "${b:-", "${a.")
_VALUES = (None, None, "", "text", "a.b", "${a} $${ }", "' or true", 0, 2.5, "7", False, ["p", 1], {"k": None})


def lookup(keys):
    """Any keys have a value, and always the same."""
    return _VALUES[zlib.crc32(repr(keys).encode()) % len(_VALUES)]


def read(text):
    try:
        return template.render_text(text, lookup), None
    except BadSyntax as error:
        return None, error


def check(data):
    text = text_of(data)
    assert template.render_text(text.replace("${", "$${"), lookup) == text
    ours, error = read(text)
    if error:
        assert error.near in text
        return REFUSED
    tokens = re.findall(r"\$\$\{|\$\{|:-|.", text, re.DOTALL)[::-1]
    assert ours == "".join(map(as_text, _pieces(tokens, is_default=False)))
    assert ours == as_text(template.render_value(text, lookup))
    with suppress(Unusable):
        assert ours == template.render_strictly(text, lookup, "it", filled=True, path=True)
    return COMPARED


def _pieces(tokens, is_default):
    pieces, braces = [], 0
    while tokens:
        token = tokens.pop()
        if is_default and token == "}" and not braces:
            return pieces
        if token == "${":
            pieces += _reference(tokens)
        else:
            pieces.append("${" if token == "$${" else token)
            braces += token.endswith("{") - (token == "}")
    assert not is_default, "a reference is not closed"
    return pieces


def _reference(tokens):
    keys = [[]]
    while (token := tokens.pop()) not in (":-", "}"):
        if token == ".":
            keys.append([])
        else:
            keys[-1] += _reference(tokens) if token == "${" else [token]
    value = None if any(None in key for key in keys) else lookup(["".join(map(as_text, key)) for key in keys])
    default = _pieces(tokens, is_default=True) if token == ":-" else [value]
    return default if value in (None, "") else [value]


TARGET = Target(check, read, lambda: SEEDS, WORDS)
