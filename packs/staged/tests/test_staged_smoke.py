"""One task, from the goal to its commit."""


def test_a_task_is_verified_reviewed_and_committed(repo, stage):
    review = stage.to_the_work(until="task/review")
    assert stage.do(review)["step"] == "run/prepare" and stage.commits() == ["Add hello.txt"]
    assert f"Tree: {repo.git('rev-parse', 'HEAD^{tree}')}" in review["prompt"]
