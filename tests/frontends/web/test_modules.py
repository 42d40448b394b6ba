"""The tests that are written in JavaScript."""

import re

import pytest
from document_jobs import HERE, node


@pytest.mark.parametrize("file", sorted(file.name for file in HERE.glob("*.test.mjs")))
def test_node_passes(file):
    assert re.search(r"pass [1-9]", node("--test-reporter=tap", HERE / file))
