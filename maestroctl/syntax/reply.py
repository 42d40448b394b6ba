"""Find the JSON object that closes a worker's reply or a script's output.

The danger is to take the wrong object: an example from earlier in the reply, one quoted in passing, or a piece of the
real one when that is malformed. So the reply is cut into outermost brace groups, and the result is the last group
that ends a line or a sentence. If that one does not decode, there is no result.
"""

from __future__ import annotations

from maestroctl.syntax import jsontext, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

    from maestroctl.record import Json

_OPENING = r"""\{(?=\s*(?:["'\u201c\\}]|//|[A-Za-z_]\w{0,80}\s*:))|^\{"""
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
# Where JSON could not go on, so a group that is still open was prose or was cut off.
_BREAK = r"\n(?=```)|\n\r?\n(?=[A-Z*#])|(?<![\s\[,:])\s*\n(?=\{)"
_ENDING = r"(?P<piece>\s*[\]}])|[`*.!]*(?:[ \t\r]*$| +(?P<sentence>[A-Z]))"


def closing_object(reply: str) -> dict[str, Json]:
    """Raises ValueError, with the cause, if the reply does not end in one."""
    try:
        value = jsontext.decode(reply)
    except ValueError as error:
        group = _last_group(reply)
        if group is None:
            raise ValueError("it does not end in a JSON object") from error
        value = jsontext.decode(group)
    if not isinstance(value, dict):
        raise ValueError("it is JSON, but not an object")
    return value


def script_fields(stdout: str, is_cut: bool = False) -> tuple[dict[str, Json], str | None]:
    """The fields of the object that is all of stdout or its last line, and the fault if it cannot be kept."""
    text = stdout.strip()
    for candidate in (text, text.rpartition("\n")[2].strip()):
        if candidate.startswith("{"):
            try:
                return jsontext.decode(candidate), None
            except jsontext.Malformed:
                continue
            except ValueError as error:
                return {}, f"printed JSON that cannot be kept: {error}"
    return {}, "printed JSON that is over the limit of 1 MB" if is_cut and text.endswith("}") else None


def _last_group(reply: str) -> str | None:
    opening, ending = regex(_OPENING), regex(_ENDING)
    tokens = regex(f"{_STRING}|[{{}}]|{_BREAK}")
    last, is_a_piece, at = None, False, 0
    while found := opening.search(reply, at):
        at, closed = _group_end(reply, found.start(), tokens)
        group, after = reply[found.start() : at], ending.match(reply, at)
        if not closed or (after and not (after["sentence"] and group == "{}")):
            last, is_a_piece = group, bool(closed and after and after["piece"])
    if is_a_piece:
        raise ValueError("its last object is part of a list or of malformed JSON")
    return last


def _group_end(reply: str, start: int, tokens: Pattern[str]) -> tuple[int, bool]:
    """The offset after a group, and whether a brace closed it."""
    depth = 0
    for token in tokens.finditer(reply, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0 or token[0].isspace():
            return token.end(), depth == 0
    return len(reply), False
