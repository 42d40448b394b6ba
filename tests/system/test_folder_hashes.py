"""An approved folder is read once, and from then on only where it may have changed. No edit is missed."""

import os
from hashlib import sha256
from types import SimpleNamespace

import pytest

from maestroctl.system.project import Project, disk, folder_hashes

NOTES = ".maestro/local/cache/folders"


@pytest.fixture
def read(repo, monkeypatch):
    """The files that have been hashed. Every folder counts as large, and the clock has moved on since each write."""
    found, hash_file = [], disk._hash
    monkeypatch.setattr(disk, "_hash", lambda path, line_end: found.append(path) or hash_file(path, line_end))
    monkeypatch.setattr(folder_hashes, "MANY_FILES", 1)
    set_clock(repo, monkeypatch, 2**63)
    repo.write(".maestro/local/.gitignore", "*\n")
    for name in ("b", "a/c", "a/d", "e/f"):
        repo.write(f"out/{name}", name)
    return found


def set_clock(repo, monkeypatch, tick, device=None):
    now = SimpleNamespace(st_dev=device or repo.root.stat().st_dev, st_ctime_ns=tick)
    monkeypatch.setattr(folder_hashes, "_clock", lambda project: now)


def look(repo, **how):
    return disk.DiskFiles(Project(str(repo.root)), **how).look("out/")


def test_the_hash_is_of_names_and_contents_with_files_before_folders(repo, read):
    rows = "".join(f"{name}\0{sha256(name.encode()).hexdigest()}\0" for name in ("b", "a/c", "a/d", "e/f"))
    assert look(repo) == look(repo) == f"sha256:{sha256(rows.encode()).hexdigest()}"
    assert len(read) == 4


def disguised(out):
    before = (out / "b").stat()
    while (out / "b").stat().st_ctime_ns == before.st_ctime_ns:
        (out / "b").write_text("x")
        os.utime(out / "b", ns=(before.st_atime_ns, before.st_mtime_ns))


def swapped(out):
    for old, new in (("a/c", "x"), ("a/d", "a/c"), ("x", "a/d")):
        (out / old).rename(out / new)


@pytest.mark.parametrize(
    ("edit", "reads"),
    [
        (disguised, 1),
        (swapped, 2),
        (lambda out: (out / "a/new").write_text(""), 1),
        (lambda out: (out / "a/c").unlink(), 0),
        (lambda out: (out / "e").rename(out / "g"), 1),
        (lambda out: (out / "link").symlink_to("b"), 1),
    ],
)
def test_only_what_was_edited_is_read_again(repo, read, edit, reads):
    before = look(repo)
    edit(repo.root / "out")
    after = look(repo)
    assert len(read) == 4 + reads
    assert before != after == look(repo, reads_all=True)


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_an_edit_in_the_same_tick_is_seen(repo, read, monkeypatch, is_elsewhere):
    """The clock stands still, so the edit leaves the stamp as it was."""
    stamps = list(folder_hashes.stamps_in(str(repo.root / "out")))
    monkeypatch.setattr(folder_hashes, "stamps_in", lambda folder: stamps)
    set_clock(repo, monkeypatch, *((2**63, -1) if is_elsewhere else [(repo.root / "out/e/f").stat().st_ctime_ns]))
    before = look(repo)
    repo.write("out/e/f", "e/g")
    assert before != look(repo) == look(repo, reads_all=True)


def test_the_clock_is_the_file_systems(repo):
    project, file = Project(str(repo.root)), repo.root / "file"
    for _ in range(2):
        file.write_text("before")
        before, now = file.stat().st_ctime_ns, folder_hashes._clock(project).st_ctime_ns
        file.write_text("after")
        assert before <= now <= file.stat().st_ctime_ns


def test_a_damaged_note_is_made_again(repo, read):
    before = look(repo)
    (note,) = (repo.root / NOTES).iterdir()
    note.write_bytes(note.read_bytes().replace(before[-8:].encode(), b"00000000"))
    assert look(repo) == look(repo) == before
    assert len(read) == 8


def approve(repo, scripts):
    nodes = "".join(f", {{id: s{n}, type: script, run: {run}, next: s{n + 1}}}" for n, run in enumerate(scripts))
    gate = "{id: g, type: gate, options: [{id: ok, to: s0, approves: [out/]}]}"
    repo.start(f"nodes: [{gate}{nodes}, {{id: s{len(scripts)}, instruction: x}}]")
    repo.choose("g", "ok")


def test_a_script_that_edits_the_folder_holds_the_next_one(repo, read):
    approve(repo, ["[sh, -c, 'printf x > out/b']", "[touch, ran]"])
    assert repo.verb("next", "--exec")["synthesized"] == "changed"
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize("scripts", [2, 6])
def test_each_script_costs_one_listing_and_no_read(repo, read, monkeypatch, scripts):
    approve(repo, ["['true']"] * scripts)
    listed, stamps_in = [], folder_hashes.stamps_in
    monkeypatch.setattr(folder_hashes, "stamps_in", lambda folder: listed.append(folder) or stamps_in(folder))
    read.clear()
    assert repo.verb("next", "--exec")["action"] == "run_agent"
    assert (len(listed), read) == (scripts + 2, [])


def test_verify_reads_every_file(repo, read):
    approve(repo, [])
    read.clear()
    assert repo.verb("verify")["ok"]
    assert len(read) == 4
