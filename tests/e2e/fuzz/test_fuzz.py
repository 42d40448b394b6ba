"""Each target on seeded slips in sound texts. MAESTRO_SEEDS=5000 makes it longer; see also docs/fuzzing.md."""

import os
import random
from collections import Counter
from importlib import import_module

import pytest
from fuzzing import COMPARED, NAMES, REFUSED, mutated

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "150"))
INPUTS_A_SEED = {"dot": 2, "ledger": 2}  # the others cost less


@pytest.mark.parametrize("name", NAMES)
def test_nothing_crashes_or_is_misread(name):
    target, rng = import_module(f"{name}_target").TARGET, random.Random(name)
    seeds = target.seeds()
    texts = [*seeds, *(mutated(rng, seeds, target.words) for _ in range(SEEDS * INPUTS_A_SEED.get(name, 10)))]
    verdicts = Counter()
    for text in texts:
        try:
            verdicts[target.check(text.encode())] += 1
        except Exception as error:
            raise AssertionError(f"the input is {text!a}") from error
    if target.lacks:
        pytest.skip(f"nothing crashed, but to compare values needs {target.lacks}")
    assert min(verdicts[COMPARED], verdicts[REFUSED]) > len(texts) / 20, verdicts
