"""The generated JSON Schemas, held against real files and replies by an independent validator and YAML reader."""

import copy
import json
import shutil
import sys
from functools import lru_cache

import pytest

import classic_ledgers as classic
from harness import CHECKOUT, Repo, at, shipped
from maestroctl.core.run.actions import ACTION
from maestroctl.core.run.events import EVENT, CutOff, Rebuilt
from maestroctl.core.run.state import TABLES
from maestroctl.frontends import schema
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Next
from maestroctl.verbs.replies import Extras
from maestroctl.verbs.session import Session, write

NAMES = ("workflow", "test", "action", "ledger", "tool", "plugin")


@lru_cache(maxsize=None)
def validator(name):
    document = json.loads((CHECKOUT / f"schemas/{name}.schema.json").read_text(encoding="utf-8"))
    return pytest.importorskip("jsonschema").Draft202012Validator(document)


def errors(name, instance):
    return [f"{error.json_path}: {error.message}" for error in validator(name).iter_errors(instance)]


def load(text):
    return pytest.importorskip("yaml").safe_load(text)


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(item)


def test_the_committed_schemas_are_not_stale():
    committed = {path.name: path.read_text(encoding="utf-8") for path in (CHECKOUT / "schemas").glob("*.json")}
    stale = [name for name, text in schema.files().items() if committed.get(name) != text]
    assert not stale, "run `python3 -m maestroctl.frontends.schema`"


def test_the_generator_writes_them(tmp_path, monkeypatch):
    (tmp_path / "schemas").mkdir()
    monkeypatch.setattr(schema.assets, "PACKAGE", str(tmp_path / "maestroctl"))
    schema.main()
    assert {path.name: path.read_text() for path in (tmp_path / "schemas").iterdir()} == schema.files()


@pytest.mark.parametrize("name", NAMES)
def test_is_a_valid_schema_that_editors_can_explain(name):
    checker = validator(name)
    checker.check_schema(checker.schema)
    assert checker.schema["$schema"] == checker.META_SCHEMA["$id"]
    for part in objects_in(checker.schema):
        assert not {"oneOf", "anyOf"} & part.keys()
        if part.get("type") == "object":
            assert all(item.get("description") or "const" in item for item in part.get("properties", {}).values())
        if "default" in part and isinstance(part.get("description"), str):
            assert checker.evolve(schema=part).is_valid(part["default"]), part


def test_each_node_type_has_its_own_defaults():
    definitions = validator("workflow").schema["$defs"]
    assert [definitions[kind]["properties"]["retries"]["default"] for kind in ("Agent", "Script")] == [1, 0]


@pytest.mark.parametrize("path", shipped("workflows/*.yaml"), ids=lambda path: path.name)
def test_shipped_workflows_pass(path):
    assert errors("test" if ".test." in path.name else "workflow", load(path.read_text(encoding="utf-8"))) == []


def agent(keys):
    return f"nodes: [{{id: a, instruction: Work., {keys}}}]"


def node(kind, keys):
    return f"nodes: [{{id: a, type: {kind}, {keys}}}]"


def top(keys):
    return f"{keys}\nnodes: [{{id: a, instruction: Work.}}]"


