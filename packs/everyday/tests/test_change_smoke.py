"""A small change, from the request to a commit that the run proves."""

from changes import REPORT, Author, open_shop, play

from careless import Shop


def test_a_bug_becomes_one_proven_commit_and_the_checkout_is_left_alone(repo):
    open_shop(repo, lint="true").write("notes.txt", "mine\n")
    ending, gates = play(Author(repo))
    assert (ending.served, ending.refusals) == (["start", "review", "approval"], []), ending.action
    for told in (f"{Shop.TEST}` failed", f"{Shop.TEST}` passed", "`lint` passed", "of this change: notes.txt."):
        assert told in gates["approval"]
    assert "On the old code (`reproduce`) the new test fails, as it should." in gates["approval"]
    assert "\n  +    return sum(prices)" in gates["approval"]
    assert "small, 1 line of code in 1 file. One function is wrong." in gates["approval"]

    outputs = ending.action["outputs"]
    assert (outputs["branch"], outputs["base"], outputs["next"]) == (
        "change/s",
        "main",
        "Merge it: `git switch main && git merge change/s`.",
    )
    log = repo.git("log", "--format=%H %B", "main..change/s")
    assert log.strip() == f"{outputs['commit']} {REPORT['title']}\n\n{REPORT['summary']}"
    assert repo.git("status", "--short", "--branch").splitlines() == ["## main", "?? .maestro/", "?? notes.txt"]
    repo.verb("verify", "--commit", "change/s", "--require", "approval.approve")
    assert str(repo.root) not in (repo.root / ".maestro/runs/s/state.yaml").read_text()
    repo.verb("verify", "--commit", "main", code=1)
    repo.git("switch", "change/s")
    repo.write(Shop.CODE, "def total(prices):\n    return 0\n")
    repo.git("commit", "--amend", "--no-edit", Shop.CODE)
    repo.verb("verify", "--commit", "change/s", code=1)
