"""`verify`: audit runs from their folders alone. It writes nothing in the project, which may be a fresh clone."""

from __future__ import annotations

import os
import re
import tempfile
from typing import Iterator

from maestroctl.core.run import ledger, policies
from maestroctl.core.run.facts import UNHASHED, is_hash
from maestroctl.core.run.ledger import audit, proof
from maestroctl.core.run.ledger.cautions import cautions
from maestroctl.core.run.locations import find_location, is_within
from maestroctl.core.run.state import DONE, State
from maestroctl.core.workflow.model import Flow, Gate
from maestroctl.core.workflow.requirements import names, split
from maestroctl.errors import Setup, did_you_mean
from maestroctl.record import Json
from maestroctl.system.git import GitFailed
from maestroctl.system.project import Project
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import BEHIND, RunStore, slugs
from maestroctl.system.trees import TreeStore
from maestroctl.verbs import check
from maestroctl.verbs.check import commits, merges
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.session import pinning
from maestroctl.verbs.signatures import Signatures
from maestroctl.wording import first_of

_LISTS = (
    "results",
    "choices",
    "decisions",
    "unbound",
    "cautions",
    "code",
    "tests",
    "gates",
    "accepted",
    "unfinished",
    "signatures",
)
_NOTHING_BOUND = "no run proves that code: none here has a result with `binds: tree`"
_NOT_AN_ENGINES = (LookupError, TypeError, ValueError, AttributeError, AssertionError)  # any text can have a checksum


def verify(context: Context, verb: check.Verify) -> dict[str, Json]:
    if (verb.all and verb.slug is not None) or not (verb.all or verb.slug is not None or verb.commit):
        raise verb.misuse("verify takes either --slug or --all")
    if verb.quorum and verb.signers is None:
        raise verb.misuse("--quorum needs --signers")
    with tempfile.TemporaryDirectory() as scratch:
        runs = _Audit(context.project, verb, scratch).runs()
        is_unseen = verb.commit and verb.slug is None and not any(run["ok"] or _saw_it(run) for run in runs)
        merge = _about_a_merge(context.project, verb, scratch) if is_unseen else None
    findings = [finding for run in runs for finding in run.pop("findings")]
    if merge:  # how it differs from the latest run's code is beside the point
        runs, findings = [], [{"slug": None, "rule": "commit", "message": merge}]
    elif verb.commit and verb.slug is None and not any(run["ok"] for run in runs):
        findings.append({"slug": None, "rule": "commit", "message": _none_passes(runs[0]) if runs else _NOTHING_BOUND})
    elif (verb.require or verb.signers) and not runs:
        rule = "require" if verb.require else "signers"
        findings.append({"slug": None, "rule": rule, "message": f"there is no run to meet --{rule}"})
    report: dict[str, Json] = {"ok": not findings, "findings": findings, "runs": runs}
    if findings:
        message = first_of([": ".join(filter(None, [each["slug"], each["message"]])) for each in findings])
        report["error"] = Failure(code="not_verified", message=message, hint="See `findings`.").dump()
    return report


def _about_a_merge(project: Project, verb: check.Verify, scratch: str) -> str | None:
    def prover(commit: str) -> str | None:
        alone = verb.copy()
        alone.commit = [commit]
        runs = _Audit(project, alone, tempfile.mkdtemp(dir=scratch)).runs()
        return next((run["slug"] for run in runs if run["ok"]), None)

    return merges.about(TreeStore(project, "", scratch), verb.commit[0], prover) if len(verb.commit) == 1 else None


def _saw_it(run: Json) -> bool:
    return any(step["tree"] == row["tree"] for row in run["code"] for step in row["steps"])


def _none_passes(run: Json) -> str:
    if _saw_it(run):
        return f"no run passes, though `{run['slug']}` saw this code"
    return f"no run is known to have seen this code. It was compared with the latest, `{run['slug']}`"


