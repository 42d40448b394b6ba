"""References to things that do not exist: inputs, steps, branches, declared outputs, config keys."""

from __future__ import annotations

from typing import Collection

from maestroctl.core.workflow.analysis.dataflow import branch_scope, last_nodes
from maestroctl.core.workflow.analysis.routing import Names
from maestroctl.core.workflow.graph import Scope, phrases
from maestroctl.core.workflow.lint.subject import Subject, Use
from maestroctl.core.workflow.model import (
    WORKTREE_KEYS,
    Agent,
    Flow,
    Gate,
    Node,
    Parallel,
    Reporting,
    Script,
    Subworkflow,
    Wait,
    given_outputs,
)
from maestroctl.core.workflow.read import is_misread
from maestroctl.record import Json

RULES = {
    "unknown-reference": "A reference names an unknown input, step, branch or output.",
    "unknown-config": "The config lacks a key that is read with no default.",
}


class _Unknown(Exception):
    pass


def check(subject: Subject) -> None:
    for use in subject.uses:
        try:
            _Checker(subject, use).reference(use.reference.names)
        except _Unknown as fault:
            subject.findings.error(use.span, "unknown-reference", f"{use.reference.source}: {fault}")
            subject.unknown.add(use.reference)


def offered(flow: Flow, node: Node) -> list[str] | None:
    """The outputs that a node can have, or None if it may have any."""
    if is_misread(node, "outputs", "options"):
        return None
    if isinstance(node, Gate):
        return ["choice", "by", *(option.input for option in node.options.values() if option.input)]
    if node.FIXED_OUTPUTS:
        return list(node.FIXED_OUTPUTS)
    if isinstance(node, Subworkflow):
        return list(flow.workflows[node.file].outputs) if node.file in flow.workflows else None
    if isinstance(node, Script) and node.outputs:
        return [*node.outputs, *given_outputs(node)]
    if isinstance(node, Wait) and (node.outputs or not (node.until or node.signal)):
        return [*node.outputs, *given_outputs(node)]
    if isinstance(node, Agent) and node.outputs and not node.check:  # a check adds fields of its own
        return list(node.outputs)
    return ["results"] if isinstance(node, Parallel) else None


