"""`notify`: give the config's command each occasion that it has not been told of.

The engine starts this verb as a process of its own (`system/project/outbox.py`), so no call waits for the command.
"""

from __future__ import annotations

import os
import shlex
import tempfile
from typing import NamedTuple

from maestroctl.core.run import occasions
from maestroctl.core.run.state import DONE, ROOT
from maestroctl.errors import Setup
from maestroctl.headless.driver import keys
from maestroctl.headless.plugins import launches
from maestroctl.record import Json
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import is_number
from maestroctl.system import files, lock, now
from maestroctl.system.processes import logged
from maestroctl.system.project import Project, outbox, settings, trust, variables
from maestroctl.system.project.store import RunStore, slugs, task_ids
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.answering import Notify
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import needs

KEY, LOG = "notify", "notify.log"
TIMEOUT, MAX_TIMEOUT = 30, 600
_MAX_REMEMBERED = 1000  # occasions of one run
_MAX_LOG_BYTES = 2**20
_OUTPUT_BYTES = 2000  # of a failed command, for the log


class Notifier(NamedTuple):
    argv: list[str]
    timeout: float
    code: trust.Code

    def send(self, project: Project, message: dict[str, Json]) -> str | None:
        """Run the command, and say how it failed, if it did."""
        inherited = {name: value for name, value in os.environ.items() if not keys.holds_model_key(name)}
        env = {**variables.of_project(project), "PYTHONDONTWRITEBYTECODE": "1"}  # which would change what was trusted
        with tempfile.TemporaryDirectory(prefix="maestro-") as folder:
            given, log = f"{folder}/message.json", f"{folder}/log"
            files.write_whole(given, f"{jsontext.encode(Secrets().redact_json(message))}\n".encode(errors="replace"))
            argv = ["sh", "-c", 'exec "$@" < "$0"', given, *self.argv]
            fault = logged.run_logged(argv, project.root, log, self.timeout, env, base_env=inherited)
            said = Secrets().redact("\n".join(logged.last_lines(log, _OUTPUT_BYTES))).strip()
        return f"{fault}: {said}" if fault and said else fault


def configured(project: Project) -> Notifier | None:
    """Raises Setup if the config cannot be read, or its `notify` is no command."""
    value = settings.setting(project, KEY) if project.may_notify() else None
    if value is None:
        return None
    given = value if isinstance(value, dict) else {"run": value}
    run, timeout = given.get("run"), given.get("timeout", TIMEOUT)
    argv = ["sh", "-c", run] if isinstance(run, str) and run.strip() else run
    is_a_command = isinstance(argv, list) and argv and all(isinstance(w, str) and "\0" not in w for w in argv)
    if not is_a_command or given.keys() - {"run", "timeout"}:
        raise settings.bad_setting(KEY, "a command, as text or a list of texts, or a mapping of `run` and `timeout`")
    if not (is_number(timeout) and 0 < timeout <= MAX_TIMEOUT):
        raise settings.bad_setting(f"{KEY}.timeout", f"a number of seconds, up to {MAX_TIMEOUT}")
    assert isinstance(argv, list)
    launch = launches.Launch(KEY, None, run if isinstance(run, str) else shlex.join(argv), "", argv, {}, project.root)
    return Notifier(argv, timeout, launches.code_of(project, [launch]))


def trusted(project: Project) -> Notifier | None:
    """`configured`. A config comes with a clone, so this raises Setup unless the user has trusted the command."""
    notifier = configured(project)
    if notifier and trust.Answers(project).about(notifier.code) != trust.TRUSTED:
        hint = "The person runs `maestroctl trust notify` in their own terminal, to see it and allow it."
        raise Setup("not_trusted", "the config's `notify` is not trusted here as it now is, so nobody is told", hint)
    return notifier


