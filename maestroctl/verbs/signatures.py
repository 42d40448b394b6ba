"""Check a run's signed choices against an allowed-signers file. It is sound only beside a replay of the history."""

from __future__ import annotations

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Chose
from maestroctl.core.run.ledger.statement import statement
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import SIGNED
from maestroctl.core.workflow.requirements import names, split
from maestroctl.system import ssh
from maestroctl.wording import counted


class Signatures:
    """`good` has the key's fingerprint for each event whose signature holds. `faults` says why the others do not."""

    def __init__(self, state: State, signers: bytes) -> None:
        self.state = state
        shared = state.origin.seq if state.origin else 0  # what was signed before a fork names the source
        signed = (event for event in ledger.events(state, via=SIGNED) if event.seq > shared)
        self.choices = {event.seq: event for event in signed if isinstance(event, Chose)}
        self.good: dict[int, str] = {}
        self.faults: list[str] = []
        for seq, choice in self.choices.items():
            try:
                self.good[seq] = ssh.verify(statement(state, choice), choice.signature or "", choice.who or "", signers)
            except ssh.BadSignature as fault:
                self.faults.append(f"event {seq}, `{choice.option}` at `{choice.step}` by {choice.who}: {fault}")

    def lacking(self, requirements: list[str], quorum: int = 1) -> list[str]:
        """Why the choices that stand are not signed as they must be.

        Each required gate needs `quorum` signers, whatever the pinned workflow says, since a forger could edit that.
        A signed choice needs a key for each of its signed votes. And a run with no signature at all never passes.
        """
        gates = [path for path, step in self.state.steps.items() if step.type == "gate" and step.status == DONE]
        meant = {each: [path for path in gates if names(split(each)[0], path.split("/"))] for each in requirements}
        required = {path for paths in meant.values() for path in paths}
        faults = [self._fault(path, quorum if path in required else 0) for path in gates]
        faults += [f"`{each}` has not been signed" for each in meant if split(each)[1] and not meant[each]]
        if not required and not any(len(self._keys(path)) >= quorum for path in gates):
            faults.append(f"no choice that stands has been signed by {counted(quorum, 'allowed signer')}")
        return list(filter(None, faults))

    def _votes(self, gate: str) -> list[Chose]:
        return [self.choices[vote.seq] for vote in self.state.steps[gate].votes if vote.seq in self.choices]

    def _keys(self, gate: str) -> set[str]:
        """The keys that stand behind a gate's choice as it now is. What follows a signature is not covered by it."""
        return {self.good[vote.seq] for vote in self._votes(gate) if vote.seq in self.good and self._holds(vote, gate)}

    def _holds(self, vote: Chose, gate: str) -> bool:
        proof = self.state.approvals.get(gate)
        is_as_signed = proof is None or (not proof.gone and proof.files.items() <= vote.files.items())
        return is_as_signed and vote.step == gate

    def _fault(self, gate: str, quorum: int) -> str | None:
        votes, keys = self._votes(gate), self._keys(gate)
        name = f"`{self.state.steps[gate].outputs.get('choice')}` at `{gate}`"
        if not all(self._holds(vote, gate) for vote in votes):
            return f"{name} has been given other files or another name since it was signed"
        if len(keys) < sum(vote.seq in self.good for vote in votes):
            return f"{name} has several votes that were signed with one key"
        if len(keys) < quorum:
            return f"{name} needs the signature of {counted(quorum, 'allowed signer')}, and has {len(keys)}"
        return None
