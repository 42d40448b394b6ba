"""`writes`: the files that an agent may change, and those that it has changed beyond them.

Its work is the difference between the code before its attempt and after, less what steps beside it may have done.
Nothing can tell who changed a file in a shared folder. So while a step beside it is at work, all that this step may
change is excused, and once it has ended, only what it left.
"""

from __future__ import annotations

import posixpath

from maestroctl.core.run.locations import find_location
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import WANTS, WORKTREES, Watch, Written
from maestroctl.syntax import path_patterns, template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import as_text, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterable, Iterator

    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.workflow.model import Flow

ALL = "."  # stands for every file, where the code from before the attempt is not here to compare with


def name_of(folder: str, path: str) -> str:
    """A file of a folder, as a worker names it: from its worktree, or else from the root."""
    return path if folder.startswith(WORKTREES) else posixpath.normpath(f"{folder}/{path}")


def patterns_of(state: State, files: Files, location: StepLocation, writes: bool | list[str]) -> list[str]:
    """A step's `writes` with the values filled in, and then its artifacts. Raises Unusable if a value is missing."""
    values, written = Values.at(state, location), writes if isinstance(writes, list) else []
    patterns = ["**"] if written and written[0].startswith("!") else []
    patterns += [pattern for text in written for pattern in _filled_in(text, values, files)]
    artifacts = (path for path in state.steps[location.path].baseline if not path.startswith(state.folder + "/"))
    patterns += exactly(_from_the_folder(path, values, files) for path in artifacts)
    return [*dict.fromkeys(patterns[::-1])][::-1]  # of two that are the same, only the last can decide


def exactly(paths: Iterable[str]) -> list[str]:
    return ["/" + path_patterns.escaped(path) for path in paths]


def _filled_in(text: str, values: Values, files: Files) -> list[str]:
    """A value is a path and never a pattern, since an agent may have chosen it. A list stands for each of its items."""
    sign, body = ("!", text[1:]) if text.startswith("!") else ("", text)
    parts = template.parse(body)
    listed = template.evaluate(parts, values)
    if isinstance(listed, list):
        paths = [as_text(item) for item in listed]
        if not all(paths):
            raise Unusable(f"`writes` needs {body} to be a list of paths, not {show(listed)}")
        return [sign + pattern for pattern in exactly(_from_the_folder(path, values, files) for path in paths)]
    template.render_strictly(body, values, "`writes`", filled=True, path=True)
    pieces = [part if isinstance(part, str) else as_text(template.evaluate([part], values)) for part in parts]
    if parts and not isinstance(parts[0], str) and pieces[0]:
        pieces[0] = "/" + _from_the_folder(pieces[0], values, files)
    pattern = "".join(
        piece if isinstance(part, str) else path_patterns.escaped(piece) for part, piece in zip(parts, pieces)
    )
    return [sign + pattern.replace("//", "/")]


def _from_the_folder(path: str, values: Values, files: Files) -> str:
    tidied = files.tidy(path) if path.startswith("/") else None
    tidied = posixpath.normpath(tidied or path) + ("/" if path.endswith("/") else "")
    inside = f"{values.folder}/"
    return tidied[len(inside) :] if tidied.startswith(inside) else tidied


def watch(state: State, files: Files, folders: Iterable[str], patterns: list[str]) -> Watch:
    """Begin to watch these folders, from the code as it is now."""
    trees = {folder: files.tree(state, folder) for folder in folders}
    heads = {folder: files.head(state, folder) for folder in trees}
    return Watch(patterns=patterns, trees=trees, heads=heads, since=state.tick)


def strays(flow: Flow, state: State, files: Files, path: str, watched: Watch) -> list[str]:
    """The files that have changed in a step's attempt, though it may not change them."""
    found: list[str] = []
    for folder, before in watched.trees.items():
        trees = [before, files.tree(state, folder)]
        heads = [watched.heads[folder], files.head(state, folder)]
        if trees[0] == trees[1] and heads[0] == heads[1]:
            continue
        beside = [*_at_work(flow, state, files, path, folder)]
        if all(other.watch for other in beside):
            allowed = [watched.patterns, *(other.watch.patterns for other in beside if other.watch)]
            changed = files.changes(state, folder, trees, heads, _is_stray(state, folder, watched, allowed))
            found += [ALL] if changed is None else [name_of(folder, file) for file in changed]
    return sorted({*found})


