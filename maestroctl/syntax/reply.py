"""Find the JSON object that closes a worker's reply or a script's output.

The danger is to take the wrong object: an example from earlier in the reply, one quoted in passing, or a piece of the
real one when that is malformed. So the reply is cut into outermost brace groups, and the result is the last group
that ends a line or a sentence. If that one does not decode, there is no result. Nor is there one if another group
could be the result just as well, and says something else.
"""

from __future__ import annotations

from maestroctl.syntax import jsontext, regex, without_escapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern
    from typing import Callable, Iterator

    from maestroctl.record import Json

    Group = tuple[int, int, bool]  # its start, its end, and whether a brace closed it
    Fit = Callable[[dict[str, Json]], dict[str, Json] | None]

_OPENING = r"""\{(?=\s*(?:["'\u201c\\}]|//|[A-Za-z_]\w{0,80}\s*:))|^\{"""
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
# Where JSON could not go on, so a group that is still open was prose or was cut off.
_BREAK = r"\n(?=```)|\n\r?\n(?=[A-Z*#])|(?<![\s\[,:])\s*\n(?=\{)"
_ENDING = r"(?P<piece>\s*[\]}])|[`*.!]*(?:[ \t\r]*$| +(?P<sentence>[A-Z]))"
_FENCE = r"^[ \t]*```+[ \t]*(\w*)"
_NOT_CODE = ("", "json", "jsonc", "json5", "text", "txt", "md", "markdown")
_NOT_JSON = r"[^\s\d{}\[\],:.eE+-]"  # once the strings and the three words are gone


def closing_object(reply: str, fit: Fit | None = None) -> dict[str, Json]:
    """The JSON object that ends a reply.

    Raises ValueError, with the cause, if the reply does not end in one, or is ambiguous.

    `fit` gives an object as it would be recorded, or None if it could not be the result.
    """
    reply, groups = without_escapes(reply), []
    try:
        value = jsontext.decode(reply)
    except ValueError as error:
        groups = list(_groups(reply))
        group = _last_group(reply, groups)
        if group is None:
            raise ValueError("it does not end in a JSON object") from error
        value = jsontext.decode(group)
    if not isinstance(value, dict):
        raise ValueError("it is JSON, but not an object")
    if fit and len(groups) > 1:
        _refuse_rivals(value, _candidates(reply, groups), fit)
    return value


def script_fields(stdout: str, is_cut: bool = False) -> tuple[dict[str, Json], str | None]:
    """The fields of the object that ends stdout on lines of its own, and the fault if it cannot be kept."""
    text = without_escapes(stdout).strip()
    for candidate in _endings(text):
        if candidate.startswith("{"):
            try:
                return jsontext.decode(candidate), None
            except jsontext.Malformed:
                continue
            except ValueError as error:
                return {}, f"printed JSON that cannot be kept: {error}"
    return {}, "printed JSON that is over the limit of 1 MB" if is_cut and _is_the_end_of_an_object(text) else None


def last_verdict(stdout: str) -> dict[str, Json]:
    """The field `valid` of the last object that has one, and that begins or ends a line. Empty if there is none."""
    text = without_escapes(stdout)
    for start, end in reversed(_printed_objects(text) if '"valid"' in text else []):
        if '"valid"' in text[start:end] and (_begins_a_line(text, start) or regex(r"[ \t\r]*$").match(text, end)):
            try:
                return {"valid": jsontext.parse(text[start:end])["valid"]}
            except (ValueError, KeyError):
                continue
    return {}


def _endings(text: str) -> Iterator[str]:
    """What may be the closing object of a script's output, the cheapest first."""
    last_line = text.rpartition("\n")[2]
    yield from (text, last_line.strip(), last_line.rpartition("\r")[2].strip())
    for start, end in _printed_objects(text)[-1:] if text.endswith("}") else ():
        if end == len(text) and _begins_a_line(text, start):
            yield text[start:]


