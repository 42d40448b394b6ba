"""The latest probes for each host, and what they have proved: `.maestro/local/routes/<host>.json`."""

from __future__ import annotations

import json
import secrets
import time
from typing import NamedTuple

from maestroctl import __version__
from maestroctl.features.probes.records import Recorder
from maestroctl.features.probes.wanted import Route
from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.system.project import LOCAL

_FOLDER = "routes"


class Basis(NamedTuple):
    """All that a proof rests on."""

    host_version: str
    maestro_version: str
    routes: dict[str, Json]
    role_files: dict[str, str | None]  # their fingerprints, since a role's file can override its route

    @classmethod
    def of(cls, recorder: Recorder, version: str, routes: dict[str, Route]) -> Basis:
        host = recorder.host
        paths = {role: host.project.path(host.roles, role + host.role_suffix) for role in routes}
        role_files = {role: files.fingerprint(files.read_bytes(path)) for role, path in paths.items()}
        return cls(version, __version__, {role: route.dump() for role, route in routes.items()}, role_files)

    def changes_since(self, old: Basis, host_title: str) -> list[str]:
        words = (
            f"{host_title} was {old.host_version} and is {self.host_version}",
            f"Maestro was {old.maestro_version} and is {self.maestro_version}",
            "the routes have changed",
            "a role's file has changed",
        )
        return [text for text, then, now in zip(words, old, self) if then != now]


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
