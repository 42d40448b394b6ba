"""The files that a step has left: its artifacts and its logs. The board reads no others."""

from __future__ import annotations

import codecs
import json
import os
from contextlib import suppress
from itertools import groupby, islice
from typing import Iterable, Iterator, NamedTuple

from maestroctl.core.run.facts import is_hash
from maestroctl.frontends.web.recording import Moment
from maestroctl.record import Json
from maestroctl.syntax import without_escapes
from maestroctl.system import logs
from maestroctl.system.project import LOCAL, Project
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import RunStore
from maestroctl.system.redaction import Secrets
from maestroctl.verbs.session import last_look

MAX_SHOWN = 256 * 2**10
MAX_IN_A_FOLDER = 200
_MAX_HASHED = 32 * 2**20
_LOGS = {"jsonl": "transcript", "out": "stdout", "err": "stderr"}


class StepFile(NamedTuple):
    path: str  # from the root
    kind: str  # artifact, approved, or one of the logs
    sight: str = ""  # its hash on record
    visit: int = 0  # of a log: its visit's place among the step's, from 1
    folder: str = ""  # of a file that is on record only as part of a folder. `sight` is then the folder's.
    slug: str = ""  # with `folder`


def artifacts(moment: Moment, step: str) -> list[StepFile]:
    """A folder stands for the files in it. What an attempt is still to leave has no hash."""
    state, project = moment.state, moment.recording.context.project
    attempt, row = state.attempts.get(step), state.steps.get(step)
    due = (*attempt.artifacts, *row.baseline) if attempt and row else ()
    found = {path: StepFile(path, "artifact") for path in due}
    for kind, proof in (("artifact", state.artifacts.get(step)), ("approved", state.approvals.get(step))):
        found.update({path: StepFile(path, kind, sight) for path, sight in (proof.files.items() if proof else ())})
    step_files = []
    for step_file in found.values():
        inner = islice(files_in(project, step_file.path), MAX_IN_A_FOLDER)
        within = step_file._replace(folder=step_file.path, slug=state.slug)
        step_files += [within._replace(path=path) for path in inner] or [step_file]
    return step_files


def files_in(project: Project, folder: str) -> Iterator[str]:
    real = _inside(project, folder) if folder.endswith("/") else None
    for parent, folders, names in os.walk(real) if real else ():
        folders.sort()
        yield from (folder + os.path.relpath(os.path.join(parent, name), real) for name in sorted(names))


def step_logs(moment: Moment, step: str) -> list[StepFile]:
    """A step's logs that this machine has, and that are not empty."""
    store, visits, attempt = moment.recording.store, moment.visits.get(step, []), moment.state.attempts.get(step)
    claims = {answer.claim: place for place, visit in enumerate(visits, 1) for answer in visit.answers}
    claims.update({attempt.claim: len(visits)} if attempt else {})
    step_files = [
        StepFile(f"{LOCAL}/logs/{store.slug}/{claim}.{suffix}", kind, visit=place)
        for claim, place in claims.items()
        for suffix, kind in _LOGS.items()
    ]
    return [step_file for step_file in step_files if size_of(store.project, step_file.path)]


def _inside(project: Project, path: str) -> str | None:
    real = os.path.realpath(project.path(path))
    return real if real.startswith(project.root.rstrip("/") + "/") else None


def size_of(project: Project, path: str) -> int | None:
    """A file's size. None unless it is a regular file inside the root."""
    real = _inside(project, path)
    return os.path.getsize(real) if real and os.path.isfile(real) else None


def read(project: Project, step_file: StepFile) -> dict[str, Json]:
    """The start of an artifact, or the end of a log. `absent` says why there is no `text`."""
    size, path = size_of(project, step_file.path), project.path(step_file.path)
    if size is None:
        return {"absent": DiskFiles(project).look(step_file.path)}
    is_log = step_file.kind in _LOGS.values()
    try:
        text = without_escapes(logs.read_end(path, MAX_SHOWN)[0]) if is_log else _start_of(path)
    except OSError:
        return {"absent": "unreadable"}
    if text is None or "\0" in text:
        return {"absent": "not text"}
    how = changes(project, [step_file]).get(step_file.path)
    changed = how if how == "folder" else bool(how)
    body = {"turns": list(_turns(text))} if step_file.kind == "transcript" else {"text": text}
    return {**body, "cut": ("start" if is_log else "end") if size > MAX_SHOWN else None, "changed": changed}


def changes(project: Project, step_files: Iterable[StepFile]) -> dict[str, str]:
    """By path, how each file differs from its record, if it does: `changed`, `new` or `gone`.

    A folder is on record with one hash. If this checkout has no copy that tells which file it is, all have `folder`.
    """
    disk, found = DiskFiles(project), {}
    hashed = (each for each in step_files if is_hash(each.sight) and (size_of(project, each.path) or 0) <= _MAX_HASHED)
    for (recorded, sight, slug), own in groupby(hashed, lambda each: (each.folder or each.path, each.sight, each.slug)):
        if not disk.differs(recorded, sight):
            continue
        if not slug:
            found[recorded] = "gone" if disk.is_gone(recorded) else "changed"
        elif (copy := last_look.kept(RunStore(project, slug), recorded, sight)) is None:
            found.update({each.path: "folder" for each in own})
        else:
            found.update({each.path: "new" for each in own if each.path not in copy})
            differing = (path for path, was in copy.items() if disk.look(path) != was["hash"])
            found.update({path: "gone" if disk.is_gone(path) else "changed" for path in differing})
    return found


def _start_of(path: str) -> str | None:
    with open(path, "rb") as file, suppress(UnicodeDecodeError):
        data, _ = Secrets().redact_so_far(file.read(MAX_SHOWN), is_all=os.path.getsize(path) <= MAX_SHOWN)
        return codecs.getincrementaldecoder("utf-8-sig")().decode(data)  # it may end in mid-letter
    return None


def _turns(transcript: str) -> Iterator[dict[str, str]]:
    """Read a transcript. Its first line may have been cut, and its last may be half written."""
    for line in transcript.split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            turn = json.loads(line)
            yield {key: str(turn[key]) for key in ("at", "kind", "text")}
