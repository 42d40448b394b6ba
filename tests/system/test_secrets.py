"""Secrets stay out of ledgers, prompts, replies and the terminal, and innocent text stays as it is."""

import json
import os
import random
from unittest import mock
from urllib.parse import quote

import pytest

from harness import at
from maestroctl.system.redaction import Secrets, redact
from maestroctl.system.redactor import Stream

TOKEN = "made-up-4f9Qz7Lm2Xw8"
HOOK = "https://chat.example/hooks/123456789012345678/MadeUpMadeUpMadeUp-x_Y"
ODD = 'p@ss/"wörd\\ 42'
LINES = ["TUFERSBVUCBGT1IgQSBURVNU" + tail for tail in ("A1" * 20, "B2" * 20)]
PEM = "\n".join(["-----BEGIN MADE UP KEY-----", *LINES, "-----END MADE UP KEY-----"])
SET = {"DEPLOY_TOKEN": TOKEN}
TALK = """
    inputs: {topic: {default: none}}
    nodes:
      - {id: a, instruction: x, outputs: [said], retries: 1, next: g}
      - {id: g, type: gate, prompt: "${steps.a.outputs.said}", options: [{id: more, to: b, input: wish}]}
      - {id: b, instruction: "${steps.g.outputs.wish}"}
"""


def files_with(repo, text):
    return [file for file in repo.root.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    ("name", "value", "text", "redacted"),
    [
        ("GH_TOKEN", f" {TOKEN}\n", f"a{TOKEN}b", "a[GH_TOKEN]b"),
        ("DB_PASSWORD", ODD, json.dumps([ODD]), '["[DB_PASSWORD]"]'),
        ("DB_PASSWORD", ODD, json.dumps(ODD, ensure_ascii=False), '"[DB_PASSWORD]"'),
        ("DB_PASSWORD", ODD, f"?p={quote(ODD, safe='')}&q={quote(ODD)}", "?p=[DB_PASSWORD]&q=[DB_PASSWORD]"),
        ("INDEX", "https://me:s3cret%21word@host/x", "me s3cret!word s3cret%21word", "me [INDEX] [INDEX]"),
        ("INDEX", "https://me:pw@host/x", "pw https://me:pw@host", "pw https://me:[INDEX]@host"),
        ("REMOTE", f"https://{TOKEN}@host/x", f"https://{TOKEN}@host/x", "https://[REMOTE]@host/x"),
        ("DSN", f"Server=db;Password={TOKEN};", f"db {TOKEN}", "db [DSN]"),
        ("CHAT_WEBHOOK", HOOK, HOOK, "https://chat.example/hooks/123456789012345678/[CHAT_WEBHOOK]"),
        ("AUTH_TOKEN", f"Bearer {TOKEN}", f"Bearer of {TOKEN}", "Bearer of [AUTH_TOKEN]"),
        ("SSH_KEY", PEM, f"{PEM} {json.dumps(PEM)}\n  {LINES[1]}\r\n", '[SSH_KEY] "[SSH_KEY]"\n  [SSH_KEY]\r\n'),
        ("AWS_SECRET_ACCESS_KEY", "/Made+Up/9xQ2", "/Made+Up/9xQ2", "[AWS_SECRET_ACCESS_KEY]"),
        ("PIN_SECRET", "1234567890123456", '{"n": 1234567890123456}', '{"n": [[[]]]}'),
        ("APP_CREDENTIALS", '{"id": "x1y2"}', '{"c": {"id": "x1y2"}}', '{"c": [[[]]]}'),
        ("GH_TOKEN", TOKEN, f"\x1b[01;31m\x1b[K{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}", "[GH_TOKEN]"),
        ("GH_TOKEN", TOKEN, f"\x1b[31m{TOKEN}\x1b[m", "\x1b[31m[GH_TOKEN]\x1b[m"),
        *(
            (name, TOKEN, TOKEN, f"[{name}]")
            for name in [
                "GH_TOKEN_RO",
                "TF_TOKEN_app_terraform_io",
                "DB_PWD",
                "NPM_CONFIG__AUTH",
                "DB_PASS_2",
                "STRIPE_KEY_LIVE",
                "KEY2",
            ]
        ),
    ],
)
def test_the_forms_of_a_secret(name, value, text, redacted):
    with mock.patch.dict(os.environ, {name: value}, clear=True):
        assert redact(text) == redacted


