"""The hook before a tool: deny direct edits to a ledger, and note the leads that the engine cannot see for itself."""

from __future__ import annotations

import os

from maestroctl.frontends.hooks import host
from maestroctl.system.project import TRACKED_RUNS, leads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.record import Json

_SHELLS = ("Bash", "Monitor", "PowerShell", "Shell")
_EDITORS = ("Edit", "MultiEdit", "Write", "StrReplace", "Delete")
_MCP_PREFIXES = (host.MCP_PREFIX, "MCP:")  # Cursor's does not name the server


def main(root: str) -> None:
    host.answer(root, _decide)


def _decide(event: host.Event) -> Json:
    tool, given = event.fields["tool_name"], event.fields["tool_input"]
    for prefix in _MCP_PREFIXES:
        if tool.startswith(prefix):
            return _note_lead(event, tool[len(prefix) :], given)
    folder = os.path.join(event.fields.get("cwd") or event.project.root, given.get("working_directory") or "")
    subject = given.get("file_path") or given.get("path") or given.get("command") or ""
    may_be_about_runs = all(name in f"{folder} {subject}" for name in TRACKED_RUNS.split("/"))
    if may_be_about_runs and (written := _ledgers_written(tool, subject, folder)):
        return event.deny(_refusal(event.project.relative(written[0])))
    if (
        event.from_cursor and tool in _SHELLS and ("--slug" in subject or " begin" in subject)
    ):  # its shell has no marker
        for verb, arguments in _engine_calls(subject, folder):
            _note_lead(event, verb, arguments)
    return None


def _ledgers_written(tool: str, subject: str, folder: str) -> list[str]:
    from maestroctl.frontends.hooks import ledgers, shell

    if tool in _SHELLS:
        return [path for command in shell.commands(subject, folder) for path in ledgers.written_by(command)]
    if tool == "apply_patch":
        return ledgers.among(ledgers.patched(subject), folder)
    return ledgers.among([subject], folder) if tool in _EDITORS else []


def _refusal(ledger: str) -> str:
    return (
        f"{ledger} is a Maestro ledger, and only the engine writes it: an edit breaks its checksum and halts the run. "
        "Answer a step with its `reply`. To go back, or to mend a damaged ledger, ask the person about `reset` or "
        f"`repair`. `{' '.join(host.ENGINE)} --help` lists the verbs."
    )


def _engine_calls(script: str, folder: str) -> Iterator[tuple[str, dict[str, Json]]]:
    """Each verb that follows the engine's name, with the flags that say who leads."""
    from maestroctl.frontends.hooks import shell

    for arguments, _ in shell.engine_calls(script, folder):
        words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        after = dict(zip(words, words[1:]))
        verb = "".join(words[2:3] if words[:1] == ["--root"] else words[:1])
        yield verb, {"slug": after.get("--slug"), "peek": "--peek" in words, "serial": "--serial" in words}


def _note_lead(event: host.Event, name: str, arguments: dict[str, Json]) -> None:
    from maestroctl.core.run.state import is_slug
    from maestroctl.verbs import registry

    verb, slug = registry.find(name.replace("_", "-")), arguments.get("slug")
    serves = verb and issubclass(verb, registry.Serving) and not arguments.get("peek")
    if name == "begin" and event.conversation:
        leads.expect(event.project, event.conversation)
    elif serves and event.conversation and isinstance(slug, str) and is_slug(slug):
        leads.note(event.project, [event.conversation], slug, serial=bool(arguments.get("serial")))