STEPS = "steps: [{id: b, instruction: Work.}]"
RIGHT = [
    top("version: 1\nname: 2\ntitle: true\ndescription: 1.5\nstate: local\nstart: a"),
    top("x-anchors: {any: [thing]}\nui: 3"),
    top("name:\ninputs:\ndefaults:\noutputs:\nstate:\nversion:"),
    top("inputs: {a: number, b: , c: {type: list, default: [1], ui: x}, 'd-e': {enum: [x, 2], required: true}}"),
    top("defaults: {model: m, max_visits: 2, brief: full, effort: , ui: {}}"),
    top("outputs: {a: 1, b: [x], c: {d: e}}"),
    "nodes: [{id: 1, instruction: 2, next: true}, {id: true, instruction: Work.}]",
    agent("type: agent, ui: {x: 1}, label: , max_visits: , fresh: , brief: , routes: , check: , artifact: , outputs: "),
    agent("outputs: [x, 2]"),
    agent("outputs: {x: boolean, w: , z: {type: string, enum: [p, q], description: Which.}}"),
    agent("artifact: a.md, check: {run: make}"),
    agent("artifact: [a.md, b/], check: [{run: [make, 1, true], attempts: 1, timeout: 0.5}]"),
    agent("artifact: [], retries: 0, inputs: {any key: {x: [null]}}"),
    agent("routes: [{when: '${run.mode} == auto', to: abort, ui: 1}, {to: end}]"),
    node("script", "run: true"),
    node("script", "run: [sleep, 1], env: {A: 1, _b: true}, cwd: src"),
    node("gate", "options: [{id: 1.5, to: end, approves: a.md}, {id: Later, pause: true}]"),
    node("parallel", f"branches: [{{id: x, {STEPS}}}], join: any"),
    node("parallel", f"for_each: [x, z], {STEPS}, max_parallel: 1"),
    node("subworkflow", "workflow: fix, inputs: {bug: b, test_command: t}"),
]
WRONG = [
    "[]",
    "name: x",
    "nodes: []",
    "nodes:",
    "nodes: {a: {instruction: Work.}}",
    "nodes: [a]",
    "nodes: [{id: a}]",
    "nodes: [{instruction: Work.}]",
    "nodes: [{id: Big, instruction: Work.}]",
    "nodes: [{id: 1.5, instruction: Work.}]",
    "nodes: [{id: a, instruction: ' '}]",
    "nodes: [{id: a, instruction: }]",
    "nodes: [{id: a, instruction: [Work.]}]",
    top("nmae: x"),
    top("version: 2"),
    top("state: remote"),
    top("start:"),
    top("inputs: [a]"),
    top("inputs: {a.b: string}"),
    top("inputs: {a: object}"),
    top("inputs: {a: [string]}"),
    top("inputs: {a: {enum: []}}"),
    top("inputs: {a: {required: 'true'}}"),
    top("defaults: {timeout: 3}"),
    top("defaults: m"),
    agent("type: robot"),
    agent("type: "),
    agent("x-note: only at the top"),
    agent("run: make"),
    agent("readings: {}"),
    agent("next: "),
    agent("next: ''"),
    agent("on_fail: [end]"),
    agent("max_visits: 0"),
    agent("max_visits: 1.5"),
    agent("max_visits: '2'"),
    agent("retries: true"),
    agent("timeout: 0"),
    agent("outputs: x"),
    agent("outputs: [two words]"),
    agent("outputs: {x: text}"),
    agent("outputs: {x: {typ: string}}"),
    agent("artifact: {a: b}"),
    agent("check: make"),
    agent("check: [{attempts: 2}]"),
    agent("routes: []"),
    agent("routes: {to: end}"),
    agent("routes: [{when: , to: end}]"),
    node("script", "instruction: Work., run: make"),
    node("script", "run: []"),
    node("script", "run: ''"),
    node("script", "run: [[make]]"),
    node("script", "run: make, env: {1A: x}"),
    node("script", "run: make, env: {A: }"),
    node("gate", "prompt: Well"),
    node("gate", "options: []"),
    node("gate", "options: [{to: end}]"),
    node("gate", "options: [{id: a, to: end}], next: end"),
    node("parallel", "branches: [{id: x}]"),
    node("parallel", "branches: [{id: x, steps: [{id: b, type: script}]}]"),
    node("parallel", f"for_each: [x], {STEPS}, start: b"),
    node("parallel", f"for_each: [x], {STEPS}, join: most"),
    node("subworkflow", "inputs: {}"),
    node("subworkflow", "workflow: fix, file: fix.yaml, inputs: {bug: b, test_command: t}"),
]


@pytest.mark.parametrize("text", RIGHT)
def test_takes_the_shapes_that_validate_takes(repo, text):
    repo.write("w.yaml", text)
    assert repo.call("validate", "w.yaml")["ok"]
    assert errors("workflow", load(text)) == []


@pytest.mark.parametrize("text", WRONG)
def test_refuses_the_shapes_that_validate_refuses(repo, text):
    repo.write("w.yaml", text)
    outcome = repo.raw("validate", "w.yaml")
    assert outcome.code == 1 and any(f"[{rule}]" in outcome.stderr for rule in ("type", "unknown-key", "missing-key"))
    assert errors("workflow", load(text))


def test_a_misspelt_key_is_one_error_that_names_it():
    [error] = errors("workflow", load(node("script", "run: make, timeuot: 3")))
    assert error.startswith("$.nodes[0]") and "'timeuot'" in error


