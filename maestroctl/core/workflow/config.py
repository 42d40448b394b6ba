"""`maestro.config.yaml`, and the part of it that a workflow uses. Only that part is pinned."""

from __future__ import annotations

from itertools import takewhile

from maestroctl.core.workflow import read
from maestroctl.core.workflow.findings import Findings, Source, Span
from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import CONFIG_FILE, Agent, Defaults, Flow, Models
from maestroctl.core.workflow.read import Documents
from maestroctl.errors import did_you_mean
from maestroctl.record import VALUE, Json, R
from maestroctl.syntax import yaml
from maestroctl.syntax.template import Reference
from maestroctl.syntax.values import dig


def read_config(documents: Documents, findings: Findings) -> Config:
    return Config(read.open_source(CONFIG_FILE, documents, findings), findings)


class Config:
    def __init__(self, source: Source | None, findings: Findings) -> None:
        self.values: dict[str, Json] = {}
        self.defaults = Defaults()
        self.models = Models()
        tree = read.parse(source, findings) if source else None
        if source is None or tree is None or read.is_null(tree):
            return
        reader = read.Reader(source, findings)
        if not isinstance(tree, yaml.Mapping):
            reader.wrong(tree, "the config", "a mapping")
            return
        self.values = reader.value(VALUE, tree, "the config")
        self.defaults = _section(reader, tree, "defaults", Defaults)
        self.models = _section(reader, tree, "models", Models)

    def values_read_by(self, references: list[Reference]) -> dict[str, Json]:
        """The values that these references read. One that is completed at run time reads all under its fixed keys."""
        paths = {
            tuple(str(name) for name in takewhile(bool, reference.names[1:]))
            for reference in references
            if reference.names[0] == "config"
        }
        return _pruned(self.values, paths) or {}

    def defaults_used_by(self, flow: Flow) -> Defaults:
        used = {
            key: getattr(self.defaults, key)
            for key in Defaults.FIELDS
            if not getattr(flow.workflow.defaults, key)
            and any(
                key in node.FIELDS and not (getattr(node, key) or getattr(scope.workflow.defaults, key))
                for scope, node in all_nodes(flow)
            )
        }
        return Defaults(**used)

    def models_used_by(self, flow: Flow) -> Models:
        named = {
            node.model or scope.workflow.defaults.model or flow.workflow.defaults.model or flow.defaults.model
            for scope, node in all_nodes(flow)
            if isinstance(node, Agent)
        }
        may_lack_one = any(name is None or "${" in name for name in named)  # a template may come out empty
        default = self.models.default if may_lack_one else None
        discussing = [talk.model for _, node in all_nodes(flow) if (talk := getattr(node, "discuss", None))]
        of_workflows = [workflow.defaults.model for workflow in flow.workflows.values()]
        names = set(filter(None, (*named, *discussing, default, *of_workflows)))
        open_ended = any("${" in name for name in names)
        aliases = {alias: model for alias, model in self.models.aliases.items() if open_ended or alias in names}
        return Models(default=default, aliases=aliases)


def _section(reader: read.Reader, tree: yaml.Mapping, key: str, cls: type[R]) -> R:
    """A part that the engine reads. Any key is allowed in the config, so a strange one is only warned of."""
    node = tree.values.get(key)
    if node is None or read.is_null(node):
        return cls()
    if isinstance(node, yaml.Mapping):
        for name, written in node.keys.items():
            if name not in cls.FIELDS and (advice := did_you_mean(name, cls.FIELDS)):
                at = Span(reader.source, written.start, written.end)
                reader.findings.warning(at, "unknown-key", f"the engine does not read `{key}.{name}`{advice}")
        known = {name: value for name, value in node.values.items() if name in cls.FIELDS}
        node = yaml.Mapping(node.keys, known, node.start, node.end)
    section: R = reader.record(cls, node, f"`{key}`")
    return cls() if section is read.BAD else section


def _pruned(value: Json, paths: set[tuple[str, ...]]) -> Json:
    if () in paths or not isinstance(value, dict):
        return value
    below: dict[str, set[tuple[str, ...]]] = {}
    for path in paths:
        below.setdefault(path[0], set()).add(path[1:])
    kept = {key: _pruned(dig(value, [key]), rest) for key, rest in sorted(below.items())}
    return {key: item for key, item in kept.items() if item is not None} or None