def _is_stray(state: State, folder: str, watched: Watch, allowed: list[list[str]]) -> Callable[[str, str], bool]:
    matchers = [path_patterns.matcher(patterns) for patterns in allowed if patterns]
    ticks = sorted(tick for tick in map(int, state.written) if tick > watched.since)
    left = {file: blob for tick in ticks for file, blob in state.written[str(tick)].blobs.items()}
    return lambda file, blob: (
        left.get(f"{folder}/{file}") != blob and not any(matches(name_of(folder, file)) for matches in matchers)
    )


def _at_work(flow: Flow, state: State, files: Files, path: str, folder: str) -> Iterator[Attempt]:
    """The attempts of other steps that may have changed this folder."""
    for other, attempt in state.attempts.items():
        is_near = other != path and _works_in(flow, state, other, attempt, folder)
        if is_near and (not attempt.command or attempt.check is not None or files.has_started(state, attempt.claim)):
            yield attempt


def _works_in(flow: Flow, state: State, path: str, attempt: Attempt, folder: str) -> bool:
    location = find_location(flow, path)
    if location is None or attempt.setup or WANTS[attempt.wants].who in ("person", "time"):
        return False
    own = Values.at(state, location).folder
    return own == folder if own else not folder.startswith(WORKTREES)


def hand_over(flow: Flow, before: State, state: State, files: Files) -> None:
    """Note what the attempts that an event has ended have left, so that no step beside them is blamed for it."""
    watching = [(path, row) for path, row in state.attempts.having("watch") if row.watch and not row.command]
    oldest = min((row.watch.since for _, row in watching if row.watch), default=state.tick)
    for tick in [tick for tick in state.written if int(tick) <= oldest]:
        state.written.discard(tick)
    old_claims = {row.claim for _, row in before.attempts.items()} if watching else set()
    watching = [(path, row) for path, row in watching if row.claim in old_claims]
    folders = {folder for _, row in watching if row.watch for folder in row.watch.trees}
    if not folders:
        return
    open_claims = {row.claim for _, row in state.attempts.items()}
    for path, ended in before.attempts.items():
        if ended.claim not in open_claims:
            for folder in sorted(folder for folder in folders if _works_in(flow, before, path, ended, folder)):
                if not _note_written(state, files, path, ended, folder):
                    _start_again(state, files, [path for path, _ in watching], folder)


def _note_written(state: State, files: Files, path: str, ended: Attempt, folder: str) -> bool:
    """Note the files that are this attempt's. False if any may be."""
    if not ended.watch or folder not in ended.watch.trees:
        return False
    step, question = state.steps.get(path), state.questions.get(path)
    owned = [*(step.accepted if step else ()), *(question.strays if question else ())]
    matches = path_patterns.matcher([*ended.watch.patterns, *exactly(owned)])
    trees = [ended.watch.trees[folder], files.tree(state, folder)]
    changed = files.changes(state, folder, trees, wanted=lambda file, _: matches(name_of(folder, file)))
    if changed:
        blobs = {f"{folder}/{file}": blob for file, blob in changed.items()}
        state.written[str(state.next_tick())] = Written(blobs=blobs)
    return True


def _start_again(state: State, files: Files, steps: list[str], folder: str) -> None:
    """Have these steps' work counted only from now on."""
    for path in steps:
        old = state.attempts[path].watch
        if old and folder in old.trees:
            new = state.attempts.edit(path).watch = old.copy()
            new.trees = {**old.trees, folder: files.tree(state, folder)}
            new.heads = {**old.heads, folder: files.head(state, folder)}


def rule_for_a_prompt(watched: Watch) -> str:
    opening = "The code is compared before and after your work, commits included."
    if not watched.patterns:
        return f"{opening} Change no file, but for those under `.maestro/runs/`, or your result is refused."
    listed = "\n".join(f"- {pattern}" for pattern in watched.patterns)
    return (
        f"{opening} Your result is refused unless all that you change matches these patterns. They are written as in "
        f"`.gitignore`: `!` excludes, and the last match decides.\n{listed}"
    )
