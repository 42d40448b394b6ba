"""Workers whose cost is told only at the end of a turn share `--max-cost`."""

import random

from maestroctl.headless.driver.budget import Budget


def test_what_is_spent_and_set_aside_never_passes_the_limit():
    for seed in range(30):
        rng, budget, held = random.Random(seed), Budget(cost=1), {}
        for turn in range(40):
            if held and rng.random() < 0.4:
                claim = rng.choice(sorted(held))
                budget.usage.add(cost_usd=held.pop(claim) * rng.random())
                budget.return_share(claim)
            elif share := budget.take_share(str(turn), rng.randint(1, 4)):
                held[str(turn)] = share
            assert sum(held.values()) <= budget.money_left() + 1e-7


def test_a_latecomer_waits_for_what_the_others_leave():
    budget = Budget(cost=1)
    assert [budget.take_share(claim, 2) for claim in "abc"] == [0.5, 0.5, None]
    budget.usage.add(cost_usd=0.25)
    budget.return_share("a")
    assert budget.take_share("c", 2) == 0.25
    budget.usage.add(cost_usd=1)
    assert budget.take_share("d", 3) == 0
