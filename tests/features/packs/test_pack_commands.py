"""A pack's commands, from its manifest to their exit codes."""

import re
from unittest import mock

import pytest

from harness import CHECKOUT
from maestroctl import api
from maestroctl.features.packs import manifest
from maestroctl.system.redaction import STARTED_BY

HOME = ".maestro/packs/toy"
ECHO = """
    parameters:
      type: object
      properties:
        text: {type: string, description: The words.}
        count: {type: integer, minimum: 1, maximum: 9, default: 2}
        dry_run: {type: boolean}
        size: {type: string, enum: [s, m]}
        inputs: {type: array, items: {type: string}}
        data: {type: object}
        version: {type: string}
      required: [text]
    positional: text
    from_file: [text]
    no_secrets: [text]
    person_flags: [dry_run]
"""


def add(repo, run="[sh, commands/go.sh]", keys=ECHO, top="", **scripts):
    repo.write(f"{HOME}/pack.yaml", f"name: toy\n{top}\ncommands:\n  go:\n    description: Go.\n    run: {run}\n{keys}")
    for suffix, text in {"sh": "cat", **scripts}.items():
        repo.write(f"{HOME}/commands/go.{suffix}", text)


def python(repo, text, keys=""):
    add(repo, "[python, commands/go.py, word]", keys, py=f"from maestroctl import api\n{text}\n")


def as_worker(repo):
    return {STARTED_BY: f"{repo.root}\n"}


def test_flags_arrive_as_json(repo):
    add(repo)
    assert repo.call("toy", "go", "hi") == {"text": "hi", "count": 2}
    flags = ["--count=3", "--dry-run", "--size", "m", "--inputs", "a", "--inputs", "b", "--data", '{"a": 1}']
    assert repo.call("toy", "go", "-", *flags, "--version", "2", stdin="x" * 200_000) == {
        "text": "x" * 200_000,
        "count": 3,
        "dry_run": True,
        "size": "m",
        "inputs": ["a", "b"],
        "data": {"a": 1},
        "version": "2",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["toy", "go"], "toy go needs a text"),
        (["toy", "go", "a", "--count", "0"], "--count must be 1 or more"),
        (["toy", "go", "a", "--size", "l"], "takes one of s, m"),
        (["toy", "go", "a", "--data", "[]"], "--data must be a JSON object"),
        (["toy", "go", "a", "--count", "10"], "parameters.count: must be at most 9"),
        (["toy", "goo"], "did you mean `toy go`"),
        (["toyy", "go"], "did you mean `toy`"),
    ],
)
def test_a_wrong_line_starts_nothing(repo, words, message):
    add(repo, sh="touch started")
    assert message in repo.call(*words, code=2)["error"]["message"]
    assert not (repo.root / "started").exists()


def test_a_program_has_the_variables_and_gives_the_exit_code(repo):
    add(
        repo,
        keys="",
        sh='echo "$MAESTRO_ROOT $MAESTRO_PACK_DIR"; "$MAESTRO_PYTHON" "$MAESTRO_ENGINE" --version; exit 7',
    )
    outcome = repo.raw("toy", "go", "--root", repo.root, cwd="..")
    assert outcome.code == 7 and outcome.stdout.startswith(f"{repo.root} {repo.root / HOME}\nmaestroctl ")


def test_a_program_has_its_parameters_as_variables(repo):
    add(repo, sh="env | grep ^MAESTRO_ARG_ | sort")
    printed = repo.raw("toy", "go", "a $b; é", "--inputs", "x", MAESTRO_ARG_SIZE="an outer command's").stdout
    assert printed == 'MAESTRO_ARG_COUNT=2\nMAESTRO_ARG_INPUTS=["x"]\nMAESTRO_ARG_TEXT=a $b; é\n'


@pytest.mark.parametrize("value", ["x" * 200_000, "a\0b"], ids=["long", "nul"])
@pytest.mark.parametrize("run", ["[sh, commands/go.sh]", """[sh, -c, 'echo "$MAESTRO_ARG_TEXT" > published']"""])
def test_a_value_that_fits_no_variable_is_not_taken_for_empty(repo, run, value):
    add(repo, run, sh='echo "${MAESTRO_ARG_TEXT}" > published')
    assert "$MAESTRO_ARG_TEXT" in repo.call("toy", "go", "-", stdin=value, code=2)["error"]["message"]
    assert not (repo.root / "published").exists()


