"""What the pack says of itself, and assumes of the engine's stacks, is true."""

import re

from harness import shipped
from maestroctl.syntax import yaml
from sdlc.building import commands, release
from sdlc.repos import STACKS


def test_the_manuals_configs_can_be_built_and_delivered():
    texts = (page.read_text(encoding="utf-8") for page in shipped("docs/*.md"))
    blocks = [block for text in texts for block in re.findall(r"^```yaml\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)]
    configs = [yaml.load(block) for block in blocks if re.search("^(repos|delivery):", block, re.MULTILINE)]
    configs = [config for config in configs if isinstance(config.get("repos", {}), dict)]  # pre-commit's is a list
    assert configs
    for config in configs:
        assert [fault for name in config.get("repos", ()) for fault in commands.faults(config["repos"], name)] == []
        assert release.way_of(config.get("delivery", {}))


def test_it_knows_each_stack_that_has_a_skill_and_a_reviewer():
    assert {f"stack-{name}" for name in STACKS} == {skill.name for skill in shipped("skills/stack-*")}
    assert {f"reviewer-{name}" for name in STACKS} == {role.stem for role in shipped("skills/roles/reviewer-*.md")}
