"""`begin` and `do`: what a person's words start."""

import json
import re

import pytest

from harness import CHECKOUT, Repo
from maestroctl.errors import Setup
from maestroctl.system.project import Project
from maestroctl.system.project.workers import STARTED_BY
from maestroctl.verbs.context import Context
from maestroctl.verbs.words import naming, reader, start
from maestroctl.verbs.words.choices import Choices


def workflow(inputs):
    return f"inputs: {inputs}\nnodes: [{{id: work, instruction: Work}}]\n"


def furnish(repo):
    repo.write("maestro.config.yaml", "default_workflow: make\n")
    repo.write(".maestro/workflows/make.yaml", workflow("{wish: {required: true}, size: {enum: [small, large]}}"))
    repo.write(".maestro/workflows/notes.yaml", workflow("{version: {required: true}, tone: {}}"))
    repo.write(".maestro/workflows/tidy.yaml", workflow("{}"))
    return repo


@pytest.fixture(scope="module")
def choices(tmp_path_factory):
    """The shipped workflows, one of the project's own, and two unfinished runs."""
    repo = Repo(tmp_path_factory.mktemp("words"))
    repo.write(".maestro/workflows/notes.yaml", workflow("{version: {required: true}, tone: {}}"))
    repo.write("flows/own.yaml", workflow("{topic: {}}"))
    repo.write("ci.yaml", "jobs: {}")
    for slug in ("old-bug", "export"):
        repo.call("init", "--slug", slug, "--workflow", "notes", "--input", "version=1")
    return Choices(Context(Project(str(repo.root)), ["maestroctl"], print))


@pytest.mark.parametrize(
    "words",
    [
        "add a --json flag to export",
        "add a --mode auto flag",
        "make the default mode=auto",
        "auto mode is slow",
        "auto-save drafts on exit",
        "change the colour of the button",
        "change font size=12",
        "fix the typo in the README",
        "fix the crash on empty input",
        "Please fix crash on exit",
        "fix review comments not showing",
        "merge the two config loaders",
        "archive old logs every night",
        "add review comments to the board",
        "add review",
        "the task list is slow",
        "skip slow tests",
        "preview the page before saving",
        "mask secrets",
        "fit the table to the screen",
        "use Redis for the cache",
        "memoize Parser lookups",
        "ci.yaml runs twice",
        "reformat ci.yaml",
        "dark mode",
        "check the parser for empty input",
        "check the branch name before pushing",
        "look at the changes page and make it faster",
        "implement PLAN.md",
        "add a flag:\n- to export\n- to import",
        "clear the tasks when the user logs out",
        "docs: explain the cache",
        "please add a test",
        "DEBUG=1 should print the queries",
        "--json is ignored",
        "resume downloads after a timeout",
        "添加导出功能",
        "#12",
        "12",
    ],
)
def test_a_plain_request_goes_whole_to_the_default_workflow(choices, words):
    request = reader.read(choices, words)
    assert (request.workflow.name, request._replace(workflow=None)) == ("change", reader.Request(text=words, inputs=[]))


