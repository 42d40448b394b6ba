"""What the runtimes for Claude Code, Codex and OpenCode share."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from maestroctl.headless.driver import keys
from maestroctl.headless.driver.contract import Job, Options, Runtime, SetAside, Unavailable, Worker, WorkerFailed
from maestroctl.headless.runtimes import grants
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import files, redaction
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project
from maestroctl.system.secret_values import is_secret

NO_LOGIN, NO_MODEL, NO_SERVICE = 401, 404, 503  # HTTP's numbers, also for a failure that came without one
_SUBJECTS = ("command", "file_path", "filePath", "url", "pattern", "query", "description")
GO_ON = "Your turn was cut off. Go on from where it stopped, and look at what is already done before you do it again."
_UNSURE = "Your turn was cut off before you began. If you have this message already, it is the same one:\n\n"


class Gone(Exception):
    """The host no longer has the conversation."""


class Hosted(Runtime):
    TITLE: ClassVar[str]
    PROGRAM: ClassVar[str]
    PACKAGE: ClassVar[str]  # in npm
    LOGIN: ClassVar[str]  # the cure for a 401
    GRANTS_MCP: ClassVar[bool] = True

    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        super().__init__(project, options, processes)
        grants.check(options.allow, self.TITLE, self.GRANTS_MCP)
        if not (program := shutil.which(self.PROGRAM)):
            hint = f"Install it with `npm install -g {self.PACKAGE}`, or choose another --runtime."
            raise Unavailable(f"{self.TITLE} is not installed: there is no `{self.PROGRAM}` on PATH", hint)
        self.program, self.env = os.path.abspath(program), dict(os.environ)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self.KEYS = (*self.KEYS, *self.keys_of_providers())

    def keys_of_providers(self) -> list[str]:
        """The variables that the person's own settings of the host take a key from."""
        raise NotImplementedError

    def secrets(self) -> list[str]:
        """The variables that the model's commands must not see."""
        own = keys.with_copies(self.KEYS)
        return [name for name in os.environ if name.isidentifier() and (name in own or is_secret(name))]

    def script(self, name: str, text: str) -> str:
        """The path of a file for the host to run. It lies outside the project, where a worker could rewrite it."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="maestro-")
        file = Path(self._scratch.name, name)
        file.write_bytes(os.fsencode(text))
        file.chmod(0o700)
        return str(file)

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def failure(self, words: str, status: int | None = None) -> Exception:
        """What to raise for an error that the host reports, by the HTTP status behind it."""
        cures = {
            NO_LOGIN: self.LOGIN,
            402: "Add credit to the account.",
            403: f"Check that the account may use this model. {self.LOGIN}",
            NO_MODEL: "Check --model, and the `model` of the step.",
            429: "Wait until the account's limit allows more, or lower --jobs.",
        }
        down = "Check the network and the model's service, and try again later."
        cure = down if (status or 0) >= 500 else cures.get(status or 0)
        if cure:
            return Unavailable(f"{self.TITLE} cannot use its model: {redaction.quoted(words)}", cure)
        return WorkerFailed(f"{self.TITLE} failed: {redaction.quoted(words)}")

    def false_start(self, words: str) -> Unavailable:
        hint = f"Check any --host-arg, and that `{self.PROGRAM}` is up to date and runs in this folder."
        return Unavailable(f"{self.TITLE} did not start: {redaction.quoted(words)}", hint)


class Conversation(Worker):
    """A worker that is one conversation with a host.

    Its memory is the host's id for it, the totals that the driver has been told, and how far its latest turn got.
    """

    def __init__(self, host: Hosted, job: Job) -> None:
        self.host = host
        self.job = job
        self.callbacks = job.callbacks
        self.grants = grants.Grants(host.options.allow, job.role, in_worktree=job.cwd != host.project.root)
        self.id: str | None = None
        self.totals: list[float] = [0, 0, 0]
        self._said: list[str] = []
        self._latest: dict[str, Json] = {}  # `said`, its messages; whether the model has `heard` the last; `reply`
        with suppress(OSError, ValueError, KeyError, TypeError):
            kept = json.loads(Path(job.memory).read_bytes())
            self.id, self.totals, self._latest = kept["id"], kept["totals"], kept.get("latest", {})

    def say(self, text: str) -> str:
        return self._hear_people(self._deliver(text))

    def resume(self, text: str) -> str:
        if not self._latest:
            return self.say(text)
        self._said = list(self._latest["said"])
        if reply := self._latest.get("reply", "").strip():
            return self._hear_people(reply)
        if not self.id:
            return self._hear_people(self._go_on("\n\n".join(self._said)))
        return self._hear_people(self._go_on(GO_ON if self._latest["heard"] else _UNSURE + self._said[-1]))

    def _hear_people(self, reply: str) -> str:
        while messages := self.callbacks.messages():
            reply = self._deliver("\n\n".join(["The person adds:", *messages]))
        return reply

    def _deliver(self, text: str) -> str:
        self._said.append(text)
        self._keep(said=list(map(redaction.recordable, self._said)), heard=False, reply="")
        return self._go_on(text)

    def turn(self, text: str) -> str:
        """Take one turn in the conversation `id`, or a new one. Raises Gone, or as `say` does."""
        raise NotImplementedError

    def hear(self, event: Json) -> None:
        """What it raises cuts the turn short."""
        raise NotImplementedError

    def take(self, event: Json) -> None:
        try:
            self.hear(event)
        except (KeyError, TypeError) as error:
            shown = redaction.quoted(json.dumps(event))
            message = f"{self.host.TITLE} sent an event in an unknown form ({error!r}): {shown}"
            raise Unavailable(message, "Bring both it and Maestro up to date.") from error

    def _go_on(self, text: str) -> str:
        if self.callbacks.money_left() == 0:
            raise out_of_money()
        try:
            reply = self.turn(text)
        except Gone:
            self.callbacks.tell("notice", f"{self.host.TITLE} no longer has the conversation, so it starts afresh")
            self.id, self.totals = None, [0, 0, 0]
            self._keep(heard=False)
            reply = self.turn("\n\n".join(self._said))
        self._keep(heard=True, reply=redaction.recordable(reply))
        return reply

    def remember(self, conversation: str | None) -> None:
        self.id = conversation
        self._keep()

    def _keep(self, **latest: Json) -> None:
        self._latest.update(latest)
        kept = {"id": self.id, "totals": self.totals, "latest": self._latest}
        files.write_durably(self.job.memory, json.dumps(kept).encode(), 0o600)

    def tell_work(self, kind: str, text: str) -> None:
        """The model's `text` or `tool` call, which shows that it has the message."""
        if not self._latest.get("heard"):
            self._keep(heard=True)
        self.callbacks.tell(kind, text)

    def spent_so_far(self, input_tokens: int, output_tokens: int, cost_usd: float | None) -> None:
        """Report what was spent, for a host that reports the totals of the whole conversation."""
        totals = [max(pair) for pair in zip(self.totals, (input_tokens, output_tokens, cost_usd or 0))]
        more_in, more_out, more_cost = (new - old for new, old in zip(totals, self.totals))
        self.totals = totals
        self.remember(self.id)
        self.callbacks.spend(int(more_in), int(more_out), None if cost_usd is None else more_cost)

    def tell_denial(self, call: str, cure: str | None) -> None:
        """`cure` is the name for --allow that covers such calls."""
        self.callbacks.tell("notice", f"denied {clip(call, 160)}: {self.grants.advice(cure)}")


