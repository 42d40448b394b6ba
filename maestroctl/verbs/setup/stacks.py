"""`detect-stack`."""

from __future__ import annotations

from contextlib import nullcontext

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.features.stacks import table
from maestroctl.features.stacks.proposal import Proposal, propose
from maestroctl.record import Json
from maestroctl.syntax import yaml
from maestroctl.syntax.values import dig
from maestroctl.syntax.yaml import edit
from maestroctl.system import files, lock
from maestroctl.system.project.repositories import Repository, repositories
from maestroctl.system.project.settings import setting
from maestroctl.verbs import setup
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure


def detect(context: Context, verb: setup.DetectStack) -> dict[str, Json]:
    project = context.project
    with lock.on_project(project.root) if verb.write else nullcontext():
        setting(project)  # refuses a config that cannot be read
        config = _Config(project.path(CONFIG_FILE))
        repos = [_report(each, propose(project.path(each.path)), config) for each in repositories(project, verb.repo)]
        written = verb.write and config.save()
    stacks = sorted({stack for repo in repos for stack in repo["stacks"]})
    report: dict[str, Json] = {"stacks": stacks, "repos": repos, "written": written}
    if verb.write and config.refusals:
        hint = f"All else is written. Add these to {CONFIG_FILE} by hand."
        report["error"] = Failure(code="not_written", message="; ".join(config.refusals), hint=hint).dump()
    return {"ok": "error" not in report, **report}


def _report(repository: Repository, proposal: Proposal, config: _Config) -> dict[str, Json]:
    home = ["repos", repository.name]
    before = table(yaml.load(config.text), *home)
    new, kept = [], {}
    settings = [(["stack"], stack) for stack in proposal.stacks[:1]]
    settings += [(["commands", kind], command) for kind, command in proposal.commands.items()]
    for keys, value in settings:
        if keys[-1] not in table(before, *keys[:-1]):
            if config.add([*home, *keys], value):
                new.append(".".join(keys))
        elif dig(before, keys) != value:
            kept[".".join(keys)] = dig(before, keys)
    has = {*proposal.commands, *table(before, "commands")}
    lacks = [kind for kind in ("build", "test") if kind not in has]
    return {**repository._asdict(), **proposal._asdict(), "new": new, "kept": kept, "lacks": lacks}


class _Config:
    """The config's text, as it gains keys."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.before = files.read_bytes(path)
        self.text = (self.before or b"").decode()
        self.refusals: list[str] = []

    def add(self, keys: list[str], value: str) -> bool:
        try:
            self.text = edit.add(self.text, keys, value)
        except ValueError as error:
            self.refusals.append(f"`{'.'.join(keys)}` cannot be added: {error}")
            return False
        return True

    def save(self) -> bool:
        if self.text.encode() == (self.before or b""):
            return False
        files.rewrite(self.path, self.text.encode())
        return True
