"""Whole runs through `chat`, and each way in which a service can fail them."""

import json
import time
from email.utils import formatdate

import pytest

from e2e.jailed.chat_server import HANG, KEY, ChatServer, Raw, Reply, call, refusal, stream, together
from e2e.jailed.chatting import RUN, TWO, failures, notices, run
from maestroctl.headless.chat import endpoint
from maestroctl.headless.chat.http_client import CancellableHttp
from maestroctl.headless.driver.contract import Unavailable

WRITE = call("write_file", path="made", content="x")
CAPPED = {"code": 400, "message": "No more.", "metadata": {"error_type": "max_tokens_exceeded"}}
ALL = ["--allow", "all"]
pytestmark = pytest.mark.usefixtures("pauses")


def test_fix_runs_to_its_gate(repo):
    repo.write("cart.sh", "total() { echo $(($1)); }\nfirst() { echo ${1:?}; }\n")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "-m", "Start")
    script = [
        call("write_file", path="test.sh", content=". ./cart.sh; first"),
        call("exec", command="sh test.sh"),
        json.dumps({"test": "test.sh", "cause": "No first item."}),
        call("write_file", path="cart.sh", replace="${1:?}", content="${1-}"),
        'Mended. {"summary": "Allow none."}',
        together(call("read_git", command="status"), call("read_git", command="diff", revision="HEAD")),
        json.dumps({"blocking": False, "findings": ""}),
    ]
    inputs = ["--input", "bug=Empty carts crash", "--input", "test_command=sh test.sh"]
    with ChatServer(*script) as server:
        flags = ["--slug", "s", "--runtime", "chat", "--allow", "exec,write_file"]
        outcome = repo.process("run", "fix", *flags, *inputs, **server.env)
    assert outcome.code == 5 and "Change: Allow none." in outcome.stdout, outcome
    first, tested, reviewer = (server.requests[n] for n in (0, 2, -1))
    assert (first.path, first.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert first.body["stream"] and tested.results[-1].startswith("Exit code 2\n")
    assert "?? test.sh" in reviewer.results[0] and "+first() { echo ${1-}; }" in reviewer.results[1]
    assert "You review work" in reviewer.system and not {"exec", "write_file"} & {*reviewer.tools}
    assert repo.verb("log", "--json")["totals"] == {"cost_usd": 0.07, "input_tokens": 70, "output_tokens": 14}
    assert repo.choose("approval", "approve")["action"] == "done"


def test_a_step_s_model_wins_and_its_effort_is_passed_on(repo):
    workflow = "nodes: [{id: a, instruction: x, model: big, effort: high, next: b}, {id: b, instruction: x}]"
    _, requests = run(repo, "{}", "{}", workflow=workflow, flags=["--model", "small"])
    assert [(r.body["model"], r.body.get("reasoning_effort")) for r in requests] == [("big", "high"), ("small", None)]


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"LLM_MODEL": ""}, "Set LLM_MODEL, or give --model"),
        ({"LLM_BASE_URL": "127.0.0.1/v1"}, "LLM_BASE_URL is not"),
        ({"LLM_API_KEY": "dummy\nkey"}, "Copy the key again"),
        ({"LLM_CONTEXT": "32k"}, "LLM_CONTEXT is not a whole number"),
        ({"LLM_CONTEXT": "32"}, "from 1000 up"),
    ],
)
def test_it_says_what_to_set(repo, env, words):
    assert words in json.dumps(run(repo, code=3, **env)[0][-1])


def test_it_cannot_be_set_up_with_no_key():
    with pytest.raises(Unavailable, match="LLM_API_KEY is not set"):
        endpoint.Endpoint()


def test_a_local_service_needs_no_key_and_its_address_may_have_a_query(repo):
    repo.write("w.yaml", TWO)
    with ChatServer("{}", "{}") as server:
        assert repo.raw(*RUN, LLM_BASE_URL=f"{server.url}/v1/?v=2\r", LLM_MODEL="m").code == 0
    assert server.requests[0].path == "/v1/chat/completions?v=2" and "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("flags", "words"), [(["--allow", "write-file"], "did you mean `write_file`?"), (["--host-arg", "x"], "no use")]
)
def test_a_slip_in_a_flag_starts_nothing(repo, flags, words):
    assert words in run(repo, flags=flags, code=2)[0][-1]["error"]["message"] and not repo.ledger.exists()


