"""A team's LLD: the draft in its child run's folder, and the copy and the receipt that its approval publishes.

A receipt is believed only as far as the child's ledger bears it out. Each team writes only files of its own, and what
it writes depends on no clock or machine, so clones merge.
"""

from __future__ import annotations

import os
from contextlib import suppress

from maestroctl.core.run import policies
from maestroctl.core.run.state import State
from maestroctl.packs.sdlc.feature import HLD, Feature, Unready, lld_of
from maestroctl.packs.sdlc.repos import id_of
from maestroctl.record import Json
from maestroctl.system import files
from maestroctl.system.project.store import RunStore

INFIX = "--lld--"
DRAFT = "lld.md"
FORMAT = 1
FIRST_STEP, GATE, LAST_STEP = "brief", "approval", "publish"  # of repo-lld.yaml


class TeamLld:
    def __init__(self, feature: Feature, repository: str) -> None:
        self.feature, self.repository = feature, repository
        self.store = RunStore(feature.project, f"{feature.name}{INFIX}{id_of(repository)}")
        self.child = Feature(feature.project, self.store.slug)
        self.draft = self.child.file(DRAFT)
        self.published, self.receipt = lld_of(repository), f"lld-approvals/{repository}.json"

    def approved(self, state: State) -> dict[str, Json] | None:
        """The receipt that the child's ledger bears out: none, unless a person's approval stands in it."""
        proof = state.approvals.get(GATE)
        if proof is None or not policies.is_met(state, f"{GATE}.approve"):
            return None
        lld, hld = proof.files.get(self.draft), proof.files.get(self.feature.file(HLD))
        return {"format": FORMAT, "repo": self.repository, "run": self.store.slug, "lld": lld, "hld": hld}

    def written(self) -> dict[str, Json] | None:
        """The receipt in the parent's folder. One that cannot be read counts as none."""
        with suppress(Unready):
            receipt = self.feature.read_json(self.receipt)
            if receipt and receipt.get("format") == FORMAT:
                return receipt
        return None

    def has_hash(self, name: str, recorded: Json) -> bool:
        return isinstance(recorded, str) and files.has_hash(self.feature.path(name), recorded)

    def is_for_another_hld(self, state: State) -> bool:
        """Whether the child wrote its draft for an HLD other than today's."""
        first = state.steps.get(FIRST_STEP)
        return bool(first and "hld" in first.outputs and not self.has_hash(HLD, first.outputs["hld"]))

    def is_edited(self) -> bool:
        """Whether the parent's copy is anything but what the receipt names."""
        exists = os.path.exists(self.feature.path(self.published))
        return exists and not self.has_hash(self.published, (self.written() or {}).get("lld"))

    def stands(self, state: State) -> bool:
        receipt = self.approved(state)
        if receipt is None or receipt != self.written():
            return False
        return self.has_hash(self.published, receipt["lld"]) and self.has_hash(HLD, receipt["hld"])

    def publish(self) -> None:
        state = self.store.load()
        receipt, draft = self.approved(state), files.read_bytes(self.child.path(DRAFT))
        if receipt is None or draft is None or not files.has_hash(self.child.path(DRAFT), receipt["lld"]):
            raise Unready(f"no person has approved {self.draft} as it now is")
        if self.is_for_another_hld(state):
            raise Unready(f"{self.feature.file(HLD)} has changed since this LLD was written, so it must be gone over")
        if self.is_edited():
            self._keep(self.feature.path(self.published), unless=draft)
        files.write_durably(self.feature.path(self.published), draft)
        self.feature.write_json(self.receipt, receipt)

    def withdraw(self) -> None:
        """Take the parent's copy and its receipt away. A copy with text that the draft lacks becomes the draft."""
        text = files.read_bytes(self.feature.path(self.published))
        if text and (self.is_edited() or not os.path.exists(self.child.path(DRAFT))):
            self._keep(self.child.path(DRAFT), unless=text)
            files.write_durably(self.child.path(DRAFT), text)
        for name in (self.published, self.receipt):
            with suppress(FileNotFoundError):
                os.unlink(self.feature.path(name))

    def _keep(self, path: str, unless: bytes) -> None:
        if files.read_bytes(path) != unless:
            self.store.keep(path)
