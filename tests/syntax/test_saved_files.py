"""Each file that users type, as editors and Windows save it: the same result, or a message that names the cause."""

import json
import re

import pytest

from harness import Repo
from maestroctl.errors import Setup
from maestroctl.headless.driver import roles
from maestroctl.headless.plugins import Plugins
from maestroctl.system.project import Project

WORKFLOW = """nodes:
  - id: a
    instruction: "Visit the café. ${config.menu.dish:-} ${config.menu.note:-}. ${memory.knowledge.api:-}"
"""
TEST = """workflow: w.yaml
cases:
  - name: "café"
    answers: {a: {outputs: {}}}
    expect: {status: done}
"""
LESSONS = {"slug": "s", "lessons": [{"domain": "api", "key": "k", "text": "A café.", "authoritative": True}]}
FRONT_MATTER = '---\ndescription: "A café"\nwrites: "false"\nmetadata:\n  keywords: [tea]\n---\nOne.\nTwo.\n'


def verbs(*lines):
    def result(repo):
        return "".join((outcome := repo.raw(*line.split())).stdout + outcome.stderr for line in lines)

    return result


def role(repo):
    try:
        return repr(roles.find(Project(str(repo.root)), "r"))
    except Setup as problem:
        return problem.message


def plugins(repo):
    found = Plugins(Project(str(repo.root)))
    return repr((found.problems, found.skills_for("tea"), found.agents.get("a")))


START = verbs("init --slug s --workflow w.yaml")
# A file's text, what reads it, and a sign that the clean file was read.
FILES = {
    "w.yaml": (WORKFLOW, START, "Visit the café."),
    "maestro.config.yaml": ('menu:\n  dish: "crème"\n  note: |\n    Fresh.\n', START, "crème"),
    "w.test.yaml": (TEST, verbs("test w.test.yaml --json"), '"ok": true'),
    ".maestro/knowledge.dot": (
        'digraph {\n  a [type=rule, description="café"];\n}\n',
        verbs("knowledge show a"),
        "café",
    ),
    ".maestro/memory/incoming/s.json": (
        json.dumps(LESSONS, indent=2, ensure_ascii=False) + "\n",
        verbs("memory consolidate", "memory list"),
        "A café.",
    ),
    ".maestro/memory/knowledge/api.md": ("- A café.\n", START, "- A café."),
    ".claude/agents/r.md": (FRONT_MATTER, role, "writes=False"),
    "agents/a.md": (FRONT_MATTER, plugins, "writes=False"),
    "skills/s/SKILL.md": (FRONT_MATTER, plugins, "## Skill: s"),
}


def indented(unit):
    return lambda text: re.sub(r"(?m)^(?:  )+", lambda indent: unit * (len(indent[0]) // 2), text)


def curled(text):
    return re.sub(r'"(.*?)"', "\u201c\\1\u201d", text)


# A way to save, the cause that is then named, and the kinds of file that it makes no difference to.
WAYS = {
    "BOM": (lambda text: "\ufeff" + text, None, ()),
    "CRLF": (lambda text: text.replace("\n", "\r\n"), None, ()),
    "no last line break": (str.rstrip, None, ()),
    "UTF-16": (lambda text: text.encode("utf-16"), "not UTF-8", ()),
    "UTF-16 with no BOM": (lambda text: text.encode("ascii", "replace").decode().encode("utf-16-le"), "not UTF-8", ()),
    "cp1252": (lambda text: text.encode("cp1252"), "not UTF-8", ()),
    "tabs": (indented("\t"), "a tab", (".json", ".dot", "api.md")),
    "indented with non-breaking spaces": (indented("\xa0\xa0"), "non-breaking space", (".dot", "api.md")),
    "non-breaking spaces at line ends": (
        lambda text: re.sub(r"(?m)(?<=[^.\n])$", "\xa0", text),
        "non-breaking space",
        (".dot", "api.md"),
    ),
    "copied with its fence": (
        lambda text: text if text.startswith("-") else f"```\n{text}```\n",
        "code fence",
        (".md",),
    ),
    "curly quotes": (curled, "curly quote", ("api.md",)),
}


def result_of(folder, file, saved):
    repo = Repo(folder)
    repo.write("w.yaml", WORKFLOW)
    repo.write(file, saved if isinstance(saved, bytes) else saved.encode())
    return FILES[file][1](repo).replace(str(folder), "")


@pytest.mark.parametrize("file", FILES)
def test_the_result_is_the_same_or_the_cause_is_named(tmp_path, file):
    text, _, sign = FILES[file]
    clean = result_of(tmp_path / "clean", file, text)
    assert sign in clean
    for number, (way, (save, cause, unaffected)) in enumerate(WAYS.items()):
        result = result_of(tmp_path / str(number), file, save(text))
        if cause is None or file.endswith(unaffected):
            assert result == clean, way
        else:
            assert cause in result and file in result, way
