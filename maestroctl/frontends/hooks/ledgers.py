"""The ledgers that a command or a patch would write. It knows the usual ways, and so stops mistakes only."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from maestroctl.frontends.hooks.shell import SimpleCommand
from maestroctl.system.project import LEDGER, LOCAL_RUNS, TRACKED_RUNS

_ALWAYS = ("ed", "mv", "rm", "shred", "sponge", "tee", "truncate", "unlink")
_IN_PLACE = ("gsed", "perl", "ruby", "sed", "yq")
_COPYING = ("cp", "install", "ln", "mv", "rsync")
_IN_PLACE_FLAG = r"-[0-9aElnprsuwz]*i.*|--in-?place.*"


def among(paths: list[str], folder: str) -> list[str]:
    """The paths that are a run's ledger, or a pattern for one, in this project or in another checkout of it."""
    whole = [os.path.normpath(os.path.join(folder, path)) for path in paths]
    return [path for path in whole if _is_ledger(path)]


def _is_ledger(path: str) -> bool:
    run, name = os.path.split(path)
    return fnmatchcase(LEDGER, name) and os.path.dirname(run).endswith((f"/{TRACKED_RUNS}", f"/{LOCAL_RUNS}"))


def patched(patch: str) -> list[str]:
    """The files of a patch in Codex's form."""
    return re.findall(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*?)\s*$", patch, re.MULTILINE)


def written_by(command: SimpleCommand) -> list[str]:
    program, arguments = command.program, command.words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    paths = list(command.outputs)
    if program in _ALWAYS or (program in _IN_PLACE and any(re.fullmatch(_IN_PLACE_FLAG, word) for word in arguments)):
        paths += operands
    if program in _COPYING and operands and "-t" not in arguments:
        *sources, target = operands
        paths += [target, *(f"{target}/{LEDGER}" for source in sources if os.path.basename(source) == LEDGER)]
    if program == "dd":
        paths += [word[len("of=") :] for word in operands if word.startswith("of=")]
    if program == "apply_patch":
        paths += patched("\n".join([command.stdin, *operands]))
    return among(paths, command.folder)
