"""What is held back when a name is both the user's and ours, so that no pipeline is half of each."""

from __future__ import annotations

import posixpath
from pathlib import Path

from maestroctl.features.install import desired_files
from maestroctl.features.install.catalog import CORE, Catalog
from maestroctl.features.install.desired_files import Item
from maestroctl.syntax import yaml
from maestroctl.syntax.values import dig, walk
from maestroctl.system.project import WORKFLOWS, Project
from maestroctl.system.project.library import SUFFIXES, is_workflow_name


def is_part_of_pipeline(item: Item) -> bool:
    """Whether a clash can hold an item back. The core's skills and roles serve any workflow, so they never are."""
    return item.pack != CORE or item.kind == desired_files.WORKFLOW


def names_used(catalog: Catalog, pack: str) -> list[str]:
    """Every path at which a file of the user's would take the place of a workflow that the pack has or calls."""
    shipped = {_stem(each.file): each for each in catalog.workflows if is_workflow_name(each.file)}
    names = [name for name, each in shipped.items() if each.pack == pack]
    for name in names:
        names += sorted(calls(shipped[name].data) & shipped.keys() - set(names))
    return [f"{WORKFLOWS}/{name}{suffix}" for name in names for suffix in SUFFIXES]


def depending_on(catalog: Catalog, rivals: list[str], items: list[Item]) -> list[Item]:
    """The workflows among `items` that have a rival's name or call it, directly or not, and their tests."""
    called = {_stem(each.file): calls(each.data) for each in catalog.workflows if is_workflow_name(each.file)}
    names = [_stem(path) for path in rivals]
    for name in names:
        names += [caller for caller in called if name in called[caller] and caller not in names]
    files = {*names, *(f"{name}.test" for name in names)}
    return [item for item in items if item.kind == desired_files.WORKFLOW and _stem(item.path) in files]


def with_callers(project: Project, leaving: list[str], classic: list[str]) -> list[str]:
    """These, and every classic workflow or test that uses one of them, directly or not."""
    files = {path: Path(project.path(path)) for path in classic if path.startswith(f"{WORKFLOWS}/")}
    called = {path: calls(file.read_bytes()) for path, file in files.items() if file.is_file()}
    found = list(leaving)
    for gone in found:
        found += [path for path in called if gone in files and _stem(gone) in called[path] and path not in found]
    return found


def calls(data: bytes) -> set[str]:
    """The workflows that a file names. It need not be valid here, as a classic one often is not."""
    try:
        named = [dig(part, ["workflow"]) for part in walk(yaml.load(data.decode()))]
    except (yaml.YamlError, UnicodeDecodeError):
        return set()
    return {_stem(name) for name in named if isinstance(name, str)}


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return posixpath.splitext(name)[0] if name.endswith(SUFFIXES) else name
