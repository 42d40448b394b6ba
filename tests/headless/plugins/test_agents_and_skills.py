"""Which agents a project has, and which skills a prompt gets."""

import re
import shutil

import pytest
from plugged import load

from harness import CHECKOUT, Repo

SHIPPED = ["linux-expert", "main", "sre"]


def markdown(keys="name: a", text="Be brief."):
    return f"---\n{keys}\n---\n{text}\n"


def chosen(plugins, prompt):
    return re.findall(r"^## Skill: (\S+)", plugins.skills_for(prompt), re.MULTILINE)


def test_three_agents_are_shipped(repo):
    plugins = load(repo)
    assert (list(plugins.agents), plugins.problems, plugins.skills_for("Anything in Python")) == (SHIPPED, [], "")
    for agent in plugins.agents.values():
        assert agent.description and agent.role.prompt and (agent.model, agent.source) == (None, "shipped")


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_an_agent_is_its_file(repo, saved):
    repo.write(
        "agents/x.md", saved(markdown("name: DB Ops\ndescription: >\n  Für\n  Daten\nmodel: m\ncolor: red", "A\nB"))
    )
    assert load(repo).agents["DB-Ops"] == ("DB-Ops", "Für Daten", "m", ("DB-Ops", "A\nB", True), "agents/x.md")


@pytest.mark.parametrize("key", ["writes: false", "readonly: true", "tools: Read, Grep", "permission: {edit: deny}"])
def test_an_agent_may_be_a_reader(repo, key):
    repo.write("agents/a.md", markdown(f"description: Reads.\nmodel: inherit\n{key}"))
    agent = load(repo).agents["a"]
    assert (agent.role.writes, agent.model) == (False, None)


