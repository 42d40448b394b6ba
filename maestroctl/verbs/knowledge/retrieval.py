"""`knowledge pack` and `knowledge search`."""

from __future__ import annotations

from maestroctl.errors import Usage
from maestroctl.features.knowledge import pack as packs
from maestroctl.features.knowledge.index import Index, open_index
from maestroctl.features.knowledge.sources import GRAPH
from maestroctl.record import Json
from maestroctl.verbs.context import Context
from maestroctl.verbs.knowledge import KnowledgePack, KnowledgeSearch
from maestroctl.wording import counted


def pack(context: Context, verb: KnowledgePack) -> dict[str, Json]:
    with open_index(context.project) as index:
        _warn_of_errors(context, index)
        found = packs.assemble(index, verb.text, verb.level)
    if left_out := found["critical_rules_left_out"]:
        context.tell(f"{GRAPH}: warning: {left_out:,} critical rules do not fit in a pack; lower some priorities")
    return {"ok": True, **found}


def search(context: Context, verb: KnowledgeSearch) -> dict[str, Json]:
    if verb.limit < 1:
        raise Usage("usage", "--limit must be at least 1")
    with open_index(context.project) as index:
        _warn_of_errors(context, index)
        return {"ok": True, "nodes": packs.search(index, " ".join(verb.words), verb.level, verb.limit)}


def _warn_of_errors(context: Context, index: Index) -> None:
    for file, count in index.rows("SELECT * FROM flawed"):
        command = context.command("knowledge", "validate", *([context.project.path(file)] if file != GRAPH else []))
        errors = counted(count, "error")
        context.tell(f"{file}: warning: the graph has {errors}, and is read as well as it can be. See `{command}`.")
