"""Scripted workers and a scripted person for the design stages, and a lead that drives them through the command line.

A worker goes by its served action alone: the files that it is to write, and the inputs in its prompt.
"""

import json
import re
import shlex

from harness import MAESTROCTL

PRD = """\
# Saved carts

## Problem
Shoppers lose their carts.
## Goals
- Keep a cart between visits.
## Non-goals
- Sharing carts.
## Requirements
- A cart can be saved.
## Acceptance criteria
- AC-01: A saved cart has the same total when it is loaded.
- AC-02: An empty cart cannot be saved.
## Assumptions
None.
"""

CONTRACT = """\
openapi: 3.1.0
info: {title: Carts, version: "1"}
paths:
  /carts/{id}:
    put:
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        200: {$ref: "#/components/responses/Saved"}
components:
  responses:
    Saved: {description: The cart is saved.}
"""

CLEAN_REVIEW = "## Summary\nIt holds together.\n## Findings\nNone.\n"


def hld(repositories, api="- PUT /carts/{cart}: saves a cart"):
    listed = "".join(f"- {name}: its share of saving\n" for name in repositories)
    return (
        f"# Saved carts\n## Overview\nStore carts.\n## Repositories\n{listed}## Design\nOne table.\n## API\n{api}\n"
        "## Decisions\nNo cache.\n## Risks\nNone.\n## Traceability\n- AC-01, AC-02: the store\n"
    )


def lld(name):
    sections = ("Changes", "Interfaces", "Failures", "Tests")
    return f"# {name}\n## Scope\nAC-01 and AC-02.\n" + "".join(f"## {title}\nAs for orders.\n" for title in sections)


def cases(repositories):
    """TC-01 in the first repository, and TC-02 in the last."""
    return "".join(
        f"## TC-0{n}: Case {n}\n- Covers: AC-0{n}\n- Repository: {name}\n- Steps: Save it.\n- Expect: AC-0{n} holds.\n"
        for n, name in ((1, repositories[0]), (2, repositories[-1]))
    )


def review(document, severity="blocking"):
    finding = (
        f"### F-01: A race\n- Severity: {severity}\n- Document: {document}\n- Problem: Two saves.\n- Cure: Lock.\n"
    )
    return CLEAN_REVIEW.replace("None.\n", finding)


def queue(*ids):
    asked = [{"id": id_, "title": id_, "question": f"{id_}?", "why": "It matters.", "proposal": "Yes"} for id_ in ids]
    return json.dumps({"schema_version": 2, "questions": asked})


class Designers:
    """`drafts` maps the end of a file's path to texts that are written in turn, before the sound one.

    What a person has asked for in a prompt is added to the document, so a revision really changes it.
    """

    def __init__(self, repo, drafts=None):
        self.repo = repo
        self.drafts = {name: list(texts) for name, texts in (drafts or {}).items()}
        self.prompts = []  # each step, with its prompt

    def __call__(self, action):
        prompt = (self.repo.root / action["prompt_file"]).read_text() if action.get("prompt_file") else action["prompt"]
        self.prompts.append((action["step"], prompt))
        changed = False
        for file in action["artifacts"]:
            path, text = self.repo.root / file, self.text(file, prompt)
            changed = changed or not path.exists() or path.read_text() != text
            self.repo.write(file, text.encode())
        return {"summary": "As asked.", **({} if changed else {"unchanged": True})}

    def text(self, file, prompt):
        for name, texts in self.drafts.items():
            if file.endswith(name) and texts:
                return texts.pop(0)
        listed = re.findall(r"^  - (.+?): in ", prompt, re.MULTILINE)
        own = re.search(r"for the repository (.+?), in ", prompt)
        asked = "".join(re.findall(r"(?:They answered:\n```\n|a person asked: )(.*\n)", prompt))
        path = self.repo.root / file
        if own:
            return (path.read_text() if path.exists() else lld(own[1])) + asked
        sound = {
            "-questions.json": lambda: queue(),
            "prd.md": lambda: PRD + asked,
            "hld.md": lambda: (path.read_text() if path.exists() and not listed else hld(listed)) + asked,
            "openapi.yaml": lambda: CONTRACT,
            "test-cases.md": lambda: cases(listed) + asked,
            "reviews/architecture.md": lambda: CLEAN_REVIEW,
            "docs/architecture.md": lambda: (
                "# Shop\n## Domains\n- carts: what shoppers gather\n- orders: what they buy\n"
            ),
            "knowledge.dot": lambda: GRAPH,
            "lessons.json": lambda: LESSONS,
            ".md": lambda: "# A guide\nAll of it lies at the top.\n",
        }
        return next(make() for name, make in sound.items() if file.endswith(name))

    def prompt(self, step):
        """The last one that was served for it."""
        return dict(self.prompts)[step]

    @property
    def steps(self):
        return [step for step, _ in self.prompts]


GRAPH = """digraph knowledge {
  cents [type=rule, level=architecture, status=current, priority=critical, description="A cart total is whole cents."];
}
"""
LESSONS = json.dumps(
    {
        "slug": "build-knowledge",
        "lessons": [{"domain": "design", "key": "k", "text": "Lock rows.", "authoritative": True}],
    }
)


def lead(repo, action, work, choices=None):
    """Drive a run until it ends, or comes to a gate that the person leaves open. Returns that action.

    `choices` maps a gate's step to its answers in turn: an option, `(option, text)`, or None to stop there. After
    those, the person approves where they can, and accepts every proposal.
    """
    choices = {step: list(answers) for step, answers in (choices or {}).items()}
    for _ in range(200):
        kind = action["action"]
        if kind == "run_agent":
            action = repo.answer(action, json.dumps(work(action)))
        elif kind == "run_agents":
            action = _wave(repo, action["agents"], work)
        elif kind == "ask_interview_batch":
            action = repo.answer(
                action, json.dumps({each["section"]: {"accept": True} for each in action["questions"]})
            )
        elif kind == "ask_interview":
            action = repo.answer(action, "", "--accept")
        elif kind == "ask_gate" and (choice := _choice(action, choices)):
            option, *text = [choice] if isinstance(choice, str) else choice
            action = repo.answer(action, option, *(["--input", *text] if text else []))
        else:
            return action
    raise AssertionError(f"the run does not end: {action}")


def _wave(repo, agents, work):
    results = [{"step": agent["step"], "claim": agent["claim"], "outputs": work(agent)} for agent in agents]
    words = shlex.split(agents[0]["reply"])[len(MAESTROCTL) :]
    slug = words[words.index("--slug") + 1]
    return repo.call("complete-batch", "--slug", slug, "--exec", "--results", json.dumps(results))


def _choice(action, choices):
    if choices.get(action["step"]):
        return choices[action["step"]].pop(0)
    return "approve" if any(option["id"] == "approve" for option in action["options"]) else None


def resume(repo, slug, *flags):
    return repo.call("init", "--slug", slug, "--exec", *flags)


def approve_lld(repo, feature, name, work=None):
    """A team takes its child run to the end."""
    done = lead(repo, resume(repo, f"{feature}--lld--{name}"), work or Designers(repo))
    assert done["action"] == "done", done
    return done
