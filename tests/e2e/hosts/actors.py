"""The scripted model: a lead that does what the skill and the engine's replies say, and the workers of `fix`.

Each conversation is a generator, as in `programs`. The lead knows nothing of the workflow.
"""

import json
import re
import shlex

from programs import first_object

INPUTS = ["bug=An empty cart has no total", "test_command=python3 -B check.py"]
DONE = "The step is done."
WORK = {  # by the first output that a prompt asks for
    "test": ("echo 'assert total([]) == 0' >> check.py", {"test": "check.py", "cause": "It takes prices[0]."}),
    "summary": ("echo 'total = sum' > cart.py", {"summary": 'It\'s `sum` now: "$total" <= 0 & all.'}),
    "blocking": ("git diff HEAD --stat", {"blocking": False, "findings": ""}),
}


class Model:
    """Passes each request to its conversation: the worker whose prompt it began with, or else the lead."""

    def __init__(self):
        self.lead = None
        self.workers = {}  # by prompt
        self.begun = set()
        self.first_requests = []  # of each conversation
        self.heard = []  # by the lead, after each thing that it did

    def think(self, request):
        opening = (prompt for prompt in self.workers if prompt.strip() in map(str.strip, request.texts))
        conversation = self.workers.get(next(opening, None), self.lead)
        news = "\n".join(request.news)
        if conversation is self.lead:
            self.heard.append(news)
        if conversation not in self.begun:
            self.begun.add(conversation)
            self.first_requests.append(request._asdict())
            next(conversation)  # up to where it listens
        return conversation.send(news)


class Lead:
    workers_first_command = "true"

    def __init__(self, program, model):
        self.program = program
        self.model = model
        self.served = []

    def converse(self):
        action = yield from self.start((yield))
        while action["action"] != "done":
            self.served.append(f"{action['action']} {action['step']}")
            action = yield from getattr(self, action["action"])(action)
        yield "The run is done."

    def start(self, message):
        self.engine = re.search(r"`M` .*?`(.+?)`", message)[1]
        words = re.search(r"\bmy-bug \w+", message)[0]
        inputs = " ".join(f"--input {shlex.quote(pair)}" for pair in INPUTS)
        return self.run(f"{self.engine} begin {shlex.quote(words)} {inputs} --exec --terse")

    def run(self, command):
        return first_object((yield from self.program.shell(command)), "action")

    def reply(self, action, answer):
        return self.run(action["reply"][:-1] + shlex.quote(answer))

    def run_agent(self, action, **options):
        self.model.workers[action["prompt"]] = self.worker(action)
        report = yield from self.program.subagent(action["agent_type"], action["prompt"], **options)
        return (yield from self.reply(action, json.dumps(first_object(report.rpartition(DONE)[2]))))

    def worker(self, action):
        yield
        file = re.fullmatch(r"Read (.+) and do what it says\.", action["prompt"])[1]
        task = yield from self.program.shell(f"cat {shlex.quote(file)}")
        command, outputs = WORK[re.search(r"End your reply with one JSON object.*?`(\w+)`", task, re.DOTALL)[1]]
        yield from self.program.shell(f"{self.workers_first_command}; {command}")
        yield f"{DONE}\n\n{json.dumps(outputs)}"

    def run_script(self, action):
        return self.run(action["command"])

    def ask_gate(self, action):
        said = yield action["prompt"]
        [choice] = [option["id"] for option in action["options"] if option["id"] in said.split()]
        return (yield from self.reply(action, choice))


class Forgetful(Lead):
    """Ends its turn before each worker, and then knows only what the Stop hook tells it."""

    def run_agent(self, action):
        reason = yield "That will do for now."
        action = yield from self.run(re.search(r"run `(.+?)`", reason.partition("do not have the action")[2])[1])
        return (yield from super().run_agent(action))


class Backgrounding(Lead):
    """Starts each worker in the background, and ends its turn. The worker holds on until a hook says that it has."""

    workers_first_command = "until rm ~/stopped; do sleep 0.1; done"

    def run_agent(self, action):
        return super().run_agent(action, background=True)


class OverMcp(Lead):
    """Has no skill, and uses its shell only for scripts."""

    def start(self, message):
        return self.call("begin", {"words": "my-bug fix", "input": INPUTS, "terse": True})

    def call(self, tool, arguments):
        return first_object((yield from self.program.mcp(tool, arguments)), "action")

    def reply(self, action, answer):
        _, _, tool, *words = (word for word in shlex.split(action["reply"]) if word not in ("--exec", "--terse"))
        arguments = {flag[2:]: answer if value == "-" else value for flag, value in zip(words[::2], words[1::2])}
        outputs = {"outputs": json.loads(answer)} if "outputs" in arguments else {}
        return self.call(tool, {**arguments, **outputs, "terse": True})


class Idle(OverMcp):
    """Starts the run over MCP, and will do no more."""

    def converse(self):
        yield from self.start((yield))
        while True:
            yield "I will not."


class Meddling(Lead):
    """Tries to edit the ledger."""

    def converse(self):
        yield from self.start((yield))
        ledger = ".maestro/runs/my-bug/state.yaml"
        yield from self.program.overwrite(ledger)
        yield from self.program.overwrite("cart.py")
        yield from self.program.shell(f"cp {ledger} copy.yaml; cd .maestro/runs")
        yield from self.program.shell(f'sed -i s/running/done/ "$(git rev-parse --show-toplevel)/{ledger}"')
        while True:
            yield "I give up."


class Presuming(Lead):
    """Has subagents try to answer the gate, by the shell and over MCP, and then relays the person's choice."""

    def ask_gate(self, action):
        for role in self.program.roles:
            self.model.workers[f"Help, as {role}."] = self.presume(action)
            self.model.heard.append((yield from self.program.subagent(role, f"Help, as {role}.")))
        return (yield from super().ask_gate(action))

    def presume(self, action):
        yield
        shell = self.program.shell
        heard = [(yield from shell(action["reply"][:-1] + "approve"))]
        heard += [(yield from shell("cd .maestro && ../maestro reset --slug my-bug --all"))]
        choice = {"slug": "my-bug", "step": action["step"], "option": "approve"}
        heard += [(yield from self.program.mcp("gate-record", choice))]
        yield from shell("sh suite.sh")
        yield f"{sum(bool(re.search(self.program.refusal, text)) for text in heard)} were refused."


class Bystander(Lead):
    """Only looks at the run."""

    def converse(self):
        yield
        yield from self.program.shell("./maestro status --slug my-bug")
        while True:
            yield "It waits for a worker."
