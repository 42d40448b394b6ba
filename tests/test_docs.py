"""The manual is true: its examples work, its links lead somewhere, and its generated page is current."""

import os
import re
import sys

import pytest

from harness import CHECKOUT
from maestroctl.cli import help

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
    "text", [text for page in PAGES for text in blocks(page, "yaml") if re.search("^nodes:", text, re.MULTILINE)]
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