TOUR = """
    inputs:
      python: {required: true}
      engine: {required: true}
    nodes:
      - id: plan
        label: Plan
        say: Planning.
        execution: lead
        model: large
        instruction: Plan. ${memory.knowledge.api}
        artifact: plan.md
        outputs: {size: number}
        check: {run: ["true"]}
        routes: [{when: "${steps.plan.outputs.size} > 1", to: approve}, {to: one}]
      - {id: one, type: interview, sections: [{id: q, proposal: So.}], next: many}
      - {id: many, type: interview, sections: [{id: q}], batch_size: 2, next: last}
      - {id: last, type: gate, auto: {option: ok}, options: [{id: ok, to: told}]}
      - {id: told, type: wait, signal: go, timeout: 1d, next: polled}
      - {id: polled, type: wait, until: {run: ["true"]}}
      - id: approve
        type: gate
        options:
          - {id: go, to: race, approves: plan.md, input: why, description: Build it.}
          - {id: later, pause: true}
      - id: race
        type: parallel
        for_each: [{id: a}, {id: b}, {id: c}, {id: d, depends_on: [a]}]
        join: any
        isolate: worktree
        steps: [{id: work, instruction: "LONG"}]
        next: build
      - id: build
        type: script
        run: ["${inputs.python}", "${inputs.engine}", fail, --slug, s, --step, build, --reason, overtaken]
        env: {LEVEL: 2}
        cwd: .
        once: true
""".replace("LONG", "Work. " * 600)


class Recorder(Repo):
    """Keeps each call's reply, and the ledger after it."""

    def __init__(self, root):
        super().__init__(root)
        self.replies, self.ledgers = [], []

    def call(self, *args, **options):
        reply = super().call(*args, **options)
        self.replies += [reply] * (args[0] not in ("note", "signal", "repair"))
        self.ledgers.append(self.ledger.read_text(encoding="utf-8"))
        return reply


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """One run that meets every kind of action and event."""
    repo = Recorder(tmp_path_factory.mktemp("tour").resolve())
    repo.write(".maestro/memory/knowledge/api.md", "A lesson.")
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "Start")
    repo.start(TOUR, "--input", f"python={sys.executable}", "--input", f"engine={CHECKOUT / 'maestroctl'}")
    repo.complete("plan", size=2, code=4)
    repo.write("plan.md", "A plan.")
    repo.complete("plan", "--telemetry", '{"cost_usd": 1e-7}', size=2)
    repo.verb("next", "--exec")
    earlier = repo.ledger.read_bytes()
    repo.verb("note", "--text", "From another clone.")
    theirs = repo.ledger.read_bytes()
    shutil.rmtree(repo.root / ".git/maestroctl/root/runs")
    repo.ledger.write_bytes(earlier)
    repo.verb("note", "--text", "Take care.", "--step", "plan")
    repo.ledger.write_bytes(theirs)
    repo.verb("repair", "--ours")
    repo.ledger.write_bytes(earlier)
    repo.choose("approve", "later")
    repo.verb("init")
    repo.choose("approve", "go")
    repo.verb("gate-input-record", "--step", "approve", "--input", "It is sound.")
    repo.fail("race[a]/work")
    repo.verb("complete-batch", "--results", '[{"step": "nowhere"}, 7]', code=4)
    repo.write("plan.md", "Another plan.")
    assert repo.verb("complete-batch", "--results", '[{"step": "race[b]/work"}]')["synthesized"] == "changed"
    at(repo.choose("approve", "accept"), "build", "run_script")
    context = Context(Project(str(repo.root)), ["maestroctl"], print)
    write.alone(Session(context, Next(slug="s")), CutOff(step="build"))
    at(repo.choose("build", "retry"), "build", "run_script")
    write.alone(Session(context, Next(slug="s")), Rebuilt(steps=["build"]))
    at(repo.verb("next", "--exec"), "build", "ask_gate")  # the script answers its own step, so its result is discarded
    repo.choose("build", "abort")
    repo.verb("reset", "--step", "race")
    repo.write("w.yaml", TOUR.replace("id: work", "id: toil"))
    repo.verb("rebase", *(f"--map=race[{item}]/work=race[{item}]/toil" for item in "abc"))
    repo.verb("rebase", "--keep")
    repo.verb("cancel", "--reason", "Not now.")
    repo.verb("reset", "--all")
    repo.write("plan.md", "A small plan.")
    repo.complete("plan", "--exec", size=1, report="long " * 5000)
    repo.verb("interview-brief")
    repo.answer(repo.verb("init", "--mode", "auto"), "", "--accept", "--raise", "A point.")
    repo.answer(repo.verb("next"), '{"q": {"answer": "Thus."}}')
    repo.verb("signal", "--name", "go", "--outputs", '{"n": 1}')
    repo.verb("next", "--exec")
    return repo


def test_real_replies_pass(tour):
    assert {reply.get("action") for reply in tour.replies} == {*ACTION.records, None}
    assert {key for reply in tour.replies for key in reply} >= Extras.FIELDS.keys()
    assert any("prompt_file" in part for part in objects_in(tour.replies))
    assert [error for reply in tour.replies for error in errors("action", reply)] == []