def test_the_nearest_agent_wins_and_clashes_are_named(repo):
    files = [".maestro/agents/a.md", "agents/a.md", "plugins/p/agents/a.md", "plugins/q/agents/other.md"]
    for file in files:
        repo.write(file, markdown(text=file))
    repo.write("agents/main.md", markdown("name: main", "Mine."))
    repo.write("plugins/p/agents/sre.md", markdown("name: sre", "Theirs."))
    plugins = load(repo)
    assert [plugins.agents[name].role.prompt for name in ("a", "main", "sre")] == [files[0], "Mine.", "Theirs."]
    assert plugins.problems == [
        *(f"{file}: the agent `a` is left out, since {files[0]} has it" for file in files[1:]),
        "plugins/p/agents/sre.md: it takes the place of the shipped agent `sre`",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nname: a\nBe brief.", "no closing `---`"),
        (markdown("name: [a"), "line 2"),
        (markdown("- a"), "not a mapping"),
        (markdown("name: a/b"), "`name` may hold only"),
        (markdown("name: a\nmodel: 4.10"), "`model` must be text"),
        (markdown("name: a\nwrites: never"), "`writes` must be true or false"),
        (markdown("name: a\nWrites: false"), "`Writes` must be spelt `writes`"),
        (markdown("name: a\nread_only: true"), "must be spelt `readonly`"),
        (markdown(text=""), "no system prompt"),
        ("Be brief.", "must begin with front matter"),
        (markdown().encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_agent_is_named_and_costs_no_other(repo, text, cause):
    repo.write("plugins/p/agents/a.md", text)
    repo.write("plugins/p/agents/b.md", markdown("name: b"))
    plugins = load(repo)
    [problem] = plugins.problems
    assert problem.startswith("plugins/p/agents/a.md: ") and cause in problem
    assert list(plugins.agents) == ["b", *SHIPPED]


def test_links_that_lead_nowhere_are_named(repo):
    files = [".maestro/agents/a.md", "skills/s/SKILL.md", "plugins/p/tools/t.json", "plugins/p/plugin.json"]
    for file in files:
        (repo.root / file).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / file).symlink_to("gone")
    assert load(repo).problems == [f"{file}: it cannot be read: No such file or directory" for file in files]


def test_folders_that_belong_to_something_else_cause_no_noise(repo):
    foreign = {
        "plugins/__init__.py": "",
        "plugins/panel/plugin.json": '{"type": "panel", "name": "Clock", "info": {"version": "1"}}',
        "plugins/list/plugin.json": "[1]",
        "plugins/web/tools/package.json": '{"name": "x", "description": "y"}',
        "plugins/web/tools/tsconfig.build.json": "{ // strict\n}",
        "plugins/web/tools/words.json": '["a"]',
        "plugins/web/tools/config.json": '{"name": "x"}',
        "plugins/web/tools/build.sh": "",
        "plugins/web/tools/._t.json": b"\0\5\xff",
        "plugins/web/agents": "a file",
        "agents/README.md": markdown("name: readme"),
        "agents/design.md": "# Our agents\n",
        "agents/page.md": markdown("title: A page"),
        "skills/combat/fire.py": "",
    }
    for file, text in foreign.items():
        repo.write(file, text)
    plugins = load(repo)
    assert (plugins.problems, list(plugins.agents), plugins.tools(None, None)) == ([], SHIPPED, [])


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """With all the skills that we ship, and a few of the project's."""
    repo = Repo(tmp_path_factory.mktemp("stocked"))
    for home in (".claude", ".agents"):
        shutil.copytree(CHECKOUT / "skills", repo.root / home / "skills")
    repo.write("skills/rotate-certificates/SKILL.md", markdown("description: Renew expiring certificates on a proxy."))
    repo.write("skills/backups.md", "# Restoring from a snapshot\nStop the writers first.")
    repo.write("plugins/p/skills/k.md", markdown("name: pod-triage\ndescription: x\nkeywords: [kubectl, crash loop]"))
    return load(repo)


@pytest.mark.parametrize(
    ("prompt", "skills"),
    [
        ("Write a parser in Go", ["stack-go"]),
        ("my django view gives 500", ["stack-python"]),
        ("A memory leak in node.js", ["stack-node"]),
        ("Add a migration for the orders table", ["stack-db"]),
        ("Rust idioms and traps", ["stack-rust"]),
        ("The proxy's certificate has expired", ["rotate-certificates"]),
        ("Is there a backup?", ["backups"]),
        ("restore yesterday's snapshots", ["backups"]),
        ("it is in a crash loop", ["pod-triage"]),
        ("Port this React hook to Vue, Angular, Flutter or Kotlin", ["stack-react", "stack-angular", "stack-flutter"]),
        ("", []),
        ("Go ahead and write the tests for this code", []),
        ("Show the stack trace of the crash", []),
        ("Drain the node, then run docker compose. What next?", []),
        ("Review the feature branch against its approved design: sdlc-code-review", []),
        ("Drive a Maestro workflow run as its lead agent, with maestro", []),
        pytest.param(" ".join(f"w{n}x" for n in range(100, 300)) + " proxy expired", [], id="chance in a long text"),
    ],
)
def test_a_prompt_gets_the_skills_that_it_calls_for(stocked, prompt, skills):
    assert stocked.problems == [] and chosen(stocked, prompt) == skills


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".cursor/skills/deploy/SKILL.md", markdown("disable-model-invocation: true")),
        ("skills/deploy.md", markdown("metadata: {explicit: 'true'}")),
        (".agents/skills/deploy/agents/openai.yaml", "policy: {allow_implicit_invocation: false}"),
    ],
)
def test_one_mark_on_any_copy_reserves_a_skill(repo, file, text):
    repo.write(".agents/skills/deploy/SKILL.md", "Push it.")
    assert chosen(load(repo), "deploy") == ["deploy"]
    repo.write(file, text)
    assert chosen(load(repo), "deploy") == []


def test_a_name_that_many_skills_mention_chooses_none(repo):
    for name in ("billing", "search", "mail"):
        repo.write(f"skills/{name}.md", "About our API.")
    assert chosen(load(repo), "the api is slow") == ["billing", "mail", "search"]
    repo.write("skills/login.md", "About our API.")
    assert (chosen(load(repo), "the api is slow"), chosen(load(repo), "the mail api is slow")) == ([], ["mail"])


def test_a_long_skill_is_cut_and_says_where_the_rest_is(repo):
    repo.write("skills/deploy.md", "Push it.\n" * 100_000)
    added = load(repo).skills_for("deploy")
    assert 7900 < len(added) < 8300 and added.endswith("Push it.\n\n[The rest is in skills/deploy.md.]")


def test_skills_that_clash_or_are_broken_are_named(repo):
    repo.write("skills/deploy.md", "Ours.")
    repo.write("plugins/p/skills/deploy/SKILL.md", "Theirs.")
    repo.write("plugins/p/skills/empty.md", markdown(text=""))
    plugins = load(repo)
    assert plugins.skills_for("deploy").endswith("(skills/deploy.md)\n\nOurs.")
    assert plugins.problems == [
        "plugins/p/skills/deploy/SKILL.md: the skill `deploy` is left out, since skills/deploy.md has it",
        "plugins/p/skills/empty.md: it has no text",
    ]
