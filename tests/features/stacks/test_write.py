"""`detect-stack --write` adds to the config, and changes nothing that is there."""

import os

import pytest

from harness import CHECKOUT
from maestroctl.frontends.cli.views.setup import detected
from maestroctl.syntax import yaml

BUILD, TEST = "go build -o /dev/null ./...", "go test ./..."
WANTED = {"stack": "go", "commands": {"build": BUILD, "test": TEST}}
LAYOUTS = [
    "",
    "# only a comment",
    "---\n# nothing yet\n",
    "a: 1",
    "a: 1\n...\n",
    "a: |\n  text\n\n# end\n",
    "a: |+\n  text\n\n",
    "a:\n- 1\n- 2 # two\n",
    "a: &x [1]\nb: *x\n",
    "  a: 1\n  repos:\n",
    "repos:\nz: 1\n",
    "repos:   # later\n\nz: 1\n",
    "repos: {}\n",
    "repos: {project: }\n",
    "repos: {project: {timeout_s: 5,}}\n",
    "repos: {\n  project: {\n    timeout_s: 5 # slow\n  }\n}\n",
    "repos: {\n  project: {\n    timeout_s: 5, # slow\n  }\n}\n",
    "repos: {\n  project: {\n    timeout_s: 5\n    # slow,\n  }\n}\n",
    "repos: { # none\n  }\n",
    '{"repos": {"project": {"commands": {}}}}',
    "repos:\n  'project':\n    commands:\n    stack: go\n",
    "x: &x {timeout_s: 5}\nrepos:\n  project:\n    <<: *x\n",
    "repos:\n  project: &mine\n    timeout_s: 5\n",
    "é: 😀\nrepos:\n  project:\n    notes: >\n      a\n      # b\nz: 1\n",
]


@pytest.fixture
def config(repo):
    repo.write("go.mod", "module m\n")
    return repo.root / "maestro.config.yaml"


def is_within(old, new):
    rest = iter(new)
    return all(byte in rest for byte in old)


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize("mark, newline", [("", "\n"), ("\ufeff", "\r\n")], ids=["clean", "BOM and CRLF"])
def test_any_layout_only_gains_text_and_only_once(repo, config, text, mark, newline):
    before = (mark + text.replace("\n", newline)).encode()
    config.write_bytes(before)
    assert repo.call("detect-stack", "--write")["written"]
    after = config.read_bytes()
    old, new = yaml.load(text) or {}, yaml.load(after.decode())
    assert new == {**old, "repos": {"project": {**((old.get("repos") or {}).get("project") or {}), **WANTED}}}
    assert is_within(before, after) and after.startswith(mark.encode())
    assert "\n" not in text or b"\n" not in after.replace(newline.encode(), b"")
    assert not repo.call("detect-stack", "--write")["written"] and config.read_bytes() == after


def test_a_persons_values_comments_and_indentation_stay(repo, config):
    mine = "# Ours\nrepos:\n    shop:  # the service\n        commands:\n            test: make check  # slow\n"
    rest = "\n# How we ship\ndelivery: {mode: branch}\n"
    config.write_text(mine + rest)
    (found,) = repo.call("detect-stack", "--write")["repos"]
    assert (found["new"], found["kept"]) == (["stack", "commands.build"], {"commands.test": "make check"})
    assert config.read_text() == f"{mine}            build: {BUILD}\n        stack: go\n{rest}"


@pytest.mark.parametrize("nothing", ['""', "null", ""])
def test_a_command_that_was_turned_off_stays_off(repo, config, nothing):
    config.write_text(f"repos:\n  project:\n    stack: db\n    commands:\n      build: {nothing}\n      test: x\n")
    assert not repo.call("detect-stack", "--write")["written"]


def test_the_manuals_example_is_real(repo, config):
    scripts = '"scripts": {"build": "vite build", "test": "vitest"}'
    repo.write("web/package.json", '{"dependencies": {"react": "19"}, ' + scripts + "}")
    repo.write("web/package-lock.json", "{}")
    repo.call("detect-stack", "--write")
    assert config.read_text().replace("project", "shop") in (CHECKOUT / "docs/stacks.md").read_text(encoding="utf-8")


def test_a_null_gives_way(repo, config):
    config.write_text("repos: ~ # soon\n")
    repo.call("detect-stack", "--write")
    assert yaml.load(config.read_text()) == {"repos": {"project": WANTED}} and "# soon" in config.read_text()


def test_nothing_is_written_unasked_or_for_nothing(repo, config):
    assert repo.call("detect-stack")["repos"][0]["new"] == ["stack", "commands.build", "commands.test"]
    (repo.root / "go.mod").unlink()
    assert not repo.call("detect-stack", "--write")["written"] and not config.exists()


@pytest.mark.parametrize(
    "text", ["repos: [project]\n", "repos: {project: go}\n", "shared: &s\n  a: 1\nrepos:\n  project: *s\n"]
)
def test_what_cannot_be_added_safely_is_named(repo, config, text):
    config.write_text(text)
    assert "`repos.project.stack` cannot be added" in repo.call("detect-stack", "--write", code=1)["error"]["message"]
    assert config.read_text() == text


@pytest.mark.parametrize("data", [b"repos: [", b"- a", b"a: \xff"])
def test_a_broken_config_is_left_alone(repo, config, data):
    config.write_bytes(data)
    assert repo.call("detect-stack", "--write", code=3)["error"]["code"] == "bad_config"
    assert config.read_bytes() == data


def test_a_link_and_its_files_mode_stay(repo, config):
    repo.write("team.yaml", "a: 1\n")
    (repo.root / "team.yaml").chmod(0o600)
    os.symlink("team.yaml", config)
    repo.call("detect-stack", "--write")
    assert config.is_symlink() and "stack: go" in config.read_text() and config.stat().st_mode & 0o777 == 0o600


def test_a_person_sees_what_is_new_and_what_is_kept(repo, config):
    config.write_text("repos: {shop: {commands: {test: make check}}}\n")
    assert detected(repo.call("detect-stack")).splitlines() == [
        "shop: go",
        "  + stack      go",
        f"  + build      {BUILD}",
        f"    test       {TEST}",
        '               the config keeps "make check"',
        "",
        "With --write, what is marked + is added to maestro.config.yaml.",
    ]
