"""The verbs for a first look and for setting a project up."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, Choice, ListOf, field
from maestroctl.verbs.registry import AsText, AsTextOnTerminal, Verb, verb

HOST_NAMES = ListOf(Choice("claude-code", "codex", "cursor", "opencode"))
CI = Choice("github")
_ALSO = "Also `a,b`, or `all`."


@verb("demo", "frontends.cli.demo:demo", "demo")
class Demo(Verb):
    """Watch careless workers get caught, and a commit get its proof. Needs no key or network."""

    VIEW = "summaries:message"


class Choosing(AsText):
    """A verb that changes what is installed."""

    POSITIONAL = "hosts"

    dry_run: bool = field(FLAG, "Say what would change, and change nothing.", default=False)


@verb("install", "verbs.setup.install:install", "install claude-code codex --hooks")
class Install(Choosing):
    """Put the engine, workflows, skills and roles into the project, or update them. Keeps your edits."""

    VIEW = "setup:install"

    hosts: list[str] = field(
        HOST_NAMES, "claude-code, codex, cursor, opencode. Detected, if none ever was named.", default=[]
    )
    pack: list[str] = field(TEXTS, f"Add a pack to the default ones. {_ALSO}", default=[])
    stack: list[str] = field(TEXTS, f"Add a stack. {_ALSO} Default: those that the project has.", default=[])
    hooks: bool = field(FLAG, "Wire the hooks that keep a run going and guard its ledger.", default=False)
    mcp: bool = field(FLAG, "Register the MCP server.", default=False)
    ci: str | None = field(CI, "Write GitHub Actions that check pull requests and drive runs.", default=None)
    replace_classic: bool = field(FLAG, "Back up classic files whose names clash, and install ours.", default=False)
    downgrade: bool = field(FLAG, "Install even over a newer version.", default=False)


@verb("uninstall", "verbs.setup.install:uninstall", "uninstall --dry-run")
class Uninstall(Choosing):
    """Remove what `install` laid down, or only the parts named. Keeps your edits, runs and memory."""

    VIEW = "setup:uninstall"

    hosts: list[str] = field(HOST_NAMES, "Only these hosts.", default=[])
    pack: list[str] = field(TEXTS, f"Only this pack. {_ALSO}", default=[])
    stack: list[str] = field(TEXTS, f"Only this stack. {_ALSO}", default=[])
    hooks: bool = field(FLAG, "Only the hooks' wiring.", default=False)
    mcp: bool = field(FLAG, "Only the MCP server's entry.", default=False)
    ci: str | None = field(CI, "Only the workflows of this CI.", default=None)


@verb("detect-stack", "verbs.setup.stacks:detect", "detect-stack --write")
class DetectStack(AsTextOnTerminal):
    """Read each repository's manifests, and propose its stacks and commands."""

    VIEW = "setup:detected"

    repo: str | None = field(TEXT, "Only this repository.", default=None)
    write: bool = field(FLAG, "Add what is missing to maestro.config.yaml. Changes no value there.", default=False)


@verb("completion", "frontends.cli.completion:completion", "completion bash")
class Completion(Verb):
    """Print the script with which a shell completes `maestroctl` and `./maestro`."""

    POSITIONAL = "shell"
    VIEW = "summaries:lines"

    shell: str = field(Choice("bash", "zsh", "fish"), "Your shell.")
    line: str | None = field(TEXT, "For that script: print what may end this command line.", default=None)
    word: str = field(TEXT, "For bash's script: the end of the line, which bash will replace.", default="")


@verb("mcp", "frontends.mcp.server:serve", "mcp")
class Mcp(Verb):
    """Serve the verbs as Model Context Protocol tools, on stdin and stdout."""


@verb("doctor", "verbs.setup.doctor:doctor", "doctor")
class Doctor(AsText):
    """Check Python, git, the hosts, the install and the workflows, with a cure for each finding."""

    VIEW = "setup:doctor"

    routes: bool = field(FLAG, "Instead, check the packs' model routes in the host's records.", default=False)
    probe: bool = field(FLAG, "As --routes, but begin afresh: print the subagents to start, as JSON.", default=False)

    def view(self, terminal: bool) -> str | None:
        return None if self.json or self.probe else "setup:routes" if self.routes else self.VIEW
