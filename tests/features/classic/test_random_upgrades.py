"""Random runs, stopped anywhere and written down as the classic engine would have, are upgraded and driven on.

MAESTRO_SEEDS=5000 makes a long run of it.
"""

import json
import random

import pytest

import classic_ledgers as classic
from core.test_random_runs import SEEDS, Lead, check_shape
from maestroctl.core.run import ledger
from maestroctl.core.run.facts import UNHASHED
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.state import FINISHED, ROOT
from maestroctl.core.workflow.model import STATUSES, split_branch
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.session import pinning
from random_runs import Author


class SteadyLead(Lead):
    """The workflow stays as it is, and the classic engine has no autopilot."""

    is_classic = True

    def rebase(self):
        pass

    def send(self, event, resume=False):
        if getattr(event, "mode", None):
            event.mode = "human"
        if self.state and hasattr(event, "pin"):
            event.workflow, event.pin = self.state.workflow, self.state.pin
        return super().send(event, resume)


def as_classic(state, path, step):
    """It has no `running` but for containers, keeps a reset step's outputs, and knows nothing of `by`."""
    holds_more = step.type in ("parallel", "subworkflow")
    status = step.status if step.status in FINISHED or (holds_more and step.status == "running") else "pending"
    outputs = step.outputs if status in FINISHED else step.previous.outputs if step.previous else {}
    row = classic.step(status, step.visits, getattr(state.attempts.get(path), "failures", 0))
    row["outputs"] = {key: value for key, value in outputs.items() if key not in ("by", "results")}
    frames = {name: state.frames[f"{path}[{name}]"] for name in step.branches}
    ended = {name: frame for name, frame in frames.items() if frame.status not in ("pending", "running")}
    asks = [question for key, question in state.questions.items() if split_branch(key)[0] == path]
    optional = {
        "artifact": sorted(getattr(state.artifacts.get(path), "files", ())),
        "reason": step.reason,
        "branches": {name: {"status": f.status, "outputs": f.outputs, "reason": f.reason} for name, f in ended.items()},
        "pending_ask": asks and {"kind": asks[0].kind, "reason": asks[0].reason},
    }
    if asks and asks[0].kind == "branch_fail":
        optional["pending_ask"]["branch"] = split_branch(asks[0].step)[1]
    return {**row, **{key: value for key, value in optional.items() if value}}


def write_workflows(repo, documents):
    for name, document in documents.items():
        repo.write(f"{name}.yaml", json.dumps(document))


def stopped_run(repo, seed):
    """The lead, and its run as a classic ledger."""
    lead = SteadyLead(seed, lambda state: None)
    for _ in range(lead.rng.randint(0, 30)):
        lead.step()
    state, root, events = lead.state, lead.state.frames[ROOT], ledger.events(lead.state)
    write_workflows(repo, lead.documents)
    for path, data in lead.contents.items():
        repo.write(path, data)
    first_entries = dict.fromkeys(move.step for event in events for move in event.trace if move.did == "enter")
    subworkflows = [path for path in state.frames if path in state.steps]
    return lead, classic.document(
        repo,
        {path: as_classic(state, path, state.steps[path]) for path in first_entries if path in state.steps},
        dict.fromkeys(split_branch(path)[0] for path in (*state.attempts, *state.questions)),
        [classic.answer(row["step"], row["option"], row["input"]) for row in narration.choices(events)],
        status=root.status,
        frames={path: f"{location_at(lead.flow, path).node.file}.yaml" for path in subworkflows},
        run={"outputs": root.outputs, "reason": root.reason},
    )


def upgraded(repo):
    store = RunStore(Project(str(repo.root)), "s")
    state = store.load()
    flow = pinning.read_pinned(store, state)
    check_shape(flow, state, rebased=True)
    return store, state, flow


