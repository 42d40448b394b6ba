"""The built-in agent's tools, as a model calls them."""

import os

import pytest

from e2e.jailed.chat_server import KEY, ChatServer, Raw, call
from e2e.jailed.chatting import Callbacks, results
from headless.driver.driving import is_alive, pids

ALL = ["all"]


def git(command, **more):
    return call("read_git", command=command, **more)


def write(path, content="x", **more):
    return call("write_file", path=path, content=content, **more)


@pytest.fixture
def committed(repo):
    repo.write("src/a.py", "one\n")
    repo.write(".gitignore", "vendor/\n")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "-m", "First")
    repo.write("src/a.py", "two\n")
    repo.git("commit", "-am", "Second")
    repo.write("src/a.py", "three\n")
    return repo


def test_exec_gives_both_streams_in_order_and_leaves_nothing_running(repo):
    command = "echo a; echo b >&2; cat; printf '\\033[1mc\\377'; sleep 600 & echo $! > pids; exit 3"
    told = results(repo, call("exec", command=command, timeout=None), call("exec", command="if"), allow=ALL)
    assert told[0] == "Exit code 3\na\nb\nc\ufffd" and "yntax error" in told[1] and not is_alive(*pids(repo, 1))


def test_exec_times_out(repo):
    slow, after = results(repo, call("exec", command="sleep 600", timeout=1.0), call("exec", command=":"), allow=ALL)
    assert slow.startswith("Error: it timed out after 1 s") and after == "Exit code 0\n"


def test_a_long_result_keeps_its_head_and_tail(repo):
    script = call("exec", command="seq 100000 | tee f"), call("read_file", path="f")
    ran, read, some = results(repo, *script, call("read_file", path="f", from_line=7, to_line=8), allow=ALL)
    left_out = f"[{(repo.root / 'f').stat().st_size - 24_000:,} characters are left out]"
    assert (
        ran.startswith("Exit code 0\n1\n2\n") and ran.endswith("\n100000\n") and left_out in ran and len(ran) < 25_000
    )
    assert left_out in read and "has 100,000 lines" in read and some == "7\n8\n"


def test_no_half_of_a_key_is_left_at_a_cut(repo):
    repo.write("../long", "." * (12_000 - 15) + KEY + "." * 500_000)
    assert KEY[:10] not in results(repo, call("read_file", path="../long"), allow=ALL)[0]


def test_files_that_cannot_be_read(repo):
    os.mkfifo(repo.root / "pipe")
    repo.write("wide", "hello".encode("utf-16"))
    (repo.root / "loop").symlink_to("loop")
    causes = {"none": "No such file", ".": "a folder", "pipe": "not a plain file", "wide": "UTF-16", "loop": "links"}
    told = results(repo, *(call("read_file", path=path) for path in causes))
    assert all(cause in result for cause, result in zip(causes.values(), told)), told


def test_a_replacement_changes_nothing_else(repo):
    repo.write("f", b"\xef\xbb\xbfa\r\nb\r\nb \xff\r\n")
    (repo.root / "f").chmod(0o750)
    (repo.root / "link").symlink_to("f")
    script = write("f", replace="b"), write("f", replace="z"), write("link", "c\nd\n", replace="a\nb\n"), write("x/y/z")
    twice, never, *_ = results(repo, *script, allow=["write_file"])
    assert "occurs 2 times" in twice and "occurs 0 times" in never and (repo.root / "x/y/z").read_text() == "x"
    assert (repo.root / "f").read_bytes() == b"\xef\xbb\xbfc\r\nd\r\nb \xff\r\n"
    assert (repo.root / "f").stat().st_mode & 0o777 == 0o750


def test_a_hidden_secret_is_not_written_back_as_its_name(repo):
    repo.write(".env", f"A={KEY}\n")
    read, written = results(repo, call("read_file", path=".env"), write(".env", "A=[LLM_API_KEY]\nB=1\n"), allow=ALL)
    assert read == "A=[LLM_API_KEY]\n" and "stands for a secret" in written and KEY in (repo.root / ".env").read_text()


def test_git_s_files_and_the_engine_s_are_never_written(repo):
    (repo.root / "hooks").symlink_to(".git/hooks")
    paths = [
        ".git/config",
        "sub/.GIT",
        "hooks/pre-commit",
        ".maestro/runs/s/state.yaml",
        ".maestro/local/logs/s/c.kept",
    ]
    paths += [".maestro/local/runs/s/state.yaml", ".maestro/local/worktrees/s/w/.maestro/runs/s/state.yaml"]
    assert all("own, and only" in result for result in results(repo, *map(write, paths), allow=ALL))
    assert not any((repo.root / path).exists() for path in paths)
    paths = [".github/x", "state.yaml", ".maestro/local/runs/s/plan.md", ".maestro/local/worktrees/s/w/a.py"]
    assert all("has 1 bytes" in result for result in results(repo, *map(write, paths), allow=["write_file"]))


def test_a_write_outside_the_root_is_asked_for_each_time(repo):
    callbacks = Callbacks("always", "yes")
    results(repo, write("in"), write("../out"), callbacks=callbacks)
    assert callbacks.asked[1] == (f"May it write {repo.root.parent}/out, outside the project?\nx", ["yes", "no"])


