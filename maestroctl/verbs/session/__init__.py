"""One call's dealings with one run: load it, record events under its lock, and build the reply."""

from __future__ import annotations

import os

from maestroctl import Deferred, __version__
from maestroctl.core.run import actions, holds, serving
from maestroctl.core.run.facts import Facts
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.serving import todo
from maestroctl.core.run.state import RUNNING, Question
from maestroctl.core.workflow import definition
from maestroctl.core.workflow.model import Flow
from maestroctl.syntax import jsontext
from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL, assets, leads
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.library import Library
from maestroctl.system.project.store import BEHIND, RunStore
from maestroctl.system.project.workers import is_worker
from maestroctl.verbs.replies import Extras, kept_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.record import Json
    from maestroctl.system import logs
    from maestroctl.system.project.store import Found
    from maestroctl.verbs import terse
    from maestroctl.verbs.context import Context
    from maestroctl.verbs.inspect import summaries
    from maestroctl.verbs.registry import OnRun
else:
    summaries = Deferred("verbs.inspect.summaries")
    terse = Deferred("verbs.terse")
    logs = Deferred("system.logs")

MAX_REPLY_BYTES = 8000  # hosts cut a command's output at about 10 KB


class Session:
    state: State
    flow: Flow

    def __init__(self, context: Context, verb: OnRun, *, resuming: bool = False) -> None:
        """A `resuming` lead has no workers of its own in flight, so it is told of all that are pending."""
        self.context = context
        self.store = context.stores.get(verb.slug) or RunStore(context.project, verb.slug)
        self.exec: bool = getattr(verb, "exec", False)
        self.serial: bool = getattr(verb, "serial", False)
        self.terse: bool = getattr(verb, "terse", False)
        self.jobs: int | None = getattr(verb, "jobs", None)
        self.peek: bool = getattr(verb, "peek", False)
        self.serves = hasattr(verb, "exec")
        self.resuming = resuming
        self.starts_workers = False  # a driver does, at times of its own choosing
        self.has_lock = False
        self.calls: list[int] = []  # this call's own number, and those of the calls that it repeats
        self.written: State | None = None  # the state that this call's latest event led to
        self.looked_in: State | None = None  # in which the files were looked at, if nothing has been awaited since
        self.shows_todo = False  # all of it
        self._moved_stages: set[str] = set()
        self.own_call: int | None = None
        self.extras = Extras()
        self._pin: str | None = None
        self._checked_as: tuple[str, bool] | None = None  # the pin and `keeps_pin` for which these were the sources
        self._sources: dict[str, str | None] = {}
        self.pack_folders: dict[str, str | None] = {}  # by the file of each workflow that has run a script
        self._brings_results = hasattr(verb, "telemetry") or hasattr(verb, "results")
        self._brings_a_choice = hasattr(verb, "option")
        self._lacks_a_worktree = False
        self._has_seen_worktrees = False  # then each later load looks only into those that are worked in
        self._unready: list[str] = []  # the worktrees that lacked their `setup` when the run was loaded

    def lock(self) -> _Writing:
        """The run's lock, for a `with` block, in which the run is loaded and then written."""
        self.store.existing_folder()  # a call for a run that does not exist must create nothing
        return _Writing(self)

    def load_ledger(self, found: Found | None = None) -> State:
        """A call that drives the run first brings its ledger and this checkout's record into step."""
        store, found = self.store, found or self.store.find()
        if self.has_lock:
            return store.mend(found)
        if self.serves and not self.peek and store.needs_mending(found):
            try:
                with store.lock():
                    return store.mend()
            except OSError:  # a full or read-only disk must not keep a run from being read
                return store.load()
        return store.load(found)

    def write_what_was_deferred(self) -> None:
        if self.store.has_deferred:
            with self.lock():
                self.load_ledger()

    def load(self, *, despite_edits: bool = False) -> None:
        """Read the ledger and its pinned flow. Raises Setup if the workflow has been edited since."""
        found = self.store.find()
        if found.relation == BEHIND and not despite_edits and not self.store.own_workflow(found.state):
            self.state = found.state
            self._pinned_flow(despite_edits)  # a call that this refuses, as on another branch, puts nothing back
        self.state = self.load_ledger(found)
        if not despite_edits or self._pin != self.state.pin:
            self.use(self._pinned_flow(despite_edits), self.state.pin)
        if self.has_lock and found.relation == BEHIND:
            self._look_at_every_file()
        self._restore_worktrees(for_a_result=self.has_lock and (despite_edits or self._brings_results))
        if not self.has_lock:
            self.put_setups_first()

    def _restore_worktrees(self, *, for_a_result: bool = False) -> None:
        """Rebuild the worktrees that this clone lacks.

        Raises Setup if a waiting step's cannot be rebuilt. A result is recorded first, and the reply raises it.
        """
        problem, self._unready = None, []
        if self.state.worktrees and self.serves and not self.state.is_over:
            from maestroctl.verbs.session.project_files import restore_worktrees

            is_thorough = not self._has_seen_worktrees and (self.resuming or not self.context.is_driving)
            problem, self._unready = restore_worktrees(
                self.context.project, self.flow, self.state, every=is_thorough and self.resuming, for_people=is_thorough
            )
            self._has_seen_worktrees = problem is None
        self._lacks_a_worktree = problem is not None
        if problem and not for_a_result:
            raise problem

    def put_setups_first(self) -> None:
        """Have a worktree that was rebuilt under a waiting step get its `setup`, before that step is served."""
        unready, self._unready = self._unready, []
        if self.peek or not unready:
            return
        from maestroctl.core.run.events import Rebuilt
        from maestroctl.verbs.session import project_files, write

        if not project_files.steps_before_setup(self, unready):
            return
        with self.lock():
            self.load(despite_edits=True)
            unready, self._unready = self._unready, []
            if self.state.status == RUNNING and (steps := project_files.steps_before_setup(self, unready)):
                write.commit(self, Rebuilt(steps=steps))

    def tidy_up(self) -> None:
        """If the run is over, remove the worktrees that it no longer needs."""
        if self.state.is_over and self.state.worktrees and not self.peek:
            from maestroctl.verbs.session import leftovers

            leftovers.remove_worktrees(self)

    def would_serve(self, worker: Attempt) -> bool:
        """Whether this call would serve the worker. False for a worker that an earlier call has dispatched."""
        return self.resuming or self.serial or self.starts_workers or worker.call in (None, *self.calls)

    def use(self, flow: Flow, pin: str) -> None:
        if pin != self._pin:
            self.pack_folders = {}
        self.flow, self._pin = flow, pin

    def _pinned_flow(self, despite_edits: bool) -> Flow:
        library, pinned_as = Library(self.context.project), (self.state.pin, self.state.keeps_pin)
        if self._pin == self.state.pin and self._checked_as == pinned_as and library.still_has(self._sources):
            return self.flow
        data = files.read_bytes(self.store.pinned_path(self.state))
        stamp = self.store.cached("stamp")
        sources = stamp.get("sources")
        stamped = stamp.get("key") == [__version__, self.state.pin, self.state.keeps_pin, files.fingerprint(data)]
        if data and stamped and isinstance(sources, dict) and library.still_has(sources):
            self._checked_as, self._sources = pinned_as, sources
            if self._pin == self.state.pin:
                return self.flow
            return definition.loads(data.decode()) if stamp.get("by_lines") else Flow.load(jsontext.read(data.decode()))
        from maestroctl.verbs.session import pinning  # brings in the YAML reader and the linter

        pinned = pinning.read_pinned(self.store, self.state) if despite_edits else None
        return pinned or pinning.verify(self.context, self.store, self.state)

    def took_part_in(self, event: Event) -> None:
        """Count an event as this call's doing, be it new or repeated."""
        if (call := event.call or event.seq) not in self.calls:
            self.calls.append(call)
        if cancelled := [move.step for move in event.trace if move.did == "cancel"]:
            self.extras.cancelled = list(dict.fromkeys([*self.extras.cancelled, *cancelled]))
        self.shows_todo = self.shows_todo or todo.is_all_changed_by(event)
        self._moved_stages |= todo.moved_by(self.flow, event)
        if moves := [move for move in event.trace if move.did == "auto"]:
            answered = ({"step": move.step, **({"option": move.option} if move.option else {})} for move in moves)
            self.extras.autopilot = [*self.extras.autopilot, *answered]

    def facts(self) -> Facts:
        return _LiveFacts(self)

    def last_look(self) -> dict[str, Json]:
        """What `last_look.note` has kept for this run."""
        seen = self.store.cached("seen")
        return seen if seen.get("run") == [self.state.id, self.state.epoch] else {}

    def hold(self) -> Question | None:
        return serving.hold_on(self.flow, self.state, self.facts(), resuming=self.resuming, fresh=self._is_fresh())

    def remember_hold(self, action: actions.Action) -> None:
        """Cache the hold that this action serves, since `next` changes no ledger. The next write records it.

        The memo lapses once `next` has served work past it, but even then the gate can be answered. If the memo is
        lost, the hold is found again while the file is still wrong.
        """
        if isinstance(action, actions.AskGate) and action.synthesized in holds.KINDS:
            if not self.state.hold and (question := self.hold()):
                self.store.cache("hold", question.dump())
        elif self.resuming and (memo := self.store.cached("hold")):
            self.store.cache("hold", {**memo, "lapsed": True})

    def _look_at_every_file(self) -> None:
        """Cache any hold for the coming event: git has set the ledger back, and so perhaps the work too."""
        if question := serving.hold_on(self.flow, self.state, self.facts(), resuming=True):
            self.store.cache("hold", question.dump())

    def _is_fresh(self) -> bool:
        return self.state is self.written

    def next_action(self) -> tuple[actions.Action, list[str]]:
        calls, fresh = None if self.resuming else self.calls, self._is_fresh()
        return serving.next_action(self.flow, self.state, self.facts(), calls=calls, serial=self.serial, fresh=fresh)

    def summarized(self) -> dict[str, list[str]]:
        """The `summary` of each parallel step that has one, and has branches."""
        nodes = ((path, location_at(self.flow, path).node) for path, _ in self.state.steps.having("branches"))
        return {path: names for path, node in nodes if (names := getattr(node, "summary", None)) is not None}

    def reply(self) -> dict[str, Json]:
        if self._lacks_a_worktree:
            self._restore_worktrees()
        if not self.peek:
            leads.note(self.context.project, leads.in_environment(), self.store.slug, serial=self.serial)
        action, self.extras.in_flight = self.next_action()
        self.remember_hold(action)
        opens_a_sitting = isinstance(action, (actions.AskGate, actions.Interviewing)) and not self._brings_a_choice
        if (opens_a_sitting or self.state.is_over) and self.summarized():
            self.extras.notices = [*self.extras.notices, summaries.for_a_lead(self)]
        if (self.shows_todo or self._moved_stages) and (self.flow.workflow.stages or not self.terse):
            only = self._moved_stages if self.terse and not self.shows_todo else None
            self.extras.todo = todo.checklist(self.flow, self.state, todo.MAX_SERVED, only)
        if self.terse and self.state.is_over and self.state is self.written:
            from maestroctl.verbs.session import leftovers

            self.extras.notices = [*self.extras.notices, *leftovers.about_the_record(self)]
        if isinstance(action, actions.Sleep):
            from maestroctl.verbs.session import alarms

            alarms.advise(self, action)
        if isinstance(action, actions.RunScript):
            from maestroctl.verbs.session import script_variables

            action.argv = own_argv(action.argv)
            action.env = {**script_variables.of(self, action.step), **action.env}
        workers = action.agents if isinstance(action, actions.RunAgents) else [action]
        self._note_served(workers)
        if not self.peek:
            self.make_folders(workers)
        passes_prompts_on = self.terse and not self.serial and isinstance(action, (actions.RunAgent, actions.RunAgents))
        if passes_prompts_on or len(jsontext.encode(self._dump(action)).encode()) > MAX_REPLY_BYTES:
            for worker in workers:
                if isinstance(worker, actions.Assignment):
                    self._move_to_file(worker)
            if isinstance(action, actions.RunScript) and action.stdin:
                action.stdin_file = self._keep(action.stdin, f"{action.claim}.stdin")
                action.stdin = None if action.stdin_file else action.stdin
        return self._dump(action)

    def _note_served(self, served: Sequence[actions.Action]) -> None:
        """No lead reads the reply to a driver, or to a script that starts a run."""
        project = self.context.project
        if not (self.peek or self.context.is_driving or is_worker(project, has_marked=True)):
            claims = [each.claim for each in served if isinstance(each, (actions.Assignment, actions.RunScript))]
            leads.note_served(project, self.state, claims)
            for step in (each.step for each in served if isinstance(each, actions.Assignment)):
                if name := self.state.attempts[step].settings.get("runtime"):
                    project.notify(
                        f"`{step}` has `runtime: {name}`, which only `maestroctl run` obeys. "
                        "It goes to this agent instead, and the ledger will say so."
                    )

    def make_folders(self, served: Sequence[actions.Action]) -> None:
        """Make those that will hold workers' artifacts, within the run's own folder."""
        for path in (path for each in served if isinstance(each, actions.Assignment) for path in each.artifacts):
            if path.startswith(f"{self.state.folder}/"):
                try:
                    os.makedirs(self.context.project.path(os.path.dirname(path.rstrip("/"))), exist_ok=True)
                except OSError:  # the worker will meet the cause, and can say so
                    pass

    def _dump(self, action: actions.Action) -> dict[str, Json]:
        reply = {**actions.ACTION.dump(action), **self.extras.dump()}
        if not self.terse:
            return reply
        return terse.shortened(reply, self.facts().command("complete-batch", "--results", "-"))

    def _move_to_file(self, worker: actions.Assignment) -> None:
        worker.prompt_file = self._keep(worker.prompt, f"{worker.claim}.md")
        if worker.prompt_file:
            worker.prompt = f"Read {self.context.project.path(worker.prompt_file)} and do what it says."

    def _keep(self, text: str, name: str) -> str | None:
        """Put a long text in a local file, and return its path from the root. None if it cannot be written."""
        parts, data = ("prompts", self.store.slug, name), redaction.redact(text).encode()
        is_there = files.read_bytes(self.context.project.path(LOCAL, *parts)) == data
        return "/".join((LOCAL, *parts)) if is_there or self.store.write_spare(data, *parts) else None


