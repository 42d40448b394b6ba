import json
import re
import shutil

import pytest
from designers import Designers, approve_lld, lead, lld, resume
from workspaces import clone, commit, umbrella

from harness import at
from maestroctl.core.run import ledger
from maestroctl.system.project import Project
from maestroctl.system.redaction import STARTED_BY

FOLDER = ".maestro/runs/s"


@pytest.fixture
def parent(repo):
    """It waits for the teams of `api` and `web`."""
    umbrella(repo, "api", "web")
    action = resume(repo, "s", "--workflow", "design", "--input", "requirement=Save carts")
    at(lead(repo, action, Designers(repo)), "lld/teams")
    return repo


def check(repo):
    return repo.answer(at(resume(repo, "s"), "lld/teams"), "check")


def awaited(repo):
    reply = repo.call("sdlc", "lld-collect", "--feature", "s")
    return dict(line[2:].split(": ", 1) for line in reply["summary"].splitlines())


def follow(repo, hint):
    outcome = repo.shell(re.findall("`([^`]*)`", hint)[-1])
    assert outcome.code == 0, outcome


def test_two_clones_approve_one_each_and_merge_with_no_conflict(parent, tmp_path):
    commit(parent)
    for name in ("api", "web"):
        theirs = clone(parent, tmp_path.resolve() / name)
        assert f"lld-approvals/{name}.json" in approve_lld(theirs, "s", name)["outputs"]["share"]
        commit(theirs)
    for name in ("api", "web"):
        assert name in awaited(parent)
        parent.git("pull", "--no-rebase", "--no-edit", str(tmp_path / name), "main")
    done = lead(parent, check(parent), Designers(parent))
    assert {f"{FOLDER}/lld/api.md", f"{FOLDER}/lld/web.md"} < set(done["outputs"]["documents"])
    assert parent.call("verify", "--all", "--require", "approval.approve")["ok"]


def test_status_shows_whom_it_waits_for_as_of_now(parent):
    approve_lld(parent, "s", "api")
    lead(parent, resume(parent, "s--lld--web"), Designers(parent), {"approval": [None]})
    shown = parent.raw("status", "--slug", "s").stdout
    assert re.search(r"s--lld--api +done", shown) and re.search(r"s--lld--web +running +at approval", shown)
    assert "- web: to be approved. Its team goes on with /maestro s--lld--web" in check(parent)["prompt"]
    assert list(awaited(parent)) == ["web"]


def forget_record(parent, slug):
    """As in a fresh clone, which has only what is committed."""
    for folder in Project(str(parent.root)).private_paths("runs", slug):
        shutil.rmtree(folder, ignore_errors=True)


def test_a_markdown_file_or_a_receipt_alone_is_no_approval(parent):
    approve_lld(parent, "s", "api")
    parent.write(f"{FOLDER}/lld/web.md", lld("api"))
    assert list(awaited(parent)) == ["web"]
    receipt = json.loads((parent.root / FOLDER / "lld-approvals/api.json").read_text())
    parent.write(f"{FOLDER}/lld-approvals/web.json", json.dumps({**receipt, "repo": "web", "run": "s--lld--web"}))
    assert list(awaited(parent)) == ["web"]
    parent.call("sdlc", "lld-publish", "--feature", "s", "--run", "s--lld--web", code=1)
    (parent.root / ".maestro/runs/s--lld--web/state.yaml").unlink()
    forget_record(parent, "s--lld--web")
    assert awaited(parent)["web"].startswith("no ledger bears out")


def test_autopilot_signs_no_receipt(parent):
    action = resume(parent, "s--lld--api", "--mode", "auto")
    at(lead(parent, action, Designers(parent), {"approval": [None]}), "approval")