@pytest.mark.parametrize(
    "setting",
    [
        "SSH_KEY=/path/to/file",
        "JIRA_KEY=SHOP-1234",
        "S3_KEY=builds/App-1.2.zip",
        "SECRETS_BACKEND=aws-secretsmanager",
        "OAUTH_TOKEN_URL=https://login.example/token",
        "GIT_CONFIG_KEY_0=core.untrackedCache",
        "WEBHOOK_URL=https://shop.example/api/payment-events-v2",
        "KEY_PREFIX=shop-staging",
        "PWD=Some-Folder",
        "SIGNING_KEY=~/Keys/id.pem",
        "TOKENIZERS_PARALLELISM=false",
        "POSTGRES_PASSWORD=postgres",
        "DATABASE_URL=postgres://postgres:postgres@db:5432/app",
        "ORIGIN=ssh://git@host/app.git",
        "MAX_TOKEN=100000000",
        "SECRET_NAME=prod-database",
        "ISSUE_KEY=SHOP-12345",
        "CACHE_KEY=linux-3fa8c1d2",
    ],
)
def test_innocent_values_stay(setting):
    with mock.patch.dict(os.environ, [setting.split("=")], clear=True):
        assert redact(setting) == setting


def test_no_cut_lets_a_piece_through(tmp_path):
    chance, secrets = random.Random(1), Secrets({**SET, "SSH_KEY": PEM, "DB_PASSWORD": ODD})
    for _ in range(200):
        text = "".join(chance.choices([TOKEN, PEM, LINES[0], ODD, "made-", "é", "\n", "-----"], k=6))
        data, passed = text.encode(), []
        stream, cuts = Stream(secrets, passed.append), sorted(chance.choices(range(len(data)), k=5))
        for start, end in zip([0, *cuts], [*cuts, len(data)]):
            stream.take(data[start:end])
        stream.flush()
        assert b"".join(passed).decode() == secrets.redact(text)
        (tmp_path / "log").write_bytes(data)
        end = secrets.read_end(str(tmp_path / "log"), chance.randrange(len(data)))[0]
        assert secrets.redact(text).endswith(end.lstrip("\ufffd"))


def test_what_agents_and_people_say_is_redacted_and_a_repeated_call_is_harmless(repo):
    first = repo.start(TALK)
    second = repo.fail("a", f"401 for {TOKEN}", "--claim", first["claim"], **SET)
    assert "401 for [DEPLOY_TOKEN]" in second["prompt"]
    said = (json.dumps({"said": TOKEN, TOKEN: [TOKEN]}), "--telemetry", json.dumps({"url": TOKEN}))
    for env in (SET, SET, {}):
        gate = at(repo.answer(second, *said, **env), "g")
    assert repo.answer(second, '{"said": "else"}', code=4)["error"]["code"] == "conflicting_result"
    repo.verb("note", "--text", f"Use {TOKEN}", **SET)
    last = repo.choose("g", "more", f"Try {TOKEN}", **SET)
    assert gate["prompt"] == "[DEPLOY_TOKEN]" and "Try [DEPLOY_TOKEN]" in last["prompt"]
    assert files_with(repo, TOKEN) == []
    repo.verb("verify")


def test_an_interviews_answers_and_the_files_that_it_reads(repo):
    repo.write("decided.json", json.dumps({"decisions": [{"id": "old", "answer": TOKEN}]}))
    repo.start("nodes: [{id: i, type: interview, artifact: decided.json, sections: [{id: q, title: Q}]}]", **SET)
    repo.verb("interview-record", "--step", "i", "--section", "q", "--answer", TOKEN, "--raise", TOKEN, **SET)
    assert files_with(repo, TOKEN) == [] and (repo.root / "decided.json").read_text().count("[DEPLOY_TOKEN]") >= 3
    repo.verb("verify")


