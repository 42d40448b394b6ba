"""`install --ci github`: its files, and the checks of a pull request as they play with a real install."""

import json
import re
import shutil

import pytest
from scene import changes, notes

import oracles
from github import GitHub
from harness import CHECKOUT, Repo
from maestroctl.features.install import ci
from maestroctl.features.install.manifest import MANIFEST
from maestroctl.syntax import yaml
from maestroctl.system.project import Project

CHECK, RUN = ".github/workflows/maestro-check.yml", ".github/workflows/maestro-run.yml"


def test_the_choice_is_remembered_and_an_edit_is_kept(checkout):
    assert checkout.install()["ci"] is None and not checkout.names(".github")
    report = checkout.install("--ci", "github")
    assert changes(report) == {CHECK: "added", RUN: "added"} and "--runtime" in report["next"]["github"]
    checkout.write(RUN, edited := checkout.read(RUN).replace("60m", "30m"))

    report = checkout.install("codex")
    assert report["ci"] == "github" and checkout.read(RUN) == edited
    assert "--runtime=codex" in checkout.read(f"{RUN}.upstream")

    report = checkout.uninstall("--ci", "github")
    assert changes(report) == {CHECK: "removed", f"{RUN}.upstream": "removed"} and "You edited it" in notes(report)
    assert checkout.install()["ci"] is None and checkout.read(CHECK) is None


def test_a_project_in_a_folder_has_its_own_files_at_the_top(scene):
    scene.install("--ci", "github")
    scene.write("apps/web/README.md", "")
    inner, file = {"cwd": "apps/web"}, ".github/workflows/maestro-run-apps-web.yml"
    scene.install("--root", ".", "--ci", "github", **inner)
    assert yaml.load(scene.read(file))["defaults"]["run"]["working-directory"] == "apps/web"
    assert scene.install(**inner)["changes"] == []

    scene.write(file, "mine")
    scene.write(f"{file}.upstream", "half merged")
    backup = scene.install("codex", **inner)["backup"]
    assert scene.read(f"apps/web/{backup}/{file}.upstream") == "half merged"
    scene.uninstall(**inner)
    assert scene.names(".github/workflows") == ["maestro-check.yml", "maestro-run-apps-web.yml", "maestro-run.yml"]


@pytest.mark.parametrize("path", ["../.github/workflows/release.yml", "../.github/workflows/maestro-/../../../a.yml"])
def test_a_manifest_names_no_other_file_above_the_project(scene, path):
    scene.install()
    scene.write(MANIFEST, json.dumps({**json.loads(scene.read(MANIFEST)), "files": {path: ["0"]}}))
    assert scene.uninstall(code=3)["error"]["code"] == "bad_manifest"


def test_it_needs_a_repository(scene):
    shutil.rmtree(scene.root / ".git")
    assert scene.install("--ci", "github", code=3)["error"]["code"] == "no_repository" and not scene.files()


def test_the_hosts_are_installed_at_the_versions_that_the_tests_run():
    assert [runtime.package for runtime in ci.RUNTIMES.values()] == (CHECKOUT / ".ci/hosts.txt").read_text().split()


def test_no_expression_is_in_a_command_and_no_worker_is_near_a_right_to_write(scene):
    scene.install("claude-code", "--ci", "github")
    check, run = (yaml.load(scene.read(file)) for file in (CHECK, RUN))
    assert (check["permissions"], run["permissions"]) == ({"contents": "read"}, {})
    for name, job in {**check["jobs"], **run["jobs"]}.items():
        assert not any("${{" in step.get("run", "") for step in job["steps"])
        checkouts = [step["with"] for step in job["steps"] if "checkout" in step.get("uses", "")]
        if "write" in job.get("permissions", {}).values():
            assert [each["ref"] for each in checkouts] == ["${{ github.event.repository.default_branch }}"]
            assert not re.search(r"secrets\.|ci run", json.dumps(job)), name
        else:
            assert all(each["persist-credentials"] is False for each in checkouts), name


class TestWithRealPrograms:
    @pytest.fixture
    def programs(self):
        """PATH stays as it is."""

    def test_actionlint_finds_nothing(self, repo):
        repo.git("init")
        for folder, hosts in {"": [], "a": ["claude-code"], "it's: b/#c": ["codex"], "d": ["opencode"]}.items():
            for path, data in ci.files(Project(str(repo.root / folder)), hosts).items():
                repo.write(path.replace("../", ""), data)
        files = list(repo.root.glob(".github/workflows/*"))
        assert len(files) == 8 and oracles.actionlint(*files) == ""

    def test_a_pull_request_passes_only_with_the_proof_that_the_default_branch_asks_for(
        self, tmp_path, no_default_pack
    ):
        top = Repo(tmp_path.resolve() / "repository")
        shutil.rmtree(top.root / ".maestro")
        top.git("init", "--initial-branch=main")
        repo = Repo(top.root / "web app")
        repo.call("install", "--json", "--root", ".", "--ci", "github", "cursor")
        repo.write("w.yaml", "nodes: [{id: build, type: script, run: [test, -e, w.yaml], binds: tree}]")
        commit(top)
        github = GitHub(top)

        def checked(*jobs):
            top.git("push", "origin", "HEAD:refs/heads/proposal")
            event = {"pull_request": {"head": {"sha": github.tip("proposal")}}}
            return github.start("maestro-check-web-app.yml", "pull_request", event).play(*jobs)

        repo.verb("init", "--workflow", "w.yaml", "--exec")
        commit(top)
        main = github.clone("main")
        main.write("news.md", "The default branch has moved on.")
        commit(main, push=True)
        unapproved = checked("proof").jobs["proof"]
        assert unapproved.result == "failure" and "--require approval.approve" in unapproved.summary
        github.variables["MAESTRO_REQUIRE"] = "done\nbuild"
        run = checked()
        assert run.results == {"workflows": "success", "proof": "success"}, run.log
        assert "`build`" in run.jobs["proof"].summary

        main.write("web app/.maestro/allowed_signers", "owner@example.com ssh-ed25519 AAAA\n")
        commit(main, push=True)
        repo.write("maestro", "#!/bin/sh\nexit 0\n")  # which no run has seen, and which must not be what judges
        commit(top)
        proof = checked("proof").jobs["proof"]
        assert proof.result == "failure" and "differs in maestro" in proof.summary
        assert "no choice that stands has been signed" in proof.summary


def commit(repo, push=False):
    repo.git("add", ".")
    repo.git("commit", "--message", "Change")
    if push:
        repo.git("push")
