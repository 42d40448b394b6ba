"""The calls that read, check and save workflows. A file goes by the library's name for it."""

from __future__ import annotations

import os
import re
import threading
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.core.workflow.compile import compile_flow
from maestroctl.core.workflow.model import CONFIG_FILE, MAX_FILE_BYTES
from maestroctl.errors import Refused, Setup
from maestroctl.features.install.catalog import Catalog
from maestroctl.features.install.hosts import HOSTS
from maestroctl.features.memory import pages
from maestroctl.frontends.web.calls import Given, call
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files, git
from maestroctl.system.git_runner import GitFailed
from maestroctl.system.project import SKILL_HOMES, WORKFLOWS, Project, packs
from maestroctl.system.project.library import SHIPPED, SUFFIXES, Library, is_workflow_name
from maestroctl.system.project.settings import setting
from maestroctl.verbs.context import Context

MAX_LISTED = 2000
_HAS_NODES = re.compile(rb"""(?:^|\r|\xef\xbb\xbf)["']?nodes["']? *:|"nodes" *: *\[""", re.MULTILINE)
_NOT_SEARCHED = ("node_modules", "__pycache__")
_saving = threading.Lock()


@call("project")
def project_(context: Context, given: Given) -> Json:
    project, catalog = context.project, Catalog()
    skills = {file.parent.name for home in SKILL_HOMES for file in Path(project.path(home)).glob("*/SKILL.md")}
    roles = {file.stem for host in HOSTS.values() for file in Path(project.path(host.roles)).glob("*.*")}
    own = sorted(_found(project), key=lambda file: (not file.startswith(f"{WORKFLOWS}/"), file))
    shipped = sorted(file.name for home in packs.shipped_folders("workflows") for file in Path(home).glob("*"))
    shipped = list(filter(is_workflow_name, shipped))
    try:
        config = setting(project)
    except Setup:  # the validator says what is wrong with it
        config = None
    return {
        "root": project.root,
        "workflows": [*own[:MAX_LISTED], *(SHIPPED + name for name in shipped if f"{WORKFLOWS}/{name}" not in own)],
        "skills": sorted(skills or {skill.name for skill in catalog.skills}),
        "roles": sorted(roles | {role.name for role in catalog.roles if not role.pack}),
        "memory": pages.domains(project),
        "config": list(_key_paths(config))[:MAX_LISTED],
    }


def _found(project: Project) -> Iterator[str]:
    return (file for file in yaml_files(project) if is_workflow(project, file))


def yaml_files(project: Project) -> Iterator[str]:
    try:
        ignored = git.ignored(project.root) - {".maestro", WORKFLOWS}
    except GitFailed:  # git only shortens the search, so the builder works where git refuses the repository
        ignored = set()
    for folder, folders, names in os.walk(project.root):
        names, above = [name for name in names if name.endswith(SUFFIXES)], os.path.relpath(folder, project.root)
        inside = {name: os.path.normpath(f"{above}/{name}") for name in (*folders, *names)}
        folders[:] = [f for f in folders if f not in _NOT_SEARCHED and inside[f] not in ignored and _is_open(inside[f])]
        yield from (inside[name] for name in names)


def _is_open(folder: str) -> bool:
    """Whether a folder is searched for workflows.

    Of the hidden folders, only Maestro's own for workflows is looked into.
    """
    rest = "" if folder == ".maestro" else re.sub(rf"^{re.escape(WORKFLOWS)}(/|$)", "", folder)
    return not any(part.startswith(".") for part in rest.split("/"))


def is_workflow(project: Project, file: str, data: bytes | None = None) -> bool:
    """Whether a file is a workflow: by where it really lies, and outside Maestro's folder also by what it holds; or, if
    it is new, would hold.
    """
    real = os.path.realpath(project.path(file))
    if not (is_workflow_name(os.path.basename(real)) and _is_in_reach(project, real)):
        return False
    if os.path.exists(real):
        data = files.read_bytes(real)
    data = data or b""
    return _is_plainly_one(project, real, data) or any(map(os.path.exists, project.private_paths(_receipt(real, data))))


def is_test(project: Project, file: str) -> bool:
    real = os.path.realpath(project.path(file))
    return real.endswith((".test.yaml", ".test.yml")) and os.path.exists(real) and _is_in_reach(project, real)


def is_readable(project: Project, file: str) -> bool:
    return _is_shipped(file) or is_workflow(project, file)


def _is_in_reach(project: Project, real: str) -> bool:
    folder = os.path.dirname(os.path.relpath(real, project.root))
    if not _is_open(folder) or folder == ".maestro":
        return False
    if not os.path.exists(real):
        return True
    return os.path.isfile(real) and os.path.getsize(real) <= MAX_FILE_BYTES and os.access(real, os.R_OK)


def _is_plainly_one(project: Project, real: str, data: bytes) -> bool:
    return real.startswith(project.path(WORKFLOWS, "")) or bool(_HAS_NODES.search(data))


