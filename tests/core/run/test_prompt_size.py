"""The limit on a prompt loses no result, and leaves a way to go on."""

import json

import pytest

from harness import at
from maestroctl.core.run.serving import prompt

SAID = "${steps.a.outputs.said}"


def chain(keys):
    return f"nodes: [{{id: a, instruction: x, outputs: [said], next: b}}, {{id: b, {keys}}}]"


def finish_a(repo, said):
    return repo.verb("complete", "--step", "a", "--outputs", "-", stdin=json.dumps({"said": said}))


@pytest.mark.parametrize(
    "keys", [f"instruction: '{SAID * 50}'", f"instruction: x, inputs: {{i: '{SAID * 9}'}}"], ids="12"
)
def test_a_step_whose_prompt_is_too_long_fails_and_can_be_mended(repo, keys):
    repo.start(chain(keys))
    action = finish_a(repo, "x" * 10**6)
    at(action, "b", "ask_gate")
    assert "over the limit of 8 MB" in action["prompt"] and SAID in action["prompt"]
    assert len(repo.status()["steps"]["a"]["outputs"]["said"]) == 10**6
    repo.write("w.yaml", chain(f"instruction: '{SAID * 8}'"))
    repo.verb("rebase")
    assert (repo.root / repo.choose("b", "retry")["prompt_file"]).stat().st_size > 8 * 10**6
    assert repo.complete("b")["action"] == "done" and repo.verb("verify", "--json")["ok"]


def test_of_too_many_notes_the_latest_are_kept(repo, monkeypatch):
    monkeypatch.setattr(prompt, "MAX_BYTES", 25)
    repo.start(chain("instruction: y"))
    for word in ("first note", "second note", "third note"):
        repo.verb("note", "--text", word)
    served = finish_a(repo, "")["prompt"]
    assert "- (Earlier notes left out, to keep within 8 MB: 1.)\n- second note\n- third note\n" in served
