"""Interviews: fixed sections, queues of questions, and the decision file."""

import json
import shlex

import pytest

from harness import at

SECTIONS = """
    nodes:
      - id: ask-them
        type: interview
        artifact: decisions.json
        skill: product
        context: About ${inputs.slug}.
        sections:
          - {id: scope, title: Scope, prompt: "What of ${inputs.slug} is in?", proposal: Carts only.}
          - {id: users, title: Users}
        next: g
      - {id: g, type: gate, options: [{id: ok, to: write}, {id: again, to: ask-them}]}
      - {id: write, instruction: "${steps.ask-them.outputs.summary}"}
"""
ROUNDS = """
    nodes:
      - {id: plan, instruction: x, next: i}
      - id: i
        type: interview
        artifact: decisions.json
        questions_artifact: queue.json
        batch_size: BATCH
        discuss: {model: deep, inputs: {run: "${inputs.slug}"}}
        next: g
      - {id: g, type: gate, options: [{id: ok, to: end}, {id: again, to: plan}]}
"""
OTHERS = [{"label": "SQLite", "tradeoff": "One writer."}, {"label": "Files", "tradeoff": "No queries."}]


def question(name, **more):
    return {"id": name, "title": name.upper(), "question": "Which?", "why": "It matters.", "proposal": "This.", **more}


def serve(repo, *questions, batch=1, text=None, **more):
    """Start a run or its next round, with this queue."""
    repo.choose("g", "again") if repo.ledger.exists() else repo.start(ROUNDS.replace("BATCH", str(batch)))
    repo.write("queue.json", text or json.dumps({"schema_version": 2, "questions": questions, **more}))
    return repo.complete("plan")


def record(repo, section, *flags, step="i", **options):
    return repo.verb("interview-record", "--step", step, "--section", section, *flags, **options)


def decided(repo):
    document = json.loads((repo.root / "decisions.json").read_text(encoding="utf-8"))
    assert document["schema_version"] == 2
    return [(entry["id"], entry["answer"], entry["source"]) for entry in document["decisions"]]


def outputs(repo, step="i"):
    return repo.status()["steps"][step]["outputs"]


def through_sections(repo, start=True):
    first = repo.start(SECTIONS) if start else repo.verb("next")
    return repo.answer(repo.answer(first, "", "--accept"), "Shoppers\n", "--answer", "-")


def test_sections_are_asked_in_turn(repo):
    first = at(repo.start(SECTIONS), "ask-them", "ask_interview")
    expected = {"section": "scope", "title": "Scope", "kind": "decision", "prompt": "What of s is in?"}
    expected.update(proposal="Carts only.", why=None, alternatives=[], must_resolve=[], confirmed=[])
    expected.update(skill="product", presentation="chat", context="About s.", progress={"confirmed": 0, "total": 2})
    assert {key: first[key] for key in expected} == expected
    second = repo.answer(first, "", "--accept")
    assert (second["prompt"], second["progress"]) == ("Users", {"confirmed": 1, "total": 2})
    assert second["confirmed"] == [
        {"id": "scope", "title": "Scope", "answer": "Carts only.", "source": "accepted-proposal"}
    ]
    assert decided(repo) == [("scope", "Carts only.", "accepted-proposal")]
    at(repo.answer(second, "Shoppers", "--answer", "-"), "g")
    prompt = repo.choose("g", "ok")["prompt"]
    assert "- Users: Shoppers (user-answer)" in prompt and "decisions.json (from `ask-them`)" in prompt


def test_a_loop_asks_sections_again_and_replaces_their_answers(repo):
    through_sections(repo)
    assert repo.choose("g", "again")["section"] == "scope"
    record(repo, "scope", "--answer", "All of it.", step="ask-them")
    assert decided(repo) == [("users", "Shoppers", "user-answer"), ("scope", "All of it.", "user-answer")]


