"""Claude Code keeps each subagent's transcript in a folder of its conversation, beside a note of its type."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from maestroctl.features.probes import records
from maestroctl.features.probes.records import Turn, Worker, text_at
from maestroctl.syntax.values import dig

_OWN_WORDS = "<synthetic>"  # the model of a message that the host made up, such as an API's error


class ClaudeCode(records.Recorder):
    TITLE, MARKER, SKILL_MARK = "Claude Code", "CLAUDE_CODE_SESSION_ID", "/"
    ADVICE = "Its subagents take a family as their model, such as `sonnet`, and no full name."

    def running_version(self) -> str | None:
        found = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
        return ".".join(found.groups()) if found else None

    def transcripts(self, conversation: str) -> Iterator[Path]:
        return _projects().glob(f"*/{conversation}.jsonl")

    def workers(self, conversation: str, since: float) -> Iterator[Worker]:
        return map(_worker, records.newer(_projects().glob(f"*/{conversation}/subagents/agent-*.jsonl"), since))

    def is_model(self, recorded: str, wanted: str) -> bool:
        """The API answers with a full name, perhaps dated, where a family was asked for."""
        is_family = wanted.isalpha() and f"claude-{wanted}-" in recorded
        return is_family or wanted in (recorded, re.sub(r"-\d{8}$", "", recorded))


def _projects() -> Path:
    return records.home("CLAUDE_CONFIG_DIR", "~/.claude") / "projects"


def _worker(file: Path) -> Worker:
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
