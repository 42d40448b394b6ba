"""Each stack has a skill and a reviewer of its own."""

import re
from itertools import combinations

import pytest

from maestroctl.features.install.catalog import Catalog
from maestroctl.syntax import front_matter

STACKS = ["go", "java", "kotlin", "python", "react", "vue", "angular", "node", "rust", "flutter", "android", "db"]
CATALOG = Catalog()
SKILLS = {skill.name: skill for skill in CATALOG.skills if skill.stack}
ROLES = {role.name: role for role in CATALOG.roles if role.stack}


def phrases(text):
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:]))


def overlap(one, other):
    return len(one & other) / min(len(one), len(other))


def test_there_is_no_other_stack():
    assert CATALOG.stacks == sorted(STACKS) and len(SKILLS) == len(ROLES) == len(STACKS)


@pytest.mark.parametrize("stack", STACKS)
def test_a_stack_has_a_short_skill_and_a_reviewer_that_cannot_write(stack):
    skill, role = SKILLS[f"stack-{stack}"], ROLES[f"reviewer-{stack}"]
    keys, body = front_matter.read(skill.files["SKILL.md"])
    assert keys == {"name": skill.name, "description": keys["description"], "metadata": {"stack": stack}}
    assert re.findall("(?m)^## (.*)", body) == ["Commands", "Idioms", "Traps"] and len(body) < 3000
    assert (role.stack, role.writes) == (stack, False) and "one JSON object" in role.prompt


def test_no_two_share_much_of_their_text():
    """A reviewer's last paragraph, on how to reply, is rightly the same in all."""
    texts = {name: front_matter.read(skill.files["SKILL.md"])[1] for name, skill in SKILLS.items()}
    texts.update({name: role.prompt.rpartition("\n\n")[0] for name, role in ROLES.items()})
    found = {name: phrases(text) for name, text in texts.items()}
    assert min(map(len, found.values())) > 120
    assert [(a, b) for a, b in combinations(found, 2) if overlap(found[a], found[b]) > 0.1] == []
    assert overlap(found["stack-go"], phrases(texts["stack-go"].replace("Go", "Rust").replace("go", "cargo"))) > 0.5