def test_a_command_needs_the_packs_that_its_own_requires(repo):
    add(repo, top="requires: {packs: [base]}")
    assert repo.call("toy", "go", "a", code=3)["error"]["code"] == "no_pack"
    repo.write(".maestro/packs/base/pack.yaml", "name: base")
    assert repo.call("toy", "go", "a")["text"] == "a"


def test_an_added_packs_skills_and_roles_are_installed_if_sound(repo):
    add(repo)
    repo.write(f"{HOME}/skills/play/SKILL.md", "---\nname: play\ndescription: Play.\n---\nPlay.")
    for head, fault in (("name: x", "needs `name: kid`"), ("name: kid\nwrites: 3", "`writes` must be true or false")):
        repo.write(f"{HOME}/roles/kid.md", f"---\n{head}\ndescription: A kid.\n---\nPlay.")
        assert fault in repo.call("install", "codex", "--pack", "toy", "--json", code=3)["error"]["message"]
    repo.write(f"{HOME}/roles/kid.md", "---\nname: kid\ndescription: A kid.\n---\nPlay.")
    repo.call("install", "codex", "--pack", "toy", "--json")
    assert all((repo.root / path).is_file() for path in (".codex/agents/kid.toml", ".agents/skills/play/SKILL.md"))


def test_the_manual_names_all_of_the_api():
    table = (CHECKOUT / "docs/packs.md").read_text(encoding="utf-8").partition("| For | Names in `api` |")[2]
    assert set(re.findall(r"`(\w+)[(`]", table)) == set(api.__all__)


def test_a_manifest_is_read_again_only_after_an_edit(repo):
    add(repo)
    repo.call("toy", "go", "a")
    assert not (repo.root / ".maestro/local").exists()
    repo.write(".maestro/local/.gitignore", "*")
    first = repo.call("toy", "go", "a")
    with mock.patch.object(manifest, "load", side_effect=AssertionError("the cache was of no use")):
        assert repo.call("toy", "go", "a") == first
    add(repo, keys=ECHO.replace("default: 2", "default: 3 "))
    assert repo.call("toy", "go", "a")["count"] == 3


@pytest.mark.parametrize(
    ("line", "word"), [("to", "toy"), ("toy ", "go"), ("toy go --dr", "--dry-run"), ("toy go --size ", "m")]
)
def test_completion_offers_a_packs_words(repo, line, word):
    add(repo)
    assert word in repo.raw("completion", "fish", "--line", f"maestroctl {line}").stdout.split()


def test_a_prefix_is_another_first_word(repo):
    add(repo, top="prefixes: {toy-step: {description: Steps., commands: {a: {description: A., run: [echo, '{}']}}}}")
    assert repo.call("toy-step", "a") == {}


def test_admission_is_as_for_a_verb(repo):
    add(repo)
    assert repo.call("toy", "go", "a", **as_worker(repo))["text"] == "a"
    assert repo.call("toy", "go", "a", "--dry-run", code=4, **as_worker(repo))["error"]["code"] == "not_a_person"
    secret = "k9Zq4Lm2Xw8Rt5Vb"
    assert repo.call("toy", "go", f"use {secret}", code=3, API_TOKEN=secret)["error"]["code"] == "secret_input"
    add(repo, keys="    person: true")
    assert repo.call("toy", "go", code=4, **as_worker(repo))["error"]["code"] == "not_a_person"


def test_help_lists_a_projects_commands(repo):
    add(repo, keys=f"{ECHO}    public: true", top="description: A toy.")
    short, whole = repo.raw("help").stdout, repo.raw("help", "--all").stdout
    assert "\n  status " in short and "\n  complete " not in short and "toy" not in short
    assert "\n  complete " in whole and "toy --help" in whole and "toy go " in whole
    assert "The words." in repo.raw("toy", "go", "--help").stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"top": "comands: {}"}, "pack.yaml:2:1: error: this pack has no key `comands`; did you mean `commands`?"),
        ({"top": "requires: {maestro: '>=99'}"}, "it needs maestroctl >=99"),
        ({"top": "prefixes: {next: {description: A., commands: {}}}"}, "a prefix must begin with `toy-`"),
        ({"run": "[sh, commands/og.sh]"}, "the pack has no file `commands/og.sh`"),
        ({"run": "[python]"}, "must be followed by a file"),
        ({"run": "[no-such-program]", "keys": ""}, "cannot start no-such-program"),
        ({"keys": "    positional: x"}, "the command has no parameter `x`"),
        ({"keys": "    parameters: {properties: {root: {}}}"}, "every verb has --root"),
        ({"keys": "    parameters: {properties: {a: {type: 'null'}}}"}, "`type` is one of"),
        ({"keys": "    parameters: {properties: [a]}"}, "must be the schema of an object"),
    ],
)
def test_a_manifests_fault_is_named(repo, change, message):
    add(repo, **change)
    assert message in repo.call("toy", "go", code=3)["error"]["message"]
    assert repo.raw("help", "--all").code == 0