def _begins_a_line(text: str, at: int) -> bool:
    while at and text[at - 1] in " \t":
        at -= 1
    return not at or text[at - 1] in "\r\n"


def _printed_objects(log: str) -> list[tuple[int, int]]:
    """The start and end of each object in a log that is part of no other, nor of a list."""
    opening, tokens = regex(r"[{\[]"), regex(rf"{_STRING}|[{{}}\[\]]|true|false|null|NaN|Infinity|({_NOT_JSON})")
    spans: list[tuple[int, int]] = []
    starts: list[int] = []
    at = 0
    while token := (tokens if starts else opening).search(log, at):
        at = token.end()
        if token.lastindex:  # what was open was no JSON
            starts.clear()
        elif token[0] in ("{", "["):
            starts.append(token.start())
        elif token[0] in ("}", "]"):
            start = starts.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, at))
    return [(start, end) for start, end in spans if log[start] == "{"]


def _is_the_end_of_an_object(text: str) -> bool:
    """Whether a text that has lost its start closes an object that began there."""
    if not text.endswith("}"):
        return False
    lines = text.partition("\n")[2]
    if not lines:  # it may begin inside a string, so only its last value can be judged
        return text[:-1].rstrip().endswith((*'"]}0123456789', "true", "false", "null"))
    bare = regex(f"{_STRING}|true|false|null").sub("", lines)
    return bare.count("}") > bare.count("{") and not regex(_NOT_JSON).search(bare)


def _groups(reply: str) -> Iterator[Group]:
    opening, tokens = regex(_OPENING), regex(f"{_STRING}|[{{}}]|{_BREAK}")
    at = 0
    while found := opening.search(reply, at):
        at, closed = _group_end(reply, found.start(), tokens)
        yield found.start(), at, closed


def _last_group(reply: str, groups: list[Group]) -> str | None:
    ending = regex(_ENDING)
    for start, end, closed in reversed(groups):
        group, after = reply[start:end], ending.match(reply, end)
        if closed and after and after["piece"]:
            raise ValueError("its last object is part of a list or of malformed JSON")
        if not closed or (after and not (after["sentence"] and group == "{}")):
            return group
    return None


def _candidates(reply: str, groups: list[Group]) -> Iterator[str]:
    """The groups that could be meant as a result. An item of a list is not, nor is part of a line of fenced code."""
    fences, language, is_an_item, at = regex(_FENCE), None, False, 0
    for start, end, closed in groups:
        for fence in fences.finditer(reply, at, start):
            language = fence[1].lower() if language is None else None
        gap = reply[at:start]
        is_an_item = gap.rstrip().endswith("[") or (is_an_item and gap.strip() == ",")
        is_code = language is not None and language not in _NOT_CODE and gap.rpartition("\n")[2].strip()
        if closed and not is_an_item and not is_code:
            yield reply[start:end]
        at = end


def _refuse_rivals(result: dict[str, Json], candidates: Iterator[str], fit: Fit) -> None:
    """An object that says only what the result says too is no rival."""
    fitted = fit(result)
    if fitted is None:
        return
    said = {name: jsontext.encode(value, sort=True) for name, value in fitted.items()}
    for candidate in dict.fromkeys(candidates):
        try:
            other = fit(jsontext.decode(candidate)) or {}
        except ValueError:
            continue
        for name, value in other.items():
            if jsontext.encode(value, sort=True) != said.get(name):
                fault = f"two of its JSON objects fit the outputs, and they differ in {name[:80]!a}"
                raise ValueError(f"the reply is ambiguous: {fault}; give only the one that is meant")


def _group_end(reply: str, start: int, tokens: Pattern[str]) -> tuple[int, bool]:
    """The offset after a group, and whether a brace closed it."""
    depth = 0
    for token in tokens.finditer(reply, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0 or token[0].isspace():
            return token.end(), depth == 0
    return len(reply), False