@pytest.mark.parametrize(
    ("flags", "answer", "source"),
    [
        (["--accept"], "This.", "accepted-proposal"),
        (["--option", "2"], "Files", "chosen-alternative"),
        (["--answer", "-- mine ${x}"], "-- mine ${x}", "user-answer"),
        (["--assume"], "This.", "assumption"),
        (["--defer", "Ask legal."], "Ask legal.", "deferred"),
    ],
)
def test_each_way_to_answer(repo, flags, answer, source):
    assert serve(repo, question("db", alternatives=OTHERS, kind="direction"))["alternatives"] == OTHERS
    at(record(repo, "db", *flags, "--discussion", "We talked."), "g")
    assert decided(repo) == [("db", answer, source)] and "We talked." in (repo.root / "decisions.json").read_text()
    assert outputs(repo) == {
        "context_path": "decisions.json",
        "confirmed_count": 1,
        "assumption_count": int(source == "assumption"),
        "deferred_count": int(source == "deferred"),
        "raised_count": 0,
        "all_accepted": source == "accepted-proposal",
        "direction_accepted": source == "accepted-proposal",
        "summary": f"- DB: {answer} ({source})",
    }


@pytest.mark.parametrize(
    ("section", "flags", "code"),
    [
        ("a", [], 2),
        ("a", ["--accept", "--assume"], 2),
        ("a", ["--discussion", "x"], 2),
        ("a", ["--answer", " "], 4),
        ("a", ["--defer", ""], 4),
        ("a", ["--option", "0"], 4),
        ("a", ["--option", "3"], 4),
        ("a", ["--accept", "--raise", " "], 4),
        ("bare", ["--accept"], 4),
        ("bare", ["--assume"], 4),
        ("ghost", ["--accept"], 4),
        ("done", ["--answer", "Again."], 4),
    ],
)
def test_a_bad_answer_changes_nothing(repo, section, flags, code):
    serve(repo, question("done"), question("a", alternatives=OTHERS), question("bare", proposal=" "))
    record(repo, "done", "--accept")
    before = repo.ledger.read_bytes(), decided(repo)
    record(repo, section, *flags, code=code)
    assert (repo.ledger.read_bytes(), decided(repo)) == before


def test_only_a_persons_answers_leave_an_interview(repo):
    serve(repo, question("a"))
    repo.complete("i", code=4)
    repo.fail("i", code=4)
    repo.choose("i", "accept", code=4)
    record(repo, "a", "--accept", step="plan", code=4)


def test_the_same_answer_again_is_harmless(repo):
    first = serve(repo, question("a"), question("b"))
    assert repo.answer(first, "", "--accept") == repo.answer(first, "", "--accept")
    repo.answer(first, "", "--assume", code=4)


def test_rounds_grow_the_file_and_never_repeat_a_question(repo):
    serve(repo, question("a"))
    record(repo, "a", "--assume", "--raise", "Mind GDPR.", "--raise", "And cost.")
    assert [outputs(repo)[key] for key in ("raised_count", "all_accepted")] == [2, False]
    point = {"topic": "lang", "title": "Language", "decision": "Go.", "source": "go.mod"}
    second = serve(repo, question("a"), question("b"), settled=[point, {**point, "topic": "a"}])
    assert (second["section"], second["progress"]) == ("b", {"confirmed": 0, "total": 1})
    record(repo, "b", "--accept")
    at(serve(repo), "g")
    sources = ["assumption", "user-raised", "user-raised", "evidence", "accepted-proposal"]
    assert [source for *_, source in decided(repo)] == sources
    assert [outputs(repo)[key] for key in ("confirmed_count", "assumption_count", "raised_count")] == [5, 1, 0]
    assert [row["by"] for row in repo.verb("verify")["runs"][0]["decisions"]] == [*["person"] * 3, "agent", "person"]


def test_a_batch_is_all_or_nothing_and_serves_again_what_it_left_out(repo):
    batch = at(serve(repo, *map(question, "abcd"), batch=3), "i", "ask_interview_batch")
    assert [each["section"] for each in batch["questions"]] == ["a", "b", "c"]
    for bad in ({"option": 1}, {"acept": True}, {"accept": "yes"}, {"accept": True, "defer": "x"}, "yes", [], None):
        repo.answer(batch, json.dumps({"a": {"accept": True}, "b": bad}), code=4)
    repo.answer(batch, "{}", code=4)
    repo.answer(batch, "[]", code=2)
    assert decided(repo) == []
    again = repo.answer(batch, json.dumps({"a": "accept", "c": {"answer": "Mine.", "discussion": "Why."}}))
    assert [each["section"] for each in again["questions"]] == ["b", "d"]


