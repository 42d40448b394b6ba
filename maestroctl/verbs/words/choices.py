"""What a project has that words can name: its runs, its workflows, and the packs that take words."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Iterator, NamedTuple

from maestroctl.core.run.state import ENDS
from maestroctl.core.workflow import read
from maestroctl.core.workflow.findings import Findings
from maestroctl.core.workflow.model import Flow, Input
from maestroctl.errors import Problem
from maestroctl.features.packs import manifest
from maestroctl.record import Json, cached_property
from maestroctl.syntax import yaml
from maestroctl.system import files
from maestroctl.system.project import packs, settings, store
from maestroctl.system.project.library import SUFFIXES, Library
from maestroctl.verbs import pack_commands
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import runs
from maestroctl.verbs.session import pinning

DEFAULT_KEY = "default_workflow"  # in the config, and in a pack's manifest


def bare_name(file: str) -> str:
    return re.sub(r".*[/:]|\.ya?ml$", "", file)


class Offer(NamedTuple):
    """A workflow, under the name that it was asked for by."""

    name: str
    file: str
    flow: Flow

    @property
    def inputs(self) -> dict[str, Input]:
        return self.flow.workflow.inputs

    @property
    def for_words(self) -> str | None:
        """The input that takes the person's words. One that is worked out from others, as from the slug, does not."""
        return next((name for name, declared in self.inputs.items() if "${" not in str(declared.default)), None)

    @property
    def takes_a_value(self) -> bool:
        """Whether that input takes a name, a number or a list, and no prose."""
        return bool(self.for_words and re.compile(self.inputs[self.for_words].words).groups)


class Choices:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.library = Library(context.project)
        self._offers: dict[str, Offer] = {}

    @cached_property
    def slugs(self) -> list[str]:
        return store.slugs(self.context.project, or_lost=True)

    @cached_property
    def unfinished(self) -> dict[str, dict[str, Json]]:
        """The rows of `runs` by slug, the latest first."""
        rows = (runs.summary(store.RunStore(self.context.project, slug)) for slug in self.slugs)
        latest_first = sorted(rows, key=lambda row: row["updated_at"] or "", reverse=True)
        return {row["slug"]: row for row in latest_first if row["status"] not in ENDS}

    def workflow_of(self, slug: str) -> str:
        """The bare name of a run's workflow. Empty if the run cannot be read."""
        row = self.unfinished.get(slug) or runs.summary(store.RunStore(self.context.project, slug))
        return bare_name(row["workflow"] or "")

    @cached_property
    def names(self) -> list[str]:
        """Of the workflows that go by a bare name."""
        return [name for name in self.library.names() if not name.endswith(SUFFIXES)]

    def is_workflow(self, word: str) -> bool:
        """A request may well name some other YAML file, so a path counts only if its file has `nodes`."""
        if word in self.names:
            return True
        if file := word.endswith(SUFFIXES) and self.library.find_typed(word):
            source = read.open_source(file, self.library, Findings())
            tree = source and read.parse(source, Findings())
            return isinstance(tree, yaml.Mapping) and "nodes" in tree.values
        return False

    def offer(self, name: str) -> Offer:
        """Raises Setup if there is no such workflow, and Invalid if it has errors."""
        if name not in self._offers:
            file = pinning.find_workflow(self.context, name)
            self._offers[name] = Offer(name, file, pinning.compile_file(self.context, file).flow)
        return self._offers[name]

    @cached_property
    def default(self) -> str | None:
        """The workflow for plain words: the config's, else that of a pack, an added one first."""
        project = self.context.project
        if (configured := settings.setting(project, DEFAULT_KEY)) is not None:
            if not isinstance(configured, str):
                raise settings.bad_setting(DEFAULT_KEY, "a workflow's name or path")
            return configured
        for name, folder in {**packs.added(project), **packs.every(project)}.items():
            may_name_one = DEFAULT_KEY.encode() in (files.read_bytes(f"{folder}/{packs.MANIFEST}") or b"")
            if may_name_one and (workflow := pack_commands.remembered(project, name, folder).default_workflow):
                return workflow
        return None

    def with_sentences(self) -> Iterator[Offer]:
        """The workflows that may take a request which does not name them. A broken one is passed over."""
        for name in self.names:
            with suppress(Problem):
                source = read.open_source(pinning.find_workflow(self.context, name), self.library, Findings())
                if source and re.search(r"\bsentences['\"]?\s*:", source.text) and self.offer(name).for_words:
                    yield self.offer(name)

    @cached_property
    def pack_names(self) -> list[str]:
        return [*packs.every(self.context.project)]

    def takes_words(self, pack: str) -> bool:
        return pack in self.pack_names and bool(self.manifest(pack).begin or self.manifest(pack).do)

    def manifest(self, pack: str) -> manifest.Pack:
        return pack_commands.remembered(self.context.project, pack, packs.every(self.context.project)[pack])

    def is_taken(self, slug: str) -> bool:
        """Whether a new run should not be called so. A folder counts, since a run's documents would mix with its."""
        run = store.RunStore(self.context.project, slug)
        has_folder = any(os.path.lexists(self.context.project.path(folder)) for folder in run.folders)
        return has_folder or run.has_record() or slug in self.names or slug in self.pack_names
