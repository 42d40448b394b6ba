"""Which commands have passed on which code in a run, so that the runner need not run them again."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Mapping, NamedTuple

from maestroctl.errors import Problem
from maestroctl.features.worktrees import litter
from maestroctl.features.worktrees.checkout import checkout_at
from maestroctl.record import Json
from maestroctl.system import files, installed, saved_reports
from maestroctl.system.project import Project, variables
from maestroctl.system.project.repositories import repositories
from maestroctl.system.project.store import RunStore
from maestroctl.system.test_reports import Report, environment
from maestroctl.system.trees import TreeStore

_OF_THE_SHELL = ("PWD", "OLDPWD", "SHLVL", "_")  # these differ from call to call, as Maestro's own variables do


class Pass(NamedTuple):
    after: dict[str, Json]  # the `setup` and `build` that came before it
    report: Report | None


class Passes:
    """Those on the code that is in a folder now. They lie with the run's trees, and are removed with them.

    A pass holds for one command, one environment, and one state of this code, of the files that were copied into its
    worktree, of every other repository, and of the installed packages.
    `others` has the folder of each repository that has a worktree, by path.
    """

    def __init__(
        self, project: Project, slug: str, folder: str, env: Mapping[str, str], others: Mapping[str, str]
    ) -> None:
        state = RunStore(project, slug).load()
        self.trees, self.folder = TreeStore(project, state.id or slug), os.path.realpath(folder)
        self.checkout = checkout_at(project, folder)
        self.has_strays = bool(self.checkout and litter.has_strays(self.checkout))  # before a command makes any
        own = self.checkout.stamp["repo"] if self.checkout else project.relative(folder)
        paths = (each.path for each in repositories(project) if each.path not in (own, "."))
        self.folders = {own: folder, **{path: others.get(path, project.path(path)) for path in paths}}
        given = environment.without_additions({**os.environ, **env})
        self.env = {k: v for k, v in given.items() if k in env or not (k.startswith("MAESTRO_") or k in _OF_THE_SHELL)}
        self.within = [own, os.path.relpath(self.folder, self.checkout.folder if self.checkout else project.root)]
        self.above = [
            *map(str, Path(self.folder).parents),
            *(self.folders[each] for each in self.folders.keys() - {own}),
        ]
        self._own_packages: installed.Within | None = None  # until a command runs
        self._ran_with: dict[str, Json] = {}
        self.own = own
        self.seen, self.was_committed = self.trees.look(folder)
        self.code = self._code(self.seen.tree)

    def _code(self, tree: str) -> Json:
        top, copied = (self.checkout.folder, self.checkout.stamp.get("copied", ())) if self.checkout else ("", ())
        copies = {name: files.read_bytes(f"{top}/{name}") for name in copied if os.path.isfile(f"{top}/{name}")}
        trees = {path: tree if path == self.own else self.trees.take(each).tree for path, each in self.folders.items()}
        return [trees, {name: files.fingerprint(data) for name, data in copies.items()}]

    def is_steady(self, *, is_untouched: bool) -> bool:
        """Whether the code is still what it was. With `is_untouched`, the caller has just found that of this folder."""
        now = self.seen if is_untouched else self.trees.take(self.folder)
        return bool(self._code(now.tree) == self.code)

    @property
    def place(self) -> Json:
        """This folder, until its worktree is rebuilt or set up again."""
        stamp = self.checkout.stamp if self.checkout else {}
        return [self.folder, stamp.get("prepared"), stamp.get("setup", {}).get("ended")]

    def find(self, command: Json, *, only_here: bool) -> Pass | None:
        """`only_here` is for a command whose files may be needed: it must also be the latest of its runs here.

        So must a pass that may have been owed to an ignored file, which another worktree lacks.
        """
        found, latest = files.read_object(self._file(command)), files.read_object(self._latest(command))
        if not found or ((only_here or found.get("has_strays")) and latest != {"code": self.code}):
            return None
        if not _are_alike(found.get("packages", {}), self._packages(command)):
            return None
        return Pass(found["after"], saved_reports.load(self._file(command) + ".tests"))

    def _packages(self, command: Json) -> Json:
        """`fresh` is set while a worktree's own are as its `setup` has left them."""
        top, stamp = (self.checkout.folder, self.checkout.stamp) if self.checkout else (self.folder, {})
        own = self._own_packages = self._own_packages or installed.within(top, stamp.get("copied", ()))
        return {
            "shared": installed.around(self.above, self.env, json.dumps(command, ensure_ascii=False)),
            "folder": top,
            "own": own.stamps,
            "fresh": own.names if own.changed_at <= stamp.get("setup", {}).get("ended", 0) else None,
        }

    def forget(self, command: Json) -> None:
        """The command is about to run, and may install something."""
        self._ran_with[json.dumps(command)], self._own_packages = self._packages(command), None
        for file in (self._file(command), self._latest(command)):
            with suppress(FileNotFoundError):
                os.unlink(file)

    def keep(self, command: Json, passed: Pass) -> None:
        os.makedirs(f"{self.trees.home}/passes", exist_ok=True)
        saved_reports.save(passed.report, self._file(command) + ".tests")
        files.write_whole(self._latest(command), json.dumps({"code": self.code}).encode())
        kept = {"after": passed.after, "has_strays": self.has_strays, "packages": self._ran_with[json.dumps(command)]}
        files.write_whole(self._file(command), json.dumps(kept).encode())

    def _file(self, command: Json) -> str:
        setup = self.checkout.stamp.get("setup", {}).get("done", [None])[0] if self.checkout else None
        return self._named([command, self.code, self.within, self.env, bool(self.checkout), setup])

    def _latest(self, command: Json) -> str:
        return self._named([command, self.place])

    def _named(self, key: Json) -> str:
        return f"{self.trees.home}/passes/{hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()}"


def _are_alike(then: Json, now: Json) -> bool:
    own = "own" if then.get("folder") == now["folder"] else "fresh"
    return bool(now[own]) and all(then.get(key) == now[key] for key in ("shared", own))


def of_this_step(folder: str, env: Mapping[str, str]) -> Passes | None:
    """For a script or a check. None outside a run or its project, or where git cannot name the code."""
    root, slug = os.environ.get(variables.ROOT), os.environ.get(variables.SLUG)
    if not (root and slug and f"{os.path.realpath(folder)}/".startswith(f"{os.path.realpath(root)}/")):
        return None
    try:
        return Passes(Project(root), slug, os.path.abspath(folder), env, {})
    except Problem:
        return None