class _Checker:
    """Each method takes the keys that are left. A key that is None is only known at run time, and passes."""

    def __init__(self, subject: Subject, use: Use) -> None:
        self.subject = subject
        self.use = use
        self.scope = use.scope

    def one_of(self, names: Names, known: Collection[str], what: str) -> str | None:
        if not names:
            raise _Unknown(f"it must go on to name the {what}")
        if names[0] is not None and names[0] not in known:
            raise _Unknown(f"there is no {what} `{names[0]}`{self.subject.findings.suggestion(names[0], known)}")
        return names[0]

    def nothing_more(self, names: Names) -> None:
        if names[1:]:
            raise _Unknown(f"`{names[0]}` has no keys")

    def reference(self, names: Names) -> None:
        kinds = {
            "inputs": self.input,
            "steps": self.step,
            "item": self.item,
            "config": self.config,
            "memory": self.memory,
            "run": self.run,
            "worktree": self.worktree,
        }
        if names[0] is None:
            raise _Unknown("the first key must be written out")
        if len(names) == 1 and names[0] not in kinds:
            if names[0] in ("slug", *self.scope.workflow.inputs):
                raise _Unknown(f"this is not a reference; did you mean ${{inputs.{names[0]}}}?")
            raise _Unknown(f"this is not a reference; write ${self.use.reference.source} to keep it as text")
        kinds[self.one_of(names, kinds, "kind of reference") or ""](names[1:])

    def input(self, names: Names) -> None:
        inputs = self.scope.workflow.inputs
        if not inputs and is_misread(self.scope.workflow, "inputs"):
            return
        name = self.one_of(names, ["slug", *inputs], "input")
        if name and (name == "slug" or (inputs[name].type != "list" and not is_misread(inputs[name], "type"))):
            self.nothing_more(names)
        if name in inputs and self.in_a_default():
            order = list(inputs)
            later = [inputs[other] for other in order[: order.index(name or "") + 1]]
            if any(phrase.text is self.use.phrase.text for declared in later for phrase in phrases(declared)):
                raise _Unknown("a default can only use inputs that are declared before it")

    def in_a_default(self) -> bool:
        return self.use.node is None and self.use.phrase.keys[0] == "inputs"

    def step(self, names: Names) -> None:
        if self.in_a_default():
            raise _Unknown("no step has run yet when a default is worked out")
        holder = self.scope.holder(names[0]) if names else None
        if holder is None:
            self.refuse_hidden_step(names)
            self.one_of(names, [name for scope in self.scope.outward() for name in scope.nodes], "step")
            return
        node = holder.nodes[names[0] or ""]
        parts = ["outputs", "status", "visits", "history", *(["branches"] if isinstance(node, Parallel) else [])]
        if getattr(node, "isolate", None) and not isinstance(node, Parallel):
            parts.append("worktree")
        if names[1:] and names[1] not in parts and names[1] in (offered(self.subject.flow, node) or ()):
            raise _Unknown(f"did you mean ${{steps.{node.id}.outputs.{names[1]}}}?")
        part = self.one_of(names[1:], parts, "part of a step")
        if part == "outputs" and isinstance(node, Parallel) and list(names[2:4]) == ["results", "*"]:
            self.each_result(node, [*holder.inside(node).values()], names[4:])
        elif part == "outputs":
            self.output([node], names[2:])
        elif part == "history":
            if names[2:] and not (names[2] or "0").isdecimal():
                raise _Unknown("`history` is a list, and takes a position from 0")
            self.output([node], names[3:])
        elif part == "branches" and isinstance(node, Parallel):
            branch = self.one_of(names[2:], node.branches or [name for name in names[2:3] if name], "branch")
            parts = ["outputs", "status", "worktree"] if node.isolate else ["outputs", "status"]
            part = self.one_of(names[3:], parts, "part of a branch")
            if part == "worktree":
                self.worktree(names[4:])
            elif part == "outputs":
                inner = branch_scope(holder, node, branch)
                self.output(last_nodes(inner) if inner else [], names[4:])
        elif part == "worktree":
            self.worktree(names[2:])
        elif part:
            self.nothing_more(names[1:])

    def each_result(self, node: Parallel, branches: list[Scope], names: Names) -> None:
        known = ["id", "status", "outputs", "reason", *(["item"] if node.steps else []), "worktree"]
        part = self.one_of(names, known, "part of a result") if names else None
        if part == "outputs":
            self.output([last for branch in branches for last in last_nodes(branch)], names[1:])
        elif part == "worktree":
            self.worktree(names[1:])
        elif part not in ("item", None):
            self.nothing_more(names)

    def refuse_hidden_step(self, names: Names) -> None:
        if names and names[0] in self.scope.workflow.cleanups:
            raise _Unknown(f"`{names[0]}` is a clean-up, which only a later one can read")
        for other in self.subject.scopes if names else ():
            if other.workflow is self.scope.workflow and names[0] in other.nodes:
                raise _Unknown(
                    f"the step `{names[0]}` is inside a branch; after the join, read a branch's last step as "
                    "${steps.NODE.branches.BRANCH.outputs.NAME}"
                )

    def output(self, nodes: list[Node], names: Names) -> None:
        lists = [offered(self.subject.flow, node) for node in nodes]
        if names and lists and None not in lists:
            self.one_of(names, list(dict.fromkeys(name for known in lists for name in known or ())), "output")
        if names and len(nodes) == 1 and isinstance(nodes[0], Reporting) and names[0] in nodes[0].outputs:
            self.keys_of(nodes[0].outputs[names[0] or ""].schema, names[1:])

    def keys_of(self, schema: Json, names: Names) -> None:
        """Refuse a key that an output's schema rules out."""
        for name in names:
            if name is None or not isinstance(schema, dict) or schema.keys() & {"patternProperties", "prefixItems"}:
                return
            if schema.get("type") == "array":
                schema = schema.get("items")
                continue
            if schema.get("type") == "object" and schema.get("additionalProperties") is False:
                self.one_of([name], schema.get("properties", {}), "key")
            schema = schema.get("properties", {}).get(name)

    def item(self, names: Names) -> None:
        if not self.scope.has_item:
            raise _Unknown("there is an item only inside the `steps` of a `for_each`")

    def config(self, names: Names) -> None:
        """The config is optional and differs between projects, so a key that it lacks is only a warning."""
        if not names:
            raise _Unknown("it must go on to name the key")
        value = self.subject.config
        for name in names if self.use.reference.default is None else ():
            if name is None or not isinstance(value, dict):
                return
            if name not in value:
                findings = self.subject.findings
                message = f"{self.use.reference.source}: the config has no `{name}`{findings.suggestion(name, value)}"
                findings.warning(self.use.span, "unknown-config", message)
                return
            value = value[name]

    def memory(self, names: Names) -> None:
        self.one_of(names, ["knowledge"], "kind of memory")

    def run(self, names: Names) -> None:
        if names and names[0] in ("status", "reason"):
            if not any(scope.is_finally for scope in self.scope.outward()):
                raise _Unknown("how the workflow has ended is known only in `finally`")
        else:
            self.one_of(names, ["cost_usd", "dir", "mode"], "fact of the run")
        self.nothing_more(names)

    def worktree(self, names: Names) -> None:
        if names:
            self.one_of(names, WORKTREE_KEYS, "fact of a worktree")
            self.nothing_more(names)
