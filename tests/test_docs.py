"""The manual is true: its examples work, its links lead somewhere, and its generated page is current.

A block is a file of its page's project if the line before it begins with a path in backticks, and ends with a colon.
A page's `console` blocks are run in that project, in order. In what they show, `...` stands for any text.
"""

import os
import re
import shlex
from itertools import takewhile
from unittest import mock

import pytest

from harness import CHECKOUT, Repo, shipped
from maestroctl.core.run import questions
from maestroctl.core.workflow.lint import RULES
from maestroctl.errors import Usage
from maestroctl.features.knowledge import sources
from maestroctl.features.memory import lessons
from maestroctl.features.probes import wanted
from maestroctl.frontends import notify
from maestroctl.frontends.cli import flags, help
from maestroctl.headless.plugins import Plugins
from maestroctl.syntax import yaml
from maestroctl.system.project import Project, packs
from maestroctl.verbs import pack_commands, registry

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *shipped("docs/*.md")]
TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"^`(\S+\.\w+)`[^\n]*:\n\n```\w+\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAM = r"(?:(?<![\w/.-])maestroctl|\./maestro) "
VERBS = "|".join({*registry.reserved_words(), *pack_commands.listed(packs.shipped())})


def on_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, *languages):
    return [text for language, text in BLOCK.findall(TEXT[page]) if language in languages]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", TEXT[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def with_its_files(repo, page):
    for path, text in FILE.findall(TEXT[page]):
        repo.write(path, text)


def test_the_page_of_verbs_is_current():
    assert TEXT[CHECKOUT / "docs/verbs.md"] == help.reference() + "\n"


@on_pages(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", TEXT[page]):
        target = (page.parent / path).resolve() if path else page
        if CHECKOUT / "packs" in target.parents and not (CHECKOUT / "packs").exists():
            continue
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@on_pages(PAGES)
def test_the_checkouts_files_that_are_named_exist(page):
    named = re.findall(r"(?:`|python3 )((?:tests|schemas|\.ci)/[\w./-]*)[` \n]", TEXT[page])
    assert [path for path in named if not (CHECKOUT / path).exists() and "venvs" not in path] == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[2:] if f"]({page.relative_to(CHECKOUT)})" not in TEXT[PAGES[0]]] == []


def parsed(command):
    """Up to the first of the shell's operators."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    line = flags.CommandLine()
    line.read(takewhile(lambda word: word.strip("|&<>;()") or not word, words))
    return line


@on_pages(PAGES)
def test_commands_in_blocks_are_whole(repo, page, monkeypatch):
    with_its_files(repo, page)
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr(flags, "_read", lambda flag, path: b"")
    typed = blocks(page, "sh") + re.findall(
        r"(?m)^(?:\$|[ -]* run:) .*", "".join(blocks(page, "console", "text", "yaml"))
    )
    for command in re.findall(f"{PROGRAM}(.*)", "\n".join(typed).replace("\\\n", "")):
        line = parsed(command)
        assert line.wants or line.parameters()


@on_pages(PAGES)
def test_commands_in_prose_have_real_verbs_and_flags(page):
    """A sentence may leave out the program, what a verb requires, and the last flag's value."""
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", TEXT[page])):
        if found := re.fullmatch(rf"(?s)(?:{PROGRAM}(?!VERB)|(?=(?:{VERBS}) (?:\S+ )?--))(.*)", span):
            try:
                parsed(found[1].replace("install --source URL", "install"))  # ./maestro hands that to install.sh
            except Usage as refusal:
                assert refusal.message.endswith("needs a value"), span


@on_pages([page for page in PAGES if blocks(page, "console")])
def test_transcripts_are_real(repo, page, monkeypatch):
    with_its_files(repo, page)
    monkeypatch.setenv("PATH", repo.path_with_the_command())
    start, *calls = re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))
    assert calls and not start
    for call in calls:
        command, shown = re.split(r"(?<!\\)\n", call, maxsplit=1)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        printed = repo.shell(f"exec 2>&1; {command}").stdout
        assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"$ {command}\n{printed}"


