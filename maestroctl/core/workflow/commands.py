"""The commands of a node, and which part of a `run` a shell reads as code."""

from __future__ import annotations

from maestroctl.core.workflow.model import Agent, Check, Node, Poll, Script, Wait
from maestroctl.syntax import CURLY_QUOTES, ODD_SPACES, regex

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "csh", "tcsh", "fish")
_OPTIONS_WITH_A_VALUE = ("--rcfile", "--init-file")


def commands_of(node: Node) -> list[Script | Check | Poll]:
    if isinstance(node, Script):
        return [node]
    if isinstance(node, Wait) and node.until:
        return [node.until]
    return list(node.check) if isinstance(node, Agent) else []


def shell_text(run: str | list[str]) -> str | None:
    """A string `run`, or what follows `-c` in an argv. The shell may stand behind a wrapper such as `env`."""
    if isinstance(run, str):
        return run
    for position, word in enumerate(run):
        if word.rpartition("/")[2] in _SHELLS and (text := _command_of(run[position + 1 :])) is not None:
            return text
    return None


def lookalike_in(command: str) -> str:
    """The first curly quote or odd space that is outside straight quotes and comments. Empty if there is none."""
    tokens = regex(rf"""\\.|'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?|(?<!\S)#.*|([{CURLY_QUOTES}{ODD_SPACES}])""")
    return next(filter(None, tokens.findall(command)), "")


def _command_of(arguments: list[str]) -> str | None:
    """A shell takes its first operand as the command, if any option before it has a `c`."""
    has_c = False
    words = iter(arguments)
    for word in words:
        if not word.startswith(("-", "+")):
            return word if has_c else None
        short = not word.startswith("--")
        has_c = has_c or (short and "c" in word) or word == "--command"
        if word in _OPTIONS_WITH_A_VALUE or (short and word.endswith(("o", "O"))):
            next(words, None)
    return None