def _receipt(real: str, data: bytes) -> str:
    """A private file, which says that the builder has saved this text there, though it looks like no workflow."""
    return "ui/saved/" + sha256(os.fsencode(real) + b"\0" + data).hexdigest()


def _key_paths(value: Json, prefix: str = "") -> Iterator[str]:
    """Names only: a config may hold what a page should not show."""
    for key, item in value.items() if isinstance(value, dict) else ():
        yield prefix + key
        yield from _key_paths(item, f"{prefix}{key}.")


def _is_shipped(file: str) -> bool:
    name = file[len(SHIPPED) :]
    return file.startswith(SHIPPED) and "/" not in name and is_workflow_name(name)


def _refuse_unless_workflow(project: Project, file: str, data: bytes | None = None) -> None:
    if "\0" in file or os.path.isabs(file) or file.startswith(SHIPPED) or not is_workflow(project, file, data):
        hint = f"Use a .yaml file under {WORKFLOWS}/, or one elsewhere in the project that has `nodes`."
        raise Refused("not_a_workflow", f"{show(file, 200)} is not a workflow file of this project", hint)


def version_of(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _text(given: Given) -> str:
    text = given.need("text", str)
    if len(text.encode()) > MAX_FILE_BYTES:
        raise Refused("limit", "the workflow is over the limit of 8 MB")
    return text


@call("open")
def open_(context: Context, given: Given) -> Json:
    """`path`; with `beside`, that is the name by which the file `beside` calls a subworkflow."""
    library, file, beside = Library(context.project), given.need("path", str), given.maybe("beside", str)
    file = os.path.normpath((beside and library.find(file, beside)) or file)
    if not _is_shipped(file):
        _refuse_unless_workflow(context.project, file, b"nodes:")
    try:
        text = library.read(file)
    except ValueError as error:
        raise Setup("bad_file", f"{file}: {error}") from None
    if text is None:
        raise Setup("no_workflow", f"there is no {file}")
    return {"path": file, "text": text, "version": version_of(text.encode())}


@call("locate")
def locate(context: Context, given: Given) -> Json:
    """The workflows that have this `name` and `text`. A browser does not say where a dropped file lies."""
    project, name, data = context.project, given.need("name", str), _text(given).encode()
    named = [file for file in yaml_files(project) if os.path.basename(file) == name and is_workflow(project, file)]
    return {"paths": sorted(file for file in named if files.read_bytes(project.path(file)) == data)}


class _Write(NamedTuple):
    file: str
    real: str
    present: bytes | None
    data: bytes


@call("save")
def save(context: Context, given: Given) -> Json:
    """`version` is that of the file as it was opened, or null for a new one.

    `others` are the callers and tests that follow a rename, each with the same three keys. All are written, or none.
    """
    project = context.project
    with _saving:
        own = _checked(project, given)
        others = [_checked(project, Given(other), follows=True) for other in given.each("others", dict)]
        if own.present != own.data and not _is_plainly_one(project, own.real, own.data):
            files.write_durably(project.private_for_writing(_receipt(own.real, own.data)), b"")
        with ExitStack() as undoing:
            for write in (*others, own):
                if write.present != write.data:
                    files.rewrite(write.real, write.data)
                    if write.present is not None:
                        undoing.callback(files.rewrite, write.real, write.present)
            undoing.pop_all()
    return {"path": own.file, "version": version_of(own.data)}


def _checked(project: Project, given: Given, follows: bool = False) -> _Write:
    file, data = os.path.normpath(given.need("path", str)), _text(given).encode()
    if not (follows and "\0" not in file and is_test(project, file)):
        _refuse_unless_workflow(project, file, data)
    real = os.path.realpath(project.path(file))
    present, expected = files.read_bytes(real), given.maybe("version", str)
    if follows and version_of(present) != expected:
        raise Refused("follower_changed", f"{file} has just changed on disk", "Nothing was written. Save again.")
    if present not in (None, data) and version_of(present) != expected:
        what = "has changed on disk since it was opened" if expected else "exists already"
        raise Refused("changed_on_disk", f"{file} {what}", "Nothing was written.")
    if present is not None and not os.access(real, os.W_OK):
        raise Refused("read_only", f"{file} is read-only")
    return _Write(file, real, present, data)


class _WithDraft(Library):
    def __init__(self, project: Project, file: str, text: str) -> None:
        super().__init__(project)
        self.draft = file, text

    def read(self, file: str) -> str | None:
        if file == self.draft[0]:
            return self.draft[1]
        if file != CONFIG_FILE and not is_readable(self.project, file):
            raise ValueError("the builder reads only workflows that lie inside the project")
        return super().read(file)


@call("validate")
def validate(context: Context, given: Given) -> Json:
    """The findings of `text`, as if it lay at `path`."""
    file, text = given.need("path", str), _text(given)
    _, findings = compile_flow(file, _WithDraft(context.project, file, text))
    return {"findings": [finding._asdict() for finding in findings]}
