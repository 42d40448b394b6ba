"""Line ends that git converted are no edit."""

import pytest

from harness import at, clone_of
from maestroctl.system.project import Project, disk

WORKFLOW = """
    nodes:
      - {id: a, instruction: x, artifact: [plan.md, specs/], next: g}
      - {id: g, type: gate, options: [{id: ok, to: b, approves: [plan.md, specs/]}]}
      - {id: b, instruction: x, artifact: notes.md}
"""


def approved(repo, line_end):
    repo.start(WORKFLOW)
    for path in ("plan.md", "specs/one.md", "notes.md"):
        repo.write(path, b"one%btwo%b" % (line_end, line_end))
    repo.write("specs/logo.png", b"\x89PNG\r\n\x1a\n\0")
    repo.complete("a")
    repo.choose("g", "ok")


@pytest.mark.parametrize(
    ("line_end", "attributes", "autocrlf"),
    [(b"\n", "", "true"), (b"\n", "* text=auto eol=crlf", "false"), (b"\r\n", "* text=auto", "input")],
)
def test_a_clone_with_other_line_ends_goes_on(repo, tmp_path_factory, line_end, attributes, autocrlf):
    approved(repo, line_end)
    repo.write(".gitattributes", attributes)
    for command in ("init", "add .", "commit --message Work"):
        repo.git(*command.split())
    clone = clone_of(repo, tmp_path_factory.mktemp("clone").resolve(), "-c", f"core.autocrlf={autocrlf}")
    assert (clone.root / "plan.md").read_bytes() != (repo.root / "plan.md").read_bytes()
    at(clone.verb("next"), "b", "run_agent")
    assert clone.verb("verify")["ok"]
    assert clone.complete("b", code=4)["error"]["code"] == "stale_artifact"


@pytest.mark.parametrize(
    ("path", "data"),
    [("plan.md", b"one\r\nthree\r\n"), ("plan.md", b"one\rtwo\r"), ("specs/logo.png", b"\x89PNG\n\x1a\n\0")],
)
def test_a_real_edit_is_still_a_change(repo, path, data):
    approved(repo, b"\n")
    repo.write(path, data)
    assert repo.verb("next")["synthesized"] == "changed"


@pytest.mark.parametrize(("start", "is_text"), [(b"a", True), (b"\x1b[1ma", True), (b"a\0", False), (b"\1\2", False)])
@pytest.mark.parametrize("chunk", [1, 2, 3, 100])
def test_only_text_is_converted_wherever_it_is_cut(repo, monkeypatch, start, is_text, chunk):
    monkeypatch.setattr(disk, "_CHUNK", chunk)
    repo.write("lf", start + b"\n\nb\rc\r")
    repo.write("crlf", start + b"\r\n\r\nb\rc\r")
    files = disk.DiskFiles(Project(str(repo.root)))
    assert (files.look("lf") == files.look("crlf")) == is_text
