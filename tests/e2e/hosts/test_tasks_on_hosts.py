"""A task on each real host, killed while its model works."""

import os
import signal

import pytest
from headless_stage import RUNTIMES, Stage, in_the_jail

from headless.driver.driving import until
from headless.tasks.tasking import at_rest, pid_of, submit, texts, view

MESSAGE = "Charge the card."


@pytest.mark.parametrize("runtime", RUNTIMES)
@in_the_jail
def test_the_model_has_its_message_once_after_a_kill(repo, monkeypatch, runtime):
    repo.git("init")  # Codex starts nowhere else
    stage = Stage(runtime, repo, monkeypatch, None)
    requests = []

    def answer(request):
        requests.append(request)
        return next(stage.shell("sleep 1000")) if len(requests) == 1 else "Paid."

    stage.server.think = answer
    id = submit(repo, MESSAGE, "--runtime", runtime, "--allow", "exec", **stage.env)
    until(lambda: texts(task := view(repo, id), "tool") or task["status"] not in ("queued", "running"))
    assert view(repo, id)["status"] == "running", view(repo, id)["reason"]
    os.kill(pid_of(repo, id), signal.SIGKILL)
    at_rest(repo, id, "failed")
    repo.call("task", "resume", id, **stage.env)
    assert at_rest(repo, id)["reply"] == "Paid."
    assert "\n".join(requests[-1].texts).count(MESSAGE) == 1 and "cut off" in "\n".join(requests[-1].news)