def test_replies_in_the_forms_of_other_services(repo):
    def delta(**said):
        return {"choices": [{"delta": said}]}

    def whole(name, **more):
        return delta(
            tool_calls=[{"function": {"name": "write_file", "arguments": {"path": name, "content": ""}}, **more}]
        )

    thoughts = [delta(reasoning_details=[{"type": "reasoning.text", "index": 0, "text": text}]) for text in "hm"]
    unnumbered = stream(*thoughts, whole("a"), whole("b", id="2", index=0), "[DONE]")
    windows = unnumbered._replace(body="\ufeff" + unnumbered.body.replace("\n", "\r\n"), headers={})
    _, requests = run(repo, WRITE.plain(), windows, Reply("é {}").plain(), flags=ALL)
    assert all((repo.root / name).exists() for name in ("made", "a", "b"))
    assert requests[-1].body["messages"][-3]["reasoning_details"][0]["text"] == "hm"


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([refusal(401, f"{KEY} is wrong")], "HTTP 401: [LLM_API_KEY] is wrong"),
        ([refusal(403)], "Check LLM_API_KEY"),
        ([refusal(402)], "Add credit"),
        ([refusal(429, code="insufficient_quota")], "Add credit"),
        ([refusal(404, "No endpoints found that support tool use.")], "must support tools"),
        ([refusal(400, type="exceed_context_size_error")], "The tools alone do not fit"),
        ([Reply()] * 6, "its reply was empty (tried 6 times)"),
        ([refusal(400, "no such model")], "the model's name"),
        ([refusal(401, "expired")._replace(status=200)], "reported an error: expired"),
        ([stream({"error": {"code": "invalid_api_key", "message": "no"}})], "Check LLM_API_KEY"),
        ([Raw("<html>Sign in</html>")], "no chat completion"),
        ([Raw("", 307, {"Location": "/elsewhere"})], "redirects to /elsewhere"),
        ([refusal(429, retry_after="86400")], "a pause of 86,400 s"),
        ([refusal(500, "down")] * 6, "HTTP 500: down (tried 6 times)"),
    ],
)
def test_what_a_person_must_mend_uses_no_attempt_and_loses_no_step(repo, answers, words):
    events, _ = run(repo, "{}", *answers, workflow=TWO, code=3, trial=answers[-1])
    assert words in json.dumps(events[-1]) and not failures(events)
    _, (request,) = run(repo, "{}", workflow=TWO)
    assert len(request.said_by("user")) == 1 and "Second." in request.prompt


def test_a_service_that_is_not_there(repo, pauses):
    with ChatServer() as gone:
        pass
    events, _ = run(repo, code=3, LLM_BASE_URL=gone.url)
    assert "Connection refused (tried 6 times)" in events[-1]["error"]["message"]
    assert all(least <= pause <= least * 1.25 for least, pause in zip((1, 2, 4, 8, 16), pauses)) and len(pauses) == 5


def test_retry_after_is_honoured(repo, pauses):
    def dated(seconds):
        return lambda request: refusal(503, retry_after=formatdate(time.time() + seconds, usegmt=True))

    events, _ = run(repo, refusal(429, "slow", "7"), dated(100), dated(-100), refusal(429, retry_after="soon"), "{}")
    assert pauses[0] == 7 and 20 < pauses[1] <= 100 and pauses[2] == 0 and 8 <= pauses[3] <= 10
    assert notices(events)[0].endswith("HTTP 429: slow (trying again in 7 s)")


@pytest.mark.parametrize(
    "answer",
    [
        stream({"error": {"code": 429, "message": "Slow.", "availability": {"retry_after": 42}}}),
        stream({"error": {"code": 429, "message": "Slow.", "metadata": {"retry_after_seconds": 42}}}),
        stream({"choices": [{"error": {"message": "Slow.", "retry_after": "42"}}]}),
        stream({"error": "Slow.", "retry_after": 42}),
        refusal(429, retry_after="42")._replace(status=200),
        refusal(503, metadata={"retry_after": 42}),
        refusal(402, "Too much is in flight.", retry_after="42"),
    ],
)
def test_a_pause_is_honoured_wherever_it_is_asked_for(repo, pauses, answer):
    assert not failures(run(repo, answer, "{}")[0]) and pauses == [42]


