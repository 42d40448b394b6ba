"""The knowledge graph, for people: matches, one node, changes and debt."""

from __future__ import annotations

from maestroctl.frontends.cli.terminal import paint, printable
from maestroctl.frontends.cli.views.layout import line, page, table, titled
from maestroctl.record import Json

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def found(report: Json) -> str:
    rows = [
        [line(node["id"], 60), line(node.get("type", ""), 20), node["status"], line(node.get("description", ""), 400)]
        for node in report["nodes"]
    ]
    return "\n".join(table(rows)) or "No node matches."


def shown(node: Json) -> str:
    title = f"{paint(printable(node['id']), 'bold')}  {printable(node['file'])}:{node['line']}"
    width = max((len(line(name, 30)) for name in node["attributes"]), default=0)
    attributes = [
        f"  {'' if number else line(name, 30):{width}}  {printable(row.expandtabs())}"
        for name, text in node["attributes"].items()
        for number, row in enumerate(text.split("\n"))
    ]
    edges = [_edge(edge) + (f"  ({line(edge['note'], 400)})" if edge["note"] else "") for edge in node["edges"]]
    instead = titled("Use instead", [line(id, 200) for id in node["successors"]])
    return page([[title, *attributes], instead, titled("Edges", edges)])


def _edge(edge: Json) -> str:
    return line(f"{edge['from']} {edge['relation'] or '->'} {edge['to']}", 400)


def changes(report: Json) -> str:
    nodes = [row for node in report["nodes"] for row in _change(line(node["id"], 200), node)]
    edges = [row for edge in report["edges"] for row in _change(_edge(edge), edge)]
    return page([titled("Nodes", nodes), titled("Edges", edges)]) or "No change in meaning."


def _change(name: str, part: Json) -> list[str]:
    sign, colour = _SIGNS[part["change"]]
    rows = [paint(f"{sign} {name}", colour)]
    for attribute, values in part["attributes"].items() if sign != "-" else ():
        old, new = (line(values[side] or "(none)", 2000) for side in ("old", "new"))
        rows.append(f"    {line(attribute, 40)}: " + (f"{old} -> {new}" if sign == "~" else new))
    return rows


def debt(report: Json) -> str:
    rows = []
    for node in report["retired"]:
        successors, users = (line(", ".join(node[key]), 200) or "-" for key in ("successors", "used_by"))
        rows.append([line(node["id"], 60), node["status"], successors, users])
    retired = table([["NODE", "STATUS", "SUCCESSOR", "STILL USED BY"], *rows]) if rows else []
    gone = table([[line(node["id"], 60), line(node["path"], 400)] for node in report["missing"]])
    return page([titled("Retired", retired), titled("Paths that are gone", gone)]) or "No debt."
