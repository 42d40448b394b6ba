"""Find the JSON object that closes a worker's reply or a script's output.

The danger is to take the wrong object: an example from earlier in the reply, or a piece of the real one when that
is malformed. So the reply is cut into outermost brace groups first, and only the last one is ever decoded.
"""

from __future__ import annotations

import json
import re

from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json

_OPENING = r"""\{\s*(?:["'}]|//|[A-Za-z_]\w{0,80}\s*:)"""
_TOKEN = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}]|\n(?=```)|(?<![\s\[,:])\s*\n(?=\{)'


def closing_object(reply: str) -> dict[str, Json]:
    """Raises ValueError, with the cause, if the reply does not end in one."""
    try:
        value = jsontext.decode(reply)
    except ValueError as error:
        group = _last_group(reply)
        if group is None:
            raise ValueError("there is no JSON object in it") from error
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
            except json.JSONDecodeError:
                continue
            except ValueError as error:
                return {}, f"printed JSON that cannot be kept: {error}"
    return {}, "printed JSON that is over the limit of 1 MB" if is_cut and text.endswith("}") else None


def _last_group(reply: str) -> str | None:
    opening, last, is_a_piece, at = re.compile(_OPENING), None, False, 0
    while found := opening.search(reply, at):
        at = _group_end(reply, found.start())
        group = reply[found.start() : at]
        if last is None or group[1:].strip() != "}":  # a {} in a parting sentence does not replace the result
            last, is_a_piece = group, reply.startswith(("]", "}"), at)
    if is_a_piece:
        raise ValueError("its last object is part of a list or of malformed JSON")
    return last


def _group_end(reply: str, start: int) -> int:
    """After the brace that closes the group. One left open ends at a code fence, or where no JSON could go on."""
    depth = 0
    for token in re.compile(_TOKEN).finditer(reply, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0 or token[0].isspace():
            return token.end()
    return len(reply)
