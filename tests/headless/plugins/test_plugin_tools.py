"""A plugin's programs, and the manual's example."""

import json
import os
import re
import shlex

import pytest
from plugged import Started, load, trust, write_tool

from harness import CHECKOUT, MAESTROCTL
from headless.driver.driving import is_alive, pids

MANUAL = (CHECKOUT / "docs/plugins.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"^`(plugins/\S+)` [^\n]*:\n\n```\w+\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL))


def test_the_manuals_example_works(repo, processes, monkeypatch):
    for file, text in {**EXAMPLE, "src/a.py": "TODO TODO", "bin/maestroctl": ""}.items():
        repo.write(file, text)
    repo.write("bin/maestroctl", f'#!/bin/sh\nexec {shlex.join(MAESTROCTL)} "$@"\n')
    (repo.root / "bin/maestroctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    repo.start("nodes: [{id: draft, instruction: x}]")
    started, plugins = Started(repo, processes), load(repo)
    assert (started.problems, started.told, started.call("count_todos", suffix="py")) == ([], [], "2\n")
    assert "draft" in started.call("runs__status", slug="s") and "nope" in started.failure("runs__status", slug="nope")
    assert (started.tools["runs__status"].risk, started.tools["runs__next"].risk) == ("read", "mutate")
    assert not plugins.agents["tidier"].role.writes and "lose data" in plugins.skills_for("Which TODOs matter?")
    tool = "plugins/notes/tools/count_todos.json"
    repo.write(tool, EXAMPLE[tool].replace('"read"', '"raed"'))
    assert f"```text\n{load(repo).problems[0]}\n```" in MANUAL


@pytest.mark.parametrize(("name", "file"), [("tool", "tools/count_todos.json"), ("plugin", "plugin.json")])
def test_the_schemas_take_the_example(name, file):
    schema = json.loads((CHECKOUT / f"schemas/{name}.schema.json").read_text())
    validator, example = (
        pytest.importorskip("jsonschema").Draft202012Validator(schema),
        EXAMPLE[f"plugins/notes/{file}"],
    )
    assert validator.is_valid({"$schema": "x", **json.loads(example)})
    assert not validator.is_valid(json.loads(re.sub('"(run|command)"', '"other"', example)))


def test_arguments_come_on_stdin_in_the_jobs_folder(repo, processes):
    write_tool(repo, script='pwd; echo "$PLUGIN_ROOT"; echo noise >&2; cat')
    started, given = Started(repo, processes), {"text": "$(touch x) 'é' \ud83d"}
    started.job = started.job._replace(cwd=str(repo.root / ".maestro"))
    cwd, home, echoed = started.call("t", **given).splitlines()
    assert (cwd, home, json.loads(echoed)) == (f"{repo.root}/.maestro", f"{repo.root}/plugins/p", given)
    assert started.tools["t"][2:4] == ({"type": "object", "properties": {}}, "dangerous")


def test_only_a_dotted_word_names_the_plugins_file(repo, processes):
    repo.write("plugins/p/a", "")
    write_tool(repo, run=["echo", "./a", "a", "./...", "./"])
    assert Started(repo, processes).call("t") == f"{repo.root}/plugins/p/a a ./... ./\n"


def test_a_failure_gives_the_code_and_both_streams(repo, processes):
    write_tool(repo, script="echo so far; echo no disk >&2; exit 3")
    assert Started(repo, processes).failure("t") == "t exited with 3\nso far\nno disk"


def test_a_program_that_has_gone_is_a_failure(repo, processes):
    repo.write("plugins/p/go", "#!/no/such/interpreter\n")
    (repo.root / "plugins/p/go").chmod(0o755)
    write_tool(repo, run=["./go"])
    assert Started(repo, processes).failure("t").startswith("t could not be started: ")


def test_a_late_tool_is_ended(repo, processes):
    write_tool(repo, script="trap 'exit 0' TERM; sleep 600 & wait", timeout=0.2)
    assert Started(repo, processes).failure("t").startswith("t was ended after 0.2 s")


def test_what_a_tool_leaves_running_is_ended(repo, processes):
    write_tool(repo, script="sleep 600 & echo $! >pids; echo done")
    assert Started(repo, processes).call("t") == "done\n" and not is_alive(*pids(repo, 1))


def test_long_output_keeps_its_ends(repo, processes):
    write_tool(repo, script="seq 100000")
    result = Started(repo, processes).call("t")
    assert result.startswith("1\n2\n") and result.endswith("\n100000\n") and "left out" in result
    assert len(result) < 40_000


def test_secrets_are_given_only_by_name_and_are_hidden_in_the_result(repo, processes, monkeypatch):
    key = "the-models-key"
    values = {"LLM_API_KEY": key, "HEADER": f"Bearer {key}", "A_TOKEN": "token-of-a", "B_TOKEN": "token-of-b", "C": "c"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    write_tool(repo, script="echo $LLM_API_KEY,$HEADER,$A_TOKEN,$B_TOKEN,$C", env=["B_TOKEN", "UNSET_TOKEN"])
    write_tool(repo, "u", env=["LLM_API_KEY"])
    write_tool(repo, "v", env=["HEADER"])
    started = Started(repo, processes)
    assert started.call("t") == ",,,[B_TOKEN],c\n" and list(started.tools) == ["t"]
    assert ["holds the model's key" in problem for problem in started.problems] == [True, True]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('{"name": "t", ', "it is not JSON: Expecting property name enclosed in double quotes: line 1 column 15"),
        ("", "it is not JSON"),
        ('{"risk": "dangerous", "risk": "read"}', "'risk' is given twice"),
        ({"run": None}, "this tool needs `run`"),
        ({"run": "ls -l"}, "`run` must be a list"),
        ({"run": []}, "`run` must not be empty"),
        ({"run": ["no-such-program"]}, "the program `no-such-program` cannot be found"),
        ({"run": ["./tools/t.json"]}, "is not executable"),
        ({"risk": "safe"}, "expected one of: read, mutate, dangerous"),
        ({"timeuot": 3}, "did you mean `timeout`?"),
        ({"timeout": 0}, "at least 0.1"),
        ({"name": "a b"}, "at most 64 letters"),
        ({"name": "a" * 6400}, "at most 64 letters"),
        ({"name": "exec"}, "the name `exec` is taken by a built-in tool"),
        ({"name": "all"}, "taken by --allow"),
        ({"name": "good"}, "taken by plugins/a/tools/good.json"),
        ({"parameters": {"type": "string"}}, "must be of type object"),
        ({"parameters": {"path": {"type": "string"}}}, "under `properties`"),
        (
            {"parameters": {"properties": {"n": {"type": "int"}}}},
            '`parameters.properties.n.type` must be one of "string"',
        ),
        ({"parameters": {"properties": {"n": "string"}}}, "must be a schema"),
        ({"parameters": {"properties": {"n": {"required": True}}}}, "required` must be a list"),
        ({"parameters": {"required": [{}]}}, "required[0]` must be text"),
    ],
)
def test_a_broken_tool_is_named_and_costs_no_other(repo, keys, cause):
    write_tool(repo, "good", plugin="a")
    if isinstance(keys, dict):
        keys = json.dumps(
            {k: v for k, v in {"name": "t", "description": "d", "run": ["ls"], **keys}.items() if v is not None}
        )
    repo.write("plugins/p/tools/t.json", keys)
    trust(repo)
    plugins = load(repo)
    [problem] = plugins.problems
    assert problem.startswith("plugins/p/tools/t.json: ") and cause in problem
    assert [tool.name for tool in plugins.tools(None, None)] == ["good"]
