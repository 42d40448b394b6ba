"""Compile a workflow, its subworkflows and the config into one Flow, with every finding on the way."""

from __future__ import annotations

from maestroctl.core.workflow import ignores, lint, read, schemas
from maestroctl.core.workflow.analysis.dataflow import infer_readings
from maestroctl.core.workflow.config import read_config
from maestroctl.core.workflow.findings import Finding, Findings, Source, Span, span_of
from maestroctl.core.workflow.graph import all_nodes, scopes, spell_out_edges
from maestroctl.core.workflow.model import (
    MAX_NODES,
    MAX_WORKFLOW_NESTING,
    Flow,
    Node,
    Parallel,
    Subworkflow,
    Wait,
    Workflow,
    tests_of,
)
from maestroctl.core.workflow.read import Documents
from maestroctl.syntax import yaml


def compile_flow(entry: str, documents: Documents) -> tuple[Flow | None, list[Finding]]:
    """The flow is None if any finding is an error."""
    compiler = _Compiler(documents)
    findings = compiler.findings
    config = read_config(documents, findings)
    compiler.include(entry, [])
    if entry not in compiler.workflows or compiler.nodes > MAX_NODES:
        return None, findings.in_order()
    flow = Flow(entry=entry, workflows=compiler.workflows)
    flow.defaults = config.defaults_used_by(flow)
    flow.models = config.models_used_by(flow)
    infer_readings(flow)
    subject = lint.Subject(flow, config.values, findings)
    lint.run_rules(subject)
    ignores.obey(compiler.trees, findings)
    _mark_histories(subject)
    _mark_baselines(subject)
    flow.config = config.values_read_by([use.reference for use in subject.uses])
    flow.memory = _domains_read_by([use.reference.names for use in subject.uses])
    reads_cost = any(use.reference.names[:2] in (["run", "cost_usd"], ["run", None]) for use in subject.uses)
    flow.counts_spending = reads_cost or flow.workflow.budget is not None
    flow.watches_code = any(_watches_code(node) for _, node in all_nodes(flow))
    flow.early_durations = _early_durations(subject)
    return None if findings.errors else flow, findings.in_order()


def _early_durations(subject: lint.Subject) -> dict[str, str]:
    """The templates of the first file's waits that give a duration, and read only the inputs and the config."""
    found, late = {}, set()
    for use in subject.uses:
        is_duration = use.phrase.keys in (("for",), ("timeout",), ("until", "every"))
        if is_duration and isinstance(use.node, Wait) and use.scope.workflow is subject.flow.workflow:
            found[use.phrase.text] = use.node.id
            if use.reference.names[0] not in ("inputs", "config"):
                late.add(use.phrase.text)
    return {text: found[text] for text in sorted(found.keys() - late)}


def _watches_code(node: Node) -> bool:
    return bool(getattr(node, "binds", None)) or getattr(node, "writes", True) is not True


def _mark_histories(subject: lint.Subject) -> None:
    """Have those steps keep their earlier outputs whose `history` is read. An id that is a reference may be any."""
    for use in subject.step_uses:
        _, id_, part, *_ = use.reference.names
        for scope in use.scope.outward() if part == "history" else ():
            for name in scope.nodes if id_ is None else [id_]:
                if use.scope.holder(name) is scope:
                    scope.nodes[name].keeps_history = True


def _mark_baselines(subject: lint.Subject) -> None:
    """Have those steps keep the names of all their tests that a later one is compared with."""
    for scope, node in subject.nodes:
        name = getattr(tests_of(node), "baseline", None)
        if name and (earlier := scope.baseline(name, node)) and (tests := tests_of(earlier)):
            tests.is_baseline = True


def _domains_read_by(references: list[list[str | None]]) -> list[str]:
    """A domain's name may hold dots."""
    keys = (names[2:] for names in references if names[0] == "memory")
    return sorted({".".join(filter(None, domain)) if domain and all(domain) else "*" for domain in keys})


