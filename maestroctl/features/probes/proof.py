"""The latest probes for each host, kept in `.maestro/local/routes/<host>.json`, and how their proof stands."""

from __future__ import annotations

import json
import os
import re
import secrets
import time
from functools import cached_property
from typing import NamedTuple

from maestroctl import __version__
from maestroctl.features.install import hosts
from maestroctl.features.probes import recorders, records
from maestroctl.features.probes.records import UNVERIFIED, VERIFIED, Recorder, Verdict
from maestroctl.features.probes.wanted import Route
from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project, leads

_FOLDER = "routes"


class Basis(NamedTuple):
    """All that a proof rests on."""

    host_version: str
    maestro_version: str
    routes: dict[str, Json]
    role_files: dict[str, str | None]  # their fingerprints, since a role's file can override its route
    settings: str | None  # a fingerprint of the host's own
    variables: str | None  # one of those that override a route. None in a plain terminal, which has others.

    @classmethod
    def of(cls, recorder: Recorder, version: str, routes: dict[str, Route]) -> Basis:
        host = recorder.host
        paths = {role: host.project.path(host.roles, role + host.role_suffix) for role in routes}
        role_files = {role: files.fingerprint(files.read_bytes(path)) for role, path in paths.items()}
        overrides = {name: value for name, value in os.environ.items() if re.fullmatch(recorder.OVERRIDES, name)}
        settings, variables = _fingerprint(recorder.settings()), recorder.conversation and _fingerprint(overrides)
        wanted = {role: route.dump() for role, route in routes.items()}
        return cls(version, __version__, wanted, role_files, settings, variables)

    def changes_since(self, old: Basis, host_title: str) -> list[str]:
        words = (
            f"{host_title} was {old.host_version} and is {self.host_version}",
            f"Maestro was {old.maestro_version} and is {self.maestro_version}",
            "the routes have changed",
            "a role's file has changed",
            f"the settings of {host_title} have changed",
            "a variable that chooses models has changed",
        )
        return [text for text, then, now in zip(words, old, self) if now is not None and then != now]


def _fingerprint(value: Json) -> str | None:
    return files.fingerprint(json.dumps(value, sort_keys=True).encode())


class Proof(NamedTuple):
    basis: Basis
    conversation: str  # that was given the probes
    issued: float
    nonces: dict[str, str]  # by role
    proved: dict[str, str]  # what was recorded of each role. Empty until all have passed.

    @classmethod
    def begin(cls, basis: Basis, conversation: str) -> Proof:
        """A nonce is fit to be a task's name in Codex."""
        nonces = {role: f"probe_{role}_{secrets.token_hex(8)}" for role in basis.routes}
        return cls(basis, conversation, time.time(), nonces, {})

    def save(self, recorder: Recorder) -> None:
        text = json.dumps({**self._asdict(), "basis": self.basis._asdict()}, indent=2) + "\n"
        files.write_whole(recorder.host.project.local_for_writing(_FOLDER, f"{recorder.host.name}.json"), text.encode())


def load(recorder: Recorder) -> Proof | None:
    """One that is damaged is none."""
    data = files.read_bytes(recorder.host.project.path(LOCAL, _FOLDER, f"{recorder.host.name}.json"))
    try:
        fields = json.loads(data or b"")
        found = Proof(**{**fields, "basis": Basis(**fields["basis"])})
        roles = found.basis.routes.keys()
        is_sound = found.nonces.keys() == roles and (not found.proved or found.proved.keys() == roles)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    return found if is_sound and isinstance(found.issued, float) else None


def host_in_question(project: Project) -> Recorder | None:
    """The one whose shell this is. In a plain terminal, the one that was probed last."""
    known = [recorders.Codex(hosts.Codex(project)), recorders.ClaudeCode(hosts.ClaudeCode(project))]
    if leads.in_environment():
        return max((each for each in known if each.conversation), key=_last_written, default=None)
    issued = {each: found.issued for each in known if (found := load(each))}
    return max(issued, key=issued.__getitem__, default=None)


def _last_written(recorder: Recorder) -> float:
    """A host that was started from another's shell has the markers of both, and the outer one is waiting."""
    return max(map(records.changed_at, recorder.transcripts(recorder.conversation or "")), default=0)


class Standing:
    def __init__(self, recorder: Recorder, routes: dict[str, Route]) -> None:
        self.recorder, self.routes = recorder, routes
        self.proof = load(recorder)

    @cached_property
    def basis(self) -> Basis | None:
        version = self.recorder.version()
        return Basis.of(self.recorder, version, self.routes) if version else None

    def obstacle(self) -> str | None:
        """Why the stored probes say nothing of today."""
        title = self.recorder.TITLE
        if self.basis is None:
            return f"the version of {title} cannot be found"
        if self.proof is None:
            return f"the routes have not been probed in {title}"
        changes = self.basis.changes_since(self.proof.basis, title)
        return f"the proof has lapsed: {'; '.join(changes)}" if changes else None

    def issue_probes(self) -> None:
        """They take the place of any earlier proof."""
        if self.basis and self.recorder.conversation:
            self.proof = Proof.begin(self.basis, self.recorder.conversation)
            self.proof.save(self.recorder)

    def judge(self) -> dict[str, Verdict]:
        """By role. If all pass, that is stored: hosts delete their records in time."""
        if obstacle := self.obstacle():
            return dict.fromkeys(self.routes, Verdict(UNVERIFIED, obstacle))
        assert self.proof
        if self.proof.proved:
            return {role: Verdict(VERIFIED, self.proof.proved[role]) for role in self.routes}
        probes, found = self.proof, {}
        workers = list(self.recorder.workers(probes.conversation, probes.issued))
        for role, route in self.routes.items():
            own = [worker for worker in workers if probes.nonces[role] in worker.task]
            found[role] = records.judge(self.recorder, probes.basis.host_version, role, route, own)
        if all(verdict.status == VERIFIED for verdict in found.values()):
            self.proof._replace(proved={role: verdict.detail for role, verdict in found.items()}).save(self.recorder)
        return found
