"""The reader of git's diffs, held to git itself, and `check-findings`."""

import json
import random

import pytest

from harness import Repo
from maestroctl.syntax.diff import read_diff

ODD_NAMES = ["a b/c b/d.txt", 'q"uote\\.txt', "tab\tand\nline", "ünï.txt", "trailing ", "-dash"]
TRICKY_LINES = ["", "diff --git a/x b/x", "@@ -1 +1 @@", "-- a/x", "++ b/x", "\\ No newline", "cr\r", "f\x0c\u2028"]


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


def commit(repo):
    repo.git("add", "--all")
    repo.git("commit", "-qm", "Start")


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("changed").resolve() / "project")
    repo.git("init", "-q")
    for name, text in {"cut.py": numbered(30), "gone.py": "a\nb\n", "old.py": "moved\n", "link": "x\n"}.items():
        repo.write(name, text)
    repo.write("same.py", "same\n")
    commit(repo)
    repo.write("cut.py", numbered(20))
    (repo.root / "gone.py").unlink()
    (repo.root / "old.py").rename(repo.root / "new.py")
    (repo.root / "link").unlink()
    (repo.root / "link").symlink_to("same.py")
    repo.write("logo.png", b"\0\1")
    for name in ODD_NAMES:
        repo.write(name, f"{name!r}\n")
    return repo


def finding(file, line=None, **more):
    return {"file": file, "line": line, "severity": "minor", "text": "Wrong.", **more}


def test_every_kind_of_real_place_is_taken(changed):
    places = [finding("cut.py", 18), finding("cut.py", 30, side="old"), finding("gone.py", 2), finding("new.py")]
    places += [finding("logo.png"), finding("link", 1), *(finding(name, 1) for name in ODD_NAMES)]
    assert changed.call("check-findings", stdin=json.dumps(places)) == {"ok": True, "count": 12, "blocking": False}
    reply = json.dumps({"findings": [finding("cut.py", 20, severity="blocking")]})
    assert changed.call("check-findings", "--base", "HEAD", stdin=reply, cwd="a b")["blocking"] is True


def test_each_unreal_place_is_refused_with_the_real_ones(changed):
    cases = [
        (finding("cut.py", 17), "line 17 of cut.py is not in the diff. Its new lines there are 18-20. For a deleted"),
        (finding("cut.py", 21), 'line 21 of cut.py is not in the diff. Its new lines there are 18-20. For a deleted line, add "side": "old" and give its old number, in 18-30'),  # noqa: E501
        (finding("cut.py"), "cut.py needs a `line`"),
        (finding("gone.py", 3), "line 3 of gone.py is not in the diff. Its old lines there are 1-2"),
        (finding("old.py"), "old.py is now new.py"),
        (finding("logo.png", 1), "the diff shows no lines of logo.png"),
        (finding("same.py", 1), "same.py is not in the diff"),
        (finding("./cut.py", 18), "./cut.py is not in the diff; did you mean `cut.py`?"),
    ]  # fmt: skip
    refused = changed.raw("check-findings", stdin=json.dumps([each for each, _ in cases]))
    assert refused.code == 1
    for index, (_, fault) in enumerate(cases):
        assert f"findings[{index}]: {fault}" in refused.stderr


def test_what_a_change_lacks_may_belong_anywhere_in_the_repository(changed):
    lacks = [finding(file, line, missing=True) for file, line in (("same.py", 1), ("new/test.py", None), ("cut.py", 2))]
    assert changed.call("check-findings", stdin=json.dumps(lacks))["count"] == 3
    for file in ("", "/x", "../x"):
        assert changed.raw("check-findings", stdin=json.dumps([finding(file, missing=True)])).code == 1


def test_bad_input_is_named(changed, tmp_path):
    malformed = changed.raw("check-findings", stdin=json.dumps([finding("cut.py", "18", severity="high", text=" ")]))
    assert malformed.code == 1 and all(
        f"findings[0].{key}:" in malformed.stderr for key in ("line", "severity", "text")
    )
    assert changed.call("check-findings", "--base", "nope", stdin="[]", code=3)["error"]["code"] == "no_commit"
    patch, saved = changed.git("diff", "cut.py"), tmp_path / "saved.patch"
    saved.write_bytes(patch.replace("\n", "\r\n").encode("utf-8-sig"))
    assert changed.call("check-findings", "--diff", saved, stdin=json.dumps([finding("cut.py", 18)]))["ok"]
    for text in (patch[:-30], "no diff", changed.git("diff", "--no-prefix", "cut.py")):
        saved.write_text(text)
        assert "is not a diff" in changed.raw("check-findings", "--diff", saved, stdin="[]").stderr


def test_before_the_first_commit_every_file_is_new(repo):
    repo.git("init", "-q")
    repo.write("a.py", "x\n")
    assert repo.call("check-findings", stdin=json.dumps([finding("a.py", 1)]))["ok"]


def test_each_line_of_a_random_diff_has_its_numbers_in_the_two_files(repo):
    chance, names = random.Random(1), [*ODD_NAMES, *(f"f{number}" for number in range(40))]
    old = {name: [chance.choice([*TRICKY_LINES, *"abcdef"]) for _ in range(chance.randint(2, 60))] for name in names}
    new = {name: [f"{line}!" if chance.random() < 0.1 else line for line in old[name][1:]] + ["end"] for name in names}
    repo.git("init", "-q")
    for version in (old, new):
        for name, lines in version.items():
            repo.write(name, "\n".join(lines).encode())
        commit(repo)
    for setting in ("core.quotePath=false", "diff.suppressBlankEmpty=true"):
        repo.git("-c", setting, "diff", "--output=../patch", "HEAD~", "HEAD")
        files = read_diff((repo.root.parent / "patch").read_bytes().decode())
        assert sorted(file.path for file in files) == sorted(names)
        for file in files:
            for line in file.lines():
                assert line.old is None or old[file.path][line.old - 1] == line.text
                assert line.new is None or new[file.path][line.new - 1] == line.text
    counts = (row.split("\t", 2) for row in repo.git("diff", "--numstat", "-z", "HEAD~", "HEAD").split("\0")[:-1])
    assert {file.path: file.size for file in files} == {name: int(more) + int(less) for more, less, name in counts}
