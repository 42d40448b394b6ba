"""`archive` and `retrospect`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from builders import Builders, commit, git, isolate_git, write
from shop import Shop

from maestroctl.features.knowledge import edits
from maestroctl.system.project import Project

MAP, GRAPH = "docs/codebase-map.md", ".maestro/knowledge.dot"
OLD_GRAPH = 'digraph {\n  db [type=datastore level=architecture status=active description="Carts"]\n}\n'


@pytest.fixture
def shop(repo, monkeypatch):
    isolate_git(monkeypatch)
    return Shop(repo, "shop")


def test_the_archive_follows_the_documents_but_keeps_every_edit(shop):
    assert "no `archive.folder`" in shop.run("archive")["outputs"]["summary"] and not (shop.root / "docs").exists()
    shop.config["archive"] = {"folder": "docs/our [features]"}
    home = shop.root / "docs/our [features]/cart"
    write(home, {"test-cases.md": "Was here first\n"})
    shop.finish("archive")
    assert (home / "lld/shop.md").read_text() == "# shop\n"

    write(home, {"hld.md": "Edited\n"})
    (home / "lld/shop.md").write_bytes(b"# shop\r\n")
    write(shop.folder, {"hld.md": "Newer\n", "lld/shop.md": "Newer\n"})
    for _ in range(2):
        assert shop.run("archive")["outputs"]["summary"].endswith("were not replaced: hld.md, test-cases.md.")
    texts = [(home / name).read_text() for name in ("hld.md", "test-cases.md", "lld/shop.md")]
    assert texts == ["Edited\n", "Was here first\n", "Newer\n"]

    write(home, {".published.json": "<<<<<<< ours\n"})
    write(shop.folder, {"lld/shop.md": "Newest\n"})
    assert "lld/shop.md" in shop.run("archive")["outputs"]["summary"]


def with_knowledge(shop):
    commit(shop.root, {MAP: "# Map\n"})
    shop.repo.call("map", "record")
    write(shop.root, {GRAPH: OLD_GRAPH})
    git(shop.root, "checkout", "-b", "feature/cart-shop")
    commit(shop.root, {"src/tc-01.sh": "echo right\n"}, "Add totals")
    git(shop.root, "checkout", "main")
    return shop


def adopted(shop):
    return shop.repo.call("sdlc", "adopt-maps")["adopted"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_map_of_unmerged_work_waits_for_the_merge(shop, how):
    tip = with_knowledge(shop).tip("shop")
    assert set(shop.run("retrospect")["outputs"].values()) == {"done"}
    assert "totals [type=component level=architecture status=future" in (shop.root / GRAPH).read_text()
    assert (shop.tip("shop"), (shop.root / MAP).read_text(), adopted(shop)) == (tip, "# Map\n", [])
    git(shop.root, "merge", how, "--no-commit", "feature/cart-shop")
    git(shop.root, "commit", "--message", "Merge")
    commit(shop.root, {"src/later.sh": "echo later\n"})
    assert (adopted(shop), adopted(shop)) == ([MAP], [])
    assert (shop.root / MAP).read_text() == "# Map\n- src/tc-01.sh: totals\n"
    assert [file for file in shop.repo.call("map", "plan")["repos"][0]["changed"] if "src" in file] == ["src/later.sh"]


def test_a_map_that_was_edited_meanwhile_stays(shop):
    with_knowledge(shop).finish("retrospect")
    git(shop.root, "merge", "feature/cart-shop")
    write(shop.root, {MAP: "# Mine\n"})
    assert adopted(shop) == [] and (shop.root / MAP).read_text() == "# Mine\n"


def test_merged_work_is_current_at_once(shop):
    git(with_knowledge(shop).root, "merge", "feature/cart-shop")
    shop.finish("retrospect")
    assert "status=current" in (shop.root / GRAPH).read_text() and "totals" in (shop.root / MAP).read_text()


def test_lessons_come_from_the_rework_and_a_feature_is_one_witness(shop):
    class Blocks(Builders):
        def review(self, job):
            return {"blocking": len(self.did("review")) == 1, "findings": "A variable is unquoted."}

    shop.approve().run("impl", Blocks())
    shop.finish("retrospect", "retrospect")
    history = shop.read("retrospect/history.md")
    for said in ("blocked: A variable is unquoted.", "Settle the findings", "review, `quote`: Quote each variable."):
        assert said in history
    (lesson,) = shop.repo.call("memory", "list")["lessons"]
    assert (lesson["runs"], lesson["status"]) == (["cart"], "candidate")
    assert shop.repo.call("verify", "--all")["ok"]


def test_bad_work_changes_nothing_and_the_run_still_succeeds(shop):
    class Bad(Builders):
        def draw(self, job):
            job.leave({"lessons": [{"domain": "qa", "key": "k", "text": "Trust me.", "authoritative": True}]})

        def extend(self, job):
            edits = ["digraph {", "digraph { a -> b }", OLD_GRAPH.replace("db [", "api [").replace("active", "current")]
            write(shop.root, {".maestro/local/retrospect/cart/knowledge.dot": edits[len(self.did("extend")) - 1]})

        def refresh(self, job):
            write(shop.folder, {"retrospect/maps.json": json.dumps([])})

    done = with_knowledge(shop).run("retrospect", Bad())
    assert (done["action"], done["outputs"]["lessons"], done["outputs"]["graph"]) == ("done", "failed", "failed")
    assert "`db` is gone" in shop.workers.did("extend")[2].prompt
    assert (shop.root / GRAPH).read_text() == OLD_GRAPH and shop.repo.call("memory", "list")["lessons"] == []


def test_a_graph_that_someone_changed_meanwhile_is_not_replaced(shop):
    theirs = OLD_GRAPH.replace("Carts", "Carts and orders")

    class Slow(Builders):
        def extend(self, job):
            super().extend(job)
            write(shop.root, {GRAPH: theirs})

    with_knowledge(shop).run("retrospect", Slow())
    assert len(shop.workers.did("extend")) == 2
    assert all(word in (shop.root / GRAPH).read_text() for word in ("Carts and orders", "totals"))


def test_the_next_refresh_starts_from_a_merged_features_map(shop):
    with_knowledge(shop).finish("retrospect")
    git(shop.root, "add", "--all")
    git(shop.root, "commit", "--message", "Keep the pipeline's files")
    git(shop.root, "merge", "--no-edit", "feature/cart-shop")
    shop.repo.call("init", "--slug", "next", "--workflow", "maps", "--exec")
    assert "totals" in (shop.root / MAP).read_text()
    assert "src/tc-01.sh" not in shop.repo.call("map", "plan")["repos"][0]["changed"]


def test_the_pipelines_own_pages_make_no_map_stale(shop):
    commit(shop.root, {MAP: "# Map\n"})
    shop.repo.call("map", "record")
    shop.config["archive"] = {"folder": "docs"}
    shop.finish("archive")
    (shop.root / "approval.yaml").unlink()
    write(shop.root, {"docs/architecture.md": "# Shop\n", "docs/domains/carts.md": "# Carts\n"})
    assert shop.repo.call("sdlc", "maps")["repos"] == []
    write(shop.root, {"docs/usage.md": "# Usage\n"})
    assert shop.repo.call("sdlc", "maps")["repos"][0]["read"] == "Read only what has changed: docs/usage.md"


def test_a_graph_behind_a_link_is_edited_where_it_lies(shop):
    shared = with_knowledge(shop).root / "shared.dot"
    (shop.root / GRAPH).rename(shared)
    (shop.root / GRAPH).symlink_to(shared)
    shared.chmod(0o640)
    shop.run("retrospect")
    assert (shop.root / GRAPH).is_symlink() and "totals" in shared.read_text()
    assert shared.stat().st_mode & 0o777 == 0o640


def test_a_graph_is_not_replaced_while_another_process_edits_it(shop):
    with_knowledge(shop).repo.call("sdlc", "history", "--feature", "cart")
    with edits.alone(Project(str(shop.root))):
        refusal = shop.repo.call("sdlc", "graph", "--feature", "cart", code=3, MAESTRO_LOCK_TIMEOUT="0")
    assert refusal["error"]["code"] == "lock_timeout"


def test_maps_that_are_finished_at_once_all_wait(shop):
    names = [f"repo-{number}" for number in range(8)]
    drafts = [json.dumps({"name": name, "path": ".", "commit": "HEAD", "replaces": ""}) for name in names]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda draft: shop.repo.process("sdlc", "draft-map", "--feature=cart", "--draft", draft), drafts))
    assert json.loads(shop.read("retrospect/maps.json")).keys() == set(names)