@pytest.mark.parametrize("name", ["runs", "knowledge"])
def test_a_pack_cannot_take_a_verbs_name(repo, name):
    repo.write(
        f".maestro/packs/{name}/pack.yaml", f"name: {name}\ncommands: {{go: {{description: A., run: [touch, x]}}}}"
    )
    assert repo.raw(name, "go").code == 2 and not (repo.root / "x").exists()
    assert "is a verb of the engine" in " ".join(repo.raw("help", "--all").stdout.split())


def test_a_python_command_has_its_modules_stdin_and_arguments(repo):
    python(repo, "import json, sys, part\nprint(json.dumps([part.X, sys.argv[1:], json.load(sys.stdin), __name__]))")
    repo.write(f"{HOME}/commands/part.py", "X = 1")
    assert repo.process("toy", "go").json == [1, ["word"], {}, "__main__"]
    assert not list((repo.root / HOME).rglob("__pycache__"))


def test_a_python_command_fails_as_a_verb_does(repo):
    python(repo, "raise api.CheckFailed('no good', ['a: bad'])")
    outcome = repo.raw("toy", "go")
    assert (outcome.code, outcome.json["error"]["message"]) == (1, "no good") and "a: bad\n" in outcome.stderr
    python(repo, "api.reply({'ok': False})")
    assert repo.call("toy", "go", code=1) == {"ok": False}
    python(repo, "{}['a']")
    assert repo.process("toy", "go", MAESTRO_DEBUG="").json["error"]["message"] == "`toy go`: KeyError: 'a'"


def test_a_python_command_calls_verbs_with_its_callers_standing(repo):
    repo.start("nodes: [{id: a, instruction: x}]")
    python(repo, "api.call('note', slug='s', text='-')\napi.hand_over('log', slug='s', json=True)")
    assert repo.call("toy", "go")["events"][-1]["what"] == "noted: -"
    python(repo, "api.reply(api.call('reset', slug='s', all=True))")
    assert repo.call("toy", "go", code=4, **as_worker(repo))["error"]["code"] == "not_a_person"
    assert repo.call("toy", "go")["step"] == "a"
    python(repo, "api.reply(api.call('reset', slug='s', all=True))", "    may_call: [reset]")
    assert repo.call("toy", "go", **as_worker(repo))["step"] == "a"
    python(repo, "api.reply(api.call('note', slug='s', text='Page it'))", "    may_call: [note]")
    repo.call("toy", "go", **as_worker(repo))
    assert repo.verb("log", "--json")["events"][-1]["what"] == "noted: Page it"


def test_an_added_packs_workflow_is_found_by_name_and_calls_its_own(repo):
    add(repo)
    repo.write(f"{HOME}/workflows/play.yaml", "nodes: [{id: a, type: subworkflow, workflow: part}]")
    repo.write(f"{HOME}/workflows/part.yaml", "nodes: [{id: packs, instruction: x}]")
    repo.write(".maestro/workflows/part.yaml", "nodes: [{id: projects, instruction: x}]")
    assert repo.verb("init", "--workflow", "play")["step"] == "a/packs"


def test_a_plain_install_lays_down_an_own_packs_skills_and_copies_no_workflow(repo):
    add(repo)
    repo.write(f"{HOME}/skills/play/SKILL.md", "---\nname: play\ndescription: Play.\n---\nPlay.")
    repo.write(f"{HOME}/workflows/play.yaml", "nodes: [{id: old, instruction: x}]")
    repo.call("install", "codex", "claude-code", "--json")
    repo.call("uninstall", "claude-code", "--json")
    assert (repo.root / ".agents/skills/play/SKILL.md").is_file()
    repo.write(f"{HOME}/workflows/play.yaml", "nodes: [{id: new, instruction: x}]")
    assert repo.verb("init", "--workflow", "play")["step"] == "new"
