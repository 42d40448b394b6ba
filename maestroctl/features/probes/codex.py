"""Codex keeps one `rollout-*.jsonl` for each thread, in a folder for the day on which it began."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator

from maestroctl.features.probes import records
from maestroctl.features.probes.records import Turn, Worker, text_at
from maestroctl.record import Json
from maestroctl.syntax.values import dig

_SIGNS_OF_A_FORK = ("forked_from_id", "subagent_history_start_ordinal")


class Codex(records.Recorder):
    TITLE, MARKER, SKILL_MARK = "Codex", "CODEX_THREAD_ID", "$"
    ADVICE = "A `model` or `model_reasoning_effort` in the role's file, in .codex/agents/, overrides the route."

    def running_version(self) -> str | None:
        return os.environ.get("CODEX_VERSION")

    def transcripts(self, conversation: str) -> Iterator[Path]:
        return _sessions().glob(f"*/*/*/rollout-*-{conversation}.jsonl")

    def workers(self, conversation: str, since: float) -> Iterator[Worker]:
        for day in records.newer(_sessions().glob("*/*/*"), since):
            for file in records.newer(day.glob("rollout-*.jsonl"), since):
                entries = records.entries(file)
                first = next(entries, {})
                if first.get("type") == "session_meta" and dig(first, ["payload", "parent_thread_id"]) == conversation:
                    yield _worker(first["payload"], list(entries), records.fits(file))


def _sessions() -> Path:
    return records.home("CODEX_HOME", "~/.codex") / "sessions"


def _worker(meta: dict[str, Json], entries: list[dict[str, Json]], is_whole: bool) -> Worker:
    """The newer `spawn_agent` has its message encrypted, and names the task. The older gives it no name."""

    def payloads(kind: str) -> list[Json]:
        return [entry.get("payload") for entry in entries if entry.get("type") == kind]

    items = payloads("response_item")
    told = [records.words_of(item.get("content")) for item in items if text_at(item, "role") == "user"]
    return Worker(
        task=text_at(meta, "agent_path") or "\n".join(told),
        role=text_at(meta, "agent_role"),
        version=text_at(meta, "cli_version"),
        is_fresh=all(meta.get(sign) is None for sign in _SIGNS_OF_A_FORK) and not payloads("session_meta"),
        turns=[Turn(text_at(context, "model"), text_at(context, "effort")) for context in payloads("turn_context")],
        has_answered=any(text_at(item, "role") == "assistant" for item in items),
        is_whole=is_whole,
    )
