"""The verbs for the knowledge graph."""

from __future__ import annotations

from maestroctl.features.knowledge.vocabulary import LEVELS, PRIORITIES, STATUSES, TYPES
from maestroctl.record import FLAG, TEXT, TEXTS, WHOLE, Choice, field
from maestroctl.verbs.check import Validating
from maestroctl.verbs.registry import PROSE, AsTextOnTerminal, Verb, verb


@verb("knowledge init", "verbs.knowledge.handlers:init", "knowledge init")
class KnowledgeInit(AsTextOnTerminal):
    """Write a small graph to start from, unless the project has one."""

    VIEW = "summaries:message"


@verb("knowledge validate", "verbs.knowledge.handlers:validate", "knowledge validate --strict")
class KnowledgeValidate(Validating):
    """Check the graph's syntax, required attributes, enums and edge ends."""

    POSITIONAL = "file"
    VIEW = "findings:graph_summary"
    FORMATS = {"sarif": "findings:graph_sarif", "github": "findings:graph_github"}

    file: str | None = field(TEXT, "Another graph, which is checked on its own.", default=None)


@verb("knowledge pack", "verbs.knowledge.retrieval:pack", 'knowledge pack --text "Add sign-in to the API"')
class KnowledgePack(Verb):
    """Print the project's rules, patterns and parts that a story needs: at most 30, each with its reason."""

    MCP = "reads"

    text: str = field(PROSE, "The story.")
    level: str | None = field(Choice(*LEVELS), "Only this level, and the critical rules.", default=None)
    format: str = field(Choice("markdown", "json", "dot"), "What to print (markdown).", default="markdown")

    def view(self, terminal: bool) -> str | None:
        return None if self.format == "json" else f"pack:as_{self.format}"


@verb("knowledge search", "verbs.knowledge.retrieval:search", "knowledge search rate limit")
class KnowledgeSearch(AsTextOnTerminal):
    """List the graph's nodes that match some words, best first."""

    POSITIONAL, VIEW, MCP = "words", "knowledge:found", "reads"

    words: list[str] = field(TEXTS, "What to look for.")
    level: str | None = field(Choice(*LEVELS), "Only this level.", default=None)
    limit: int = field(WHOLE, "How many at most (20).", default=20)


@verb("knowledge show", "verbs.knowledge.handlers:show_", "knowledge show error_handling")
class KnowledgeShow(AsTextOnTerminal):
    """Print one node of the graph, with its edges and where it is declared."""

    POSITIONAL, VIEW, MCP = "node", "knowledge:shown", "reads"

    node: str = field(TEXT, "The node's id.")


@verb(
    "knowledge add",
    "verbs.knowledge.handlers:add",
    'knowledge add mail --type component --level architecture --description "Sends mail." --to uses=external_calls',
)
class KnowledgeAdd(AsTextOnTerminal):
    """Add a node to the graph, or edges to a node that it has."""

    POSITIONAL, VIEW = "node", "summaries:message"

    node: str = field(TEXT, "The node's id.")
    type: str | None = field(Choice(*TYPES), "A new node needs this.", default=None)
    level: str | None = field(Choice(*LEVELS), "A new node needs this.", default=None)
    description: str | None = field(PROSE, "A new node needs this.", default=None)
    status: str | None = field(Choice(*STATUSES), "Where it stands (current).", default=None)
    priority: str | None = field(Choice(*PRIORITIES), "A new rule needs this.", default=None)
    tag: list[str] = field(TEXTS, "A word to find it by.", default=[])
    component: str | None = field(TEXT, "The component that it belongs to.", default=None)
    path: str | None = field(TEXT, "Where its code is, from the root.", default=None)
    example: str | None = field(PROSE, "A use of it.", default=None)
    to: list[str] = field(TEXTS, "An edge from it, as RELATION=NODE.", default=[])
    from_: list[str] = field(TEXTS, "An edge to it, as RELATION=NODE.", default=[])
    note: str | None = field(PROSE, "A note on those edges.", default=None)


@verb("knowledge deprecate", "verbs.knowledge.handlers:deprecate", "knowledge deprecate sessions --by auth_tokens")
class KnowledgeDeprecate(AsTextOnTerminal):
    """Mark a node as deprecated, and name its successor."""

    POSITIONAL, VIEW = "node", "summaries:message"

    node: str = field(TEXT, "The node's id.")
    by: str | None = field(TEXT, "The node that supersedes it.", default=None)
    note: str | None = field(PROSE, "Why. It goes on the edge to the successor.", default=None)


@verb("knowledge replace", "verbs.knowledge.handlers:replace", "knowledge replace edited.dot --original copy.dot")
class KnowledgeReplace(Verb):
    """Make an edited copy the project's graph, unless it brings new errors or the graph has changed meanwhile."""

    POSITIONAL = "file"

    file: str = field(TEXT, "The edited copy, from the root.")
    original: str = field(TEXT, "A copy of the graph as it was before the edit, from the root.")
    dry_run: bool = field(FLAG, "Only list the nodes that it adds and removes, and its new errors.", default=False)


@verb("knowledge diff", "verbs.knowledge.handlers:diff", "knowledge diff main")
class KnowledgeDiff(AsTextOnTerminal):
    """Show the nodes and edges that have changed in meaning since a commit."""

    POSITIONAL, VIEW = "ref", "knowledge:changes"

    ref: str = field(TEXT, "A branch, a tag or a commit (HEAD).", default="HEAD")


@verb("knowledge debt", "verbs.knowledge.handlers:debt", "knowledge debt")
class KnowledgeDebt(AsTextOnTerminal):
    """List deprecated and legacy nodes with their successors, and nodes whose path is gone."""

    VIEW = "knowledge:debt"