def test_empty_replies_are_waited_out(repo, pauses):
    events, _ = run(repo, *[""] * 5, "{}")
    assert not failures(events) and len(pauses) == 5 and pauses[-1] >= 16


def test_a_model_with_nothing_to_add_is_asked_for_its_answer(repo):
    events, requests = run(repo, WRITE, *[""] * 7, "{}", flags=ALL)
    assert not failures(events) and "Your reply was refused" in requests[-1].said_by("user")[-1]


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4.5", "my-Claude", "openai/gpt-5"])
def test_only_anthropic_s_models_get_marks_for_the_cache(repo, model):
    think = call("think", thought="x")
    _, requests = run(repo, think, together(*[think] * 12), think, "{}", LLM_MODEL=model)
    marked, plain = [], []
    for request in requests:
        contents = [message["content"] for message in request.body["messages"]]
        marks = {place: content[0] for place, content in enumerate(contents) if isinstance(content, list)}
        assert all(part["cache_control"] == {"type": "ephemeral"} for part in marks.values())
        assert json.dumps(request.body).count("cache_control") == len(marks)
        marked.append(list(marks))
        plain.append([marks[place]["text"] if place in marks else text for place, text in enumerate(contents)])
    assert marked == ([[]] * 4 if "gpt" in model else [[0, 1], [0, 1, 3], [0, 3, 16], [0, 16, 18]])
    assert all(later[: len(earlier)] == earlier for earlier, later in zip(plain, plain[1:]))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Raw("Bad gateway", 502), "HTTP 502: Bad gateway"),
        (refusal(502, "overloaded")._replace(status=200), "error: overloaded"),
        (stream(*WRITE.chunks()[:-2], {"error": {"message": "lost it"}}, "[DONE]"), "error: lost it"),
        (WRITE._replace(finish="error"), "reported an error"),
        (WRITE.cut(), "cut off"),
        (Raw(WRITE.cut().body[:-9]), "cut off"),
        (Raw(WRITE.plain().body[:-9]), "cut off"),
        (Raw("99\r\ndata: {", headers={"Transfer-Encoding": "chunked"}), "cut off"),
        (Raw(""), "cut off"),
        (stream("[DONE]"), "cut off"),
        (stream([1]), "garbled"),
        (Reply(), "was empty"),
        (Reply(" \n").plain(), "was empty"),
        (stream({"choices": [{"delta": {"reasoning_content": "Hm."}}]}, "[DONE]"), "was empty"),
        (stream(*WRITE.chunks()[:-2], {"error": CAPPED}, "[DONE]"), "length limit"),
        (WRITE._replace(finish="model_length"), "length limit"),
        (WRITE._replace(finish="length"), "length limit"),
    ],
)
def test_a_reply_that_is_not_whole_runs_nothing_and_is_asked_for_again(repo, answer, words):
    events, requests = run(repo, answer, "{}", flags=ALL)
    assert words in notices(events)[0] and not failures(events)
    assert not (repo.root / "made").exists() and requests[1].said_by("assistant") == []


def test_a_silent_service_is_asked_again(repo, monkeypatch):
    monkeypatch.setattr(CancellableHttp, "pause", lambda line, seconds: monkeypatch.setattr(endpoint, "PATIENCE", 300))
    monkeypatch.setattr(endpoint, "PATIENCE", 0.2)
    assert "timed out" in notices(run(repo, lambda request: HANG if endpoint.PATIENCE < 1 else "{}")[0])[0]