def drive_on(repo, lead):
    """Every event is checked for a way on, and the whole history must replay."""
    store, lead.state, lead.flow = upgraded(repo)
    for verb in ("status", "explain", "log", "todo", "verify", "init"):
        assert repo.raw(verb, "--slug", "s").code == 0, verb
    lead.dispatched.clear()
    lead.take(None)
    for _ in range(25):
        lead.step()
    store.save(lead.state)
    return [finding for finding in repo.raw("verify", "--slug", "s").json["findings"] if finding["rule"] != "approval"]


def ways(state):
    """For each sequence that the run rests on, its standing steps in order."""
    found = {}
    for path, step in sorted(state.steps.items(), key=lambda row: row[1].order):
        frame = path.rpartition("/")[0]
        around = ["/".join(path.split("/")[:depth]) for depth in range(1, path.count("/") + 1)]
        owners = [state.steps[split_branch(each)[0]].status for each in around]
        frames = [state.frames[each].status for each in (ROOT, *around)]
        if step.status in FINISHED and {*owners, *frames} <= {"running", "done"}:
            found.setdefault(frame, []).append((path, step.status, step.visits))
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_run_resumes_where_it_stood_and_has_a_way_on(repo, seed):
    lead, document = stopped_run(repo, seed)
    before = lead.state
    classic.save(repo, document)
    account = repo.verb("upgrade-run", "--apply")
    after = upgraded(repo)[1]
    if "fails" not in [caveat["kind"] for caveat in account["caveats"]]:
        assert after.status == before.frames[ROOT].status
    if not any(step.type == "interview" and step.status == "running" for _, step in before.steps.items()):
        # A classic ledger names one failed branch at most, so each is asked about, even one that a reset left behind.
        failed = {path for path, frame in before.frames.items() if frame.status == "failed" and path.endswith("]")}
        assert {*before.questions} <= {*after.questions} <= {*before.questions, *failed}
        assert {*after.attempts} == {*before.attempts}
        assert ways(after) == ways(before)
    assert {sight for _, proof in after.approvals.items() for sight in proof.files.values()} <= {UNHASHED}
    assert drive_on(repo, lead) == []


def spoil(rng, repo, document):
    steps, path = document["steps"], rng.choice(list(document["steps"]) or ["nowhere"])
    row = steps.get(path, {})
    rng.choice(
        [
            lambda: steps.pop(path, None),
            lambda: row.update(status=rng.choice(STATUSES)),
            lambda: row.update(visits=rng.choice([0, 9]), outputs={}),
            lambda: row.update(pending_ask={"kind": rng.choice(["fail", "exhausted", "branch_fail"]), "branch": "b0"}),
            lambda: row.pop("pending_ask", None),
            lambda: row.update(branches={rng.choice(["b0", "t0"]): {"status": rng.choice(STATUSES)}}),
            lambda: document["run"].update(cursors=[path]),
            lambda: document["run"]["cursors"].append(path),
            lambda: document["run"].update(status=rng.choice(["running", "done", "failed"])),
            lambda: document["gates"].clear(),
            lambda: write_workflows(repo, Author(rng, is_classic=True).documents),
        ]
    )()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_edited_ledger_is_refused_or_has_a_way_on_and_no_choice_that_it_lacked(repo, seed):
    lead, document = stopped_run(repo, seed)
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 4)):
        spoil(rng, repo, document)
    classic.save(repo, document)
    text = repo.ledger.read_bytes()
    outcome = repo.raw("upgrade-run", "--slug", "s", "--apply")
    if outcome.code:
        assert outcome.json["error"]["code"] in ("no_place", "bad_ledger") and repo.ledger.read_bytes() == text
        return
    recorded = {(answer["step"], answer["option"]) for answer in document["gates"]}
    for path, step in upgraded(repo)[1].steps.items():
        if step.type == "gate" and step.status == "done":
            assert (path, step.outputs["choice"]) in recorded and document["steps"][path]["status"] == "done"
    assert drive_on(repo, lead) == []
