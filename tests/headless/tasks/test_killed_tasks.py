"""Kills at moments that are too short to hit from outside: the journal is written as such a kill would leave it."""

from headless.tasks.tasking import ECHO, agent, at_rest, submit, texts
from maestroctl.headless.tasks.journal import Task, log, status
from maestroctl.system.project import Project


def killed_after(repo, *events):
    id = at_rest(repo, submit(repo, "zero", *agent(repo, ECHO)))["id"]
    task = Task(Project(str(repo.root)), id)
    with task.locked():
        task.record(log("message", "one"), status("running"), {"event": "opened"}, *events)
    repo.call("task", "resume", id)
    return texts(at_rest(repo, id), "task:output")[1:]


def taken(what, memory):
    return {"event": "taken", "what": what, "memory": memory}


def test_a_message_that_the_agent_took_but_never_saved_comes_again(repo):
    assert killed_after(repo, log("message", "two"), taken("messages", None)) == ["got one", "got two"]


def test_one_that_it_saved_does_not(repo):
    assert killed_after(repo, log("message", "two"), taken("messages", "an older memory")) == ["got one"]


def test_an_answer_whose_question_is_not_asked_again_becomes_a_message(repo):
    asked = [{"event": "task:waiting", "text": "Which?", "options": []}, status("waiting"), log("answer", "this")]
    assert killed_after(repo, *asked, status("running"), taken("answer", None)) == ["got one", "got this"]


def test_a_reply_that_was_recorded_is_not_asked_for_again(repo):
    assert killed_after(repo, {"event": "task:output", "text": "said before"}) == ["said before"]