def ledgers_that_watch_the_code(folder):
    repo = Recorder(folder)
    repo.start(
        """
        nodes:
          - id: p
            type: parallel
            for_each: [a, b]
            steps: [{id: work, instruction: Work., writes: "${item}.txt", binds: tree}]
            next: ok
          - {id: ok, type: gate, binds: tree, options: [{id: go, to: end}]}
        """
    )
    for item in "ab":
        repo.write(f"{item}.txt", "Done.")
        held = repo.complete(f"p[{item}]/work")
    assert held["synthesized"] == "stale"
    return repo.ledgers


def ledgers_of_a_loop(folder):
    repo = Recorder(folder)
    repo.start("nodes: [{id: a, instruction: 'After ${steps.a.history}', max_visits: 2, next: a, on_exhausted: abort}]")
    repo.complete("a", word="first")
    return repo.ledgers


def test_real_ledgers_pass(tour, repo, tmp_path_factory):
    looping = ledgers_of_a_loop(tmp_path_factory.mktemp("looping").resolve())
    watching = ledgers_that_watch_the_code(tmp_path_factory.mktemp("watching").resolve())
    steps = {"approve": classic.chosen("go"), "race": classic.step("running"), "race[a]/work": classic.step("pending")}
    inputs, gates = {"python": "p", "engine": "e"}, [classic.answer("approve", "go", "It is sound.")]
    classic.begun(repo, TOUR.replace("isolate: worktree", ""), steps, ["race[a]/work"], gates, inputs=inputs)
    repo.verb("upgrade-run", "--apply")
    repo.verb("fork", "--step", "approve", "--as", "again", "--on-top")
    forked = (repo.root / ".maestro/runs/again/state.yaml").read_text(encoding="utf-8")
    ledgers = [load(text) for text in (*looping, *watching, *tour.ledgers, forked)]
    assert {event["event"] for ledger in ledgers[-2:] for event in ledger["history"]} == EVENT.records.keys()
    assert {key for ledger in ledgers for key in ledger} >= {*TABLES, "hold"}
    assert [error for ledger in ledgers for error in errors("ledger", ledger)] == []


GONE = object()


def spoiled(document, path, value):
    *keys, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    part = document = copy.deepcopy(document)
    for key in keys:
        part = part[key]
    if value is GONE:
        del part[last]
    else:
        part[last] = value
    return document


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("run_agent", "action", "run_robot"),
        ("run_agent", "action", GONE),
        ("run_agent", "claim", GONE),
        ("run_agent", "model", GONE),
        ("run_agent", "prompt", None),
        ("run_agent", "isolate", "jail"),
        ("run_agent", "argv", ["make"]),
        ("run_agent", "in_flight", "a"),
        ("run_lead", "status", "tired"),
        ("run_agents", "agents.0.reply", GONE),
        ("run_agents", "agents.0.in_flight", ["a"]),
        ("run_script", "argv", "make"),
        ("run_script", "env", {"A": 1}),
        ("ask_gate", "options.0.label", GONE),
        ("ask_gate", "options.0.to", "end"),
        ("ask_gate", "synthesized", True),
        ("ask_input", "field", 3),
        ("wait", "step", "a"),
        ("wait", "batch.0.status", "maybe"),
        ("paused", "resume", GONE),
        ("done", "outputs", []),
        ("ask_interview", "ran.0.exit_code", "0"),
        ("failed", "reason", GONE),
        (None, "ok", True),
        (None, "error", "boom"),
        (None, "error.hint", GONE),
        (None, "step", "a"),
    ],
)
def test_wrong_replies_fail(tour, kind, path, value):
    reply = next(reply for reply in tour.replies if reply.get("action") == kind)
    assert errors("action", spoiled(reply, path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("format", 3),
        ("checksum", GONE),
        ("checksum", "md5:0"),
        ("slug", GONE),
        ("status", "pending"),
        ("seq", "1"),
        ("cursor", "plan"),
        ("steps", []),
        ("steps.plan.status", "finished"),
        ("steps.plan.colour", "red"),
        ("attempts.plan.claim", GONE),
        ("history", []),
        ("history.0.event", "begun"),
        ("history.0.event", GONE),
        ("history.0.pin", GONE),
        ("history.0.exit_code", 0),
        ("history.0.trace.0.did", "dance"),
    ],
)
def test_wrong_ledgers_fail(tour, path, value):
    assert errors("ledger", spoiled(load(tour.ledgers[0]), path, value))