def notify(context: Context, verb: Notify) -> dict[str, Json]:
    project = context.project
    if verb.slug is not None:
        RunStore(project, verb.slug).existing_folder()
    names = slugs(project, or_lost=True) if verb.slug is None else sorted({verb.slug} - {*task_ids(project)})
    notifier = None
    try:
        notifier = trusted(project)
    except Setup as problem:
        _log(project, f"{problem.message}. {context.spell_out(problem.hint)}")
        raise
    finally:
        for slug in names if notifier is None else ():  # or to set it up would bring a flood of old news
            outbox.drop(project, slug, outbox.owed(project, slug))
    if notifier is None and verb.test:
        raise settings.bad_setting(KEY, "set, for there to be a command to test")
    sent = []
    if notifier and verb.test:
        sent = [_send(context, notifier, _message("test", "test", None, "This is a test of Maestro's notify."))]
    elif notifier:
        sent = [row for slug in names for row in _catch_up(context, notifier, RunStore(project, slug))]
    return {"ok": not any(row["fault"] for row in sent), "sent": sent}


def _catch_up(context: Context, notifier: Notifier, store: RunStore) -> list[dict[str, Json]]:
    """One process at a time does this for a run. An occasion is noted before it is sent, so it is never sent twice."""
    project, slug, sent = context.project, store.slug, []
    if store.is_surely_over() and not outbox.owed(project, slug) and not lock.is_named_held(project, f"{slug}.notify"):
        return []
    with lock.wait_for_named(project, f"{slug}.notify", f"another `notify` is still at work on `{slug}`"):
        owed = outbox.owed(project, slug)
        store.lock().release()  # the write that started this process is over by then
        told = list(store.cached("notified").get("ids", []))
        for message in _messages(context, store, owed):
            if message["id"] not in told:
                told.append(message["id"])
                store.cache("notified", {"ids": told[-_MAX_REMEMBERED:]})
                sent.append(_send(context, notifier, message))
        outbox.drop(project, slug, owed)
    return sent


def _messages(context: Context, store: RunStore, owed: set[str]) -> list[dict[str, Json]]:
    """What still stands of all that is owed, and whatever only the files show."""
    slug, found = store.slug, needs.of_run(context, store.slug)
    state = None if any(need.kind == needs.DAMAGED for need in found) or not store.folder() else store.find().state
    messages = []
    for need in (need for need in found if need.id in owed or not need.is_in_ledger):
        text = f"The run {slug} needs a person ({need.kind}{f' at {need.step}' if need.step else ''})."
        messages.append({**_message("waiting", need.id, slug, text), **need.row(context)})
    if state and state.is_over and (end := occasions.standing(state)[0]).id in owed:
        root, message = state.frames[ROOT], _message(end.kind, end.id, slug, f"The run {slug} has ended: {end.kind}.")
        result = {"outputs": root.outputs} if end.kind == DONE else {"why": root.reason}
        messages.append({**message, "since": state.updated_at, **result})
    return [{**message, "workflow": state.workflow if state else None} for message in messages]


def _message(event: str, id: str, slug: str | None, text: str) -> dict[str, Json]:
    """`text` holds no words of a user or an agent, since a chat service would read those as markup."""
    unknown = dict.fromkeys(("workflow", "kind", "step", "item", "why", "hint", "outputs"))
    return {"event": event, "id": id, "slug": slug, "text": text, "since": now(), **unknown}


def _send(context: Context, notifier: Notifier, message: dict[str, Json]) -> dict[str, Json]:
    fault = notifier.send(context.project, message)
    _log(context.project, f"{message['text']} " + (f"The command {fault}" if fault else "Sent."))
    return {**{key: message[key] for key in ("slug", "event", "id")}, "fault": fault}


def _log(project: Project, text: str) -> None:
    path = project.local_for_writing(LOG)
    is_full = os.path.exists(path) and os.path.getsize(path) > _MAX_LOG_BYTES
    with open(path, "w" if is_full else "a", encoding="utf-8", errors="replace") as log:
        log.write(f"{now()} {' '.join(filter(str.isprintable, text.split()))}\n")
