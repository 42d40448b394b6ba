"""Small graphs for tests."""

GRAPH = ".maestro/knowledge.dot"
DEFAULTS = 'node [type=pattern, level=implementation, status=current, description="x"]; edge [relation=uses];'


def write(repo, statements, file=GRAPH):
    repo.write(file, f"digraph {{ {DEFAULTS}\n{statements}\n}}\n")


def pack(repo, story, *flags):
    return repo.call("knowledge", "pack", "--text", story, "--format", "json", *flags)


def reasons(repo, story, *flags):
    return {node["id"]: node["reason"] for node in pack(repo, story, *flags)["nodes"]}
