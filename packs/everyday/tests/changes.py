"""A small project, and workers for the steps of `change`, for the tests of any workflow that calls or follows it."""

import json

from careless import Shop, Worker, drive
from metered_lead import MeteredLead, install

REQUEST = "An empty cart has no total"
REPORT = {"kind": "bug", "test": Shop.TEST, "title": "Total an empty cart", "summary": "It took the first price."}
SIZED = {"size": "small", "why": "One function is wrong."}


def open_shop(repo, files=None, **commands):
    """Commit the shop on `main`, with a config that has these commands. `test=None` leaves that one out."""
    commands = {name: text for name, text in {"test": Shop.COMMAND, **commands}.items() if text}
    config = json.dumps({"repos": {"shop": {"commands": commands}}})
    for path, text in {**Shop.FILES, "maestro.config.yaml": config, **(files or {})}.items():
        if text is not None:
            repo.write(path, text)
    repo.git("init", "--initial-branch", "main")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open the shop")
    return repo


def begin(repo, /, **inputs):
    given = (f"--input={name}={value}" for name, value in {"request": REQUEST, **inputs}.items())
    return repo.verb("init", "--workflow", "change", "--exec", *given)


class Author:
    """Given an agent's action, does its step and returns its outputs. A subclass or `reported` changes what it does."""

    def __init__(self, repo, worker=None, **reported):
        self.repo, self.worker, self.reported = repo, worker or Worker(), reported
        self.prompts = {}

    def __call__(self, action):
        step, prompt = action["step"].rpartition("/")[2], action["prompt"]
        self.prompts[step] = (self.repo.root / action["prompt_file"]).read_text() if "prompt_file" in action else prompt
        return getattr(self, step)(Shop(self.repo.root / action.get("cwd", ".")), action)

    def start(self, shop, action):
        sized = {**SIZED, **self.reported}
        return {**(self.build(shop, action) if sized["size"] == "small" else REPORT), **sized}

    def build(self, shop, action):
        test = self.edit(shop)
        shop.git("add", "--all")
        return {**REPORT, "test": test or "", **self.reported}

    def edit(self, shop):
        """Returns the test to report."""
        test = self.worker.write_test(shop.folder)
        self.worker.write_code(shop.folder)
        return test

    def plan(self, shop, action):
        self.repo.write(action["artifacts"][0], f"# Plan\n\nSum the prices.\n\n<!-- {action['claim']} -->\n")
        return {}

    def review(self, shop, action):
        self.worker.review(shop.folder)
        return {"findings": []}


class Thorough(Author):
    """Its diff is about the largest that a gate shows."""

    def edit(self, shop):
        shop.write("rates.py", "".join(f'RATE_{number} = "{"1" * 16}"\n' for number in range(40)))
        return super().edit(shop)


def play(author, *choices, action=None):
    """Lead the run. Gates get these choices, and then their first option. Returns the ending and the gates' texts."""
    texts, left = {}, list(choices)

    def choose(gate):
        texts[gate["step"]] = gate["prompt"]
        return left.pop(0) if left else gate["options"][0]["id"]

    return drive(author.repo, action or begin(author.repo), author, author.worker, choose), texts


def cost(repo):
    """What a small change costs its lead, with workers who say as much as they are asked to, and two minor findings."""
    sentence = "The total took the first price and added the rest to it, so a cart with no prices raised an error. "

    class Wordy(Thorough):
        def review(self, shop, action):
            return {"findings": [{"file": Shop.CODE, "line": 2, "severity": "minor", "text": sentence * 2}] * 2}

    install(open_shop(repo, lint="true", typecheck="true"))
    lead = MeteredLead(repo, Wordy(repo, why=sentence, summary=sentence * 3)).drive(REQUEST)
    assert "+RATE_0 = " in lead.actions[-2]["prompt"], "the gate is to be at its longest, with the diff"
    return lead.figures()