def test_a_changed_hld_voids_the_receipts(parent):
    approve_lld(parent, "s", "api")
    gate = lead(parent, resume(parent, "s--lld--web"), Designers(parent), {"approval": [None]})
    lead(parent, resume(parent, "s"), Designers(parent), {"lld/teams": [("revise-hld", "Mind the VAT")]})
    assert awaited(parent)["api"].startswith("not begun") and not (parent.root / FOLDER / "lld/api.md").exists()
    rewrite = at(parent.answer(gate, "approve"), "write")  # the draft that was approved is for the old HLD
    assert "hld.md has changed since this LLD was written" in rewrite["prompt"]
    assert list(awaited(parent)) == ["api", "web"]
    for name in ("api", "web"):
        approve_lld(parent, "s", name)
    assert awaited(parent) == {}


def test_an_edit_of_a_published_lld_becomes_its_draft(parent):
    approve_lld(parent, "s", "api")
    parent.write(f"{FOLDER}/lld/api.md", lld("edited"))
    assert "api" in awaited(parent)
    assert (parent.root / ".maestro/runs/s--lld--api/lld.md.replaced-1").read_text() == lld("api")
    approve_lld(parent, "s", "api")
    assert (parent.root / FOLDER / "lld/api.md").read_text() == lld("edited")


def test_converted_line_ends_void_nothing(parent):
    approve_lld(parent, "s", "api")
    for name in ("hld.md", "lld/api.md", "lld-approvals/api.json"):
        parent.write(f"{FOLDER}/{name}", (parent.root / FOLDER / name).read_bytes().replace(b"\n", b"\r\n"))
    assert list(awaited(parent)) == ["web"]


def test_each_cure_works(parent):
    approve_lld(parent, "s", "api")
    (parent.root / FOLDER / "lld-approvals/api.json").write_text("<<<<<<<")
    lead(parent, resume(parent, "s--lld--web"), Designers(parent), {"approval": [("reject", "No time")]})
    hints = awaited(parent)
    assert "No time" in hints["web"]
    for hint in hints.values():
        follow(parent, hint)
    approve_lld(parent, "s", "web")
    assert awaited(parent) == {}


def test_the_parent_shows_a_team_s_wish_for_another_hld(parent):
    lead(parent, resume(parent, "s--lld--web"), Designers(parent), {"approval": [("revise-hld", "No cache")]})
    assert "wants another HLD: No cache" in awaited(parent)["web"]
    assert not (parent.root / FOLDER / "lld-approvals/web.json").exists()


def test_a_damaged_child_vouches_for_nothing(parent):
    for name in ("api", "web"):
        approve_lld(parent, "s", name)
    parent.write(".maestro/runs/s--lld--api/state.yaml", "format: 1\n")
    file = parent.root / ".maestro/runs/s--lld--web/state.yaml"
    state = ledger.loads(file.read_bytes())
    state.tick += 1  # which its history does not lead to
    file.write_bytes(ledger.dumps(state))
    forget_record(parent, "s--lld--web")
    hints = awaited(parent)
    assert "repair" in hints["api"] and "does not verify" in hints["web"]


def test_the_last_gate_reopens_only_the_lld_that_is_named(parent):
    for name in ("api", "web"):
        approve_lld(parent, "s", name)
    lead(parent, check(parent), Designers(parent), {"approval": [("revise-lld", "Web: page the list")]})
    assert list(awaited(parent)) == ["web"]
    (note,) = parent.call("status", "--slug", "s--lld--web", "--json")["notes"]
    assert not note.get("by_worker")
    approve_lld(parent, "s", "web")
    assert "page the list" in (parent.root / FOLDER / "lld/web.md").read_text()
    assert lead(parent, check(parent), Designers(parent))["action"] == "done"


def test_an_lld_cannot_be_written_past_its_child_run(parent):
    gate = resume(parent, "other", "--workflow", "repo-lld", "--input", "feature=s", "--input", "repo=api")
    assert "must be the run `s--lld--api`" in gate["prompt"]
    follow(parent, gate["prompt"])


def test_a_worker_cannot_reopen_an_lld_unasked(parent):
    call = ("sdlc", "lld-reopen", "--feature", "s", "--request", "web: skip it")
    assert parent.call(*call, code=4, **{STARTED_BY: f"{parent.root}\n"})["error"]["code"] == "not_a_person"