def test_a_hung_service_meets_the_step_s_deadline(repo):
    events, _ = run(repo, lambda request: HANG, workflow="nodes: [{id: a, instruction: x, timeout: 0.2}]", code=5)
    assert set(failures(events)) == {"the worker timed out after 0.2 s"}


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([call("think", thought="hm")] * 50, "the limit of 50 turns"),
        ([call("think", thought="hm"), refusal(400, "bad message")], "HTTP 400: bad message"),
        ([Reply("{}", finish="length")] * 3, "length limit"),
        ([Reply("{}", finish="content_filter")], "content filter"),
        (["Hm.", "All is well."], "refused twice"),
    ],
)
def test_what_fails_the_attempt_gives_the_next_a_fresh_start(repo, answers, words):
    events, requests = run(repo, *answers, "{}")
    assert words in failures(events)[0] and words in requests[-1].prompt and len(requests[-1].body["messages"]) == 2


def test_it_parks_for_an_approval_and_goes_on_with_allow(repo):
    calls = together(call("write_file", path="made", content="x"), call("exec", command="echo once >> made"))
    assert "`b` wants to write made" in run(repo, "{}", calls, workflow=TWO, code=5)[0][-1]["reason"]
    events, _ = run(repo, workflow=TWO, flags=["--allow", "write_file"], code=5)
    assert events[-1]["reason"].endswith("""("echo once >> made"), which needs a person's approval or --allow exec""")
    _, (request,) = run(repo, "{}", workflow=TWO, flags=["--allow", "exec"])
    assert (repo.root / "made").read_text() == "xonce\n" and len(request.said_by("user")) == 1
    assert repo.verb("log", "--json")["totals"]["cost_usd"] == 0.03


def test_a_question_parks_and_a_note_answers_it(repo):
    events, _ = run(repo, call("wait_for_input", question="Which port?"), code=5)
    assert '`a` needs a person to answer "Which port?"' in events[-1]["reason"]
    repo.verb("note", "--text", "Use 8080.")
    _, (request,) = run(repo, "{}")
    assert "Use 8080." in request.said_by("user")[-1]


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        ({"cost": 2}, "needs more money"),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 11}}, "needs more money"),
        ({"cost": 0, "is_byok": True}, "reports no cost"),
        ({}, "reports no cost"),
    ],
)
def test_the_cost_budget_stops_a_worker_between_turns(repo, usage, words):
    events, _ = run(repo, WRITE._replace(usage=usage), flags=[*ALL, "--max-cost", "1"], code=5)
    assert words in events[-1]["reason"]
    assert len(run(repo, "{}")[1][0].results) == 1


def paid(cost, upstream, **more):
    return {"cost": cost, "cost_details": {"upstream_inference_cost": upstream}, **more}


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        (paid(0, 11, is_byok=True), 11),
        (paid(0.5, 10, is_byok=True), 10.5),
        (paid(None, 10, is_byok=True), 10),
        (paid(0.5, None, is_byok=True), None),
        (paid(2, 2, is_byok=False), 2),
        (paid(2, 2, is_byok="false"), 2),
        (paid(2, 2), 2),
        ({"cost": float("nan"), "prompt_tokens": float("inf")}, None),
    ],
)
def test_the_provider_s_price_is_added_only_for_the_user_s_own_key(repo, usage, cost):
    run(repo, Reply("{}", usage=usage))
    assert repo.verb("log", "--json")["totals"].get("cost_usd") == cost


def test_an_empty_reply_that_was_paid_for_counts_against_the_budget(repo):
    events, _ = run(repo, Reply(usage={"cost": 2}), flags=["--max-cost", "1"], code=5)
    assert "needs more money" in events[-1]["reason"]


def test_the_key_is_in_no_file_and_no_environment(repo):
    workflow = """
        nodes:
          - {id: t, type: script, run: env > script.env, next: a}
          - {id: a, instruction: x, outputs: [said]}
    """
    repo.write("../outside", f"It is {KEY}.")
    script = [call("exec", command="env > tool.env"), call("read_file", path="../outside")]
    script += [call("think", thought=KEY), call("wait_for_input", question=KEY)]
    _, requests = run(repo, *script, workflow=workflow, flags=ALL, code=5, GITHUB_TOKEN="dummy", PLAIN="kept")
    assert requests[2].results[-1] == "It is [LLM_API_KEY]."
    seen = (repo.root / "tool.env").read_text()
    assert "PLAIN=kept" in seen and "GITHUB_TOKEN" not in seen
    _, (request,) = run(repo, json.dumps({"said": KEY}), workflow=workflow)
    assert "hold a secret" in request.results[-1]
