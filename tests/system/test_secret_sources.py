"""Where secrets are learnt from, and that no command runs with a stand-in for one."""

import json
import os
import random
from unittest import mock

import pytest

from harness import at
from maestroctl.system import dotenv
from maestroctl.system.redaction import Secrets
from maestroctl.system.redactor import Stream

TOKEN = "made-up-4f9Qz7Lm2Xw8"
TELL = "nodes: [{id: a, type: script, run: %s, on_fail: b, next: b%s}, {id: b, instruction: x}]"
ASK = "inputs: {topic: {}}\nnodes: [{id: a, instruction: x}]"
PASS_ON = """
    nodes:
      - {id: a, type: script, run: [sh, -c, 'cat said.json'], next: b}
      - {id: b, type: script, %s}
"""
USES = [
    """run: [sh, -c, 'echo "$0" > ran', "${steps.a.outputs.v}"]""",
    """run: [sh, -c, 'printenv V > ran'], env: {V: "${steps.a.outputs.v}"}""",
]


def holders(repo):
    files = (file for file in (repo.root / ".maestro").rglob("*") if file.is_file())
    return [file for file in files if TOKEN[4:].encode() in file.read_bytes()]


def test_colours_hide_no_secret_however_the_output_is_cut():
    with mock.patch.dict(os.environ, {"GH_TOKEN": TOKEN}, clear=True):
        secrets = Secrets()

    def streamed(text, chance):
        data, passed = text.encode(), []
        stream = Stream(secrets, passed.append)
        while data:
            size = chance.randint(1, 12)
            stream.take(data[:size])
            data = data[size:]
        stream.flush()
        return b"".join(passed).decode()

    for chance in map(random.Random, range(200)):
        coloured = "".join(char + chance.choice(["", "", "\x1b[01;31m\x1b[K", "\x1b(B"]) for char in TOKEN)
        assert "[GH_TOKEN]" in streamed(f"é \x1b[1m{coloured}\n", chance)
        assert streamed(innocent := coloured.replace("Q", "é"), chance) == innocent


def test_a_token_that_grep_has_coloured_reaches_no_later_prompt(repo):
    repo.start(TELL % ("'printenv GH_TOKEN | grep --color=always made; exit 1'", ""), "--exec", GH_TOKEN=TOKEN)
    assert "[GH_TOKEN]" in repo.verb("init")["prompt"] and holders(repo) == []


@pytest.mark.parametrize("file", [".env", ".env.local", "api/.env", "api/src/.env"])
def test_what_a_script_loads_from_a_dotenv_is_redacted(repo, file):
    repo.write("api/src/main.c", "")
    repo.write(file, f"PORT=80808080\nexport DB_PASSWORD='{TOKEN}'\n")
    action = repo.start(TELL % (f"'cat {repo.root / file}; exit 1'", ", cwd: api/src"), "--exec")
    assert "PORT=80808080\nexport DB_PASSWORD='[DB_PASSWORD]'" in action["prompt"] and holders(repo) == []


def test_the_roots_dotenv_counts_for_all_that_enters_a_ledger(repo):
    repo.write(".env", f"DB_PASSWORD={TOKEN}\n")
    assert repo.start(ASK, "--input", f"topic={TOKEN}", code=3)["error"]["code"] == "secret_input"
    repo.start(ASK, "--input", "topic=x")
    repo.complete("a", said=TOKEN)
    assert "[DB_PASSWORD]" in repo.ledger.read_text() and holders(repo) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_forms_of_a_dotenv(tmp_path, line_end):
    lines = ["\ufeffA=1 # c", "# B=2", "export C = 'x y'", 'D="p\\"q\r\nr" # c', "E=${F}", "G=a#b", "H='open", "I=last"]
    (tmp_path / ".env").write_bytes(line_end.join(lines).encode())
    (tmp_path / ".env.example").write_text("J=sample")
    os.mkfifo(tmp_path / ".env.pipe")
    found = sorted("=".join(each) for file in tmp_path.iterdir() for each in dotenv.settings_in(str(file)))
    assert found == ["A=1", "C=x y", 'D=p"q\nr', 'D=p\\"q\nr', "G=a", "G=a#b", "H='open", "I=last"]


def test_the_guess_can_be_overruled_both_ways(repo):
    given = ("--input", f"topic={TOKEN}")
    assert "MAESTRO_NOT_SECRET=BUILD_KEY" in repo.start(ASK, *given, code=3, BUILD_KEY=TOKEN)["error"]["hint"]
    assert "HOOK" in repo.start(ASK, *given, code=3, HOOK=TOKEN, MAESTRO_SECRET="A, HOOK")["error"]["message"]
    repo.write(".env", "MAESTRO_NOT_SECRET=OTHER,BUILD_KEY\n")
    assert "OTHER,BUILD_KEY" in repo.start(ASK.replace("x}", '"OTHER,BUILD_KEY"}'), *given, BUILD_KEY=TOKEN)["prompt"]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("secret", "said"),
    [(TOKEN, TOKEN), ("1234567890123456", 1234567890123456), ("db://me:pw@host", "db://me:pw@host")],
    ids=["text", "number", "login"],  # pytest puts them in the environment
)
def test_a_command_never_gets_a_stand_in(repo, use, secret, said):
    repo.write("said.json", json.dumps({"v": said}))
    gate = at(repo.start(PASS_ON % use, "--exec", BUILD_KEY=secret), "b", "ask_gate")
    assert "MAESTRO_NOT_SECRET=BUILD_KEY" in gate["prompt"]
    at(repo.choose("b", "retry", None, "--exec"), "b", "ask_gate")  # in a call that lacks the variable
    assert not (repo.root / "ran").exists()
    repo.verb("reset", "--step", "a")
    assert repo.verb("next", "--exec", BUILD_KEY=secret, MAESTRO_NOT_SECRET="BUILD_KEY")["action"] == "done"
    assert (repo.root / "ran").read_text() == f"{said}\n" and repo.verb("verify")["ok"]


def test_a_reported_result_gives_no_stand_in_to_a_command_either(repo):
    repo.start(PASS_ON % USES[0])
    result = ("--step", "a", "--exit-code", "0", "--stdout", json.dumps({"v": TOKEN}))
    assert "[BUILD_KEY]" in at(repo.verb("complete", *result, BUILD_KEY=TOKEN), "b", "ask_gate")["prompt"]


def test_brackets_that_stand_for_nothing_pass(repo):
    repo.write("said.json", json.dumps({"v": "[API_KEY] is unset", "unused": TOKEN}))
    assert repo.start(PASS_ON % USES[0], "--exec", BUILD_KEY=TOKEN)["action"] == "done"
