"""The manual is true: its examples work, its links lead somewhere, and its generated page is current."""

import os
import re
import sys

import pytest

from harness import CHECKOUT
from maestroctl.cli import help
from maestroctl.workflow.rules import RULES

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_page_of_verbs_is_current():
    assert (CHECKOUT / "docs/verbs.md").read_text(encoding="utf-8") == help.reference() + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize(
    "text", [text for page in PAGES for text in blocks(page, "yaml") if re.match("(?s)(?!# bad)(.*\n)?nodes:", text)]
)
def test_example_workflows_have_no_findings(repo, text):
    repo.write("w.yaml", text)
    assert repo.raw("validate", "w.yaml").stderr == ""


def test_the_readmes_transcript_is_real(repo, monkeypatch):
    readme = CHECKOUT / "README.md"
    repo.write(".maestro/workflows/notes.yaml", blocks(readme, "yaml")[0])
    repo.write("bin/maestroctl", f"#!{sys.executable}\nfrom maestroctl.__main__ import run\nrun()\n")
    (repo.root / "bin/maestroctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    _, *calls = re.split(r"^\$ ", blocks(readme, "console")[0], flags=re.MULTILINE)
    assert calls
    for call in calls:
        command, _, shown = call.partition("\n")
        outcome = repo.shell(command)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert outcome.code == 0 and re.fullmatch(pattern, outcome.stdout.strip(), re.DOTALL), (command, outcome)


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_has_a_bad_and_a_good_example(repo, rule):
    entry = (CHECKOUT / "docs/lint.md").read_text(encoding="utf-8").split(f"\n### {rule}\n")[1].split("\n##")[0]
    if rule in ("file", "limit"):  # these cannot be shown as text
        assert "Bad: " in entry and "Good: " in entry
        return
    bad, good = entry.split("```yaml\n")[1].split("```")[0].split("---\n")
    repo.write("greet.yaml", "inputs: {person: {required: true}}\nnodes: [{id: a, instruction: '${inputs.person}'}]")
    repo.write("bad.yaml", bad)
    repo.write("good.yaml", good)
    levels = re.findall(rf": (error|warning): .* \[{rule}\]$", repo.raw("validate", "bad.yaml").stderr, re.MULTILINE)
    assert levels and entry.lower().lstrip().startswith(levels[0])
    assert repo.raw("validate", "good.yaml").stderr == ""


def test_the_example_of_a_workflow_test_gives_the_report_shown(repo):
    page = CHECKOUT / "docs/testing.md"
    for name, text in zip(("review.yaml", "review.test.yaml"), blocks(page, "yaml")):
        repo.write(name, text)
    assert repo.raw("test", ".").stdout == blocks(page, "text")[0]
