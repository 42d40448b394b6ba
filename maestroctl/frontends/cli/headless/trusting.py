"""`trust`, and the question that is put before a repository's code first runs."""

from __future__ import annotations

import os
from pathlib import Path
from threading import Event

from maestroctl.core.run.state import WORKTREES
from maestroctl.errors import Setup, Usage, did_you_mean
from maestroctl.frontends import notify
from maestroctl.frontends.cli import terminal
from maestroctl.frontends.cli.headless.person import AtTerminal
from maestroctl.frontends.cli.headless.progress import Progress
from maestroctl.frontends.cli.views.sharing import described_code
from maestroctl.headless.driver.contract import Option, Question
from maestroctl.headless.plugins import Plugins, claude_settings, opencode_settings
from maestroctl.headless.verbs import Trust
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system.project import Project, workers
from maestroctl.system.project.trust import DECLINED, NEW, TRUSTED, Answers, Code
from maestroctl.verbs.context import Context

_SHORT_HASH = 12
_OF_HOSTS = {"claude": claude_settings.code, "opencode": opencode_settings.code}
_OPTIONS = (Option("yes", "Yes, trust it"), Option("no", "No, go on without it"))


def trust(context: Context, verb: Trust) -> dict[str, Json]:
    if verb.forget and (verb.yes or verb.names):
        raise verb.misuse("--forget takes back all of this project's answers, so it goes with no name and no --yes")
    plugins, answers = Plugins(context.project), Answers(context.project)
    of_hosts = [code for host in _OF_HOSTS for code in started_by(context.project, host)]
    chosen = _chosen([*plugins.code(), *of_hosts, *_notify(context.project)], verb.names)
    untrusted = [code for code in chosen if answers.about(code) != TRUSTED]
    if verb.forget:
        answers.forget()
    elif verb.yes:
        for code in untrusted:
            answers.record(code, TRUSTED)
    elif not verb.json:
        ask(context.project, untrusted)
    rows = [{**_facts(code), "status": answers.about(code)} for code in chosen]
    hashes = [row["hash"][:_SHORT_HASH] for row in rows if row["status"] != TRUSTED]
    command = context.command("trust", "--yes", *hashes) if hashes else None
    return {"code": rows, "problems": plugins.problems, "command": command}


def ask_about_plugins(project: Project, runtime: str | None) -> None:
    """Ask about all that this runtime would start, and that has had no answer yet."""
    if has_a_person(project):
        answers = Answers(project)
        ask(project, [code for code in started_by(project, runtime) if answers.about(code) == NEW])


def see_to_notify(project: Project, *, may_ask: bool) -> None:
    """As a run starts or resumes, say if nobody would be told. Later there may be nobody to say it to."""
    new = [code for code in _notify(project) if Answers(project).about(code) == NEW]
    if may_ask:
        ask(project, new)
    if not any(Answers(project).about(code) == DECLINED for code in _notify(project)):
        try:
            notify.trusted(project)
        except Setup as problem:
            project.notify(f"{problem.message[0].upper()}{problem.message[1:]}. {problem.hint}")


def _notify(project: Project) -> list[Code]:
    """A setting that is no command runs nothing, and so needs no trust."""
    try:
        return [notifier.code] if (notifier := notify.configured(project)) else []
    except Setup:
        return []


def started_by(project: Project, runtime: str | None) -> list[Code]:
    if runtime in _OF_HOSTS:
        folders = [project.root, *_worktrees(project)]
        return [*{code.hash: code for folder in folders for code in _OF_HOSTS[runtime](project, folder)}.values()]
    return Plugins(project).code() if runtime == "chat" else []


def _worktrees(project: Project) -> list[str]:
    """A worker that works in one gets that folder's settings, which may differ from the root's."""
    tops = sorted(link.parent for link in Path(project.path(WORKTREES)).glob("*/*/.git"))
    below_the_top = os.path.relpath(project.root, project.repository())
    return [str(top / folder) for top in tops for folder in dict.fromkeys([".", below_the_top])]


def ask(project: Project, codes: list[Code]) -> None:
    """Ask about each, if a person is there, and remember the answers."""
    if not codes or not has_a_person(project):
        return
    person = AtTerminal(Progress())
    for code in codes:
        text = "\n".join(
            [*described_code(_facts(code)), "It came with the repository, and would run as you. Trust it?"]
        )
        if answer := person.ask(Question("Maestro", text, _OPTIONS), Event()):
            Answers(project).record(code, TRUSTED if answer == "yes" else DECLINED)


def has_a_person(project: Project) -> bool:
    """A worker can have a terminal too."""
    engines_above = workers.without_own_mark(project)[workers.STARTED_BY].split("\n")
    is_worker = project.root in engines_above or bool(workers.codex_subagent())
    return os.isatty(0) and os.isatty(terminal.ERR) and not is_worker


def _chosen(codes: list[Code], names: list[str]) -> list[Code]:
    known = {word: code for code in codes for word in (code.name, code.hash, code.hash[:_SHORT_HASH])}
    wanted = [name.rstrip("/") for name in names]
    for name in wanted:
        if name not in known:
            message = f"nothing here has the name or the hash {show(name)}{did_you_mean(name, [c.name for c in codes])}"
            raise Usage("usage", message, "Nothing was trusted. `maestroctl trust` shows what there is now.")
    return [code for code in codes if not wanted or code in map(known.get, wanted)]


def _facts(code: Code) -> dict[str, Json]:
    return {"name": code.name, "hash": code.hash, "runs": code.runs, "files": sorted(code.files)}
