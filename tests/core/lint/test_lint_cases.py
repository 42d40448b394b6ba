"""Each NAME.yaml here gives exactly the findings in NAME.expected. They share one config and `children/`."""

from pathlib import Path

import pytest

from maestroctl.core.workflow.lint import RULES

HERE = Path(__file__).resolve().parent
CASES = sorted(path.stem for path in HERE.glob("*.expected"))


@pytest.mark.parametrize("name", CASES)
def test_findings(repo, name):
    expected = (HERE / f"{name}.expected").read_text().splitlines()
    errors = sum(": error: " in line for line in expected)
    outcome = repo.raw("validate", f"{name}.yaml", "--root", HERE, cwd=HERE)
    assert [line for line in outcome.stderr.splitlines() if not line.startswith("maestroctl: ")] == expected
    assert outcome.code == (1 if errors else 0)
    assert [outcome.json[key] for key in ("ok", "errors", "warnings")] == [not errors, errors, len(expected) - errors]


def test_every_rule_has_a_case():
    named = {
        line.rpartition(" [")[2][:-1] for path in HERE.glob("*.expected") for line in path.read_text().splitlines()
    }
    assert named == RULES.keys() - {"file", "limit"}  # theirs are in tests/verbs, and are no text files