class Piped(Conversation):
    """Each turn is a process, with the message on its stdin and a JSON event on each line of its stdout."""

    GONE: ClassVar[str]  # on stderr, if the host no longer has the conversation
    reply: str | None  # set by the event that ends a turn well
    error: Exception | None  # set by one that ends it badly

    def argv(self) -> list[str]:
        raise NotImplementedError

    def turn(self, text: str) -> str:
        self.reply, self.error, self._has_begun, resumes = None, None, False, bool(self.id)
        try:
            code, stderr = self.job.processes.run(self.argv(), self.job.cwd, text, self._read, self.host.env)
        except OSError as error:
            raise self.host.false_start(str(error)) from None
        if code and resumes and self.GONE in stderr:
            raise Gone
        if self.error:
            raise self.error
        if not self._has_begun:
            raise self.host.false_start(stderr or f"it exited with {code}, and printed no event")
        if self.reply is None:
            ending = f"it exited with {code} before the end of its turn"
            raise self.host.failure(": ".join([ending, *stderr.splitlines()[-1:]]))
        return self.reply

    def _read(self, line: str) -> None:
        try:
            event = json.loads(line)
        except ValueError:  # a wrapper's chatter, or the last line of a host that has died
            return
        if isinstance(event, dict) and "type" in event:
            self._has_begun = True
            self.take(event)


def out_of_money() -> SetAside:
    return SetAside("needs more than is left of --max-cost")


def described(tool: str, arguments: Json) -> str:
    """A tool call, in a line."""
    subject = next((arguments[name] for name in _SUBJECTS if name in arguments), None)
    return redaction.redact(f"{tool} {subject or json.dumps(arguments, ensure_ascii=False)}")
