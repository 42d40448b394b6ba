"""`completion`: what is offered, and what Tab then leaves on the line of a real shell."""

import shutil

import pytest

from harness import CHECKOUT
from maestroctl.system.project.assets import LAUNCHER
from maestroctl.verbs import registry
from oracles import shellcheck
from terminals import Terminal

FLOW = """
    inputs: {topic: {default: cats, description: "What it is\\nabout\\e[2J"}}
    nodes:
      - {id: draft, instruction: Work, next: par}
      - id: par
        type: parallel
        branches:
          - {id: left, steps: [{id: g, type: gate, options: [{id: go, to: end}]}]}
          - {id: up, steps: [{id: g, type: gate, options: [{id: stop, to: end, label: Stop here}]}]}
"""
AWKWARD = "x $(touch ran) `touch ran`;'\"\\ *:!! é"


@pytest.fixture
def run(repo):
    repo.start(FLOW)
    repo.complete("draft")
    return repo


def answer(repo, line):
    outcome = repo.raw("completion", "fish", "--line", f"maestroctl {line}")
    assert (outcome.code, outcome.stderr) == (0, "")
    kind, *rows = outcome.stdout.splitlines()
    return kind, dict(row.split("\t") for row in rows)


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("comp", "words", "complete complete-batch completion"),
        ("help kno", "words", "knowledge"),
        ("--root . map ", "words", "plan record"),
        ("--", "words", "--root --help --version"),
        ("--root ", "files", ""),
        ("log ", "words", "s"),
        ("log -", "words", "--slug --json --outputs --root --help"),
        ("log s ", "words", "--slug --json --outputs --root --help"),
        ("note --t", "words", "--text --text-file"),
        ("note --text-file ", "files", ""),
        ("note --text -", "words", ""),
        ("note --text --slug ", "words", "--text --step --slug --text-file --root --help"),
        ("init --mode ", "words", "human design auto"),
        ("graph --format=m", "words", "--format=mermaid"),
        ("graph --e", "words", "--expand"),
        ("graph fi", "files", "fix"),
        ("test --junit=", "files", ""),
        ("install codex c", "words", "claude-code codex cursor"),
        (
            "install --pack ",
            "words",
            "all " + " ".join(file.parent.name for file in sorted(CHECKOUT.glob("packs/*/pack.yaml"))),
        ),
        ("install --stack r", "words", "react rust"),
        ("status --slug ", "words", "s"),
        ("status --root .. --slug ", "words", ""),
        ("reset --slug s --step d", "words", "draft"),
        ("complete --slug=s --step ", "words", "par[left]/g par[up]/g"),
        ("gate-record --slug s --step 'par[up]/g' --option ", "words", "stop"),
        ('gate-record \\\n --slug "s" --option ', "words", "go stop"),
        ("run fix --input ", "words", "bug= test_command="),
        ("complete --step ", "words", ""),
        ("complete --slug gone --step ", "words", ""),
        ("init --workflow gone --input ", "words", ""),
        ("status --root gone --slug ", "words", ""),
        ("compelte ", "words", ""),
        ("status --slgu ", "words", ""),
    ],
)
def test_what_is_offered(run, line, kind, words):
    found = answer(run, line)
    assert (found[0], sorted(found[1])) == (kind, sorted(words.split()))


def test_every_verb_is_offered_with_its_help(repo):
    first = answer(repo, "")[1]
    second = {
        f"{word} {rest}": text
        for word in first
        if registry.family(word)
        for rest, text in answer(repo, f"{word} ")[1].items()
    }
    assert {name: verb.__doc__ for name, verb in registry.every().items()}.items() <= {**first, **second}.items()


def test_a_projects_text_cannot_break_a_line_or_reach_the_terminal(run):
    run.write(".maestro/workflows/zz\nfiles.yaml", "")
    assert answer(run, "graph zz")[1] == {}
    assert answer(run, "init --workflow w.yaml --input ")[1] == {"topic=": "What it is about\\x1b[2J"}


def test_the_script_for_bash_passes_shellcheck(repo):
    assert shellcheck(repo.raw("completion", "bash").stdout, "bash") == ""


TABS = [
    ("maestroctl knowledge depr\t", ["knowledge", "deprecate"]),
    ("maestroctl graph --format=me\t", ["graph", "--format=mermaid"]),
    ("maestroctl graph x\t", ["graph", AWKWARD]),
    ("maestroctl graph 'x\t", ["graph", AWKWARD]),
    ('maestroctl graph "x\t', ["graph", AWKWARD]),
    ("maestroctl fail --slug s --step par\\[u\t", ["fail", "--slug", "s", "--step", "par[up]/g"]),
    ("maestroctl run fix --input b\tcrash", ["run", "fix", "--input", "bug=crash"]),
    ("maestroctl do sdlc-m\t", ["do", "sdlc-main"]),
    ("maestroctl test --junit=w\t", ["test", "--junit=w.yaml"]),
    ("maestroctl note --text w\t", ["note", "--text", "w"]),
    ("./maestro status --slug \t", ["status", "--slug", "s"]),
    ("../bin/maestro w\t", ["w.yaml"]),  # another tool of that name
    ("maestro w\t", ["w.yaml"]),
]


@pytest.mark.parametrize("name", ["bash", *filter(shutil.which, ["zsh", "fish"])])
def test_tab_in_a_real_shell(run, name, tmp_path):
    """Each line is completed, and then given to a program that records its words."""
    flags = {"bash": ["--norc"], "zsh": ["--no-rcs", "--emacs"], "fish": ["--no-config"]}[name]
    run.write(f".maestro/workflows/{AWKWARD}.yaml", "")
    path = run.path_with_the_command()
    run.write("script", run.raw("completion", name).stdout)
    run.write(LAUNCHER, "")
    programs = {"maestro": 'exec maestroctl "$@"', "../bin/maestro": "touch ran"}
    programs["record"] = 'shift; printf "%s\\n" "$@" >> typed; echo recorded >> count; echo "line $(grep -c . count)."'
    for file, text in programs.items():
        run.write(file, f"#!/bin/sh\n{text}\n")
        (run.root / file).chmod(0o755)
    homes = dict.fromkeys(("HOME", "ZDOTDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
    terminal = Terminal(run, *flags, program=[name], PATH=path, LC_ALL="C.UTF-8", **homes)
    try:
        terminal.type("source ./script\r")
        expected = []
        for number, (keys, words) in enumerate(TABS, 1):
            expected += words
            terminal.enter(f"{keys}\x01./record ", rf"line {number}\.")
            assert (run.root / "typed").read_text(encoding="utf-8").splitlines() == expected, keys
    finally:
        terminal.close()
    assert not (run.root / "ran").exists()
