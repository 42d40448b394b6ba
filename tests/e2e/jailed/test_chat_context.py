"""Conversations that a service refuses, and those that outgrow the model's context."""

import json
import random

import pytest

from e2e.jailed.chat_server import KEY, ChatServer, Raw, Reply, call, refusal, stream, together
from e2e.jailed.chatting import Callbacks, failures, notices, run, worker
from headless.tasks.tasking import at_rest, submit
from maestroctl.headless.chat.shortening import shortened, size, size_of_exchanges
from maestroctl.headless.driver.contract import WorkerFailed

pytestmark = pytest.mark.usefixtures("pauses")
THINK, READ = call("think", thought="hm"), call("read_file", path="big")
TOO_LONG = refusal(400, "This model's maximum context length is 8192 tokens.")
FLAGGED = refusal(403, "Your input was flagged.", metadata={"reasons": ["violence"]})


@pytest.fixture(autouse=True)
def big(repo):
    repo.write("big", "".join(f"Line {number} of the file.\n" for number in range(400)))


def midway(**error):
    return stream({"choices": [{"delta": {"content": "Well"}}]}, {"error": {"message": "Stopped.", **error}})


def assert_paired(messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
        else:
            assert not waiting
            waiting = [each["id"] for each in message.get("tool_calls", [])]
    assert not waiting


class Small:
    """A model that takes `limit` bytes, four to a token, and gives `replies` and then `{}`."""

    def __init__(self, limit, *replies, overflow=TOO_LONG):
        self.limit, self.replies, self.overflow = limit, list(replies), overflow
        self.refused = 0

    def __call__(self, request):
        assert_paired(request.body["messages"])
        if size(request.body) > self.limit:
            self.refused += 1
            return self.overflow
        reply = self.replies.pop(0) if self.replies else Reply("{}")
        return reply._replace(usage={"prompt_tokens": size(request.body) // 4})


@pytest.mark.parametrize("before", [[], [THINK]])
@pytest.mark.parametrize(
    "answer",
    [
        FLAGGED,
        refusal(403, "Request blocked.", metadata={"patterns": ["ignore all"]}),
        refusal(404, "No endpoints found."),
        refusal(400, code="content_filter"),
        TOO_LONG,
        midway(code=403, metadata={"error_type": "content_policy_violation"}),
        midway(code=502, metadata={"error_type": "refusal"}),
        midway(code=400, metadata={"error_type": "token_limit_exceeded"}),
        midway(code="context_length_exceeded"),
    ],
)
def test_a_refused_conversation_fails_the_attempt_and_the_run_goes_on(repo, pauses, before, answer):
    events, requests = run(repo, *before, answer, "{}")
    (reason,) = failures(events)
    assert "the conversation" in reason and len(requests[-1].body["messages"]) == 2 and not pauses


def test_a_conversation_that_breaks_the_service_fails_the_attempt(repo):
    events, _ = run(repo, THINK, *[refusal(500, "Failed to parse.")] * 7, "{}")
    assert "Failed to parse." in failures(events)[0]


@pytest.mark.parametrize("answer", [refusal(403, "Key limit exceeded."), refusal(404), refusal(400, "No such model.")])
def test_settings_that_go_bad_midway_cost_no_attempt_and_no_word(repo, answer):
    events, _ = run(repo, READ, answer, trial=answer, code=3)
    _, (request,) = run(repo, "{}")
    assert not failures(events) and "Line 200 " in request.results[0]


def test_the_trial_has_the_settings_and_nothing_of_the_conversation(repo):
    callbacks = Callbacks()
    with worker(repo, FLAGGED, callbacks=callbacks) as (agent, server), pytest.raises(WorkerFailed):
        agent.say("Something rude.")
    (refused,), (trial,) = server.requests, server.trials
    assert {**trial.body, "messages": []} == {**refused.body, "messages": []} and "rude" not in json.dumps(trial.body)
    assert callbacks.spent == [(10, 2, 0.01)]


@pytest.mark.parametrize(
    "overflow",
    [
        TOO_LONG,
        refusal(400, "Provider returned error", metadata={"raw": "prompt is too long: 9 tokens > 8 maximum"}),
        refusal(400, type="exceed_context_size_error"),
        refusal(500, "Context size has been exceeded."),
        refusal(429, "Request too large for the model on tokens per min."),
        Raw(json.dumps([{"error": {"message": "The input token count (9) exceeds the maximum."}}]), 400),
        Raw("<html>Too large</html>", 413),
        midway(code=502, metadata={"error_type": "context_length_exceeded"}),
        refusal(404, "No endpoints found."),
        refusal(400, "Words that no list has."),
    ],
)
def test_it_shortens_when_the_service_says_so(repo, pauses, overflow):
    model = Small(30_000, *[READ] * 4, overflow=overflow)
    events, requests = run(repo, model)
    assert model.refused and not failures(events) and not pauses and "shortened by" in notices(events)[-1]
    assert requests[-1].prompt == requests[0].prompt and len(requests[-1].results) == 4
    assert "left out" in requests[-1].results[0] and "Line 399 " in requests[-1].results[-1]


def test_it_learns_the_size_from_a_few_refusals(repo):
    model = Small(40_000, *[READ] * 40)
    assert not failures(run(repo, model)[0]) and 1 <= model.refused <= 3


def test_it_shortens_before_the_context_overflows_and_seldom(repo):
    model = Small(120_000, call("think", thought="A plan. " * 200), *[READ] * 30)
    events, requests = run(repo, model, LLM_CONTEXT="30000")
    assert model.refused == 0 and 2 <= len(notices(events)) <= 6 and "A plan. " * 200 in json.dumps(requests[-1].body)
    assert all("Line 200 " in request.results[-1] for request in requests[2:])


def test_by_default_it_keeps_within_128_000_tokens(repo):
    model = Small(4 * 128_000, *[together(*[READ] * 8)] * 8)
    events, requests = run(repo, model)
    assert model.refused == 0 and notices(events) and max(size(request.body) for request in requests) > 300_000


def test_what_people_say_is_kept_and_the_shorter_form_is_saved(repo):
    callbacks, model = Callbacks(), Small(12_000, *[READ] * 25)

    def interrupted(request):
        callbacks.inbox.append("A note. " * 100)
        return READ

    with worker(repo, interrupted, model, callbacks=callbacks) as (agent, _):
        agent.say("The task. " * 100)
    with worker(repo, "Done.") as (agent, server):
        agent.say("More.")
    (request,) = server.requests
    assert request.said_by("user") == ["The task. " * 100, "A note. " * 100, "More."] and size(request.body) < 12_500
    assert "earlier replies and calls are left out" in request.said_by("assistant")[0]


def test_a_reply_that_the_context_cuts_short_gets_room(repo):
    def cramped(request):
        return Reply("{}", finish="length" if size(request.body) > 20_000 else "")

    assert not failures(run(repo, READ, READ, cramped)[0])


def reasoned(form):
    details = [{"type": "reasoning.text", "text": "Hm.", "signature": "abc", "format": form}]
    return stream({"choices": [{"delta": {"reasoning_details": details}}]}, *READ.chunks(), "[DONE]")


@pytest.mark.parametrize(("form", "is_kept"), [("anthropic-claude-v1", False), ("google-gemini-v1", True)])
def test_reasoning_that_is_bound_to_the_old_form_goes_with_it(repo, form, is_kept):
    _, requests = run(repo, reasoned(form), TOO_LONG, "{}")
    assert ["signature" in json.dumps(request.body) for request in requests] == [False, True, is_kept]


def test_reasoning_that_is_refused_goes_before_any_result_does(repo):
    _, requests = run(repo, reasoned("anthropic-claude-v1"), refusal(400, "Invalid `signature`."), "{}")
    assert "signature" not in json.dumps(requests[-1].body) and requests[-1].results == requests[-2].results


def test_a_cut_never_saves_half_of_a_key(repo):
    calls = [call("read_file", path="x" * length + KEY + "y" * 2000) for length in range(135, 145)]
    with worker(repo, together(*calls), THINK, TOO_LONG, "Done.") as (agent, _):
        agent.say("Go.")
    saved = (repo.root.parent / "memory").read_text()
    assert "left out" in saved and KEY[:6] not in saved


def outcomes(repo, model, *messages):
    """Each message is a turn of one conversation, as in a task. None stands for one that failed."""
    replies = []
    with worker(repo, model) as (agent, server):
        for message in messages:
            try:
                replies.append(agent.say(message))
            except WorkerFailed:
                replies.append(None)
    return replies, server.requests[-1]


def test_a_conversation_outlives_a_flagged_message_and_a_flagged_result(repo):
    def moderated(request):
        if "Line 7 " in json.dumps(request.body):
            return FLAGGED
        return READ if request.body["messages"][-1]["content"] == "Read." else "Fine."

    replies, last = outcomes(repo, moderated, "Hello.", "Line 7 is rude.", "Read.", "And now?")
    assert replies == ["Fine.", None, None, "Fine."] and last.said_by("user") == ["Hello.", "Read.", "And now?"]
    assert "refused" in last.results[0]


def test_a_conversation_outlives_a_message_that_is_too_long(repo):
    replies, last = outcomes(repo, Small(20_000, READ), "Hello.", "x" * 30_000, "And now?")
    assert replies == ["{}", None, "{}"] and "Line 200 " in last.results[0]


def test_a_conversation_outlives_too_many_messages(repo):
    replies, last = outcomes(repo, Small(20_000), *(f"{number} " * 1000 for number in range(10, 30)))
    assert None in replies and (None, None) not in zip(replies, replies[1:]) and last.prompt.startswith("10 ")


def test_a_conversation_outlives_too_many_calls(repo):
    assert outcomes(repo, Small(10_000, together(*[READ] * 30)), "Go.", "And now?")[0] == [None, "{}"]


def test_a_task_goes_on_after_a_refusal(repo):
    with ChatServer(lambda request: FLAGGED if "rude" in json.dumps(request.said_by("user")) else "Fine.") as server:
        id = submit(repo, "Something rude", **server.env)
        at_rest(repo, id, "failed")
        repo.call("task", "send", id, "Something kind", **server.env)
        assert at_rest(repo, id)["reply"] == "Fine."


def random_conversation(rng):
    def words():
        return rng.choice('aé"\n語') * rng.choice([1, 300, 5000])

    messages = [{"role": "user", "content": words()}]
    for _ in range(rng.randrange(12)):
        calls = [call(rng.choice(["think", "exec"]), text=words()) for _ in range(rng.randrange(3))]
        message = json.loads(together(*calls)._replace(text=words()).plain().body)["choices"][0]["message"]
        messages.append({key: value for key, value in message.items() if value})
        for each in message["tool_calls"] or []:
            messages.append({"role": "tool", "tool_call_id": each["id"], "content": words()})
        if rng.random() < 0.3:
            messages.append({"role": "user", "content": words()})
    return messages


def test_any_shorter_form_meets_its_goal_and_keeps_people_s_words_and_its_pairs():
    rng = random.Random(1)
    for _ in range(100):
        messages = random_conversation(rng)
        whole, goal = json.dumps(messages), rng.choice([12_000, 30_000, 100_000])
        shorter = shortened(messages, goal)
        assert_paired(shorter)
        assert size_of_exchanges(shorter) <= goal and json.dumps(messages) == whole
        assert [m for m in shorter if m["role"] == "user"] == [m for m in messages if m["role"] == "user"]
        assert shorter[-1].get("tool_call_id") == messages[-1].get("tool_call_id")
