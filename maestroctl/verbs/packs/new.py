"""`pack new`."""

from __future__ import annotations

import os
import re

from maestroctl.errors import Setup
from maestroctl.features.packs.manifest import NAME, Pack
from maestroctl.features.sharing import rivals, starter
from maestroctl.features.sharing.parts import Parts
from maestroctl.record import Json
from maestroctl.syntax.values import show
from maestroctl.system import files
from maestroctl.system.project.packs import PACKS
from maestroctl.verbs import packs, registry
from maestroctl.verbs.context import Context


def new(context: Context, verb: packs.New) -> dict[str, Json]:
    name, folder = verb.name, os.path.abspath(verb.into or verb.name)
    if not re.fullmatch(NAME.pattern, name):
        raise verb.misuse(f"a pack's name must be {NAME.expected}, not {show(name)}")
    if name in registry.reserved_words():
        raise verb.misuse(f"`{name}` is a verb of the engine, so no pack may be called that")
    written, project = starter.files(name), context.project
    parts = Parts(name, written)
    if not parts.workflows:
        raise verb.misuse(f"no workflow may be called `{name}`")
    for fault in (*rivals.of_words(project, Pack(name=name)), *rivals.of_parts(project, name, parts)):
        raise Setup("name_taken", fault, "Choose another name.")
    if os.path.lexists(folder) and not (os.path.isdir(folder) and set(os.listdir(folder)) <= {".git"}):
        raise Setup("in_the_way", f"{folder} is there already, and is no empty folder", "Name another with --into.")
    is_own = os.path.realpath(os.path.dirname(folder)) == os.path.realpath(project.path(PACKS))
    if is_own and os.path.basename(folder) != name:
        raise verb.misuse(f"in {PACKS}/, the folder must have the pack's name, `{name}`")
    for path, data in written.items():
        files.write_durably(f"{folder}/{path}", data, mode=0o755 if path.endswith(".sh") else None)
    near = os.path.relpath(folder)
    near = near if near.startswith(".") else f"./{near}"
    then = ["install"] if is_own else ["pack", "add", near]
    steps = [context.command("test", f"{near}/workflows"), context.command(*then)]
    return {"ok": True, "name": name, "folder": folder, "files": sorted(written), "next": steps}
