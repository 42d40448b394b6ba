"""Which host is meant, and how its proof stands."""

from __future__ import annotations

from functools import cached_property

from maestroctl.features.install import hosts
from maestroctl.features.probes import claude, codex, proof, records, verdicts
from maestroctl.features.probes.proof import Basis, Proof
from maestroctl.features.probes.records import Recorder
from maestroctl.features.probes.verdicts import UNVERIFIED, VERIFIED, Verdict
from maestroctl.features.probes.wanted import Route
from maestroctl.system.project import Project, leads


def host_in_question(project: Project) -> Recorder | None:
    """The one whose shell this is. In a plain terminal, the one that was probed last."""
    known = [codex.Codex(hosts.Codex(project)), claude.ClaudeCode(hosts.ClaudeCode(project))]
    if leads.in_environment():
        return max((each for each in known if each.conversation), key=_last_written, default=None)
    issued = {each: found.issued for each in known if (found := proof.load(each))}
    return max(issued, key=issued.__getitem__, default=None)


def _last_written(recorder: Recorder) -> float:
    """A host that was started from another's shell has the markers of both, and the outer one is waiting."""
    return max(map(records.changed_at, recorder.transcripts(recorder.conversation or "")), default=0)


class Standing:
    def __init__(self, recorder: Recorder, routes: dict[str, Route]) -> None:
        self.recorder, self.routes = recorder, routes
        self.proof = proof.load(recorder)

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
        found = self._read_the_records(self.proof)
        if all(verdict.status == VERIFIED for verdict in found.values()):
            self.proof._replace(proved={role: verdict.detail for role, verdict in found.items()}).save(self.recorder)
        return found

    def _read_the_records(self, probes: Proof) -> dict[str, Verdict]:
        workers = list(self.recorder.workers(probes.conversation, probes.issued))
        found = {}
        for role, route in self.routes.items():
            own = [worker for worker in workers if probes.nonces[role] in worker.task]
            found[role] = verdicts.judge(self.recorder, probes.basis.host_version, role, route, own)
        return found
