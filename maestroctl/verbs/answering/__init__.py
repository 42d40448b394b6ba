"""`notify` calls a person, and with `answer` they answer for themself. `waiting` records what they say."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, field
from maestroctl.verbs.registry import Verb, verb


@verb("answer", "frontends.cli.answer:answer", "answer crash")
class Answer(Verb):
    """Show the person what waits for them, with the files or the diff, and ask for their own answer."""

    FOR_A_PERSON = True
    MCP = "writes"
    POSITIONAL = "slug"
    PRINTS_TEXT = True
    SHELL_ONLY = (*Verb.SHELL_ONLY, "sign", "key")

    slug: str | None = field(TEXT, "The run's name. At a terminal, any run if left out.", default=None)
    step: str | None = field(TEXT, "The step, if several wait.", default=None)
    sign: bool = field(FLAG, "Sign each choice with the SSH key that git signs with.", default=False)
    key: str | None = field(TEXT, "Sign with the SSH key in this file.", default=None)
    serial: bool = field(FLAG, "Over MCP, which returns the next action: serve only one worker.", default=False)
    terse: bool = field(FLAG, "Over MCP: return only what a lead acts on, with prompts in files.", default=False)


@verb("notify", "frontends.notify:notify", "notify --test")
class Notify(Verb):
    """Give the config's `notify` command all that it has not been told yet, and wait until that is done."""

    slug: str | None = field(TEXT, "The run's name. Every run, if left out.", default=None)
    test: bool = field(FLAG, "Send it a test message, and nothing else.", default=False)
