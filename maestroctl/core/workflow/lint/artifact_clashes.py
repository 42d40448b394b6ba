"""Two branches that run at once write the same artifact, so one's work is lost.

Paths are compared as written, with a subworkflow's inputs replaced by what its caller passes.
"""

from __future__ import annotations

from typing import Dict, Tuple, Union

from maestroctl.core.workflow.analysis.digraph import components
from maestroctl.core.workflow.findings import span_of
from maestroctl.core.workflow.graph import Scope
from maestroctl.core.workflow.lint.subject import Subject
from maestroctl.core.workflow.model import Node, Parallel, Subworkflow, Work, Workflow
from maestroctl.syntax import template
from maestroctl.syntax.values import as_text

RULES = {"artifact-clash": "Two concurrent branches write one artifact."}
MAX_PATHS = 1000  # of one sequence; subworkflows that each call the next twice would double them at every level

_Path = Tuple[Union[str, Tuple[str, ...]], ...]  # pieces of text, and references by their keys
_Writes = Dict[_Path, str]  # each path, with its text in the file


def check(subject: Subject) -> None:
    if not any(isinstance(node, Parallel) for _, node in subject.nodes):
        return
    writes = _Writers(subject)
    for scope, node in subject.nodes:
        if isinstance(node, Parallel) and not node.takes_turns:
            first: dict[_Path, str | None] = {}
            for branch, inner in scope.inside(node).items():
                for path, text in writes.of(inner, node).items():
                    if first.setdefault(path, branch) != branch:
                        who = f"the branches `{first[path]}` and `{branch}` of `{node.id}` run at once, and both"
                    elif branch is None and _has_several_items(node) and not _varies(path, inner):
                        who = f"the items of `{node.id}` run at once, and all"
                    else:
                        continue
                    subject.findings.warning(span_of(text), "artifact-clash", f"{who} write {text}")


def _has_several_items(node: Parallel) -> bool:
    return not isinstance(node.for_each, list) or len(node.for_each) > 1


def _varies(path: _Path, scope: Scope) -> bool:
    """Whether it is made from this sequence's item or results."""
    keys = [piece for piece in path if isinstance(piece, tuple)]
    return any(kind == "item" or (kind == "steps" and rest[0] in scope.nodes) for kind, *rest in keys)


class _Writers:
    def __init__(self, subject: Subject) -> None:
        """Inner sequences first, so that nothing recurses."""
        self.flow = flow = subject.flow
        self._known: dict[int, _Writes] = {}
        calls: dict[Workflow, list[Workflow]] = {workflow: [] for workflow in flow.workflows.values()}
        for scope, node in subject.nodes:
            calls[scope.workflow] += [flow.workflows[node.file]] if isinstance(node, Subworkflow) else []
        depth = components(calls)
        for scope in sorted(subject.scopes, key=lambda scope: depth[scope.workflow])[::-1]:
            found = self._known[id(scope.nodes)] = {}
            for node in scope.nodes.values():
                found.update(self._of_node(scope, node) if len(found) < MAX_PATHS else {})

    def of(self, scope: Scope, owner: Node) -> _Writes:
        """What a sequence writes into the shared tree, in the terms of its own file."""
        return _shared(self._known[id(scope.nodes)], owner)

    def _of_node(self, scope: Scope, node: Node) -> _Writes:
        if isinstance(node, Work):
            written = {_path(each.path): each.path for each in node.artifact}
            return _shared({path: text for path, text in written.items() if not _varies(path, scope)}, node)
        if isinstance(node, Subworkflow):
            child = self.flow.workflows[node.file]
            passed: dict[tuple[str, ...], _Path] = {}
            for name, declared in child.inputs.items():  # a default may use earlier inputs
                default = _replaced(_path(as_text(declared.default)), passed)
                passed["inputs", name] = _path(as_text(node.inputs[name])) if name in node.inputs else default
            inner = {_replaced(path, passed): text for path, text in self.of(Scope.of(child), node).items()}
            return {path: text for path, text in inner.items() if not _varies(path, scope)}
        sequences = scope.inside(node).values()
        return {path: text for inner in sequences for path, text in self.of(inner, node).items()}


def _shared(writes: _Writes, node: Node) -> _Writes:
    """In a worktree of its own, only the run's folder is shared."""
    if not getattr(node, "isolate", None):
        return writes
    return {p: text for p, text in writes.items() if p[:1] == (("run", "dir"),) or text.startswith(".maestro/")}


def _path(text: str) -> _Path:
    parts = template.parse(text.replace(".maestro/runs/${inputs.slug}", "${run.dir}"))
    return _joined([part if isinstance(part, str) else _keys(part) for part in parts])


def _keys(reference: template.Reference) -> tuple[str, ...]:
    """One that holds further references may differ between branches, as an item does."""
    is_plain = len(list(template.references([reference]))) == 1 and len(reference.names) > 1
    return tuple(name or "" for name in reference.names) if is_plain else ("item",)


def _replaced(path: _Path, passed: dict[tuple[str, ...], _Path]) -> _Path:
    """Of an input that is a list, any item counts as the whole."""
    pieces = (passed.get(piece[:2], (piece,)) if isinstance(piece, tuple) else (piece,) for piece in path)
    return _joined([piece for several in pieces for piece in several])


def _joined(pieces: list[str | tuple[str, ...]]) -> _Path:
    path: list[str | tuple[str, ...]] = []
    for piece in pieces:
        if path and isinstance(piece, str) and isinstance(path[-1], str):
            path[-1] += piece
        else:
            path.append(piece[2:] if not path and piece[:2] == "./" else piece)
    return tuple(path)
