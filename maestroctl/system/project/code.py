"""The core's questions about the code, answered by git."""

from __future__ import annotations

import os

from maestroctl.core.run.facts import MISSING
from maestroctl.syntax import jsontext
from maestroctl.system.git import shown
from maestroctl.system.project import UMBRELLA
from maestroctl.system.trees import TreeStore, UnknownTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from maestroctl.core.run.state import State
    from maestroctl.system.project import Project
    from maestroctl.system.trees import Change


class Code:
    """Each method gives the text that an event records. See `facts.Files` for what each means."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._stores: dict[str, TreeStore] = {}

    def _store(self, state: State) -> TreeStore:
        run = state.id or state.slug
        return self._stores.setdefault(run, TreeStore(self.project, run))

    def take(self, state: State, folder: str) -> str:
        if not os.path.isdir(self.project.path(folder)):
            return MISSING
        code = self._store(state).take(folder)
        return f"{code.tree} {code.commit or ''}".rstrip()

    def begin(self, state: State, folder: str) -> str:
        return self._store(state).begin(folder) or ""

    def repositories(self) -> str:
        if not os.path.isdir(self.project.path(UMBRELLA)):
            return ""
        from maestroctl.system.project.repositories import repositories

        return "\n".join(each.path for each in repositories(self.project) if each.path != ".")

    def started(self, state: State, claim: str) -> str:
        from maestroctl.system.project import running

        return "yes" if running.Running(self.project, running.name_of(state, claim)).was_started() else ""

    def changes(
        self,
        state: State,
        folder: str,
        trees: list[str],
        heads: list[str] | None,
        wanted: Callable[[str, str], bool] | None,
        most: int | None,
    ) -> str:
        store = self._store(state)
        try:
            found = [] if not heads or heads[0] == heads[1] else _committed(store, folder, trees[0], heads)
            found += _changes(store, folder, trees, heads)
        except UnknownTree:
            return "null"
        pairs = ((shown(change.path), change.new or "") for change in found)
        return jsontext.encode(dict([pair for pair in pairs if not wanted or wanted(*pair)][:most]))

    def copies(self, state: State, folder: str, trees: list[str], wanted: Callable[[str], bool]) -> str:
        store, made = self._store(state), {}
        for change in store.changes(folder, *trees):
            if wanted(name := shown(change.path)):
                # The ending keeps a test runner from collecting a copy of a test.
                copy = f"{store.home}/before/{(change.old or '')[-8:]}-{os.path.basename(name)[-200:]}.txt"
                is_copied = change.old and store.copy_old_side(folder, change, copy)
                if is_copied or not change.old:
                    made[name] = self.project.relative(copy) if is_copied else ""
        return jsontext.encode(made)

    def put_back(self, state: State, folder: str, trees: list[str], wanted: Callable[[str], bool]) -> str:
        store = self._store(state)
        since = {change.path for change in store.changes(folder, trees[1], store.take(folder).tree)}
        paths = [change.path for change in store.changes(folder, *trees) if wanted(shown(change.path))]
        store.put_back(folder, trees[0], [path for path in paths if path not in since])
        return ""


def _changes(store: TreeStore, folder: str, trees: list[str], heads: list[str] | None) -> list[Change]:
    if MISSING in trees:
        raise UnknownTree
    try:
        return store.changes(folder, *trees)
    except UnknownTree:
        if not heads or not heads[0]:
            raise
    store.of_commit(folder, heads[0])  # a tree from another clone is here after all, if it was all committed
    return store.changes(folder, *trees)


def _committed(store: TreeStore, folder: str, before: str, heads: list[str]) -> list[Change]:
    """What new commits hold that the working files did not, be it still in them or not."""
    old, new = (store.of_commit(folder, head) if head else None for head in heads)
    if new is None:
        return []
    touched = {change.path for change in store.changes(folder, old.tree, new.tree)} if old else None
    changes = store.changes(folder, before, new.tree)
    return [change for change in changes if (change.new if touched is None else change.path in touched)]
