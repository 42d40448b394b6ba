"""install.sh, from a checkout and piped."""

import json
import shlex

import pytest
from scene import flow, real_engine

from harness import CHECKOUT

SCRIPT = shlex.quote(str(CHECKOUT / "install.sh"))
PIPED = f"cat {SCRIPT} | bash -s --"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp dir").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp dir"))
    return tmp_path / "tmp dir"


@pytest.fixture
def url(scene, temporary):
    """A repository whose tag `one` has v1 of `fix`, and whose branch has v2."""
    real_engine(scene.source)
    scene.source.git("init")
    for tag in ("one", "two"):
        scene.source.git("add", ".")
        scene.source.git("commit", "--message", tag)
        scene.source.git("tag", tag)
        scene.ship("workflows/fix.yaml", flow("v2"))
    return scene.source.root.as_uri()


@pytest.mark.parametrize("shell", ["", "sh"])
def test_from_a_checkout(scene, shell):
    scene.write("a folder/x", "")
    report = scene.shell(f"MAESTRO_SOURCE=unused {shell} {SCRIPT} --json codex --root 'a folder' cursor --hooks").json
    assert (report["root"], report["hosts"], report["hooks"]) == (f"{scene.root}/a folder", ["codex", "cursor"], True)


@pytest.mark.parametrize(
    ("line", "version"),
    [
        ("{piped} --source {url}", "v2"),
        ("{piped} --ref=one --source={url}", "v1"),
        ("export MAESTRO_SOURCE={url} MAESTRO_REF=one; {piped}", "v1"),
        ("{script} --source {url} --ref one", "v1"),
    ],
)
def test_from_a_git_url(scene, url, temporary, line, version):
    outcome = scene.shell(line.format(piped=PIPED, script=SCRIPT, url=url))
    assert (outcome.code, outcome.stderr) == (0, "") and scene.read(".maestro/workflows/fix.yaml") == flow(version)
    assert list(temporary.iterdir()) == [] and "`./maestro install claude-code`" in outcome.stdout
    assert url not in json.dumps(scene.files())  # it may hold a token


def test_the_wrapper_upgrades_from_a_url(scene, url):
    scene.shell(f"{PIPED} --source {url} --ref one codex")
    assert scene.shell(f"./maestro install --source {url} --json").json["hosts"] == ["codex"]
    assert scene.read(".maestro/workflows/fix.yaml") == flow("v2")


def test_the_hint_of_a_usage_error_still_works_after_a_piped_install(scene, url):
    outcome = scene.shell(f"{PIPED} --source {url} --hoks")
    assert outcome.code == 2 and "--hooks" in scene.shell(outcome.json["error"]["hint"].split("`")[1]).stdout


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("{piped} codex", 2, "--source URL"),
        ("{piped} --source", 2, "--source needs a value"),
        ("{piped} --source --hooks", 2, "--source needs a value"),
        ("{script} --ref one", 2, "--ref needs --source"),
        ("{piped} --source {url}-absent", 3, "could not be cloned"),
        ("{piped} --source {url} --ref absent", 3, "could not be cloned"),
        ("{piped} --source .", 3, "not a repository of Maestro"),
        ('rm "$PATH/python3"; {script}', 3, "Python 3.8"),
        ('rm "$PATH/git"; {piped} --source {url}', 3, "git is needed"),
    ],
)
def test_a_failure_says_why_and_leaves_nothing(scene, url, temporary, line, code, words):
    outcome = scene.shell(line.format(piped=PIPED, script=SCRIPT, url=url))
    assert outcome.code == code and words in outcome.stderr
    assert scene.names(".") == [".git"] and list(temporary.iterdir()) == []


def test_help(scene):
    assert "--source URL" in scene.shell(f"{PIPED} --help").stdout
    shown = scene.shell(f"{SCRIPT} codex -h").stdout
    assert "--source URL" in shown and "--replace-classic" in shown and scene.names(".") == [".git"]


def test_a_download_that_is_cut_off_does_nothing(scene, url):
    lines = (CHECKOUT / "install.sh").read_text().splitlines(keepends=True)
    for count in range(len(lines)):
        scene.shell(f"bash -s -- --source {url}", "".join(lines[:count]))
    assert scene.names(".") == [".git"]
