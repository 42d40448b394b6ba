"""Large outputs. Each is stored once, in a file beside the ledger that is named by its hash.

The line that held it has that file's name in its place, and lists the place under `stored`:

    {"outputs": {"report": "outputs/9f86d081884c7d659a2feaa0c55ad015.json"}, "stored": [["outputs", "report"]]}
"""

from __future__ import annotations

from maestroctl.record import Json
from maestroctl.syntax import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator


def take_out(line: dict[str, Json], limit: int, files: dict[str, bytes]) -> dict[str, Json]:
    """A row or an event less its outputs of over `limit` characters, which are added to `files`."""
    places = []
    for place, text in list(_large(line, [], limit)):
        data = f"{text}\n".encode()
        name = _name_of(data)
        files[name] = data
        line = _with(line, place, name)
        places.append(place)
    return {**line, "stored": places} if places else line


def _large(holder: Json, place: list[Json], limit: int) -> Iterator[tuple[list[Json], str]]:
    """A join's `results` hold its branches' outputs, and a step's `previous` its earlier ones."""
    if not isinstance(holder, dict):
        return
    yield from _large(holder.get("previous"), [*place, "previous"], limit)
    if not place and "roster" in holder:  # the names of a baseline's tests
        yield ["roster"], jsontext.encode(holder["roster"], sort=True)
    outputs = holder.get("outputs")
    for key, value in sorted(outputs.items()) if isinstance(outputs, dict) else ():
        if len(text := jsontext.encode(value, sort=True)) > limit:
            here = [*place, "outputs", key]
            branches = enumerate(value) if isinstance(value, list) else ()
            inner = [found for number, branch in branches for found in _large(branch, [*here, number], limit)]
            yield from inner or [(here, text)]


def _with(holder: Json, place: list[Json], value: Json) -> Json:
    """Values are shared, so each level on the way is copied."""
    changed = holder.copy()
    changed[place[0]] = _with(holder[place[0]], place[1:], value) if place[1:] else value
    return changed


def references(line: dict[str, Json]) -> Iterator[tuple[Json, Json, str]]:
    """Each stored output of a decoded line: what holds it, its key there, and its file."""
    for *way, key in line.get("stored", ()):
        holder: Json = line
        for step in way:
            holder = holder[step]
        name = holder[key]
        if name != f"outputs/{name[8:-5]}.json" or not name[8:-5].isalnum():
            raise ValueError("no stored output has such a name")
        yield holder, key, name


def _name_of(data: bytes) -> str:
    from hashlib import sha256  # a long line may have no large output

    return f"outputs/{sha256(data).hexdigest()[:32]}.json"


def is_whole(name: str, data: bytes) -> bool:
    """Whether a file holds the value that it is named for. A formatter, or git, may have changed its layout."""
    try:
        return name == _name_of(data) or name == _name_of(f"{jsontext.encode(value_of(data), sort=True)}\n".encode())
    except ValueError:
        return False


def value_of(data: bytes) -> Json:
    return jsontext.read(data.decode("utf-8-sig"))
