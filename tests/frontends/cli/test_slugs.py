"""How a person names a run on the command line, and what they then read."""

import pytest

FLOW = "nodes: [{id: a, instruction: x}]"


@pytest.mark.parametrize("verb", ["status", "log", "explain", "todo", "verify", "next", "clean"])
def test_a_bare_slug_is_the_flag(repo, verb):
    repo.start(FLOW)
    bare = repo.raw(verb, "s")
    assert bare.code == 0 and bare.stdout == repo.raw(verb, "--slug", "s").stdout
    assert repo.raw(verb, "other").code == 3


@pytest.mark.parametrize("words", ["--reason too s", "s --slug t", "--slug t s", "t s"])
def test_a_stray_word_is_never_taken_for_the_slug(repo, words):
    repo.start(FLOW)
    assert "does not take the argument" in repo.call("cancel", *words.split(), code=2)["error"]["message"]


def test_a_verb_that_reads_takes_the_only_run_or_the_only_unfinished_one(repo):
    assert "has no run" in repo.call("status", code=2)["error"]["message"]
    repo.start(FLOW)
    assert "needs --slug" in repo.call("cancel", code=2)["error"]["message"]
    repo.complete("a")
    assert repo.call("status", "--json")["slug"] == "s"
    repo.call("init", "t", "--workflow", "w.yaml")
    assert repo.call("status", "--json")["slug"] == "t"
    repo.call("init", "u", "--workflow", "w.yaml")
    assert "several runs are unfinished: t" in repo.call("log", code=2)["error"]["message"]


def test_a_gate_that_a_loop_has_gone_back_past_is_not_shown_as_pending(repo):
    repo.start(
        """
        nodes:
          - {id: a, instruction: x, outputs: [ok], routes: [{when: "${steps.a.outputs.ok} == true", to: end}, {to: q}]}
          - {id: q, type: gate, options: [{id: again, to: a}, {id: stop, to: abort}]}
        """
    )
    repo.complete("a", ok=False)
    repo.choose("q", "again")
    repo.complete("a", ok=True)
    text = repo.raw("status").stdout
    assert "ran before" in text and "pending" not in text
