"""Trees of the working files. The oracle is git itself: `git add --all` and a commit of the same files."""

import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import CHECKOUT, clone_of
from maestroctl.errors import Setup
from maestroctl.system.project import Project
from maestroctl.system.trees import TreeStore, UnknownTree

START = "echo a > a; echo b > b; mkdir d; echo c > d/c; echo '*.log' > .gitignore; git init -qb main; save"
SUBMODULE = """git init -q ../library; (cd ../library; echo 1 > one; echo 2 > two; save)
git -c protocol.file.allow=always submodule -q add ../library lib; save"""


@pytest.fixture(autouse=True)
def an_author(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def code(repo):
    sh(repo, START)
    return repo


def sh(repo, script):
    script = f"set -e; save() {{ git add -A; git commit -q --allow-empty -m saved; }}\n{script}"
    done = subprocess.run(["sh", "-c", script], cwd=repo.root, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def store(repo, run="r", root="."):
    return TreeStore(Project(os.path.normpath(repo.root / root)), run)


def take(repo, folder="."):
    return store(repo).take(folder).tree


def changed_by(repo, script):
    before = take(repo)
    sh(repo, script)
    return [change.path for change in store(repo).changes(".", before, take(repo))]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


CONFLICT = "git checkout -qb other; {} ; save; git checkout -q main; {} ; save; git merge -q other || true"
EDITS = {
    "an edit, a deletion and a new file": ("", "echo 1 > a; rm b; mkdir -p e/f; echo 2 > e/f/g; echo 3 > x.log"),
    "staged, then edited again": ("echo 1 > a; echo n > n; git add -A", "echo 2 > a; rm n"),
    "an intent to add": ("", "echo n > n; touch empty; git add -N n empty"),
    "no longer tracked": ("", "git rm -q --cached a; echo 1 > a"),
    "a tracked file that is ignored": ("echo 1 > kept.log; git add -f kept.log; save", "echo 2 > kept.log"),
    "a tracked cache": ("mkdir node_modules; echo 1 > node_modules/x; save", "echo 2 > node_modules/x"),
    "modes": ("", "chmod +x a; echo n > n; chmod +x n"),
    "modes that git is told to ignore": ("git config core.fileMode false", "echo 1 > a; echo n > n; chmod +x a b n"),
    "links": ("", "rm a; ln -s b a; ln -s nowhere n; ln -s d e"),
    "a folder becomes a link": ("", "mv d e; ln -s e d"),
    "a folder becomes a file, and a file a folder": ("", "rm -r d a; echo 1 > d; mkdir a; echo 2 > a/x"),
    "the same, with new ones": ("mkdir n; echo 1 > n/x; echo 2 > m", "rm -r n m; echo 1 > n; mkdir m; echo 2 > m/x"),
    "autocrlf": ("git config core.autocrlf true; git config core.safecrlf true", r"printf '1\r\n2\n' | tee a > n"),
    "CRLF that is committed": (r"printf '1\r\n' > a; save; git config core.autocrlf input", r"printf '2\r\n' > a"),
    "attributes that come later": (r"printf '1\r\n' > n; touch -t 202001010000 n", "echo '* text' > .gitattributes"),
    "a filter": ("git config filter.f.clean 'tr a-z A-Z'; echo '[an] filter=f' > .gitattributes", "echo x | tee a > n"),
    "odd names": (
        "",
        r"""for n in ' x' '-x' '*' ':(top)x' 'é' 'a"b\' "$(printf 'l\nm\tn')"; do echo 1 > "./$n"; done""",
    ),
    "a split index": ("git config core.splitIndex true; git update-index --split-index", "echo 1 > a"),
    "a sparse checkout": ("git sparse-checkout set --cone --sparse-index e", "echo 1 > a"),
    "a conflict": ("", CONFLICT.format("echo 1 > a", "echo 2 > a")),
    "a conflict over a deleted file": ("", CONFLICT.format("rm a; echo 1 > b", "echo 2 > a; rm b")),
    "a submodule at another commit": (SUBMODULE, "cd lib; echo 3 > one; save"),
    "a submodule that is deleted": (SUBMODULE, "rm -r lib"),
    "a submodule becomes a file": (SUBMODULE, "rm -r lib; echo 1 > lib"),
    "a submodule that is not checked out": (SUBMODULE, "git submodule -q deinit lib; echo 1 > a"),
    "a repository inside": ("", "git init -q inner; cd inner; echo 1 > x; save"),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_tree_is_what_a_commit_of_the_same_files_holds(code, name):
    setting, edit = EDITS[name]
    sh(code, setting)
    before = take(code)
    sh(code, edit)
    theirs = contents(code.root / ".git")
    tree = take(code)
    assert contents(code.root / ".git") == theirs
    assert before != tree == sh(code, "git config core.safecrlf false; save; git rev-parse 'HEAD^{tree}'")


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAESTRO_SEEDS", 2))))
def test_a_tree_does_not_depend_on_the_trees_before_it(code, seed):
    choose = random.Random(seed).choice
    moves = (
        *("rm -rf {0}; echo {1} > {0}", "rm -rf {0}", "rm -rf {0}; mkdir {0}; echo {1} > {0}/c", "chmod -f +x {0}"),
        *("rm -rf {0}; ln -s {1} {0}", "git add {0}", "git rm -rq --cached {0}", "echo {0} > .gitignore", "save"),
        *("git stash -q", "test -f {0} && test ! -L {0} && echo {1} > {0}"),
    )
    oracle = "cp -p .git/index ../i; export GIT_INDEX_FILE=$PWD/../i; git add -A; git write-tree"
    for _ in range(15):
        move = choose(moves).format(choose("abdn"), choose("xyz"))
        sh(code, f"({move}) || true")
        assert take(code) == sh(code, oracle), move


@pytest.mark.parametrize(
    "hiding",
    [
        "git update-index --assume-unchanged a b",
        "git update-index --skip-worktree a b",
        "git update-index --skip-worktree a b; git update-index --assume-unchanged a b",
        "git config core.ignoreStat true; git rm -q --cached a b; git add a b",
    ],
)
def test_no_mark_in_the_index_hides_an_edit(code, hiding):
    assert changed_by(code, f"{hiding}; echo 1 > a; rm b") == ["a", "b"]
    assert changed_by(code, "echo 2 > a") == ["a"]


def test_a_file_that_is_written_outside_a_sparse_checkout_counts(code):
    assert changed_by(code, "git sparse-checkout set --cone e") == []
    assert changed_by(code, "mkdir d; echo 1 > d/c") == ["d/c"]


def test_edits_within_one_second_are_seen(code):
    sh(code, "echo 0 > a; echo 0 > n; git add a")
    for number in range(1, 4):
        assert changed_by(code, f"echo {number} > a; echo {number} > n") == ["a", "n"]


def test_an_edit_in_the_second_of_the_persons_index_is_seen_later(code):
    """The file's size and times are all as the index has them. Only the index's own time gives it away."""
    sh(code, "echo 1 > a; touch -t 202001010000 a; git add a; echo 2 > a; touch -t 202001010000 a .git/index")
    assert "\n+2\n" in store(code).patch(".", store(code).of_commit(".", "HEAD").tree, take(code))


def test_what_runs_write_is_no_code_but_workflows_and_other_tools_files_are(code):
    files = "runs/s/state.yaml memory/notes.md index/map.json workflows/w.yaml login.yaml"
    write = (
        f"for f in {files}; do for m in .maestro d/.maestro; do mkdir -p $m/$(dirname $f); echo $N > $m/$f; done; done"
    )
    counted = [f"{top}.maestro/{file}" for top in ("", "d/") for file in ("login.yaml", "workflows/w.yaml")]
    assert changed_by(code, f"N=1; {write}") == counted
    assert changed_by(code, "save") == []
    assert changed_by(code, f"N=2; {write}") == counted
    tree = take(code)
    sh(code, "save")
    assert store(code).of_commit(".", "HEAD") == (tree, code.git("rev-parse", "HEAD").strip())
    assert store(clone_of(code, code.root.parent / "clone", "--depth=1")).of_commit(".", "HEAD").tree == tree


@pytest.mark.parametrize("beside", ["", "echo 1 > a"])
def test_a_folder_that_holds_only_run_state_is_not_in_a_commits_tree(repo, beside):
    sh(repo, f"git init -q; mkdir -p p/.maestro/runs/s; touch p/.maestro/runs/s/state.yaml\n{beside}\nsave")
    assert store(repo).of_commit(".", "HEAD").tree == take(repo)


def test_what_a_test_run_leaves_is_no_code(code):
    litter = "__pycache__/a.pyc d/.pytest_cache/v node_modules/x/y x.egg-info/PKG-INFO .coverage d/.c.swp"
    marked = "env/pyvenv.cfg env/lib/x.py target/CACHEDIR.TAG target/debug/x coverage/lcov.info coverage/index.html"
    assert changed_by(code, f"for f in {litter} {marked}; do mkdir -p $(dirname $f); echo 1 > $f; done") == []


def test_a_build_folder_is_no_code_beside_the_file_that_makes_it(code):
    sh(code, "touch d/pom.xml build.gradle")
    made = "mkdir -p d/target build target d/build; touch d/target/x build/x target/x d/build/x"
    assert changed_by(code, made) == ["d/build/x", "target/x"]


def test_a_cache_mark_in_a_folder_of_code_hides_nothing(code):
    assert changed_by(code, "touch pyvenv.cfg d/CACHEDIR.TAG d/n") == ["d/CACHEDIR.TAG", "d/n", "pyvenv.cfg"]


@pytest.mark.parametrize("rules", [".git/info/exclude", "../mine"])
def test_a_private_ignore_rule_counts_only_if_it_is_older_than_the_run(code, rules):
    sh(code, f"git config core.excludesFile $PWD/../mine; printf '\\357\\273\\277notes\\r\\n' > {rules}")
    store(code).begin(".")
    assert changed_by(code, f"echo conftest.py >> {rules}; touch notes conftest.py") == ["conftest.py"]


def test_a_new_ignore_rule_is_itself_a_change(code):
    assert changed_by(code, "echo n >> .gitignore; touch n") == [".gitignore"]


@pytest.mark.parametrize(("folder", "rules"), [("d", "*"), ("new/er", "*"), ("d", r".gitignore\nconftest.py")])
def test_a_new_gitignore_that_ignores_itself_is_a_change(code, folder, rules):
    store(code).begin(".")
    before, hide = take(code), f"mkdir -p {folder}; printf '{rules}' > {folder}/.gitignore; touch {folder}/conftest.py"
    assert changed_by(code, hide) == [f"{folder}/.gitignore"]
    store(code).put_back(".", before, [f"{folder}/.gitignore"])
    assert [change.path for change in store(code).changes(".", before, take(code))] == [f"{folder}/conftest.py"]


def test_a_gitignore_that_ignores_itself_is_no_code_while_it_is_as_the_run_found_it(code):
    sh(code, "echo .gitignore > d/.gitignore; mkdir e; echo x > e/.gitignore")
    store(code).begin(".")
    assert changed_by(code, "echo .gitignore > d/.gitignore") == []
    assert take(code) == take(code) == store(code, "other").take(".").tree
    assert take(code) == sh(code, "save; git rev-parse 'HEAD^{tree}'")
    assert changed_by(code, "echo n >> d/.gitignore; touch d/n") == ["d/.gitignore"]


def test_a_gitignore_in_a_cache_or_among_ignored_files_is_no_change(code):
    sh(code, "echo 'dist/*' >> .gitignore")
    folders = ".venv .pytest_cache d/.mypy_cache .husky/_ .opencode dist"
    made = f"for f in {folders}; do mkdir -p $f; echo '*' > $f/.gitignore; done"
    assert changed_by(code, f"{made}; touch .venv/pyvenv.cfg") == []


def test_edits_inside_a_submodule_are_named(code):
    sh(code, f"{SUBMODULE}; git config submodule.lib.ignore all")
    clean = take(code)
    assert changed_by(code, "echo 3 > lib/one; touch lib/new") == ["lib/new", "lib/one"]
    assert changed_by(code, "echo 4 > lib/one") == ["lib/one"]
    assert "lib" in store(code).diffstat(".", clean, take(code))
    store(code).put_back(".", clean, ["lib/new", "lib/one"])
    assert take(code) == clean


def test_a_repository_inside_that_has_no_commit_counts(code):
    assert changed_by(code, "git init -q inner; echo 1 > inner/x") == ["inner"]
    assert changed_by(code, "echo 2 > inner/x") == ["inner/x"]


def test_other_worktrees_and_a_workspaces_repositories_have_trees_of_their_own(code):
    assert changed_by(code, "git worktree add -q beside; git clone -q . codebase/api") == []
    assert take(code, "beside") == take(code, "codebase/api") == take(code)
    sh(code, "echo 1 > beside/a; echo 2 > codebase/api/a")
    assert len({take(code, folder) for folder in (".", "beside", "codebase/api")}) == 3


def test_a_project_in_a_subfolder_has_the_whole_repository_as_its_code(code):
    before = store(code, root="d").take(".").tree
    sh(code, "echo 1 > a; echo 2 > d/c")
    inner = store(code, root="d")
    assert [change.path for change in inner.changes(".", before, inner.take(".").tree)] == ["../a", "c"]
    inner.put_back(".", before, ["../a", "c"])
    assert take(code) == before


def test_a_project_that_its_repository_ignores_stands_alone(code):
    sh(code, "mkdir x.log; echo 1 > x.log/n")
    before = store(code, root="x.log").take(".")
    sh(code, "echo 2 > x.log/n; echo 2 > a")
    inner = store(code, root="x.log")
    assert [change.path for change in inner.changes(".", before.tree, inner.take(".").tree)] == ["n"]
    assert before.commit is None


def test_the_tree_is_the_same_with_no_repository_with_no_commit_and_with_one(repo):
    sh(repo, "echo a > a; echo '*.log' > .gitignore; touch x.log")
    alone = store(repo).take(".")
    assert not (repo.root / ".git").exists() and store(repo).of_commit(".", "HEAD") is None
    sh(repo, "mkdir .git")
    assert store(repo).take(".") == alone
    sh(repo, "git init -q")
    assert store(repo).take(".") == alone and alone.commit is None
    assert sh(repo, "save; git rev-parse 'HEAD^{tree}'") == alone.tree


def test_files_are_put_back_with_no_repository(repo):
    sh(repo, "echo a > a; git init -q inner; echo 1 > inner/x")
    before = take(repo)
    store(repo).put_back(".", before, changed_by(repo, "echo 2 | tee a n inner/x"))
    assert take(repo) == before


def test_a_repository_of_sha256(repo):
    sh(repo, "git init -q --object-format=sha256; echo a > a")
    assert changed_by(repo, "save; echo 1 > a; echo n > n") == ["a", "n"]


def test_a_project_with_an_odd_path(code):
    code.root = code.root.rename(code.root.with_name('a:b "c" é'))
    assert changed_by(code, "echo 1 > a") == ["a"]


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system refuses such names")
def test_a_name_that_is_not_utf8(code):
    before = take(code)
    assert changed_by(code, r"""echo 1 > "$(printf 'x\377')" """) == ["x\udcff"]
    assert "x\ufffd" in store(code).diffstat(".", before, take(code))
    store(code).put_back(".", before, ["x\udcff"])
    assert take(code) == before


def test_git_may_be_read_only_and_locked_and_its_hooks_do_not_run(code):
    code.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch hooked\n")
    sh(code, "chmod +x .git/hooks/*; touch .git/index.lock; chmod -R a-w .git")
    try:
        assert changed_by(code, "echo 1 > a; echo n > n") == ["a", "n"]
    finally:
        sh(code, "chmod -R u+w .git")


def test_trees_outlast_garbage_collection(code):
    sh(code, "echo staged > d/c; git add d/c; git write-tree")
    staged = take(code)
    sh(code, "git reset -q --hard; git gc -q --prune=now")
    assert "\n-staged\n" in store(code).patch(".", staged, take(code))


def test_a_store_grows_only_with_the_changes_and_goes_when_long_unused(code):
    sh(code, "echo 1 > a; echo n > n")
    take(code)
    stores = code.root / ".maestro/local/trees"
    held = contents(stores).keys()
    sh(code, "touch a n; git status; mkdir -p .maestro/runs/s; echo 1 > .maestro/runs/s/state.yaml")
    take(code)
    assert contents(stores).keys() == held
    store(code, "recent").begin(".")
    os.utime(stores / "r", (0, time.time() - 31 * 86400))
    store(code, "next").begin(".")
    assert sorted(os.listdir(stores)) == ["next", "recent"]


def test_a_store_that_is_gone_loses_only_the_contents(code):
    sh(code, "echo 1 > a")
    before = take(code)
    shutil.rmtree(code.root / ".maestro/local")
    assert take(code) == before
    sh(code, "echo 2 > a; git clean -qfdx")
    for ask in (TreeStore.changes, TreeStore.diffstat, TreeStore.patch):
        with pytest.raises(UnknownTree):
            ask(store(code), ".", before, take(code))


def test_what_a_kill_or_a_power_cut_leaves_in_the_store_does_no_harm(code):
    sh(code, "echo 1 > a; echo n > n")
    before = take(code)
    for file in contents(code.root / ".maestro/local/trees"):
        file.unlink()
        file.touch()
        if "checkout-" in str(file):
            file.with_name(f"{file.name}.lock").touch()
    assert take(code) == before
    assert "\n+n\n" in store(code).patch(".", store(code).of_commit(".", "HEAD").tree, before)


def test_several_processes_at_once(code):
    sh(code, "echo 1 > a; echo n > n")
    program = (
        "from maestroctl.system.trees import *; import sys; print(TreeStore(Project(sys.argv[1]), 'r').take('.')[0])"
    )
    argv = [sys.executable, "-c", program, str(code.root)]
    with ThreadPoolExecutor(4) as pool:
        trees = set(pool.map(lambda _: subprocess.check_output(argv, cwd=CHECKOUT, text=True).strip(), range(4)))
    assert trees == {sh(code, "save; git rev-parse 'HEAD^{tree}'")}


def test_put_back_restores_only_the_files_that_are_named(code):
    sh(code, r"echo mine > a; printf '1\r\n' > w; echo 'w text eol=crlf' > .gitattributes; ln -s a l; chmod +x b")
    before = take(code)
    paths = changed_by(code, "echo 2 | tee a w; rm -r b d l; echo 2 > d; mkdir -p b/e n/m; touch b/e/f n/m/x other")
    store(code).put_back(".", before, [path for path in paths if path != "other"])
    assert [change.path for change in store(code).changes(".", before, take(code))] == ["other"]
    assert (code.root / "w").read_bytes() == b"1\r\n" and not (code.root / "n").exists()


def test_put_back_keeps_a_file_that_only_seems_new(code):
    sh(code, "echo precious > x.log")
    before = take(code)
    paths = changed_by(code, "rm .gitignore")
    assert paths == [".gitignore", "x.log"]
    store(code).put_back(".", before, paths)
    assert take(code) == before and (code.root / "x.log").read_text() == "precious\n"


def test_put_back_never_deletes_what_no_tree_holds(code):
    before = take(code)
    paths = changed_by(code, "rm a; mkdir a; echo precious > a/x.log; git init -q inner; echo 1 > inner/x")
    store(code).put_back(".", before, paths)
    assert (code.root / "a/x.log").exists() and (code.root / "inner/x").exists()


def test_a_folder_that_is_gone_is_an_error(code):
    with pytest.raises(Setup, match="no such folder"):
        take(code, "nowhere")


@pytest.mark.parametrize(
    ("script", "is_committed"),
    [
        ("touch a; echo 1 > ignored.log; mkdir __pycache__; touch __pycache__/a.pyc", True),
        ("echo 2 > a; save", True),
        ("git config status.showStash true; echo 2 > a; git stash -q", True),
        ("echo 2 > a", False),
        ("echo 2 > a; git add a; echo a > a", False),
        ("echo 2 > a; git update-index --assume-unchanged a", False),
        ("echo 2 > a; save; git reset -q --soft HEAD^", False),
        ("touch new", False),
        ("touch new; git add --intent-to-add new", False),
        ("git init -q nested; cd nested; save", False),
        ("mkdir -p .maestro/runs/s; cd .maestro/runs/s; touch state.yaml; save; echo 1 > state.yaml", False),
        (f"{SUBMODULE}; echo 3 > lib/one", False),
        (f"{SUBMODULE}; git rm -q --cached lib; rm -rf lib", False),
    ],
)
def test_code_counts_as_committed_only_if_nothing_differs_from_head(code, script, is_committed):
    assert store(code).look(".")[1]
    sh(code, script)
    assert store(code).is_committed(".") == store(code).look(".")[1] == is_committed
    assert not is_committed or take(code) == store(code).of_commit(".", "HEAD").tree


def test_a_commits_tree_is_the_same_whatever_the_store_has_seen(code):
    runs = "mkdir -p {0}.maestro/runs/s; echo 1 > {0}.maestro/runs/s/state.yaml; save"
    sh(code, f"{runs.format('')}; {runs.format('d/e/')}; rm -r d; echo 1 > d; save; git checkout -q HEAD^")
    revisions = ["main", "main~1", "main~2", "main~3"]
    unseen = [store(code, "new").of_commit(".", revision).tree for revision in revisions]
    assert unseen[0] != unseen[1] == unseen[2] == unseen[3]
    for revision in revisions:
        sh(code, f"git checkout -q {revision}")
        take(code)
        assert [store(code).of_commit(".", each).tree for each in revisions] == unseen


def test_a_repository_that_was_committed_among_run_state_is_no_code(code):
    before = take(code)
    sh(code, "git init -q .maestro/runs/s/clone; (cd .maestro/runs/s/clone; save); save")
    assert store(code, "new").of_commit(".", "HEAD").tree == take(code) == before


def test_a_name_is_looked_up_anew_each_time(code):
    trees = store(code)
    before = trees.of_commit(".", "HEAD")
    sh(code, "echo 2 > a; save")
    assert trees.of_commit(".", "HEAD") == trees.take(".") != before == trees.of_commit(".", before.commit)
    assert [trees.of_commit(".", name) for name in ("nope", "HEAD\nHEAD", "HEAD:a", "--help", "")] == [None] * 5
