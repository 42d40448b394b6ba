"""`verify`: audit runs from their folders alone. It writes nothing, so it works on a fresh, read-only clone."""

from __future__ import annotations

import os
from typing import Iterator

from maestroctl.core.run import policies
from maestroctl.core.run.facts import UNHASHED, is_hash
from maestroctl.core.run.ledger import audit
from maestroctl.core.run.locations import find_location
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import Flow, Gate
from maestroctl.core.workflow.requirements import names, split
from maestroctl.errors import Setup, did_you_mean
from maestroctl.record import Json
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import BEHIND, RunStore, slugs
from maestroctl.verbs import check
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.session import pinning
from maestroctl.wording import first_of


def verify(context: Context, verb: check.Verify) -> dict[str, Json]:
    if verb.all == (verb.slug is not None):
        raise verb.misuse("verify takes either --slug or --all")
    names = slugs(context.project, or_lost=True) if verb.slug is None else [verb.slug]
    stores = [RunStore(context.project, slug) for slug in names]
    runs = [_verify_run(store, verb) for store in stores if not (verb.all and _is_elsewhere(store))]
    findings = [finding for run in runs for finding in run.pop("findings")]
    if verb.require and not runs:
        findings.append({"slug": None, "rule": "require", "message": "there is no run to meet --require"})
    report: dict[str, Json] = {"ok": not findings, "findings": findings, "runs": runs}
    if findings:
        message = first_of([": ".join(filter(None, [each["slug"], each["message"]])) for each in findings])
        report["error"] = Failure(code="not_verified", message=message, hint="See `findings`.").dump()
    return report


def _is_elsewhere(store: RunStore) -> bool:
    """Whether only the record has it, as for a run on another branch. That is no fault of this tree, and is said."""
    if any(os.path.isdir(store.project.path(folder)) for folder in store.folders):
        return False
    store.project.notify(f"The run `{store.slug}` is unfinished and has no folder here, so it is not verified.")
    return True


def _verify_run(store: RunStore, verb: check.Verify) -> dict[str, Json]:
    run: dict[str, Json] = {
        "slug": store.slug,
        "status": "unreadable",
        "events": 0,
        "results": [],
        "choices": [],
        "decisions": [],
        "unbound": [],
    }
    if not verb.all:
        store.existing_folder()
    faults = list(_against_the_record(store))
    try:
        store = RunStore(store.project, store.slug, as_on_a_fresh_clone=True)
        if store.folder() is not None:
            state = store.load()
            run.update(status=state.status, events=state.seq, **audit.evidence(state))
            faults += _faults(store, state, verb)
        elif not faults:
            raise Setup("bad_ledger", "the run's folder is there, and its ledger is gone")
    except (Setup, OSError) as damage:
        faults.append(("ledger", str(damage)))
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError):  # anything can carry a right checksum
        faults.append(("ledger", "the ledger holds values that no engine wrote"))
    findings = [{"slug": store.slug, "rule": rule, "message": message} for rule, message in faults]
    return {**run, "ok": not findings, "findings": findings}


def _against_the_record(store: RunStore) -> Iterator[tuple[str, str]]:
    try:
        if store.has_record() and (found := store.find()).relation == BEHIND:
            yield "ledger", f"{found.news}, and this checkout's record has more. `repair` puts it back"
    except (Setup, OSError) as fault:
        if getattr(fault, "code", "") != "bad_ledger":  # which is found again with no record
            yield "ledger", str(fault)


def _faults(store: RunStore, state: State, verb: check.Verify) -> Iterator[tuple[str, str]]:
    flow_of = pinning.pinned_flows(store, state)
    if fault := audit.replay_fault(state, flow_of):
        yield "replay", fault
    files = DiskFiles(store.project)
    for gate, proof in [] if verb.all and state.is_over else state.approvals.items():
        for path in proof.gone:
            yield "approval", f"{path}, which `{gate}` approved, was accepted as gone"
        for path in [path for path, sight in proof.files.items() if sight != UNHASHED and files.differs(path, sight)]:
            now = "has changed" if is_hash(files.look(path)) else f"is {files.look(path)}"
            yield "approval", f"{path}, which `{gate}` approved, {now}"
    flow = flow_of(state.pin)
    for path, requirement in policies.broken(flow, state) if flow else ():
        yield "policy", f"`{path}` requires `{requirement}`, and ran without it"
    for requirement in verb.require:
        if fault := _unmet(flow, state, requirement):
            yield "require", f"--require {requirement}: {fault}"


def _unmet(flow: Flow | None, state: State, requirement: str) -> str | None:
    if requirement == DONE:
        return None if state.status == DONE else f"the run is {state.status}"
    path, option = split(requirement)
    if policies.is_met(state, requirement):
        if gone := [file for gate, file in audit.gone(state) if names(path, gate.split("/"))]:
            return f"{', '.join(gone)}, which it approved, was accepted as gone"
        unbound = [row["file"] for row in audit.unbound(state) if names(path, row["step"].split("/"))]
        return f"the classic engine kept no hash of {', '.join(unbound)}, which it approved" if unbound else None
    location, step = find_location(flow, path) if flow else None, state.steps.get(path)
    if flow and location is None and step is None and path.partition("/")[0] in flow.workflow.nodes and "/" in path:
        return f"it does not hold at `{path}`"
    if flow and location is None:
        return f"the workflow has no step `{path}`{did_you_mean(path, [DONE, *flow.workflow.nodes, *state.steps])}"
    options = location.node.options if location and isinstance(location.node, Gate) else {}
    if location and option is not None and option not in options:
        return f"`{path}` has no option `{option}`{did_you_mean(option, options)}"
    if step is None or step.status != DONE:
        return f"`{path}` is {step.status if step else 'pending'}"
    return f"`{step.outputs['choice']}` was chosen, by {step.outputs['by']}"