class _Audit:
    """One call's checks, for any run."""

    def __init__(self, project: Project, verb: check.Verify, scratch: str) -> None:
        self.project, self.verb = project, verb
        self.commits = commits.Commits(project, verb.commit, scratch) if verb.commit else None
        self.carried = self.commits.carried(verb.slug) if self.commits else []
        self.signers = None if verb.signers is None else _read_signers(verb.signers)

    def runs(self) -> list[dict[str, Json]]:
        if self.verb.slug is not None:
            slug = self.verb.slug
            copy = sorted((self.run(*each) for each in self.carried), key=lambda run: not run["ok"])[:1]
            if copy and (copy[0]["ok"] or not RunStore(self.project, slug).folder()):
                return copy
            RunStore(self.project, slug).existing_folder()
            return [self.run(self.project, slug)]
        if self.commits:
            return self._runs_that_prove(self.commits)
        stores = [RunStore(self.project, slug) for slug in slugs(self.project, or_lost=True)]
        return [self.run(self.project, store.slug) for store in stores if not _is_elsewhere(store)]

    def _runs_that_prove(self, asked: commits.Commits) -> list[dict[str, Json]]:
        """If none does, the one that comes nearest: the latest that saw the code, or else the latest that saw any."""
        bound: list[tuple[bool, str, str, Project]] = []
        found = [*self.carried, *((self.project, slug) for slug in slugs(self.project))]
        for home, slug in found:
            try:
                store = RunStore(home, slug, as_on_a_fresh_clone=True)
                if store.folder() is None:  # only the record has it, as for a run on another branch
                    continue
                state = store.load()
                seen = proof.all_seen(state)
            except (Setup, OSError, *_NOT_AN_ENGINES):
                self.project.notify(f"The run `{slug}` cannot be read, so it proves nothing.")
                continue
            if seen:
                bound.append((any(map(asked.holds, seen)), state.updated_at, slug, home))
        bound.sort(key=lambda each: each[:3], reverse=True)
        runs = [self.run(home, slug) for _, _, slug, home in [each for each in bound if each[0]] or bound[:1]]
        carried = {run["slug"] for run in runs if run["ok"] and run["in_commit"]}
        return [run for run in runs if run["ok"] and (run["in_commit"] or run["slug"] not in carried)] or runs[:1]

    def run(self, home: Project, slug: str) -> dict[str, Json]:
        """`home` is the project, or the copies that the commit carries."""
        run: dict[str, Json] = {"slug": slug, "status": "unreadable", "events": 0, "item": None, "excerpt": False}
        run.update({name: [] for name in _LISTS})
        faults = list(_against_the_record(RunStore(home, slug))) if home is self.project else []
        try:
            store = RunStore(home, slug, as_on_a_fresh_clone=True)
            if store.folder() is not None:
                state = store.load()
                run.update(status=state.status, events=state.seq, **audit.evidence(state), **proof.facts(state))
                faults += self._faults(store, state, run)
            elif not faults:
                raise Setup("bad_ledger", "the run's folder is there, and its ledger is gone")
        except GitFailed:  # which is no fault of the run
            raise
        except (Setup, OSError) as damage:
            faults.append(("ledger", str(damage)))
        except _NOT_AN_ENGINES:
            faults.append(("ledger", "the ledger holds values that no engine wrote"))
        findings = [{"slug": slug, "rule": rule, "message": message} for rule, message in faults]
        return {**run, "in_commit": home is not self.project, "ok": not findings, "findings": findings}

    def _faults(self, store: RunStore, state: State, run: dict[str, Json]) -> Iterator[tuple[str, str]]:
        """Each with its rule. What else is learnt on the way is added to `run`."""
        flow_of = pinning.pinned_flows(store, state)
        flow = flow_of(state.pin)
        item = self.commits.own_item(flow, state) if flow and self.commits else None
        excerpt = None if store.project is self.project else state.excerpt  # a run itself is always replayed
        run.update(item=item if flow and proof.stands_alone(flow, item) else None, excerpt=bool(excerpt))
        if excerpt and excerpt.item != run["item"]:
            yield "commit", f"the copy holds only `{excerpt.item}`, which does not prove this commit by itself"
        if not excerpt and (fault := audit.replay_fault(state, flow_of)):
            yield "replay", fault
        if not (self.verb.all and state.is_over) or self.commits:  # later work may change a finished run's files
            yield from (("approval", fault) for fault in _changed_approvals(self.project, store.project, state, item))
        run["cautions"] = excerpt.cautions if excerpt else cautions(ledger.events(state), flow_of)
        for path, requirement in policies.broken(flow, state) if flow else ():
            if not excerpt or is_within(requirement, excerpt.item):
                yield "policy", f"`{path}` requires `{requirement}`, and ran without it"
        run["code"] = commits.code_of(flow, state, self.commits) if flow else []
        asked = (each for each in self.verb.require if not (each == DONE and run["item"]))  # which its commit shows
        required = [_placed(flow, run["code"], requirement) for requirement in asked]
        unmet = {requirement: _unmet(flow, state, requirement) for requirement in required}
        yield from (("require", f"--require {requirement}: {fault}") for requirement, fault in unmet.items() if fault)
        if flow and self.commits:
            _leave_out_other_items(run, item)
            met = [requirement for requirement, fault in unmet.items() if not fault and requirement != DONE]
            yield from (("commit", fault) for fault in self.commits.faults(flow, state, run["code"], met))
        if self.signers is not None and excerpt:
            yield "signers", "the copy holds only one item, and signatures need the whole run. Verify it where that is"
        elif self.signers is not None:
            yield from (("signers", fault) for fault in self._unsigned(state, self.signers, required, run))

    def _unsigned(self, state: State, signers: bytes, required: list[str], run: dict[str, Json]) -> list[str]:
        signatures, quorum = Signatures(state, signers), self.verb.quorum or 1
        run["signatures"] = [{"seq": seq, "key": key} for seq, key in signatures.good.items()]
        faults = signatures.faults + signatures.lacking(required, quorum)
        if self.commits and not faults:  # else steps could be added to any signed run, for other code
            bound = [gate["step"] for gate in run["gates"] if self.commits.were_seen_by(gate["step"], run["code"])]
            if all(signatures.lacking([gate], quorum) for gate in bound):
                faults.append("no signed choice is for this commit's code. The gate needs `binds: tree`")
        return faults


