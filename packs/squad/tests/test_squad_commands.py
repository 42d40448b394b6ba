"""What the squad's commands keep of the engine's: its rules on people and secrets, its terminal, and its old runs."""

import os
import shlex
import shutil
import signal
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from wishlist import BAD_API, FILE, MEND_API, UNASKED, Shop, writes

from harness import at
from maestroctl.features.install import opencode_rules
from maestroctl.system.project import Project
from maestroctl.system.redaction import STARTED_BY
from maestroctl.verbs import pack_commands, registry
from terminals import Terminal

HERE = Path(__file__).parent
TOKEN = "made-up-for-this-test"
THEIRS = ["start --slug s --reload", "start --slug s --mode auto", "run --slug s --reload", "run --slug s --mode auto"]


@pytest.mark.parametrize("call", [*THEIRS, "start", "run"])
def test_a_worker_is_refused_and_nothing_changes(tmp_path, call):
    shop = Shop(tmp_path)
    shop.begin()
    shop.write("maestro.yaml", UNASKED)
    before = {file: file.read_bytes() for file in shop.root.glob(".maestro/local/runs/s/*.yaml")}
    for worker in ({STARTED_BY: f"{shop.root}\n"}, {"CODEX_SESSION_ID": "one", "CODEX_THREAD_ID": "two"}):
        assert shop.call("squad", *call.split(), code=4, **worker)["error"]["code"] == "not_a_person"
    assert len(before) == 2 and all(file.read_bytes() == data for file, data in before.items())


def test_a_worker_may_resume_a_run_by_its_slug(tmp_path):
    shop = Shop(tmp_path)
    shop.begin()
    assert shop.call("squad", "start", "--slug", "s", **{STARTED_BY: f"{shop.root}\n"})["created"] is False


@pytest.mark.parametrize("call", THEIRS)
def test_opencode_denies_its_subagents_the_same(repo, call):
    rules = opencode_rules.for_a_subagent("maestro", Project(str(repo.root)))["bash"]
    assert any(fnmatchcase(f"./maestro squad {call}", rule) for rule in rules)


@pytest.mark.parametrize(("command", "verb"), [("run", "run"), ("start", "init")])
def test_the_flags_are_those_of_the_verb_that_takes_over(command, verb):
    ours, theirs = pack_commands.families(str(HERE.parent))["squad"].verbs[f"squad {command}"], registry.find(verb)
    assert ours.FIELDS.keys() - {"objective", "reload"} == theirs.FIELDS.keys() - {"workflow", "input", "force"}
    for name in ours.FIELDS.keys() & {"runtime", "mode"}:
        assert ours.FIELDS[name].shape.words == theirs.FIELDS[name].shape.words


def test_an_objective_with_a_secret_is_refused_before_anything_is_made(tmp_path):
    shop = Shop(tmp_path)
    before = sorted(shop.root.rglob("*"))
    outcome = shop.raw("squad", "start", "--slug", "s", f"Use {TOKEN}", DEPLOY_TOKEN=TOKEN)
    assert (outcome.code, outcome.json["error"]["code"]) == (3, "secret_input") and "DEPLOY_TOKEN" in outcome.stderr
    assert TOKEN not in outcome.stdout + outcome.stderr and sorted(shop.root.rglob("*")) == before


def test_a_flag_with_a_secret_is_refused_and_not_remembered(tmp_path):
    shop = Shop(tmp_path)
    shop.call("squad", "run", "Add a wishlist", "--command", f"agent {TOKEN}", code=2, DEPLOY_TOKEN=TOKEN)
    assert not any(TOKEN in file.read_text() for file in shop.root.glob(".maestro/**/*") if file.is_file())


def test_a_person_answers_on_the_terminal(tmp_path):
    shop = Shop(tmp_path)
    terminal = Terminal(shop, "squad", "run", "Add a wishlist", "--command", shop.understudy)
    terminal.answer("Shall the squad build this?", "approve\r")
    terminal.expect("passed in round 1")
    assert terminal.child.wait(60) == 0


def test_a_signal_ends_the_driver_and_status_says_how_to_go_on(tmp_path):
    shop = Shop(tmp_path)
    flags = ["--command", "sleep 600", "--jobs", "1"]
    with shop.spawn("squad", "run", "Add a wishlist", "--slug", "s", "--json", *flags) as driver:
        assert any(b'"started"' in line for line in driver.stdout)
        assert shop.call("squad", "start", "--slug", "s", "--reload", code=3)["error"]["code"] == "driven"
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(60) == 130
    assert shlex.split(shop.standing()["next"])[2:] == ["squad", "run", "--slug", "s", *flags]


def test_a_run_that_format_1_began_is_finished(tmp_path):
    shop = Shop(tmp_path, UNASKED.replace("fix_and_retry", "ask"), {**BAD_API, MEND_API: [writes("api.txt", "good")]})
    shutil.copytree(HERE / "format-1-run", shop.root / ".maestro/local/runs/s")
    shop.write("page.txt", "good")
    assert [len(each["failures"]) for each in shop.standing()["rounds"]] == [1]
    resumed = shop.raw("squad", "start")
    assert resumed.stderr == "" and at(resumed.json, "stuck")
    assert shop.lead(shop.choose("stuck", "retry"))["outputs"]["quality_gate"] == "passed in round 2"
    assert shop.raw("verify", "--slug", "s").code == 0


def test_init_in_a_repository_inside_another_project_stays_there(repo):
    repo.write("inner/a.txt", "a")
    repo.git("init", "inner")
    assert repo.call("squad", "init", "opencode", "--json", cwd="inner")["written"]
    assert (repo.root / "inner/maestro.yaml").exists() and not (repo.root / "maestro.yaml").exists()


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (FILE.encode("utf-16"), "not UTF-8"),
        (FILE.replace("  ", "\t"), "a tab"),
        (FILE.replace("  ", "\xa0\xa0"), "non-breaking space"),
        (f"```\n{FILE}```\n", "code fence"),
        (FILE.replace("shop", "\u201cshop\u201d"), "curly quote"),
        (f"agents: [devops-sre]\nworkflow: {{build: {{tasks: [{'devops-sre,' * 5000}]}}}}", "50 tasks"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_that_was_saved_badly_has_its_cause_named(repo, saved, cause):
    repo.write("maestro.yaml", saved)
    shown = repo.raw("squad", "show")
    assert shown.code == 1 and cause in shown.stderr


def test_a_file_of_8_gb(repo):
    repo.write("maestro.yaml", "")
    os.truncate(repo.root / "maestro.yaml", 8 * 10**9)  # a hole, which takes no room
    assert "8 MB" in repo.raw("squad", "start", "Build").stderr


def test_words_that_open_with_squad_are_its_objective(tmp_path):
    shop = Shop(tmp_path)
    first, again = (shop.call("begin", "squad Add a wishlist", "--exec", "--terse") for _ in range(2))
    assert first["slug"].endswith("-add-a-wishlist") and (again["slug"], again["created"]) == (first["slug"], False)
    parked = shop.raw("do", "squad Add a wishlist", "--command", "true", "--max-steps", "0")
    assert parked.code == 5 and first["slug"] in parked.stdout
