"""What a workflow means. Pure: no file, clock or process. Start at `model`, the format, and then `compile`.

read, config      from YAML to records, with `findings` for what is wrong
graph, dataflow   its sequences and edges, and where each value comes from
lint/             the rules. `rules` names all findings, and `ignores` silences warnings.
trails            how the rules reason about runs, with `digraph`, `ranges` and `routing`
proof             proves a policy; `requirements` says which steps one speaks of
pin, definition   the name of a flow's meaning, and the text that a run keeps of it
types             holds a run's values to what is declared
"""