@pytest.mark.parametrize(
    ("words", "slug", "name", "text", "settings"),
    [
        ("fix test_command=make the crash", None, "fix", "the crash", ["test_command=make"]),
        ("Fix: the typo check crashes", None, "fix", "the typo check crashes", []),
        ("review", None, "review", "", []),
        ("review 123", None, "review", "123", []),
        ("review PR 123", None, "review", "123", []),
        ("review my changes", None, "review", "", []),
        ("review the result-len branch", None, "review", "result-len", []),
        ("review: the `result-len` branch", None, "review", "result-len", []),
        ("Please review the changes on feature/x before I merge.", None, "review", "feature/x", []),
        ("review this branch please", None, "review", "branch", []),
        ("review the working tree", None, "review", "tree", []),
        ("review main..topic", None, "review", "main..topic", []),
        ("review .", None, "review", ".", []),
        ("could you review what I've changed?", None, "review", "", []),
        ("can you look over my uncommitted changes before I commit?", None, "review", "", []),
        ("take a look at the topic branch", None, "review", "topic", []),
        ("check my branch", None, "review", "branch", []),
        ("look at PR #12", None, "review", "#12", []),
        ("review fix", None, "review", "fix", []),
        ("ship", None, "ship", "", []),
        ("Ship it", None, "ship", "", []),
        ("ship old-bug", None, "ship", "old-bug", []),
        ("backlog TODO.md", None, "backlog", "TODO.md", []),
        ("backlog in TODO.md", None, "backlog", "TODO.md", []),
        ("work through the backlog in TODO.md", None, "backlog", "TODO.md", []),
        ("Please work through docs/next.md.", None, "backlog", "docs/next.md", []),
        ("do the items in TODO.md", None, "backlog", "TODO.md", []),
        ("work through this backlog:\n- one\n- two", None, "backlog", "- one\n- two", []),
        ("do these tasks: one; two", None, "backlog", "one; two", []),
        ("change:\n- one\n- two", None, "change", "- one\n- two", []),
        ("backlog\n- one\n- two", None, "backlog", "- one\n- two", []),
        ("sdlc-main let shoppers save a cart", None, "sdlc-main", "let shoppers save a cart", []),
        ("staged: rework the cache", None, "staged", "rework the cache", []),
        ("change: ship the docs", None, "change", "ship the docs", []),
        ("size=medium add a flag", None, "change", "add a flag", ["size=medium"]),
        ("my-bug fix", "my-bug", "fix", "", []),
        ("crash fix", "crash", "fix", "", []),
        ("crash fix Empty carts crash", "crash", "fix", "Empty carts crash", []),
        ("my-bug fix the typo check crashes", "my-bug", "fix", "the typo check crashes", []),
        ("old-bug2 fix", "old-bug2", "fix", "", []),
        ("b notes version=2 beta tone='a b' auto", "b", "notes", "", ["version=2 beta", "tone=a b", "auto"]),
        ("v2 notes version=2.0 auto", "v2", "notes", "", ["version=2.0", "auto"]),
        ("v2 notes version=v2 --mode design tone=dry", "v2", "notes", "", ["version=v2", "tone=dry", "design"]),
        ("v2 notes version='next' auto", "v2", "notes", "", ["version=next", "auto"]),
        ("v2 notes version=2 is set to auto", "v2", "notes", "", ["version=2 is set to auto"]),
        ("v2 notes --input version=2.0 --input tone=dry", "v2", "notes", "", ["version=2.0", "tone=dry"]),
        ("v2 notes: 2.0 --input 'tone=very dry'", "v2", "notes", "2.0", ["tone=very dry"]),
        ("v2 notes 2.0", "v2", "notes", "2.0", []),
        ("my-bug fix carts crash test_command='npm test'", "my-bug", "fix", "carts crash", ["test_command=npm test"]),
        ("v2 notes --input 'tone=very dry' --mode design 2.0", "v2", "notes", "2.0", ["tone=very dry", "design"]),
        ("v2 flows/own.yaml in auto mode", "v2", "flows/own.yaml", "", ["auto"]),
        ("cart Let shoppers save a cart", "cart", "change", "Let shoppers save a cart", []),
        ("my-feature add a wishlist", "my-feature", "change", "my-feature add a wishlist", []),
        ("old-bug", "old-bug", None, "", []),
        ("resume old-bug", "old-bug", None, "", []),
        ("old-bug continue", "old-bug", None, "", []),
        ("old-bug auto", "old-bug", None, "", ["auto"]),
        ("old-bug design", "old-bug", None, "", ["design"]),
        ("squad Add a wishlist", None, "squad", "Add a wishlist", []),
    ],
)  # fmt: skip
def test_words_that_name_something(choices, words, slug, name, text, settings):
    request = reader.read(choices, words)
    named = request.workflow.name if request.workflow else request.pack
    assert (request.slug, named, request.text) == (slug, name, text)
    assert [*request.inputs, *filter(None, [request.mode])] == settings


