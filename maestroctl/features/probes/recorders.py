"""Where each host keeps the records of its subagents, and how they are read."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from maestroctl.features.install import host_settings
from maestroctl.features.probes import records
from maestroctl.features.probes.records import Turn, Worker, text_at
from maestroctl.record import Json
from maestroctl.syntax.values import dig

_OWN_WORDS = "<synthetic>"  # the model of a message that the host made up, such as an API's error
_SIGNS_OF_A_FORK = ("forked_from_id", "subagent_history_start_ordinal")


class ClaudeCode(records.Recorder):
    """It keeps each subagent's transcript in a folder of its conversation, beside a note of its type."""

    TITLE, MARKER, SKILL_MARK = "Claude Code", "CLAUDE_CODE_SESSION_ID", "/"
    ADVICE = "Its subagents take a family as their model, such as `sonnet`, and no full name."
    OVERRIDES = r"CLAUDE_CODE_(SUBAGENT_MODEL.*|EFFORT_LEVEL|USE_.*)|ANTHROPIC_(.*MODEL|BASE_URL)"

    def settings(self) -> list[Json]:
        return _without(host_settings.of_claude(self.host.project), "permissions", "feedbackSurveyState")

    def running_version(self) -> str | None:
        found = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
        return ".".join(found.groups()) if found else None

    def transcripts(self, conversation: str) -> Iterator[Path]:
        return _projects().glob(f"*/{conversation}.jsonl")

    def workers(self, conversation: str, since: float) -> Iterator[Worker]:
        return map(_claude_worker, records.newer(_projects().glob(f"*/{conversation}/subagents/agent-*.jsonl"), since))

    def is_model(self, recorded: str, wanted: str) -> bool:
        """The API answers with a full name, perhaps dated, where a family was asked for."""
        is_family = wanted.isalpha() and f"claude-{wanted}-" in recorded
        return is_family or wanted in (recorded, re.sub(r"-\d{8}$", "", recorded))


def _without(settings: dict[Path, Json], *keys: str) -> list[Json]:
    kept = ({key: value for key, value in each.items() if key not in keys} for each in settings.values())
    return [each for each in kept if each]


def _projects() -> Path:
    return host_settings.claude_home() / "projects"


def _claude_worker(file: Path) -> Worker:
    entries = list(records.entries(file))
    spoken = [entry for entry in entries if entry.get("type") in ("user", "assistant", "fork-context-ref")]
    told = [entry for entry in spoken if entry["type"] == "user"]
    answers = [entry for entry in spoken if entry["type"] == "assistant"]
    turns = [Turn(text_at(answer, "message", "model"), text_at(answer, "effort")) for answer in answers]
    turns = [turn for turn in turns if turn.model != _OWN_WORDS]
    return Worker(
        task=records.words_of(dig(told[0], ["message", "content"])) if told else "",
        role=text_at(next(records.entries(file.with_suffix(".meta.json")), None), "agentType"),
        version=text_at(told[0], "version") if told else None,
        is_fresh=spoken[:1] == told[:1],
        turns=turns,
        has_answered=bool(turns),
        is_whole=records.fits(file),
    )


class Codex(records.Recorder):
    """It keeps one `rollout-*.jsonl` for each thread, in a folder for the day on which it began."""

    TITLE, MARKER, SKILL_MARK = "Codex", "CODEX_THREAD_ID", "$"
    ADVICE = "A `model` or `model_reasoning_effort` in the role's file, in .codex/agents/, overrides the route."
    OVERRIDES = r"OPENAI_BASE_URL"

    def settings(self) -> list[Json]:
        return _without(host_settings.of_codex(self.host.project), "projects", "notice", "tui")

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
                    yield _codex_worker(first["payload"], list(entries), records.fits(file))


def _sessions() -> Path:
    return host_settings.codex_home() / "sessions"


def _codex_worker(meta: dict[str, Json], entries: list[dict[str, Json]], is_whole: bool) -> Worker:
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
