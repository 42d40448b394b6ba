import json

import pytest
from designers import PRD, Designers, approve_lld, hld, lead, lld, resume
from workspaces import begin, umbrella

from classic_ledgers import answer, block, chosen, document, kinds, save, step
from harness import at

FOLDER = ".maestro/runs/s"


def classic_run(repo, names, **fields):
    """Its whole design was approved, and it was building."""
    repo.write("w.yaml", "nodes: []")
    steps = {"design": step(), "design/approval": chosen("approve"), "impl": step("running"), "impl/x": step("pending")}
    notes = [{"at": "2026-12-31T00:53:53Z", "text": "Keep the old API"}]
    inputs, gates = {"feature": "Let shoppers save carts"}, [answer("design/approval", "approve")]
    ledger = document(repo, steps, ["impl/x"], gates, inputs=inputs, notes=notes, **fields)
    save(repo, ledger)
    repo.write("maestro.config.yaml", json.dumps({"repos": {name: {"commands": {"test": "true"}} for name in names}}))
    documents = {"requirement/prd.md": PRD, "hld.md": hld(names), **{f"lld/{n}.md": lld(f"old {n}") for n in names}}
    for name, text in documents.items():
        repo.write(f"{FOLDER}/{name}", text)
    return ledger


def upgrade(repo, *flags, slug="s", workflow="sdlc-main"):
    return repo.call("upgrade-run", "--slug", slug, "--workflow", workflow, *flags)


def test_the_prd_and_hld_need_one_approval_and_each_lld_is_a_childs_draft(repo):
    umbrella(repo, "api", "web")
    classic_run(repo, ["api", "web"], interview={"step": "impl/x"})
    repo.write(f"{FOLDER}/lld-approvals/api.json", '{"approved": true}')
    before, preview = repo.ledger.read_bytes(), upgrade(repo)
    assert "restart" in kinds(preview) and preview["carried"]["choices"] == [] and repo.ledger.read_bytes() == before
    upgrade(repo, "--apply")
    gate = at(repo.answer(at(resume(repo, "s"), "design/baseline"), "approve"), "design/lld/teams")
    assert "2 of 2 had no approval" in gate["prompt"] and not list(repo.root.glob(f"{FOLDER}/lld*/*"))
    for name in ("api", "web"):
        assert (repo.root / f"{FOLDER}--lld--{name}/lld.md").read_text() == lld(f"old {name}")
        approve_lld(repo, "s", name)
    work = Designers(repo)
    at(lead(repo, repo.answer(gate, "check"), work, {"design/approval": [None]}), "design/approval")
    assert (repo.root / FOLDER / "requirement/prd.md").read_text() == PRD
    assert (repo.root / FOLDER / "hld.md").read_text() == hld(["api", "web"])
    assert "Keep the old API" in work.prompt("design/tests/cases")
    assert repo.call("verify", "--all")["ok"]


@pytest.mark.parametrize("status", ["running", "failed"])
def test_with_one_repository_the_lld_is_a_draft_in_place(repo, status):
    classic_run(begin(repo), ["project"], status=status)
    upgrade(repo, "--apply")
    at(
        lead(repo, resume(repo, "s"), Designers(repo), {"design/lld/single/approval": [None]}),
        "design/lld/single/approval",
    )
    assert (repo.root / FOLDER / "lld/project.md").read_text() == lld("old project")
    assert [run["slug"] for run in repo.call("runs")["runs"]] == ["s"]


def test_a_run_that_is_done_stays_so(repo):
    classic_run(begin(repo), ["project"], status="done")
    assert upgrade(repo, "--apply")["status"] == "done"


def test_a_classic_child_is_named_and_can_be_moved_too(repo):
    umbrella(repo, "api", "web")
    ledger = classic_run(repo, ["api", "web"])
    repo.write(f"{FOLDER}--lld--api/state.yaml", block({**ledger, "slug": "s--lld--api"}).encode())
    upgrade(repo, "--apply")
    gate = repo.answer(resume(repo, "s"), "approve")
    assert "upgrade-run --slug s--lld--api --workflow repo-lld --apply" in gate["prompt"]
    upgrade(repo, "--apply", slug="s--lld--api", workflow="repo-lld")
    approve_lld(repo, "s", "api")
    assert (repo.root / FOLDER / "lld/api.md").read_text() == lld("old api")
