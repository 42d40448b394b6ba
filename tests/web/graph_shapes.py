"""The shipped workflows, as the graphs that a GraphView is shown."""

from harness import CHECKOUT


def shipped_names():
    return sorted(file.stem for file in (CHECKOUT / "workflows").glob("*.yaml") if ".test" not in file.name)


def shipped_graph(repo, name):
    graph = repo.call("graph", name, "--format", "json")
    nodes = [
        {**node, "title": node["label"], "subtitle": node["id"], "cap": 10, "opens": node["type"] == "subworkflow"}
        for node in graph["nodes"]
    ]
    edges = [{**edge, "id": str(place)} for place, edge in enumerate(graph["edges"])]
    return {"key": name, "start": graph["start"], "nodes": nodes, "edges": edges}
