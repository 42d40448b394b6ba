"""The simple commands in a shell script, as far as they can be told without running it.

It follows quotes, redirections, here-documents, `cd`, plain variables and `sh -c`. `shlex` would not tell a quoted `>`
from a redirection, nor a here-document's text from commands.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_TOKEN = re.compile(
    rf"""[ \t\r]+|\\\n|\#[^\n]*
    |(?P<redirection>(?:\d*|&)(?:>[>|&]?|<<[<-]?|<[>&]?))
    |(?P<end>[\n;&|()`])
    |(?P<word>(?:{_QUOTED}|[^ \t\r\n;&|()`<>'"\\])+)""",
    re.DOTALL | re.VERBOSE,
)
_VARIABLE = r"\$(\w+)|\$\{(\w+)\}"
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_LEADERS = {"!", "{", "do", "elif", "else", "if", "then", "until", "while"}
_LEADERS |= {"command", "env", "exec", "export", "nohup", "sudo", "time"}
_SHELLS = ("sh", "bash", "zsh", "dash")
_ENGINES = ("maestroctl.py", "maestroctl", "maestro")
_STARTERS = ("nice", "pipx", "python", "timeout", "uv", "xargs", *_SHELLS)  # how their names begin


class SimpleCommand:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []  # the files that it is redirected to
        self.stdin = ""  # its here-document
        self.folder = ""

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


def commands(script: str, folder: str) -> Iterator[SimpleCommand]:
    variables = {"PWD": folder}
    outer: list[str] = []  # the folders that subshells were entered from
    for command, end in _split(script):
        _expand(command, variables)
        command.folder = variables["PWD"]
        yield command
        if command.program in ("cd", "pushd"):
            variables["PWD"] = os.path.join(command.folder, command.words[-1])
        elif command.program == "for" and len(command.words) > 3:
            variables[command.words[1]] = command.words[3]  # its first value stands for them all
        elif command.program in _SHELLS and len(command.words) > 2 and re.fullmatch(r"-\w*c", command.words[1]):
            yield from commands(command.words[2], command.folder)
        if end == "(":
            outer.append(variables["PWD"])
        elif end == ")" and outer:
            variables["PWD"] = outer.pop()


def engine_calls(script: str, folder: str) -> Iterator[tuple[list[str], str]]:
    """The arguments of each call of the engine, and the folder that it is made in."""
    for command in commands(script, folder):
        places = [place for place, word in enumerate(command.words) if os.path.basename(word) in _ENGINES]
        if places and (places[0] == 0 or command.program.startswith(_STARTERS)):
            yield command.words[places[0] + 1 :], command.folder


def _split(script: str) -> list[tuple[SimpleCommand, str]]:
    """Each command with its words as they are written, and the mark that ends it."""
    found, command, redirection, at = [], SimpleCommand(), "", 0
    documents: list[tuple[SimpleCommand, str]] = []  # they begin on the next line
    while token := _TOKEN.match(script, at):
        at = token.end()
        if token["redirection"]:
            redirection = token["redirection"]
        elif word := token["word"]:
            if redirection.endswith(("<<", "<<-")) and "<<<" not in redirection:
                documents.append((command, _unquoted(word, {})))
            elif ">" in redirection or not redirection:
                (command.outputs if redirection else command.words).append(word)
            redirection = ""
        elif token["end"]:
            found.append((command, token["end"]))
            command = SimpleCommand()
            while documents and token["end"] == "\n":
                reader, delimiter = documents.pop(0)
                last = re.compile(rf"^\t*{re.escape(delimiter)}\r?$|\Z", re.MULTILINE).search(script, at)
                assert last
                reader.stdin, at = script[at : last.start()], last.end()
    return [*found, (command, "")]


def _expand(command: SimpleCommand, variables: dict[str, str]) -> None:
    """Expand a command's variables. Also take in its assignments, and drop all that comes before the program."""
    words = [_unquoted(word, variables) for word in command.words]
    command.outputs = [_unquoted(word, variables) for word in command.outputs]
    while words and ((assignment := _ASSIGNMENT.fullmatch(words[0])) or words[0] in _LEADERS):
        if assignment:
            variables[assignment[1]] = assignment[2]
        del words[0]
    command.words = words


def _unquoted(word: str, variables: dict[str, str]) -> str:
    def plain(part: re.Match[str]) -> str:
        text = part[0]
        if text[0] == '"':
            return re.sub(rf'\\[$`"\\]|{_VARIABLE}', plain, text[1:-1])
        if text[0] == "$":
            return variables.get(part[1] or part[2], text)
        return text[1:-1] if text[0] == "'" else text[1:]

    return re.sub(f"{_QUOTED}|{_VARIABLE}", plain, word, flags=re.DOTALL)
