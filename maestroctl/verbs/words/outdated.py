"""Whether an unfinished run was begun to read code that has changed since, and so must begin again."""

from __future__ import annotations

from contextlib import suppress

from maestroctl.core.run.state import ROOT, State
from maestroctl.errors import Problem
from maestroctl.record import Json
from maestroctl.syntax.values import as_text
from maestroctl.system import git
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.system.trees import TreeStore
from maestroctl.verbs.session import pinning
from maestroctl.verbs.words.choices import Choices, Offer


def flags_to_restart(choices: Choices, slug: str) -> dict[str, Json] | None:
    """None if the run is to go on. What is wrong with it or its workflow is for `init` to say."""
    project = choices.context.project
    with suppress(Problem):
        state = RunStore(project, slug).load()
        if not any(attempt.watch for _, attempt in state.attempts.items()):
            return None
        offer = Offer(slug, state.workflow, pinning.compile_file(choices.context, state.workflow).flow)
        name, held = offer.for_words, state.frames[ROOT].inputs
        if name and offer.inputs[name].names_code and _has_changed(project, state, held.get(name) or ""):
            project.notify(f"The code has changed since `{slug}` began, so it begins again.")
            inputs = [f"{key}={as_text(held[key])}" for key in offer.inputs if held.get(key) is not None]
            return {"input": inputs, "mode": state.mode, "force": True}
    return None


def _has_changed(project: Project, state: State, named: Json) -> bool:
    """Either the checkout is not as its workers found it, or the branch has a commit that no step has told of."""
    store = TreeStore(project, state.id or state.slug)
    watches = [attempt.watch for _, attempt in state.attempts.items() if attempt.watch]
    seen = {(folder, tree) for watch in watches for folder, tree in watch.trees.items()}
    if any(store.take(folder).tree != tree for folder, tree in seen):
        return True
    end = as_text(named).rpartition("..")[2].lstrip(".")
    if tips := [tip for folder, _ in seen if end and (tip := git.commit_of(project.path(folder), end))]:
        told = as_text([step.outputs for _, step in state.steps.items()])
        return not any(tip in told for tip in tips)
    heads = {pair for watch in watches for pair in watch.heads.items()}
    return any((git.commit_of(project.path(folder), "HEAD") or "") != head for folder, head in heads)
