"""Search all runs' ledgers for proof that a file was approved, or was written by a script, as it now is.

A stage that is started alone has its own ledger, so the proof may be in another.
"""

from __future__ import annotations

from maestroctl import api
from sdlc.feature import Feature


def lack_of_approval(feature: Feature, documents: list[str]) -> str:
    """Say why no one standing choice of a person approves all these files as they now are. Empty if one does."""
    doubt = "no person has approved it as a whole"
    for approval in api.call("provenance", path=f"{feature.folder}/")["approvals"]:
        covers = (any(_is_under(document, path) for path in approval["files"]) for document in documents)
        if all(covers) and approval["by"] == "person":
            if not approval["changed"]:
                return ""
            doubt = f"{', '.join(approval['changed'])} changed after it was approved"
    return doubt


def _is_under(file: str, approved: str) -> bool:
    return file == approved or (approved.endswith("/") and file.startswith(approved))


def was_left_by(file: str, script: str) -> bool:
    """Whether a script step of this id has succeeded, and left the file as it now is."""
    rows = api.call("provenance", path=file)["scripts"]
    return any(row["file"] == file and row["step"].rpartition("/")[2] == script for row in rows)
