"""The lines that `install` keeps in a project's .gitattributes."""

import pytest

OURS = """\
/.maestro/engine/install.sh text eol=lf
/maestro text eol=lf
/.maestro/engine/** linguist-generated
/.maestro/docs/** linguist-generated
/.maestro/schemas/** linguist-generated
/.maestro/ui/** linguist-generated
/.maestro/workflow-manifest.json linguist-generated
/.maestro/engine/maestroctl.archive linguist-generated binary
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ours_win_over_the_projects_own_which_stay(repo, newline):
    theirs = "# Ours\n* text eol=crlf\n/maestro linguist-generated\n".replace("\n", newline).encode()
    repo.write(".gitattributes", theirs)
    repo.git("init")
    repo.call("install", "claude-code", "--json")
    assert (repo.root / ".gitattributes").read_bytes() == theirs + OURS.replace("\n", newline).encode()
    assert repo.git("check-attr", "eol", "maestro", ".maestro/engine/install.sh").count("eol: lf") == 2
    repo.call("uninstall", "--json")
    assert (repo.root / ".gitattributes").read_bytes() == theirs