class _Writing:
    """Holds the run's lock, and lets the session know."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def __enter__(self) -> None:
        self.held = self.session.store.lock()
        self.session.has_lock = True

    def __exit__(self, error: object, *_: object) -> None:
        self.session.has_lock = False
        self.held.release()
        if error is None:
            self.session.put_setups_first()


def own_argv(argv: list[str]) -> list[str]:
    """An argv[0] of `maestroctl` means this engine."""
    return [*assets.engine_argv(), *argv[1:]] if argv[0] == "maestroctl" else argv


class _LiveFacts(Facts):
    def __init__(self, session: Session) -> None:
        super().__init__(DiskFiles(session.context.project))
        self.session = session

    def absolute(self, path: str) -> str:
        return self.session.context.project.path(path).rstrip("/")

    def skill_file(self, name: str) -> str | None:
        return self.session.context.project.skill_file(name)

    def role_file(self, name: str) -> str | None:
        return self.session.context.project.role_file(name) if self.session.serial else None

    def tool(self, *words: str) -> str:
        return self.session.context.command(*words)

    def log_tail(self, claim: str) -> str:
        return logs.tail(self.session.store, claim)

    def differences(self, asked: Attempt | Question) -> list[actions.Section]:
        sections = []
        if asked.compared if isinstance(asked, Question) else asked.trees:
            from maestroctl.verbs.session.code_sections import CodeSections

            sections += CodeSections(self.session).at(asked)
        if not isinstance(asked, Question) or asked.kind == "changed":
            seen = self.session.last_look().get("files", {})
            if changed := {path: sight for path, sight in seen.items() if self.files.differs(path, sight)}:
                from maestroctl.verbs.session import file_sections

                sections.append(file_sections.since(self.session.store, changed))
        return sections

    def command(self, verb: str, *arguments: str) -> str:
        session = self.session
        flags = " ".join(kept_flags(session)).split()
        return session.context.command(verb, "--slug", session.store.slug, *flags, *arguments)