@pytest.mark.parametrize(
    ("queue", "said"),
    [
        ("```json\n{}\n```", "it is not JSON"),
        ("[]", "it must be an object"),
        ('{"questions": []}', "`schema_version` must be 1 or 2"),
        ('{"schema_version": 1}', "`questions` must be a list"),
        (b"\xff\xfe{\x00", "not UTF-8"),
        (" " * 2**20 + "{}", "at most 1 MB"),
        ({"questions": [question("a", why="")]}, "`questions[0].why` must be text"),
        ({"questions": [question("a"), question("a")]}, 'two questions have the id "a"'),
        ({"questions": [question("a", kind="poll")]}, "`questions[0].kind`"),
        ({"questions": [question("a", alternatives=["x"])]}, "`questions[0].alternatives[0]` must be an object"),
        ({"questions": [question("a\n")], "settled": [{"topic": "x"}]}, "`settled[0].title` is missing"),
        ({"questions": [], "audit": {"unresolved": ["auth"]}}, '`audit.unresolved` lists ["auth"]'),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_invalid_queue_fails_the_step_with_the_reason(repo, queue, said):
    text = json.dumps({"schema_version": 2, **queue}) if isinstance(queue, dict) else queue
    failed = serve(repo, text=text if isinstance(text, bytes) else text.encode())
    assert failed["synthesized"] == "fail" and said in failed["prompt"]
    repo.write("queue.json", "\ufeff" + json.dumps({"schema_version": 1, "questions": [question("a")]}))
    at(repo.choose("i", "retry"), "i", "ask_interview")
    assert repo.verb("verify")["ok"]


def test_the_questions_are_fixed_on_entry(repo):
    serve(repo, question("a"), question("b"))
    (repo.root / "queue.json").unlink()
    assert record(repo, "a", "--accept")["section"] == "b"


def test_what_the_file_held_before_is_kept_and_answers_nothing(repo):
    held = [{"id": name, "answer": "Forged.", "source": "user-answer"} for name in ("a", "old")]
    repo.write("decisions.json", json.dumps({"schema_version": 1, "decisions": held}))
    assert serve(repo, question("a"))["section"] == "a"
    record(repo, "a", "--accept")
    assert decided(repo) == [("old", "Forged.", "user-answer"), ("a", "This.", "accepted-proposal")]
    assert outputs(repo)["confirmed_count"] == 1 and repo.verb("verify")["ok"]


def test_two_runs_that_name_one_file_take_turns_and_lose_no_decision(repo):
    def other(verb, *flags):
        return repo.call(verb, "--slug", "other", *flags)

    serve(repo, question("a"))
    repo.write("other.yaml", "nodes: [{id: i, type: interview, artifact: decisions.json, sections: [{id: b}]}]")
    assert "the open run `s`" in other("init", "--workflow", "other.yaml")["prompt"]
    record(repo, "a", "--accept")
    assert "the open run `s`" in other("gate-record", "--step", "i", "--option", "retry")["prompt"]
    repo.choose("g", "ok")
    other("gate-record", "--step", "i", "--option", "retry")
    other("interview-record", "--step", "i", "--section", "b", "--answer", "Mine.")
    assert [name for name, *_ in decided(repo)] == ["a", "b"]
    repo.verb("reset", "--step", "i")
    record(repo, "a", "--answer", "That.")
    assert decided(repo) == [("b", "Mine.", "user-answer"), ("a", "That.", "user-answer")]
    assert repo.verb("verify")["ok"] and other("verify")["ok"]


def test_a_file_that_is_something_else_is_never_overwritten(repo):
    repo.write("decisions.json", "My notes")
    assert "is left alone" in serve(repo, question("a"))["prompt"]
    assert (repo.root / "decisions.json").read_text() == "My notes"


def test_a_lost_decision_file_is_written_again_from_the_ledger(repo):
    serve(repo, question("a"))
    record(repo, "a", "--accept")
    (repo.root / "decisions.json").unlink()
    assert repo.verb("next")["synthesized"] == "missing"
    at(repo.choose("i", "redo"), "g")
    assert decided(repo) == [("a", "This.", "accepted-proposal")]


def test_only_a_reset_to_the_interview_asks_its_round_again(repo):
    serve(repo, question("a"))
    record(repo, "a", "--accept")
    serve(repo, question("a"), question("b"))
    record(repo, "b", "--accept", "--raise", "More.")
    assert repo.verb("reset", "--step", "i")["section"] == "b"
    assert decided(repo) == [("a", "This.", "accepted-proposal")]
    record(repo, "b", "--accept")
    repo.verb("reset", "--step", "plan")
    at(repo.complete("plan"), "g")


def test_a_rebase_keeps_the_answers_and_asks_a_new_section(repo):
    repo.answer(repo.start(SECTIONS), "", "--accept")
    repo.write("w.yaml", SECTIONS.replace("{id: users, title: Users}", "{id: cost}"))
    served = repo.verb("rebase")
    assert (served["section"], served["progress"]) == ("cost", {"confirmed": 1, "total": 2})


def test_a_question_is_talked_over_and_answered_from_a_side_conversation(repo):
    repo.write("maestro.config.yaml", "models: {aliases: {deep: big-1}}")
    serve(repo, question("a"), question("b", alternatives=OTHERS, must_resolve=["The engine"]))
    before = repo.ledger.read_bytes()
    brief = repo.verb("interview-brief", "--section", "b", "--mode", "subagent")
    assert (brief["action"], brief["agent_type"], brief["model"]) == ("discuss", "discussant", "big-1")
    assert all(text in brief["prompt"] for text in ("2. Files: No queries.", "- The engine", "- run: s"))
    assert "interview-record" not in brief["prompt"] and repo.ledger.read_bytes() == before
    side = repo.verb("interview-brief", "--section", "b", "--mode", "side")["prompt"]
    command = next(line for line in side.splitlines() if "interview-record" in line)
    recorded = repo.shell(command.replace("ANSWER", "--option 1")).json
    assert recorded == {"ok": True, "slug": "s", "recorded": ["b"], "open": 1}
    assert repo.verb("next")["section"] == "a"
    repo.verb("interview-brief", "--section", "b", code=4)


def test_status_gives_the_commands_that_answer(repo):
    serve(repo, question("a", alternatives=OTHERS))
    (waiting,) = repo.status()["waiting"]
    assert [option["id"] for option in waiting["options"]] == ["accept", "option 1", "option 2", "answer", "defer"]
    repo.call(*shlex.split(waiting["options"][2]["command"])[2:])
    assert decided(repo) == [("a", "Files", "chosen-alternative")]
    assert "a person answered a" in repo.raw("log", "--slug", "s").stdout


def test_gates_come_before_interviews_and_lead_steps_after(repo):
    steps = ["instruction: x, execution: lead", "type: interview, sections: [{id: q}]"]
    steps.append("type: gate, options: [{id: ok, to: end}]")
    branches = ", ".join(f"{{id: b{n}, steps: [{{id: x, {keys}}}]}}" for n, keys in enumerate(steps))
    gate = at(repo.start(f"nodes: [{{id: p, type: parallel, branches: [{branches}]}}]"), "p[b2]/x")
    interview = at(repo.answer(gate, "ok"), "p[b1]/x")
    at(repo.answer(interview, "", "--answer", "So."), "p[b0]/x")
    assert (repo.ledger.parent / "p[b1]/x.json").exists()


def test_the_log_says_who_answered(repo, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "owner@example.com")
    repo.start(SECTIONS)
    repo.verb("interview-record", "--step", "ask-them", "--section", "scope", "--accept")
    assert repo.verb("log", "--json")["events"][-1]["what"] == "a person answered scope (owner@example.com)"