def workflow(repo, text):
    repo.write("w.yaml", text)
    assert repo.raw("validate", "--strict", "w.yaml")[::2] == (0, "")


def workflow_test(repo, text):
    repo.write("w.test.yaml", text)
    assert repo.raw("test", "w.test.yaml").code == 0


def graph(repo, text):
    repo.write("graph.dot", text)
    assert repo.call("knowledge", "validate", "--strict", "graph.dot")["ok"]


def squad(repo, text):
    repo.write("maestro.yaml", text)
    assert repo.raw("squad", "show")[::2] == (0, "")


def plan(repo, text):
    repo.write("plan.json", text)
    assert repo.call("staged", "check-plan", "plan.json")["ok"]


def config(repo, text):
    """Each part of the product reads its own section."""
    repo.write("maestro.config.yaml", text)
    project, values = Project(str(repo.root)), yaml.load(text)
    workflow(repo, "nodes: [{id: a, instruction: Work.}]")
    assert wanted.routes(project, {"staged": ["coordinator", "implementer", "reviewer"]})
    assert sources.included(project) == values.get("knowledge", {}).get("include", [])
    with mock.patch.dict(os.environ, dict.fromkeys(re.findall(r"\$\{(\w+)}", text), "set")):
        assert Plugins(project).problems == []
    assert bool(notify.configured(project)) == ("notify" in values)


def manifest(repo, text):
    assert repo.raw(yaml.load(text)["name"], "--help").code == 0


def plugin_file(path):
    def read(repo, text):
        repo.write(f"plugins/notes/{path}", text)
        assert Plugins(Project(str(repo.root))).problems == []

    return read


def hooks(repo, text):
    ours = yaml.load((CHECKOUT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    assert {hook["id"] for hook in yaml.load(text)["repos"][0]["hooks"]} <= {hook["id"] for hook in ours}


# By the first pattern that an example has.
READERS = {
    r"^digraph": graph,
    r"^commands:": manifest,
    r"^nodes:": workflow,
    r"^cases:": workflow_test,
    r"^agents:": squad,
    r"^ +hooks:": hooks,
    r"^jobs:": lambda repo, text: yaml.load(text),  # GitHub's. Its commands are checked above.
    r"^(repos|models|defaults|delivery|staged|knowledge|mcp|notify):": config,
    r'"run_id"': plan,
    r'"questions"': lambda repo, text: questions.parse(text),
    r'"lessons"': lambda repo, text: lessons.read_incoming(text),
    r'"mcpServers"': plugin_file("plugin.json"),
    r'"risk"': plugin_file("tools/count_todos.json"),
}


@on_pages([page for page in PAGES if blocks(page, "yaml", "json", "dot") and page.name != "lint.md"])
def test_each_example_of_a_file_is_taken_by_its_reader(tmp_path, page):
    for number, text in enumerate(blocks(page, "yaml", "json", "dot")):
        repo = Repo(tmp_path.resolve() / str(number))
        with_its_files(repo, page)
        reader = next((reader for mark, reader in READERS.items() if re.search(mark, text, re.MULTILINE)), None)
        assert reader, f"nothing reads this:\n{text}"
        reader(repo, text)


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_has_a_bad_and_a_good_example(repo, rule):
    entry = TEXT[CHECKOUT / "docs/lint.md"].split(f"\n### {rule}\n")[1].split("\n##")[0]
    if rule in ("file", "limit"):  # these cannot be shown as text
        assert "Bad: " in entry and "Good: " in entry
        return
    bad, good = entry.split("```yaml\n")[1].split("```")[0].split("---\n")
    repo.write("greet.yaml", "inputs: {person: {required: true}}\nnodes: [{id: a, instruction: '${inputs.person}'}]")
    repo.write("thrifty.yaml", "budget: {cost_usd: 5}\nnodes: [{id: a, instruction: Work.}]")
    repo.write("bad.yaml", bad)
    repo.write("good.yaml", good)
    levels = re.findall(rf": (error|warning): .* \[{rule}\]$", repo.raw("validate", "bad.yaml").stderr, re.MULTILINE)
    assert levels and entry.lower().lstrip().startswith(levels[0])
    assert repo.raw("validate", "good.yaml").stderr == ""