class _Compiler:
    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.findings = Findings()
        self.workflows: dict[str, Workflow] = {}
        self.levels: dict[str, int] = {}  # for each file seen: how deep its subworkflows go, itself counted
        self.nodes = 0
        self.trees: list[tuple[Source, yaml.Node]] = []

    def include(self, file: str, callers: list[str]) -> None:
        self.levels[file] = 1
        source = read.open_source(file, self.documents, self.findings)
        workflow = self.read(source) if source else None
        if workflow is None:
            return
        self.workflows[file] = workflow
        nodes = [node for scope in scopes(workflow) for node in scope.nodes.values()]
        _normalize(workflow, nodes)
        schemas.resolve(nodes, file, self.documents, self.findings)
        for node in nodes:
            if isinstance(node, Subworkflow) and node.workflow and self.nodes <= MAX_NODES:
                self.link(node, [*callers, file])

    def read(self, source: Source) -> Workflow | None:
        tree = read.parse(source, self.findings)
        if tree is None:
            return None
        self.nodes += _count_nodes(tree, "nodes") + _count_nodes(tree, "finally")
        if self.nodes > MAX_NODES and isinstance(tree, yaml.Mapping):
            key = tree.keys["nodes"]
            self.findings.error(Span(source, key.start, key.end), "limit", f"there are more than {MAX_NODES:,} nodes")
            return None
        self.trees.append((source, tree))
        reader = read.Reader(source, self.findings)
        workflow: Workflow = reader.record(Workflow, read.without_anchor_homes(tree), "a workflow")
        return None if workflow is read.BAD else workflow

    def link(self, node: Subworkflow, chain: list[str]) -> None:
        at, caller = span_of(node.workflow), chain[-1]
        file = self.documents.find(node.workflow, caller)
        if file is None:
            advice = self.findings.suggestion(node.workflow, self.documents.names(caller))
            self.findings.error(at, "subworkflow", f"there is no workflow `{node.workflow}`{advice}")
        elif file in chain:
            loop = " -> ".join([*chain[chain.index(file) :], file])
            self.findings.error(at, "subworkflow", f"subworkflows must not be recursive: {loop}")
        elif len(chain) + self.levels.get(file, 1) > MAX_WORKFLOW_NESTING:
            self.findings.error(at, "limit", f"workflows nest deeper than {MAX_WORKFLOW_NESTING} levels")
        else:
            if file not in self.levels:
                self.include(file, chain)
            self.levels[caller] = max(self.levels[caller], self.levels[file] + 1)
            node.file = file


def _count_nodes(holder: yaml.Node, key: str) -> int:
    """In the text as it is, since to read too many as records would take most of a gigabyte."""
    nodes = list(_listed(holder, key))
    for node in nodes:  # which grows
        for inner in (node, *_listed(node, "branches")):
            nodes += _listed(inner, "steps")
    return len(nodes)


def _listed(holder: yaml.Node, key: str) -> list[yaml.Node]:
    value = holder.values.get(key) if isinstance(holder, yaml.Mapping) else None
    return value.items if isinstance(value, yaml.Sequence) else []


def _normalize(workflow: Workflow, nodes: list[Node]) -> None:
    """Make every start explicit, so that the order of nodes means nothing, and drop a declared `slug`."""
    workflow.start = workflow.start or next(iter(workflow.nodes or ()), "")
    workflow.inputs = {name: declared for name, declared in workflow.inputs.items() if name != "slug"}
    workflow.stages = [
        name for name, node in (workflow.nodes or {}).items() if isinstance(node, (Parallel, Subworkflow))
    ]
    for node in nodes:
        if isinstance(node, Parallel):
            node.start = next(iter(node.steps), "")
            for branch in node.branches.values():
                branch.start = branch.start or next(iter(branch.steps or ()), "")
    spell_out_edges(workflow)
