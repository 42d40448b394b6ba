"""Each NAME.yaml here gives exactly the findings in NAME.expected. They share one config and `children/`."""

from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
KNOWN_FAULTS = {
    "condition-chained": "the column is that of the first `<`, which is sound",
    "id-misspelled": "a node with a bad id is dropped, so every mention of it is reported too",
    "missing-keys": "a gate with no options gives every node before it a `no-end` warning",
    "one-pass": "one faulty input hides every reference to an unknown input",
    "reference-repeated": "a finding is put where its text first stands, even if escaped, and repeats are lost",
}
CASES = [
    pytest.param(name, marks=pytest.mark.xfail(name in KNOWN_FAULTS, strict=True, reason=KNOWN_FAULTS.get(name, "")))
    for name in sorted(path.stem for path in HERE.glob("*.expected"))
]


@pytest.mark.parametrize("name", CASES)
def test_findings(repo, name):
    expected = (HERE / f"{name}.expected").read_text().splitlines()
    errors = sum(": error: " in line for line in expected)
    outcome = repo.raw("validate", f"{name}.yaml", "--root", HERE, cwd=HERE)
    assert [line for line in outcome.stderr.splitlines() if not line.startswith("maestroctl: ")] == expected
    assert outcome.code == (1 if errors else 0)
    assert [outcome.json[key] for key in ("ok", "errors", "warnings")] == [not errors, errors, len(expected) - errors]
