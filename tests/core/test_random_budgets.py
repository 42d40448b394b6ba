"""The random runs of `test_random_runs`, each under a small budget. MAESTRO_SEEDS=5000 makes a long run of it."""

import os

import pytest

from core.test_random_runs import EVENTS, Lead
from maestroctl.core.run import engine, ledger, spending
from maestroctl.core.run.events import Chose, Completed, Failed
from random_runs import Author


def without_cleanups(paths):
    """The author's names for them begin with f."""
    return [path for path in paths if "/f" not in f"/{path}"]


class Paying(Lead):
    def send(self, event, resume=False):
        if isinstance(event, (Completed, Failed)) and self.rng.random() < 0.9:
            event.telemetry = {"cost_usd": self.rng.choice([0, 0.25, 1])}
        if isinstance(event, Chose) and event.option == "grant":
            event.input = "1"
        self.before = dict(self.in_flight) if isinstance(event, Chose) and event.option != "abort" else {}
        return super().send(event, resume)

    def take(self, calls):
        latest, self.before, before = ledger.latest(self.state), {}, self.before
        if getattr(latest, "recovery", None) == "budget":  # it may name a worker, and is not its result
            self.in_flight.update(before)
        super().take(calls)
        agents = [each for each in self.action.get("agents", [self.action]) if "agent_type" in each]
        if without_cleanups(agent["step"] for agent in agents):
            used, limits = spending.used(self.state.spending), spending.limits(self.state.spending)
            assert used["steps"] + len(without_cleanups(self.in_flight)) <= limits["steps"]
            assert used["cost_usd"] < limits["cost_usd"]
            assert spending.known_cost(self.state.spending) is not None


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAESTRO_SEEDS", "20"))))
def test_no_worker_is_served_past_the_budget_and_no_cost_is_lost(seed, monkeypatch):
    plain = Author.workflow
    monkeypatch.setattr(Author, "workflow", lambda *a, **k: {**plain(*a, **k), "budget": {"cost_usd": 2, "steps": 3}})
    lead = Paying(seed, lambda state: None)
    for _ in range(EVENTS):
        lead.step()
    events, replayed = ledger.events(lead.state), None
    reported = sum(getattr(event, "telemetry", {}).get("cost_usd", 0) for event in events)
    assert spending.used(lead.state.spending)["cost_usd"] == reported
    for flow, event in zip(lead.flows, events):
        replayed = engine.apply(flow, replayed, event)[0]
    assert ledger.dumps(replayed) == ledger.dumps(lead.state)
