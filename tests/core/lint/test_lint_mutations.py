"""No slip in a workflow crashes `validate`, and whatever it passes can be started."""

import copy
import itertools
import json
import random
import re
import shutil
from pathlib import Path

import pytest

from maestroctl.syntax import yaml

HERE = Path(__file__).resolve().parent
TEXT = (HERE / "valid-everything.yaml").read_text()
WORKFLOW = json.loads(json.dumps(yaml.load(TEXT)))
DELETE = object()
ODD_VALUES = [
    *(DELETE, None, True, 0, -1, 1.5, 10**30, "", " ", "end", "ask", "plan", "gate", "../up", "a\0b", "é\n"),
    *("${", "${steps}", "${item}", "${inputs.tags}", "${steps.both.branches}", "${config.${inputs.topic}}"),
    *([], [[]], [None], ["a", 1], [{}], [{"id": "x"}], {}, {"id": "x"}, {"": ""}, {"type": "list"}),
]
FINDING = re.compile(r"\S+:[1-9]\d*:[1-9]\d*: (error|warning): .+ \[[a-z-]+\]")


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def mutated(path, value):
    holder = workflow = copy.deepcopy(WORKFLOW)
    for key in path[:-1]:
        holder = holder[key]
    if value is DELETE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(workflow, indent=1)


@pytest.fixture
def judge(repo):
    shutil.copytree(HERE / "children", repo.root / "children")
    shutil.copy(HERE / "maestro.config.yaml", repo.root)
    slugs = (f"s{number}" for number in itertools.count())

    def judge(text):
        repo.write("w.yaml", text.encode())
        verdict = repo.raw("validate", "w.yaml")
        assert verdict.code in (0, 1), text
        assert all(FINDING.fullmatch(line) for line in verdict.stderr.splitlines()[:-1]), verdict.stderr
        if verdict.code == 0:
            started = repo.raw("init", "--slug", next(slugs), "--workflow", "w.yaml")
            assert started.code == 0 or started.json["error"]["code"] == "bad_input", (started, text)

    return judge


def test_each_value_replaced_or_deleted(judge):
    dice = random.Random(1)
    for path in places(WORKFLOW):
        for value in dice.sample(ODD_VALUES, 2):
            judge(mutated(path, value))


def test_slips_of_the_keyboard(judge):
    dice = random.Random(2)
    for _ in range(150):
        at = dice.randrange(len(TEXT))
        judge(TEXT[:at] + dice.choice(["", *"\n\t :-{}[]\"'#&*|>$,!?%"]) + TEXT[at + dice.randrange(3) :])
