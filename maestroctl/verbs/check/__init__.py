"""The verbs for authors and for CI."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, Choice, Number, field
from maestroctl.verbs.registry import AsText, AsTextOnTerminal, Verb, verb


class Validating(Verb):
    """A verb that reports findings."""

    JSON_WHEN_PIPED = True
    FORMATS = {"sarif": "findings:sarif", "github": "findings:github"}

    format: str = field(Choice("text", "json", "sarif", "github"), "How to report the findings (text).", default="text")
    strict: bool = field(FLAG, "Fail on warnings too.", default=False)

    def view(self, terminal: bool) -> str | None:
        return super().view(terminal) if self.format == "text" else self.FORMATS.get(self.format)


@verb("validate", "verbs.check.validate:validate", "validate .maestro/workflows")
class Validate(Validating):
    """Check workflows, and report every finding with its position."""

    POSITIONAL = "paths"
    VIEW = "summaries:validate"
    MCP = "reads"

    paths: list[str] = field(TEXTS, "Files, folders or bare names. The project's workflows, if none.", default=[])
    changed: bool = field(FLAG, "The files named have changed: check the workflows that use them.", default=False)


@verb("graph", "verbs.check.graph:graph", "graph fix --format mermaid")
class Graph(Verb):
    """Print a workflow's nodes and edges, as JSON or as a drawing."""

    POSITIONAL = "workflow"
    MCP = "reads"

    workflow: str | None = field(TEXT, "A file or a bare name. Not needed with --slug.", default=None)
    format: str = field(Choice("json", "mermaid", "dot"), "What to print (json).", default="json")
    slug: str | None = field(TEXT, "Show this run's pinned workflow, with each step's status.", default=None)
    expand: bool = field(FLAG, "Open every subworkflow and parallel step.", default=False)

    def view(self, terminal: bool) -> str | None:
        return None if self.format == "json" else f"{self.format}:source"


@verb("test", "verbs.check.test:test", "test .maestro/workflows --require-coverage")
class Test(AsText):
    """Play the cases of *.test.yaml files through the engine, in memory."""

    POSITIONAL = "paths"
    VIEW = "tests:report"
    MCP, SHELL_ONLY = "reads", (*Verb.SHELL_ONLY, "junit")

    paths: list[str] = field(TEXTS, "Test files, folders or workflows. The project's workflows, if none.", default=[])
    require_coverage: bool = field(FLAG, "Fail if no case takes some route or option.", default=False)
    junit: str | None = field(TEXT, "Also write a JUnit XML report to this file.", default=None)


@verb("check-tasks", "verbs.check.tasks:check_tasks", "check-tasks plan.json --files target_files")
class CheckTasks(Verb):
    """Check a planned list of tasks: their ids, their `depends_on`, and the paths that each may edit."""

    POSITIONAL = "file"

    file: str | None = field(TEXT, "A JSON file. Stdin, if left out.", default=None)
    key: str = field(TEXT, "Where the list is, if the JSON is an object (tasks). It may have dots.", default="tasks")
    files: str = field(TEXT, "The key of a task that holds its paths (files).", default="files")
    serial: bool = field(FLAG, "The tasks are done one by one, so they may share paths.", default=False)


@verb("check-findings", "verbs.check.findings:check_findings", "check-findings review.json --base main")
class CheckFindings(Verb):
    """Check a reviewer's findings: that each is well formed, and names a real place in the diff."""

    POSITIONAL = "file"

    file: str | None = field(TEXT, "A JSON file with the list, or with `findings`. Stdin, if left out.", default=None)
    base: str | None = field(TEXT, "The diff is from this commit (HEAD) to the working files here.", default=None)
    diff: str | None = field(TEXT, "Or it is in this file, as `git diff` printed it.", default=None)


@verb("verify", "verbs.check.verify:verify", "verify --commit HEAD --require approval.approve")
class Verify(AsTextOnTerminal):
    """Audit a run: replay its history, and check its approvals, its policies and the code that it saw."""

    VIEW = "history:verify"
    MCP, SHELL_ONLY = "reads", (*Verb.SHELL_ONLY, "format", "signers", "quorum")

    slug: str | None = field(TEXT, "The run's name.", default=None)
    all: bool = field(FLAG, "Every run of the project.", default=False)
    require: list[str] = field(TEXTS, "Fail without this: `done`, GATE.OPTION, or a step that succeeded.", default=[])
    commit: list[str] = field(
        TEXTS, "Fail unless the run saw this code: REV, or REPOSITORY=REV. With no --slug, finds the run.", default=[]
    )
    signers: str | None = field(
        TEXT, "Fail without good signatures by those in this allowed-signers file.", default=None
    )
    quorum: int | None = field(Number(whole=True, least=1), "How many of them must have signed (1).", default=None)
    format: str | None = field(
        Choice("text", "json", "markdown"), "`markdown` is a page for a pull request.", default=None
    )

    def view(self, terminal: bool) -> str | None:
        views = {"text": self.VIEW, "json": None, "markdown": "proof:markdown"}
        return views[self.format] if self.format else super().view(terminal)