@pytest.mark.parametrize("call", ["init --workflow w.yaml", "run w.yaml --command true", "rebase"])
def test_an_input_with_a_secret_is_refused_before_anything_is_made(repo, call):
    repo.write("w.yaml", TALK)
    given = ["--input", f"topic=Use {TOKEN}"]
    before = sorted(repo.root.rglob("*"))
    outcome = repo.raw(*call.split(), "--slug", "s", *given, **SET)
    assert (outcome.code, outcome.json["error"]["code"]) == (3, "secret_input") and "DEPLOY_TOKEN" in outcome.stderr
    assert TOKEN not in outcome.stdout + outcome.stderr and sorted(repo.root.rglob("*")) == before


def test_what_an_earlier_call_kept_is_not_shown(repo):
    repo.start(TALK)
    repo.complete("a", said=TOKEN)
    for call in ("next", "status", "status --json", f"gate-record --step g --option {TOKEN}"):
        outcome = repo.raw(*call.split(), "--slug", "s", **SET)
        assert "[DEPLOY_TOKEN]" in outcome.stdout and TOKEN not in outcome.stdout + outcome.stderr, call


def test_a_value_that_is_also_a_name_spoils_no_command(repo):
    action = repo.start("nodes: [{id: deploy-prod1, instruction: x}]", DEPLOY_KEY="deploy-prod1")
    assert repo.answer(at(action, "deploy-prod1"), "{}", DEPLOY_KEY="deploy-prod1")["action"] == "done"


PRINTING = """
    nodes:
      - {id: s, type: script, run: [sh, say.sh], env: {OWN_TOKEN: "${config.word}"}, on_fail: mend, next: mend}
      - {id: mend, instruction: "${steps.s.outputs.url:-} LONG"}
"""
OWN = "made-up-own-8Hs3Kd"


def start_printing(repo, script, *flags, **env):
    """The step's own secret is pieced together, so that no file of the project holds it."""
    repo.write("say.sh", script)
    repo.write("maestro.config.yaml", f"word: {OWN[:9]}")
    return repo.start(PRINTING.replace("word}", "word}" + OWN[9:]).replace("LONG", "long " * 2000), *flags, **env)


@pytest.mark.parametrize("ending", ["exit 0", "exit 1"])
def test_what_a_script_prints_is_safe_for_a_process_that_knows_no_secret(repo, ending):
    said = r'printf "{\"url\": \"$DEPLOY_TOKEN $OWN_TOKEN\", \"$DEPLOY_TOKEN\": 1}\n"'
    start_printing(repo, f"{said}; {said} >&2; printf made- >&2; {ending}", "--exec", **SET)
    prompt = (repo.root / at(repo.verb("next"), "mend")["prompt_file"]).read_text()
    assert "[DEPLOY_TOKEN] [OWN_TOKEN]" in prompt
    assert (repo.root / ".maestro/local/logs/s/c1-2.err").read_text().endswith("\nmade-")
    assert files_with(repo, TOKEN) == [] and OWN not in prompt + repo.ledger.read_text()
    repo.verb("verify")


def test_a_script_that_was_run_elsewhere_and_is_reported_twice(repo):
    action = start_printing(repo, "")
    assert action["env"]["OWN_TOKEN"] == OWN
    for _ in range(2):
        flags = ("--claim", action["claim"], "--exit-code", "0", "--stdout", json.dumps({"url": f"{OWN} {TOKEN}"}))
        at(repo.verb("complete", "--step", "s", *flags, **SET), "mend")
    assert OWN not in repo.ledger.read_text() + (repo.root / ".maestro/local/logs/s/c1-2.out").read_text()
    assert files_with(repo, TOKEN) == []


def test_a_prompt_in_a_file_or_for_the_driver_hides_what_an_earlier_call_kept(repo):
    repo.start(TALK)
    repo.verb("note", "--text", f"{TOKEN} " + "long " * 2000)
    assert "[DEPLOY_TOKEN]" in (repo.root / repo.verb("next", **SET)["prompt_file"]).read_text()
    repo.raw("run", "--slug", "s", "--max-steps", "1", "--command", "cat > heard; exit 1", **SET)
    assert "[DEPLOY_TOKEN] long" in (repo.root / "heard").read_text()
