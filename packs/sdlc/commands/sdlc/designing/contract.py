"""The API contract: sound enough to build against, and with every operation that the HLD lists."""

from __future__ import annotations

import re
from typing import Iterator
from urllib.parse import unquote

from maestroctl import api
from maestroctl.api import Json, markdown
from sdlc.feature import CONTRACT, HLD, Feature
from sdlc.values import dig

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_OPERATION = re.compile(rf"[\s|]*({'|'.join(METHODS).upper()})[\s|]+(/[^\s?|,;]*)")
_PARAMETER = re.compile(r"\{([^}]*)\}|(?<=/):\w+")


def _api(feature: Feature) -> list[markdown.Line]:
    section = markdown.section(feature.read(HLD) or "", "API")
    return section.body if section else []


def interfaces(feature: Feature) -> list[str]:
    """List the public interfaces of any kind that the HLD's section `API` has as items."""
    return [item.text for item in markdown.items(_api(feature))]


def operations(feature: Feature) -> list[tuple[str, str]]:
    """List each HTTP method and path that starts a line of that section."""
    texts = ((markdown.bullet(line) or (0, line.text))[1] for line in _api(feature))
    found = filter(None, (_OPERATION.match(markdown.unadorned(text)) for text in texts))
    return [(each[1].lower(), each[2].rstrip(":.")) for each in found]


def is_needed(feature: Feature) -> bool:
    return bool(operations(feature) or feature.read(CONTRACT))


def faults(feature: Feature) -> Iterator[str]:
    file = feature.file(CONTRACT)
    try:
        document = api.load_yaml(feature.need(CONTRACT))
    except ValueError as error:
        yield f"{file}: it is not valid YAML ({error})"
        return
    yield from (f"{file}: {fault}" for fault in _faults(document, operations(feature)))


def _faults(document: Json, wanted: list[tuple[str, str]]) -> Iterator[str]:
    if not str(dig(document, ["openapi"])).startswith("3."):
        yield "`openapi` must be a version such as 3.1.0"
    yield from (f"`info.{key}` is missing" for key in ("title", "version") if dig(document, ["info", key]) is None)
    for target in dict.fromkeys(_references(document)):
        if _resolved(document, {"$ref": target}) is None:
            yield f"`$ref: {target}` leads to nothing in this file"
    paths, declared = dig(document, ["paths"]), set()
    for path, entry in paths.items() if isinstance(paths, dict) else ():
        item = _resolved(document, entry)
        for method in [method for method in METHODS if isinstance(item, dict) and method in item]:
            declared.add((method, _shape(path)))
            yield from (f"`{method.upper()} {path}` {fault}" for fault in _of_operation(document, path, item, method))
    for method, path in wanted:
        if (method, _shape(path)) not in declared:
            yield f"`paths` lacks `{method.upper()} {path}`, which the HLD lists"


def _of_operation(document: Json, path: str, item: Json, method: str) -> Iterator[str]:
    if not dig(item, [method, "responses"]):
        yield "has no `responses`"
    lists = (dig(item, ["parameters"]), dig(item, [method, "parameters"]))
    parameters = [_resolved(document, each) for listed in lists if isinstance(listed, list) for each in listed]
    named = [dig(each, ["name"]) for each in parameters if dig(each, ["in"]) == "path"]
    for name in re.findall(r"\{([^}]*)\}", path):
        if name not in named:
            yield f"does not declare the path parameter `{name}`"


def _shape(path: str) -> str:
    return _PARAMETER.sub("{}", path).rstrip("/")


def _references(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(inner)


def _resolved(document: Json, value: Json) -> Json:
    """Another file would not be approved with this one, so a reference to it leads nowhere."""
    target = dig(value, ["$ref"])
    if not isinstance(target, str):
        return value
    keys = [unquote(key).replace("~1", "/").replace("~0", "~") for key in target.split("/")[1:]]
    return dig(document, keys) if target.startswith("#/") else None