def test_listing_and_searching(committed):
    committed.write("vendor/lib/b.py", "three\n")
    committed.write("-n", "Three\n")
    committed.write("../outside/c.py", "three\n")
    (committed.root / "file").symlink_to("../outside/c.py")
    (committed.root / "folder").symlink_to("../outside")
    note = "[Left out, as git ignores them or they cannot be read: vendor]"
    expected = [
        (call("list_files"), f"-n\n.gitignore\nfile\nfolder\nsrc/a.py\n{note}"),
        (call("list_files", glob="**/*.py"), f"src/a.py\n{note}"),
        (call("list_files", path="vendor/lib"), "vendor/lib/b.py\n"),
        (call("search_files", pattern="th(r|x)", ignore_case=True), f"-n:1:Three\nsrc/a.py:1:three\n{note}"),
        (call("search_files", pattern="e", path="src/a.py"), "src/a.py:1:three\n"),
        (call("search_files", pattern="--version", path="src"), "[Nothing.]\n"),
    ]
    calls, texts = zip(*expected)
    assert results(committed, *calls, writes=False) == list(texts)
    errors = results(committed, call("search_files", pattern="("), call("list_files", path="none"))
    assert all(result.startswith("Error: ") for result in errors)


def test_reading_git(committed):
    expected = [
        (git("status"), " M src/a.py"),
        (git("diff"), "-two\n+three"),
        (git("diff", staged=True), "[Nothing.]"),
        (git("diff", revision="HEAD~1..", path="src"), "-one\n+two"),
        (git("diff", revision="HEAD~1", stat=True), "1 file changed"),
        (git("log", path="src/a.py"), "First"),
        (git("show", revision="HEAD^"), "+one"),
        (git("push"), "must be one of"),
    ]
    told = results(committed, *(each for each, _ in expected), writes=False)
    assert all(words in result for (_, words), result in zip(expected, told)), told


def test_git_is_given_no_option_and_runs_no_program(committed):
    committed.write(".gitattributes", "*.py diff=mine\n")
    committed.write("../outside", "private\n")
    for name in ("diff.external", "diff.mine.textconv", "core.fsmonitor"):
        committed.git("config", name, f"touch {committed.root}/pwned; cat")
    revisions = ["--output=pwned", "HEAD..--output=pwned", "../outside", "HEAD:src/a.py"]
    assert all("is no commit" in r for r in results(committed, *(git("diff", revision=each) for each in revisions)))
    told = results(committed, git("diff"), git("show"), git("status"), git("diff", path="--output=pwned"))
    assert "+three" in told[0] and "+two" in told[1] and not (committed.root / "pwned").exists()


def test_git_stays_in_a_root_that_is_below_the_top(repo):
    repo.write("../sibling", "")
    repo.write("mine", "")
    repo.git("init", "..")
    (status,) = results(repo, git("status"))
    assert "mine" in status and "sibling" not in status


def test_a_page_comes_as_text_and_without_the_key(repo):
    html = b"<title>Caf\xe9</title><script>no()</script><![odd]><p>A &amp; <a href='/b'>B</a></p>"
    page = Raw(html, headers={"Content-Type": "text/html; charset=latin-1"})
    with ChatServer(Raw("", 302, {"Location": "/new é"}), page, Raw("Gone", 404)) as site:
        fetch = call("web_fetch", url=site.url)
        found, missing = results(repo, fetch, fetch, allow=["web_fetch"], writes=False)
    assert found.startswith(f"HTTP 200 from {site.url}/new%20") and found.endswith("\nCafé\n\nA & B </b>")
    assert missing == f"HTTP 404 from {site.url}\nGone" and not any(KEY in str(r.headers) for r in site.requests)


def test_a_redirect_to_another_host_is_approved_anew(repo):
    callbacks = Callbacks("yes", "no")
    with ChatServer() as other, ChatServer(Raw("", 301, {"Location": other.url})) as site:
        moved, _ = results(repo, call("web_fetch", url=site.url), call("web_fetch", url=other.url), callbacks=callbacks)
    assert (
        moved.endswith(f"again with {other.url}") and callbacks.asked[1][0].endswith(other.url) and other.requests == []
    )


def test_only_the_web_is_fetched(repo):
    repo.write("../outside", "private")
    file = (repo.root.parent / "outside").as_uri()
    with ChatServer(Raw("", 302, {"Location": file})) as site:
        told = results(repo, call("web_fetch", url=file), call("web_fetch", url=site.url), allow=ALL)
    assert all("not a plain http" in result for result in told)


def test_a_file_may_have_8_mb_and_a_page_is_cut_at_2(repo):
    repo.write("inside", b"line\n" * (2**23 // 5))
    repo.write("beyond", "")
    os.truncate(repo.root / "beyond", 2**33)
    with ChatServer(Raw("x" * 20 * 2**20 + "the end")) as site:
        calls = call("read_file", path="inside"), call("read_file", path="beyond"), call("web_fetch", url=site.url)
        inside, beyond, page = results(repo, *calls, allow=ALL)
    assert "line" in inside and "over 8 MB" in beyond and page.endswith("x\n[The rest did not come.]")


def test_a_failure_of_git_is_not_taken_for_nothing_ignored(committed):
    committed.write(".git/index", "damaged")
    (told,) = results(committed, call("list_files"))
    assert "`git ls-files`" in told and "src/a.py" not in told
