"""Which stacks the real sources install, and how `doctor` follows a template to them."""

import re

import pytest

from maestroctl.features.install.catalog import Catalog

pytestmark = pytest.mark.usefixtures("no_default_pack")  # whose workflows would be most of each install's time
EVERY = Catalog().stacks
BY_STACK = "inputs: {s: {required: true}}\nnodes: [{id: a, instruction: Review., agent: 'reviewer-${inputs.s}'}]"


def install(repo, *flags, verb="install"):
    """The stacks whose files are there afterwards."""
    report = repo.call(verb, *["claude-code"] * (verb == "install"), *flags, "--json")
    skills = sorted(path.name[len("stack-") :] for path in repo.root.glob(".claude/skills/stack-*"))
    roles = sorted(path.stem[len("reviewer-") :] for path in repo.root.glob(".claude/agents/reviewer-*"))
    assert skills == roles == report["stacks"]
    return skills


def problems(repo):
    return [each for each in repo.raw("doctor", "--json").json["findings"] if each["level"] == "problem"]


def cure(repo):
    assert repo.shell(re.findall("`([^`]*)`", problems(repo)[-1]["cure"])[0]).code == 0 and problems(repo) == []


def test_the_projects_stacks_come_and_others_can_be_added(repo):
    assert install(repo) == []
    repo.write("api/go.mod", "module m\n")
    assert install(repo) == ["go"]
    assert install(repo, "--stack", "db") == install(repo) == ["db", "go"]
    repo.write("maestro.config.yaml", "repos: {web: {stack: [vue, cobol]}}")
    repo.write(".maestro/workflows/mine.yaml", "nodes: [{id: a, instruction: Review., agent: reviewer-rust}]")
    (repo.root / "api/go.mod").unlink()
    assert install(repo) == ["db", "go", "rust", "vue"]


def test_stacks_that_the_first_install_names_are_the_only_ones(repo):
    repo.write("Cargo.toml", '[package]\nname = "x"\n')
    assert install(repo, "--stack", "go,react") == install(repo) == ["go", "react"]
    (repo.root / ".maestro/workflow-manifest.json").unlink()
    assert install(repo) == ["go", "react"]
    assert install(repo, "--stack", "all") == EVERY
    assert install(repo, "--stack", "all", verb="uninstall") == install(repo) == []


def test_an_edited_skill_outlasts_its_stack(repo):
    install(repo, "--stack", "vue")
    repo.write(".claude/skills/stack-vue/SKILL.md", "Ours.")
    repo.call("uninstall", "--stack", "vue", "--json")
    assert (repo.root / ".claude/skills/stack-vue/SKILL.md").read_text() == "Ours."


@pytest.mark.parametrize("stack", ["vue", "[go, vue, cobol]"])
def test_doctor_follows_a_template_to_each_repositorys_stack(repo, stack):
    install(repo, "--stack", "go")
    repo.write(".maestro/workflows/mine.yaml", BY_STACK)
    assert problems(repo) == []
    repo.write("maestro.config.yaml", f"repos: {{web: {{stack: {stack}}}, odd: 3}}")
    assert [each["message"].split("`")[1] for each in problems(repo)] == ["reviewer-vue", "stack-vue"]
    cure(repo)


def test_the_cure_for_a_deleted_reviewer_costs_no_other_stack(repo):
    install(repo, "--stack", "all")
    repo.write(".maestro/workflows/mine.yaml", BY_STACK)
    repo.write("maestro.config.yaml", "repos: {web: {stack: vue}}")
    (repo.root / ".claude/agents/reviewer-vue.md").unlink()
    cure(repo)
    assert install(repo) == EVERY


def test_doctor_fills_in_a_name_from_the_config(repo):
    install(repo, "--stack", "go")
    repo.write(".maestro/workflows/mine.yaml", "nodes: [{id: a, instruction: Do., skill: '${config.how:-stack-go}'}]")
    assert problems(repo) == []
    repo.write("maestro.config.yaml", "how: stack-og")
    assert "did you mean `stack-go`" in problems(repo)[0]["cure"]
    repo.write("maestro.config.yaml", "how: [")
    assert {each["check"] for each in problems(repo)} == {"workflows"}
