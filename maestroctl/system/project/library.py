"""Where workflows are found. A file goes by its path from the root, or by `shipped:NAME` if it came with the engine."""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.record import cached_property
from maestroctl.syntax import file_text
from maestroctl.system.files import fingerprint, names_in, read_bytes
from maestroctl.system.project import WORKFLOWS, Project, assets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.system.project import packs
else:
    packs = Deferred("system.project.packs")

SHIPPED = "shipped:"
CODE = "pack:"  # among the sources, before the name of a pack whose code was read
SUFFIXES = (".yaml", ".yml")


class Library:
    """The compiler's documents. Until one of the `sources` that it was shown differs, it would say the same."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.sources: dict[str, str | None] = {}

    @cached_property
    def _shipped(self) -> list[str]:
        return packs.shipped_folders("workflows")

    @cached_property
    def _homes(self) -> list[str]:
        """Where a bare name is looked for, in order."""
        added = (f"{folder}/workflows" for folder in packs.added(self.project).values())
        return [self.project.path(WORKFLOWS), *added, *self._shipped]

    def path(self, file: str) -> str:
        if file.startswith(SHIPPED):
            name = file[len(SHIPPED) :]
            if not os.path.isfile(own := os.path.normpath(assets.shipped("workflows", name))):
                return next(filter(os.path.isfile, (f"{home}/{name}" for home in self._shipped)), own)
            return own
        return os.path.normpath(self.project.path(file))

    def from_here(self, file: str) -> str:
        """Its path from the current folder, where an editor can open it."""
        near = os.path.relpath(self.path(file))
        return self.path(file) if near.startswith("../../..") else near

    def from_repository(self, file: str) -> str:
        """Its path as a code host knows it. A file outside the repository has only its absolute one."""
        inside = Project(self.project.repository()).relative(self.path(file))
        return self.path(file) if inside.split("/")[0] == ".." else inside

    def find(self, name: str, beside: str) -> str | None:
        """The file that a subworkflow node means.

        A workflow that is run from its pack, or from the engine, calls its own kind first. So a project's file of the
        same name never joins its pipeline.
        """
        folder = os.path.dirname(self.path(beside))
        kin = [folder, *self._shipped] if beside.startswith(SHIPPED) else [folder]
        own = beside.startswith((SHIPPED, f"{packs.PACKS}/")) and self._first(f"./{_with_suffix(name)}", kin)
        return own or self._first(name, [self.project.root, folder])

    def find_beside(self, name: str, beside: str) -> str | None:
        """The file that a test file means: its neighbour first."""
        folder = os.path.dirname(self.path(beside))
        return self._first(f"./{_with_suffix(name)}", [folder]) or self.find(name, beside)

    def find_typed(self, name: str) -> str | None:
        """The file that a name on the command line means."""
        return self._first(name, [os.getcwd(), self.project.root])

    def find_schema(self, name: str, beside: str) -> str | None:
        """The file that a `schema` means: beside its workflow, in its pack, above `workflows/`, or from the root."""
        folder = os.path.dirname(self.path(beside))
        pack = self.pack_of(beside)
        homes = [folder, pack and packs.folder_of(self.project, pack), _above_workflows(folder), self.project.root]
        return self._first(os.path.join(".", name), [home for home in homes if home])

    def pack_of(self, file: str) -> str | None:
        """The pack that a workflow lies in, or was installed from, by the name that `packs.folder_of` takes."""
        folder, name = os.path.split(self.path(file))
        if folder == self.project.path(WORKFLOWS):
            known = reversed(packs.every(self.project).items())  # an added pack first
            return next((pack for pack, home in known if os.path.isfile(f"{home}/workflows/{name}")), None)
        home = _above_workflows(folder)
        if not (home and os.path.isfile(f"{home}/{packs.MANIFEST}")):
            return None
        if home in (*packs.shipped().values(), *packs.added(self.project).values()):
            return os.path.basename(home)
        return f"./{self.project.relative(home)}"

    def watch_code(self, pack: str) -> str | None:
        """A pack's folder, whose code is one of the sources from now on."""
        folder = packs.folder_of(self.project, pack)
        self.sources[CODE + pack] = packs.code_stamp(folder)
        return folder

    def _first(self, name: str, folders: list[str]) -> str | None:
        if "\0" in name:
            return None
        paths = [os.path.join(folder, name) for folder in folders]
        if "/" not in name:
            spellings = [name] if name.endswith(SUFFIXES) else [name + suffix for suffix in SUFFIXES]
            homes = [*self._homes, *folders]
            named = [os.path.join(home, spelling) for home in homes for spelling in spellings]
            paths = paths + named if name.endswith(SUFFIXES) else named + paths  # `build` is not the script ./build
        for path in paths:
            file = self.name_of(path)
            if os.path.isfile(path):
                return file
            self.sources[file] = None
        return None

    def name_of(self, path: str) -> str:
        folder, name = os.path.split(os.path.normpath(path))
        if folder in self._shipped:
            return SHIPPED + name
        if folder.endswith("/schemas") and folder.startswith(assets.shipped("packs", "")):
            return SHIPPED + os.path.relpath(path, assets.shipped("workflows"))
        return self.project.relative(path)

    def names(self, beside: str | None = None) -> list[str]:
        bare = [name for home in self._homes for name in filter(is_workflow_name, names_in(home))]
        near = filter(is_workflow_name, names_in(os.path.dirname(self.path(beside)) if beside else os.getcwd()))
        return list(dict.fromkeys([*(os.path.splitext(name)[0] for name in bare), *near]))

    def read(self, file: str) -> str | None:
        self.sources[file] = "unread"  # if it cannot be, which no later look may take for granted
        data = self._bytes(file)
        self.sources[file] = fingerprint(data)
        return None if data is None else file_text(data, keep_bom=True)

    def _bytes(self, file: str) -> bytes | None:
        path = self.path(file)
        if not os.path.isfile(path):
            return None
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise ValueError("the file is over the limit of 8 MB")
        try:
            return read_bytes(path)
        except OSError as error:
            raise ValueError(f"the file cannot be read: {error.strerror}") from None

    def still_has(self, sources: dict[str, str | None]) -> bool:
        try:
            return all(self._as_it_is(source) == seen for source, seen in sources.items())
        except ValueError:
            return False

    def _as_it_is(self, source: str) -> str | None:
        if source.startswith(CODE):
            return packs.code_stamp(packs.folder_of(self.project, source[len(CODE) :]))
        return fingerprint(self._bytes(source))


def _above_workflows(folder: str) -> str | None:
    return os.path.dirname(folder) if os.path.basename(folder) == "workflows" else None


def _with_suffix(name: str) -> str:
    return name if name.endswith(SUFFIXES) else name + SUFFIXES[0]


def is_workflow_name(name: str) -> bool:
    """Of the YAML files in a folder, those that are not known to be something else."""
    stem, suffix = os.path.splitext(name)
    is_another_kind = stem.endswith(".test") or stem in ("maestro.config", "state")
    return suffix in SUFFIXES and not is_another_kind and name[0] != "."