def _read_signers(path: str) -> bytes:
    hint = "Give an allowed-signers file. Each line has an address and then a public key: ADDRESS ssh-ed25519 AAAA..."
    try:
        with open(path, "rb") as file:
            signers = file.read()
    except OSError as error:
        raise Setup("no_signers", f"--signers {path} cannot be read: {error.strerror}", hint) from None
    if re.match(rb"\W*(\S+ AAAA|BEGIN )", signers):
        raise Setup("no_signers", f"--signers {path} is a key, and not a list of addresses with their keys", hint)
    return signers


def _placed(flow: Flow | None, code: list[Json], requirement: str) -> str:
    """A step that the workflow lacks means the one of that name, in a part of it, that saw the commit."""
    path = split(requirement)[0]
    saw_it = (step["step"] for row in code for step in row["steps"] if step["required"] and step["tree"] == row["tree"])
    inner = [step for step in saw_it if step.endswith(f"/{path}")]
    is_inside = flow and len(inner) == 1 and requirement != DONE and find_location(flow, path) is None
    return inner[0] + requirement[len(path) :] if is_inside else requirement


def _leave_out_other_items(run: dict[str, Json], item: str | None) -> None:
    lists = [run[name] for name in ("results", "choices", "tests", "gates", "accepted", "unfinished")]
    for rows in [*lists, *(row["steps"] for row in run["code"])]:
        rows[:] = [row for row in rows if not proof.is_beside(row["step"], item)]


def _changed_approvals(project: Project, home: Project, state: State, item: str | None) -> Iterator[str]:
    """`home` has the run's folder."""
    in_project, in_home = DiskFiles(project, reads_all=True), DiskFiles(home, reads_all=True)
    for gate, approved in state.approvals.items():
        if proof.is_beside(gate, item):
            continue
        for path in approved.gone:
            yield f"{path}, which `{gate}` approved, was accepted as gone"
        for path, sight in approved.files.items():
            files = in_home if path.startswith(f"{state.folder}/") else in_project
            if sight != UNHASHED and files.differs(path, sight):
                now = "has changed" if is_hash(files.look(path)) else f"is {files.look(path)}"
                yield f"{path}, which `{gate}` approved, {now}"


def _is_elsewhere(store: RunStore) -> bool:
    """Whether only the record has it, as for a run on another branch. That is no fault of this tree, and is said."""
    if any(os.path.isdir(store.project.path(folder)) for folder in store.folders):
        return False
    store.project.notify(f"The run `{store.slug}` is unfinished and has no folder here, so it is not verified.")
    return True


def _against_the_record(store: RunStore) -> Iterator[tuple[str, str]]:
    try:
        if store.has_record() and (found := store.find()).relation == BEHIND:
            yield "ledger", f"{found.news}, and this checkout's record has more. `repair` puts it back"
    except (Setup, OSError) as fault:
        if getattr(fault, "code", "") != "bad_ledger":  # which is found again with no record
            yield "ledger", str(fault)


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
        gates = [node for node in flow.workflow.nodes.values() if isinstance(node, Gate) and path in node.options]
        like = did_you_mean(path, [DONE, *flow.workflow.nodes, *state.steps])
        return f"the workflow has no step `{path}`" + (f"; did you mean `{gates[0].id}.{path}`?" if gates else like)
    options = location.node.options if location and isinstance(location.node, Gate) else {}
    if location and option is not None and option not in options:
        return f"`{path}` has no option `{option}`{did_you_mean(option, options)}"
    if step is None or step.status != DONE:
        return f"`{path}` is {step.status if step else 'pending'}"
    return f"`{step.outputs['choice']}` was chosen, by {step.outputs['by']}"
