"""A team's LLD: the draft in its child run's folder, and the copy and the receipt that its approval publishes.

A receipt is believed only as far as the child's ledger bears it out. Each team writes only files of its own, and what
it writes depends on no clock or machine, so clones merge. `run` is always the child's `status`, as JSON.
"""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import count

from maestroctl import api
from maestroctl.api import Json
from sdlc.feature import HLD, Feature, Unready, lld_of
from sdlc.project import has_hash, read_bytes
from sdlc.repos import id_of
from sdlc.values import dig

INFIX = "--lld--"
DRAFT = "lld.md"
FORMAT = 1
FIRST_STEP, GATE, LAST_STEP = "brief", "approval", "publish"  # of repo-lld.yaml


class TeamLld:
    def __init__(self, feature: Feature, repository: str) -> None:
        self.feature, self.repository = feature, repository
        self.slug = f"{feature.name}{INFIX}{id_of(repository)}"
        self.child = Feature(self.slug)
        self.draft = self.child.file(DRAFT)
        self.published, self.receipt = lld_of(repository), f"lld-approvals/{repository}.json"

    def status(self) -> dict[str, Json]:
        """Read the child run. Raises Setup, with the code `no_run` if there is none."""
        return api.call("status", slug=self.slug)

    def approved(self, run: Json) -> dict[str, Json] | None:
        """Give the receipt that the child's ledger bears out: none, unless a person's approval stands in it."""
        files, gate = run["approvals"].get(GATE), run["steps"].get(GATE)
        if files is None or gate["status"] != "done":
            return None
        if (gate["outputs"]["choice"], gate["outputs"]["by"]) != ("approve", "person"):
            return None
        lld, hld = files.get(self.draft), files.get(self.feature.file(HLD))
        return {"format": FORMAT, "repo": self.repository, "run": self.slug, "lld": lld, "hld": hld}

    def written(self) -> dict[str, Json] | None:
        """Read the receipt in the parent's folder. One that cannot be read counts as none."""
        with suppress(Unready):
            receipt = self.feature.read_json(self.receipt)
            if receipt and receipt.get("format") == FORMAT:
                return receipt
        return None

    def _has_hash(self, name: str, recorded: Json) -> bool:
        return has_hash(self.feature.file(name), recorded)

    def is_for_another_hld(self, run: Json) -> bool:
        """Whether the child wrote its draft for an HLD other than today's."""
        first = dig(run, ["steps", FIRST_STEP, "outputs"]) or {}
        return "hld" in first and not self._has_hash(HLD, first["hld"])

    def is_edited(self) -> bool:
        """Whether the parent's copy is anything but what the receipt names."""
        exists = os.path.exists(self.feature.path(self.published))
        return exists and not self._has_hash(self.published, (self.written() or {}).get("lld"))

    def stands(self, run: Json) -> bool:
        receipt = self.approved(run)
        if receipt is None or receipt != self.written():
            return False
        return self._has_hash(self.published, receipt["lld"]) and self._has_hash(HLD, receipt["hld"])

    def publish(self) -> None:
        run = self.status()
        receipt, draft = self.approved(run), read_bytes(self.draft)
        if receipt is None or draft is None or not has_hash(self.draft, receipt["lld"]):
            raise Unready(f"no person has approved {self.draft} as it now is")
        if self.is_for_another_hld(run):
            raise Unready(f"{self.feature.file(HLD)} has changed since this LLD was written, so it must be gone over")
        if self.is_edited():
            _keep(self.feature.path(self.published), unless=draft)
        api.write_file(self.feature.path(self.published), draft)
        self.feature.write_json(self.receipt, receipt)

    def withdraw(self) -> None:
        """Take the parent's copy and its receipt away. A copy with text that the draft lacks becomes the draft."""
        text = read_bytes(self.feature.file(self.published))
        if text and (self.is_edited() or not os.path.exists(self.child.path(DRAFT))):
            _keep(self.child.path(DRAFT), unless=text)
            api.write_file(self.child.path(DRAFT), text)
        for name in (self.published, self.receipt):
            with suppress(FileNotFoundError):
                os.unlink(self.feature.path(name))


def _keep(path: str, unless: bytes) -> None:
    """Copy a file that is about to be replaced to a new name beside it."""
    data = read_bytes(path)
    if data is not None and data != unless:
        names = (f"{path}.replaced-{number}" for number in count(1))
        api.write_file(next(name for name in names if not os.path.lexists(name)), data)