@pytest.mark.parametrize(
    ("words", "asked"),
    [
        ("", "`old-bug` (notes at work)"),
        ("continue", "`export` (notes at work)"),
        ("wishlist", "no run or workflow `wishlist`. What is to be done?"),
        ("old-bgu", "Did you mean `old-bug`?"),
        ("old-bgu auto", "Did you mean `old-bug`?"),
        ("old-bgu notes", "Did you mean `old-bug`?"),
        ("old-bgu continue", "Did you mean `old-bug`?"),
        ("resume old-bgu", "Did you mean `old-bug`?"),
        ("exprot Let it print JSON", "Did you mean `export`?"),
        ("- one\n- two", "say `backlog:` and then only a list"),
        ("Three things please:\n1. one\n2. two\n3. three", "may be for the workflow `backlog`"),
        ("Three things please: 1. one 2. two 3. three", "may be for the workflow `backlog`"),
        ("fix these two bugs:\n- one\n- two", "If this is a request, put `change:` before the words"),
        ("1. one\n   in detail\n2. two", "may be for the workflow `backlog`"),
        ("work through the backlog", "may be for the workflow `backlog`"),
        ("v2 notes version=next --mode auto", "is `--mode auto` the run's mode, or a part of `version`?"),
        ("request=enable auto", "Put the value of `request` in quotes"),
        ("shp", "Did you mean `ship`?"),
        ("reveiw 123", "Did you mean `review`?"),
        ("fxi: the crash on exit", "Did you mean `fix`?"),
        ("sqaud Add a wishlist", "Did you mean `squad`?"),
        ("sdlc-mian add a wishlist", "Did you mean `sdlc-main`?"),
        ("stagde: rework the cache", "Did you mean `staged`?"),
        ("my-bug fxi", "Did you mean `fix`?"),
        ("crash fxi bug=x", "Did you mean `fix`?"),
        ("crash fxi Empty carts crash", "Did you mean `fix`?"),
        ("my-bug fxi empty carts crash", "Did you mean `fix`?"),
        ("cart sdlc Let shoppers save a cart", "Did you mean `sdlc-main`?"),
        ("my-bug deploy", "no workflow `deploy`"),
        ("my-bug flows/onw.yaml", "no workflow `flows/onw.yaml`"),
        ("ship the docs with the wheel", "put `change:` before the words"),
        ("review the errors and make them friendly", "say `review:` and then only a branch, a commit"),
        ("backlog page should paginate", "`backlog` is a workflow"),
        ("staged files are ignored", "`staged` is a workflow"),
        ("rate-limit task creation", "Is `rate-limit` to be a run of it?"),
        ("re-run review when the code changes", "Is `re-run` to be a run of it?"),
        ("broken squad status", "Is `broken` to be a run of it?"),
        ("quick fix for the login", "Is `quick` to be a run of it?"),
        ("export should print JSON", "`export` is an unfinished run"),
    ],
)
def test_a_slip_or_a_doubt_is_put_to_the_person(choices, words, asked):
    with pytest.raises(reader.Unclear) as refusal:
        reader.read(choices, words)
    assert asked in refusal.value.message


@pytest.mark.parametrize("name", ["review", "backlog", "sdlc-main", "notes"])
def test_no_slip_in_a_workflows_name_starts_work(choices, name):
    places = range(len(name))
    slips = {name[:at] + letter + name[at + 1 :] for at in places for letter in ("", "q", name[at] * 2)}
    slips |= {name[:at] + name[at : at + 2][::-1] + name[at + 2 :] for at in places}
    for slip in slips - {name}:
        for form in ("{}", "{} 123", "my-run {}", "{}: two words", "my-run {} two words"):
            with pytest.raises(Setup):
                reader.read(choices, form.format(slip))


@pytest.mark.parametrize(
    ("text", "slug"),
    [
        ("add a --json flag to export", "add-json-flag-export"),
        ("Don't crash in the café's menu, ever again, at all", "dont-crash-cafes-menu-ever"),
        ("https://example.com/me/shop/pull/7", "7"),
        ('parse("{:tt}", "1:00 pm") ignores the "pm" in lower case', "parse-ignores-lower-case"),
        ("a way to get an exception instead of None", "exception-none"),
        ('"Empty carts crash"', "empty-carts-crash"),
        ("x" * 99, "x" * 40),
        ("添加", ""),
    ],
)
def test_a_slug_is_made_of_the_words_that_say_something(text, slug):
    assert naming.from_words(text) == slug


def inputs_of(repo, slug):
    return repo.call("status", "--slug", slug, "--json")["inputs"]


def test_the_same_words_resume_a_run_until_it_is_over(repo):
    words = "--json isn't `honoured` by $(export)\nat all"
    first = furnish(repo).call("begin", words, "--exec", "--terse")
    assert first["slug"] == "json-isnt-honoured-export" and inputs_of(repo, first["slug"]) == {"wish": words}
    assert first["notices"] == ["The workflow is `make`."]
    again = repo.call("begin", words, "--exec", "--terse")
    assert (again["created"], again["reply"]) == (False, first["reply"]) and "goes on" in again["notices"][0]
    assert repo.call("begin", f"{words}!")["slug"] == f"{first['slug']}-2"
    assert repo.call("begin", words, "--force")["slug"] == f"{first['slug']}-3"
    repo.call("cancel", "--slug", f"{first['slug']}-3")
    assert repo.answer(again, "{}")["action"] == "done"
    assert repo.call("begin", words)["slug"] == f"{first['slug']}-4"


def test_a_call_that_finished_its_run_does_not_do_the_work_again_when_it_is_repeated(repo):
    repo.write(".maestro/workflows/deploy.yaml", "nodes: [{id: go, type: script, run: [sh, -c, 'echo went >> log']}]")
    first = repo.call("begin", "deploy", "--exec")
    assert (
        f"`{first['slug']}` was begun with the same"
        in repo.call("begin", "deploy", "--exec", code=3)["error"]["message"]
    )
    assert (repo.root / "log").read_text() == "went\n"
    assert repo.call("begin", "deploy", "--exec", "--force")["slug"] == f"{first['slug']}-2"


