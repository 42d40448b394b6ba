"""The text of a pinned flow: JSON, with each top-level node alone on every second line.

So a call parses the little that lies between the nodes, and then only the nodes that it touches.
"""

from __future__ import annotations

from maestroctl.core.workflow.model import NODE, Flow
from maestroctl.record import Json, LoadedOnUse
from maestroctl.syntax import jsontext


def dumps(flow: Flow) -> str:
    def workflow(data: dict[str, Json]) -> str:
        nodes = {id_: f"\n{jsontext.encode(node)}\n" for id_, node in data["nodes"].items()}
        return _object({**_encoded(data), "nodes": _object(nodes)})

    data = flow.dump()
    workflows = _object({file: workflow(each) for file, each in data["workflows"].items()})
    return _object({**_encoded(data), "workflows": workflows}) + "\n"


def _encoded(data: dict[str, Json]) -> dict[str, str]:
    return {key: "" if key in ("nodes", "workflows") else jsontext.encode(value) for key, value in data.items()}


def _object(texts: dict[str, str]) -> str:
    return "{" + ", ".join(f"{jsontext.encode(key)}: {text}" for key, text in texts.items()) + "}"


def loads(text: str) -> Flow:
    """Read a text that is known to be as `dumps` gave it. Any JSON reader can read the others."""
    lines = text.split("\n")[:-1]
    flow, nodes = Flow.load(jsontext.read("0".join(lines[::2]))), iter(lines[1::2])
    for workflow in flow.workflows.values():
        workflow.nodes = LoadedOnUse(dict(zip(workflow.nodes, nodes)), lambda line: NODE.load(jsontext.read(line)))
    return flow
