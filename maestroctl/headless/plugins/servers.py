"""The project's MCP servers, and their tools as the built-in agent has them."""

from __future__ import annotations

import os
import re
import shlex
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import closest
from maestroctl.headless.chat.arguments import for_the_api
from maestroctl.headless.chat.tool import DANGEROUS, MUTATE, READ, Excerpt, Tool, ToolError
from maestroctl.headless.driver.contract import Job
from maestroctl.headless.plugins import launches, model
from maestroctl.headless.plugins.discovery import PluginFiles, read_json
from maestroctl.headless.plugins.mcp import Client, Connection, NoAnswer
from maestroctl.record import Json
from maestroctl.syntax.values import as_text, dig
from maestroctl.system import redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project.settings import setting

_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")


class McpServer(NamedTuple):
    name: str
    source: str
    argv: list[str]
    cwd: str
    env: dict[str, str]
    timeout: float
    read_only: list[str]
    launch: launches.Launch | None  # the user's own has none, since it needs no trust

    @property
    def title(self) -> str:
        return f"the MCP server `{self.name}`"


def load(plugin_files: PluginFiles) -> list[McpServer]:
    """The first of a name wins, so the config can replace or disable a plugin's."""
    owners: dict[str, Path] = {}
    servers = []
    for file, name, entry in _entries(plugin_files):
        with plugin_files.reading(file, f"the MCP server `{name}`: "):
            first = owners.setdefault(name, file)
            if first != file and first.name != CONFIG_FILE:
                raise ValueError(f"it is left out, since {plugin_files.source(first)} has one of that name")
            if first == file and dig(entry, ["disabled"]) is not True and dig(entry, ["enabled"]) is not False:
                servers.append(_server(plugin_files, file, name, _declared(entry)))
    return servers


def _entries(plugin_files: PluginFiles) -> Iterator[tuple[Path, str, Json]]:
    manifests = (plugin / "plugin.json" for plugin in plugin_files.plugins)
    for file in (plugin_files.root / CONFIG_FILE, *filter(os.path.lexists, manifests)):
        with plugin_files.reading(file):
            is_config = file.name == CONFIG_FILE
            entries = setting(plugin_files.project, "mcp", "servers") if is_config else _in_manifest(read_json(file))
            if not isinstance(entries or {}, dict):
                raise ValueError(f"`{'mcp.servers' if is_config else 'mcpServers'}` must map names to servers")
            yield from ((file, name, entry) for name, entry in (entries or {}).items())


def _in_manifest(manifest: Json) -> Json:
    for key in manifest if isinstance(manifest, dict) else ():
        if key != "mcpServers" and re.fullmatch("mcp[ _-]?servers?", key.lower()):
            raise ValueError(f"`{key}` must be spelt `mcpServers`")
    return dig(manifest, ["mcpServers"])


def _declared(entry: Json) -> model.Server:
    """Other clients have keys of their own. Only one that is nearly ours is taken for a slip."""
    if isinstance(entry, dict):
        if "url" in entry or entry.get("type", "stdio") not in ("stdio", "local"):
            raise ValueError("only a server with a `command`, which speaks on stdio, is supported")
        entry = {key: value for key, value in entry.items() if key != "enabled" and closest(key, model.Server.FIELDS)}
    return model.checked(model.Server, entry)


def _server(plugin_files: PluginFiles, file: Path, name: str, declared: model.Server) -> McpServer:
    home = file.parent
    inherited = {**launches.environment(home, plugin_files.root), "CLAUDE_PLUGIN_ROOT": str(home)}

    def value(found: re.Match[str]) -> str:
        known = inherited.get(found[1], launches.granted(found[1]))
        if known is None and found[2] is None:
            raise ValueError(f"the variable `{found[1]}` is not set")
        return known or found[2] or ""

    fill = partial(_VARIABLE.sub, value)
    argv = launches.argv(map(fill, [declared.command, *declared.args]), home)
    added = {variable: fill(text) for variable, text in declared.env.items()}
    cwd = str(plugin_files.root / fill(declared.cwd))
    owner, plugin = (f"mcp.servers.{name}", None) if file.name == CONFIG_FILE else (plugin_files.source(home), home)
    to_trust = launches.Launch(owner, plugin, _shown(name, declared), ascii(declared.dump()), argv, added, cwd)
    env, source = {**inherited, **added}, plugin_files.source(file)
    launch = None if plugin_files.is_the_users(file) else to_trust
    return McpServer(name, source, argv, cwd, env, declared.timeout, declared.read_only, launch)


def _shown(name: str, declared: model.Server) -> str:
    variables = [f"{variable}={shlex.quote(text)}" for variable, text in declared.env.items()]
    command = " ".join([*variables, shlex.join([declared.command, *declared.args])])
    where = "" if declared.cwd == "." else f", in {shlex.quote(declared.cwd)}"
    return f"the MCP server `{name}` runs: {command}{where}"


def start(servers: list[McpServer], processes: ProcessTree, tell: Callable[[str], None], taken: set[str]) -> list[Tool]:
    """All at once. No tool gets a name that is `taken`."""
    with ThreadPoolExecutor(len(servers) + 1) as pool:
        started = [pool.submit(_connect, server, processes) for server in servers]
    tools, names = [], set(taken)
    for server, outcome in zip(servers, started):
        try:
            client, listed = outcome.result()
        except NoAnswer as failure:
            tell(redaction.redact(f"{server.source}: {server.title} {failure}"))
            continue
        for described in listed:
            tools.append(_tool(server, client, described, _free_name(f"{server.name}__{described['name']}", names)))
            names.add(tools[-1].name)
    return tools


def _connect(server: McpServer, processes: ProcessTree) -> tuple[Client, list[dict[str, Json]]]:
    try:
        connection = Connection(processes, server.argv, server.cwd, server.env)
    except (OSError, ValueError) as error:
        raise NoAnswer(f"could not be started: {error}") from None
    client = Client(connection, server.timeout)
    try:
        if not client.greet():
            raise NoAnswer("has no tools")
        return client, client.tools()
    except NoAnswer:
        connection.close()
        raise


def _free_name(wanted: str, taken: set[str]) -> str:
    name = re.sub("[^A-Za-z0-9_-]", "_", wanted)
    while len(name) > model.MAX_NAME or name in taken:
        name = f"{name[: model.MAX_NAME - 9]}_{zlib.crc32(ascii((wanted, name)).encode()):08x}"
    return name


def _tool(server: McpServer, client: Client, described: dict[str, Json], name: str) -> Tool:
    def run(job: Job, given: dict[str, Json]) -> str:
        try:
            text, failed = client.call(described["name"], given)
        except NoAnswer as failure:
            raise ToolError(f"{server.title} {failure}") from None
        if failed:
            raise ToolError(str(Excerpt(text)) or f"{name} failed")
        return str(Excerpt(text))

    schema = described.get("inputSchema")
    parameters = for_the_api(schema if isinstance(schema, dict) else {})
    return Tool(name, as_text(described.get("description")), parameters, _risk(server, described), run)


def _risk(server: McpServer, described: dict[str, Json]) -> str:
    """A server's own hints can raise it, and never lower it."""
    if described["name"] in server.read_only:
        return READ
    return DANGEROUS if dig(described, ["annotations", "destructiveHint"]) else MUTATE
