"""The keys of a tool's file and of `plugin.json`."""

from __future__ import annotations

from maestroctl.core.workflow.findings import Findings, Source
from maestroctl.core.workflow.read import Reader
from maestroctl.headless.chat.tool import DANGEROUS, RISKS
from maestroctl.record import (
    FLAG,
    OBJECT,
    TEXT,
    TEXTS,
    Choice,
    Json,
    ListOf,
    MapOf,
    Nested,
    Number,
    R,
    Record,
    Text,
    field,
)
from maestroctl.syntax import jsontext, yaml

MAX_NAME = 64  # of a tool, in the chat API
_NAME = Text(pattern=f"[A-Za-z0-9_-]{{1,{MAX_NAME}}}", expected=f"at most {MAX_NAME} letters, digits, `_` and `-`")
_VARIABLE = Text(pattern="[A-Za-z_][A-Za-z0-9_]*", expected="the name of a variable")
_SECONDS = Number(whole=False, least=0.1, most=1_000_000)


class Tool(Record):
    """A program that the built-in agent can call. It reads the arguments as JSON on stdin, and prints the result."""

    name: str = field(_NAME, "What the model and `--allow` call it.")
    description: str = field(TEXT, "For the model: what it does, and when to call it.")
    parameters: dict[str, Json] = field(OBJECT, "A JSON Schema of the arguments.", default={})
    run: list[str] = field(ListOf(TEXT, filled=True), "The program and its arguments. `./FILE` may be the plugin's.")
    risk: str = field(Choice(*RISKS), "Only `read` needs no approval.", default=DANGEROUS)
    env: list[str] = field(ListOf(_VARIABLE), "The variables with a secret's name that it is given.", default=[])
    timeout: float = field(_SECONDS, "Seconds for a call.", default=60)


class Server(Record):
    """An MCP server that speaks on stdin and stdout. Its texts may hold `${VARIABLE}` and `${VARIABLE:-default}`."""

    command: str = field(TEXT, "The program.")
    args: list[str] = field(TEXTS, "Its arguments. `./FILE` may be the plugin's.", default=[])
    env: dict[str, str] = field(MapOf(TEXT, key=_VARIABLE), "More variables. Secrets come only by these.", default={})
    cwd: str = field(TEXT, "Its folder, from the project's root.", default=".")
    timeout: float = field(_SECONDS, "Seconds for each answer.", default=60)
    read_only: list[str] = field(TEXTS, "Its tools that need no approval, by its own names for them.", default=[])
    disabled: bool = field(FLAG, "Do not start it.", default=False)


class Plugin(Record):
    """A plugin's `plugin.json`. Other programs have such files too, so any other key is left alone."""

    mcpServers: dict[str, Server] = field(MapOf(Nested(Server)), "Its MCP servers, by name.", default={})


def checked(cls: type[R], value: Json) -> R:
    """Read a value as a record. Raises ValueError, with all that is wrong."""
    source, findings = Source("", jsontext.encode(value)), Findings()
    record: R = Reader(source, findings).record(cls, yaml.parse(source.text), f"a {cls.__name__.lower()}")
    if findings.errors:
        raise ValueError(", and ".join(finding.message for finding in findings.in_order()))
    return record