@pytest.mark.parametrize(
    ("words", "slug"),
    [
        ("sdlc-main let shoppers save a cart", "let-shoppers-save-cart"),
        ("fix the crash on exit", "fix-crash-exit"),
        ("backlog TODO.md", "backlog-todo-md"),
        ("notes 2.0", "notes-2-0"),
        ("flows/own.yaml carts", "own-carts"),
        ("backlog mend the hole; add a flag", r"backlog-[\d-]+"),
    ],
)
def test_a_slug_names_the_work_and_no_item_of_a_list(choices, words, slug):
    assert re.fullmatch(slug, start.flags_for(choices, reader.read(choices, words), afresh=False, is_led=True)["slug"])


@pytest.mark.parametrize(
    "words", ["tidy", "notes 2.0", "v2 notes version=2", "cart Let it be", "my-run add a flag", "添加"]
)
def test_every_form_is_safe_to_repeat(repo, words):
    first, again = furnish(repo).call("begin", words), repo.call("begin", words)
    assert (first["created"], again["created"], again["slug"]) == (True, False, first["slug"])


def test_flags_say_what_the_words_do_not(repo):
    flags = ["--slug", "s", "--workflow", "notes", "--input", "tone=dry", "--mode", "auto"]
    furnish(repo).call("begin", "tidy up", *flags)
    assert (repo.status()["inputs"], repo.status()["mode"]) == ({"version": "tidy up", "tone": "dry"}, "auto")
    assert repo.call("begin", "s human")["step"] == "work" and repo.status()["mode"] == "human"


@pytest.mark.parametrize(
    ("words", "env", "code"),
    [
        ("ntoes 2.0", {}, "no_workflow"),
        ("v2 notes", {}, "bad_input"),
        ("tidy: the attic", {}, "unclear"),
        ("use the key hunter2hunter2hunter2", {"API_TOKEN": "hunter2hunter2hunter2"}, "secret_input"),
        ("add a flag", {STARTED_BY: "ROOT\n"}, "not_a_person"),
    ],
)
def test_a_refusal_starts_nothing(repo, words, env, code):
    env = {name: value.replace("ROOT", str(repo.root)) for name, value in env.items()}
    assert furnish(repo).raw("begin", words, **env).json["error"]["code"] == code
    assert repo.call("runs")["runs"] == []


def test_a_pack_gets_the_words_after_its_name_and_the_flags(repo):
    manifest = {
        "name": "echo",
        "begin": "go",
        "commands": {
            "go": {
                "description": "Keep the parameters.",
                "run": ["sh", "-c", f"cat > '{repo.root}/heard'"],
                "positional": "goal",
                "parameters": {"properties": {"goal": {}, "slug": {}, "exec": {"type": "boolean"}}},
            }
        },
    }
    repo.write(".maestro/packs/echo/pack.yaml", json.dumps(manifest))
    assert repo.raw("begin", "my-run echo --all of it", "--exec").code == 0
    assert json.loads((repo.root / "heard").read_text()) == {"goal": "--all of it", "slug": "my-run", "exec": True}
    assert "no command for `do`" in repo.call("do", "echo this", code=2)["error"]["message"]


def test_do_drives_what_it_begins(repo):
    outcome = furnish(repo).raw("do", "add", "a", "flag", "--runtime", "command", "--command", "echo {}", "--json")
    assert (outcome.code, json.loads(outcome.stdout.splitlines()[-1])["event"]) == (0, "done")
    assert inputs_of(repo, "add-flag") == {"wish": "add a flag"}


def test_do_takes_the_host_on_the_path_if_there_is_just_one(repo):
    def outcome_with(host):
        repo.write(f"bin/{host}", "#!/bin/sh\nexit 1\n")
        (repo.root / "bin" / host).chmod(0o755)
        return furnish(repo).raw("do", f"try {host}", "--max-steps", "0", PATH=str(repo.root / "bin"))

    assert "--runtime claude" in outcome_with("claude").stdout
    assert "needs --runtime" in outcome_with("codex").stderr


def test_a_workflow_that_is_called_as_a_mode_switches_no_autopilot_on_when_it_is_repeated(repo):
    repo.write(".maestro/workflows/design.yaml", workflow("{}"))
    assert [repo.call("begin", "s design")["created"] for _ in range(2)] == [True, False]
    assert repo.status()["mode"] == "human"


def test_a_pattern_that_is_no_regular_expression_is_an_error_of_the_workflow(repo):
    repo.write("w.yaml", workflow("{topic: {words: '(a'}}"))
    assert "`words` is no regular expression" in repo.raw("validate", "w.yaml").stderr


def test_the_leads_skill_is_small():
    assert len((CHECKOUT / "skills/maestro/SKILL.md").read_bytes()) < 6000
