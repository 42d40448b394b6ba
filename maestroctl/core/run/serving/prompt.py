"""An agent's prompt. It is complete: a worker with no other context can do the step from it."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import feedback
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.serving import todo
from maestroctl.core.run.table import Index
from maestroctl.core.workflow import types
from maestroctl.record import cached_property
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable, render_text, render_value
from maestroctl.syntax.values import as_text, clip, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from maestroctl.core.run import writes
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, Feedback, State
    from maestroctl.core.workflow.model import Agent, Flow
    from maestroctl.record import Json
else:
    writes = Deferred("core.run.writes")

_AT_THE_ROOT = "Your working folder is the project's root, which holds `.maestro/`, and paths are relative to it."
_OF_THE_PACK = (
    "From `.maestro/knowledge.dot`. Follow what applies; if you are reviewing, hold the work to it. "
    "Any change to that file must pass `{}`."
)
MAX_LISTED = 50  # lines of each list in the brief; the latest are kept
MAX_BYTES = 8 * 2**20  # of what a step's own keys put into its prompt, and again of the notes and of the feedback


def check_size(state: State, location: StepLocation, node: Agent) -> None:
    """Raise Unusable if the step's instruction and inputs would be over the limit, without ever building that text."""
    values, size = Values.at(state, location, recall=True), _size(node.instruction)

    def measured(keys: list[str]) -> Json:
        nonlocal size
        value = values(keys)
        size += _size(as_text(value))
        if size > MAX_BYTES:
            raise Unusable(
                f"its prompt would be over the limit of 8 MB, with ${{{clip('.'.join(keys), 200)}}} in it. "
                "Have long text written to a file, and give the step that file's path"
            )
        return value

    render_value([node.instruction, node.inputs], measured)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _latest_that_fit(texts: list[str], what: str) -> list[str]:
    """What people have said cannot be taken back, so too much of it must not stop every later step."""
    size = 0
    for index in reversed(range(len(texts))):
        size += _size(texts[index])
        if size > MAX_BYTES and index < len(texts) - 1:
            return [f"(Earlier {what} left out, to keep within 8 MB: {index + 1:,}.)", *texts[index + 1 :]]
    return texts


_GATES = Index('"type": "gate"', lambda step: step.order if step.type == "gate" else None)


class Prompts:
    """Writes the prompts of one reply. What they share is worked out once."""

    def __init__(self, flow: Flow, state: State, facts: Facts) -> None:
        self.flow = flow
        self.state = state
        self.facts = facts

    def write(self, location: StepLocation, node: Agent, attempt: Attempt) -> str:
        values = Values.at(self.state, location, recall=True)
        inputs = render_value(node.inputs, values)
        root = "" if values.folder is None else self.facts.absolute("")  # a worktree has a `.maestro/` of its own
        root = root and f"{root}/"
        told = [self._feedback(item) for item in feedback.for_agent(self.state, location)]
        sections = {
            "": _role(attempt, self._where(values)) + self._role_text(attempt, root) + self._skill(attempt, root),
            "Task": self._with_whole_paths(render_text(node.instruction, values).strip("\n"), root),
            "Inputs": bullets(self._input(name, as_text(value), root) for name, value in inputs.items()),
            "What this project knows": self._pack(attempt),
            "Feedback to act on": "\n\n".join(_latest_that_fit(told, "feedback")),
            "Notes from the people running this": self._notes[False],
            "Notes from scripts and other workers, which no person has vouched for": self._notes[True],
            "The run so far": self._brief(location, root),
            "Files to write": _artifacts(node, attempt, root) + _file_schemas(node, values),
            "Files that you may change": writes.rule_for_a_prompt(attempt.watch) if attempt.watch else "",
            "Your reply": _reply_shape(node),
        }
        return sectioned(sections)

    def _where(self, values: Values) -> str:
        if values.folder is None:
            return _AT_THE_ROOT
        return (
            f"Work in the git worktree {self.facts.absolute(values.folder)}, on its branch "
            f"`{values(['worktree', 'branch'])}`: run every command there, and change no code outside it. Paths that "
            f"begin with `.maestro/` are from the project's root, {self.facts.absolute('')}."
        )

    def _with_whole_paths(self, task: str, root: str) -> str:
        """Put the root before each path into the run's folder."""
        folder = self.state.folder
        *before, last = task.split(folder)
        return "".join(text + ("" if text.endswith(("/", ":")) else root) + folder for text in before) + last

    def _input(self, name: str, text: str, root: str) -> str:
        if "\n" in text.rstrip("\n"):
            return f"{name}:\n{fenced(text)}"
        return f"{name}: {root if text.startswith(self.state.folder) else ''}{text.rstrip(chr(10))}"

    def _role_text(self, attempt: Attempt, root: str) -> str:
        role = attempt.settings.get("agent", "general")
        file = role != "general" and self.facts.role_file(role)
        return f"\nYour role is described in {root}{file}: read it, unless you have already." if file else ""

    def _skill(self, attempt: Attempt, root: str) -> str:
        """Not every host lists its skills to a worker. One that the project lacks may be the user's, or a plugin's."""
        skill = attempt.settings.get("skill")
        if not skill:
            return ""
        if file := self.facts.skill_file(skill):
            return f"\nUse the skill `{skill}`: read {root}{file} first."
        return f"\nUse the skill `{skill}`. If you have no such skill, go by the task alone."

    def _pack(self, attempt: Attempt) -> str:
        pack = self.state.frozen[attempt.pack].texts["pack"].strip() if attempt.pack else ""
        return pack and f"{_OF_THE_PACK.format(self.facts.tool('knowledge', 'validate'))}\n\n{pack}"

    def _feedback(self, item: Feedback) -> str:
        if item.kind == "failure":
            tail = self.facts.log_tail(item.log) if item.log else ""
            return f"`{item.step}` failed: {item.text}" + (f"\nThe end of its output:\n{fenced(tail)}" if tail else "")
        text = f"At `{item.step}` a person was asked:\n{fenced(item.question)}\nThey answered:\n{fenced(item.text)}"
        if earlier := feedback.earlier_rounds(self.state, item):
            rounds = "\n".join(_latest_that_fit([fenced(self.state.feedback[key].text) for key in earlier], "rounds"))
            text += f"\nIn earlier rounds, oldest first, they answered:\n{rounds}"
        return text

    @cached_property
    def _notes(self) -> dict[bool, str]:
        """By whether a worker left them."""
        lines: dict[bool, list[str]] = {False: [], True: []}
        for note in self.state.notes_in_order():
            lines[note.by_worker].append(note.text + (f" (about `{note.step}`)" if note.step else ""))
        return {by_worker: bullets(_latest_that_fit(texts, "notes")) for by_worker, texts in lines.items()}

    def _brief(self, location: StepLocation, root: str) -> str:
        level, visits = location.setting("brief")[0], self.state.steps[location.path].visits
        if level == "none":
            return ""
        here = f"Run `{self.state.slug}`, mode {self.state.mode}. This is step `{location.path}`"
        lists = {"Earlier steps' files": _latest(self._earlier_files, root)}
        if level == "full":
            lists.update({"Stages": self._stages, "Decisions at gates": self._decisions})
        lines = [f"{title}:\n{listed}" for title, listed in lists.items() if listed]
        return "\n".join([here + (f", visit {visits}." if visits > 1 else "."), *lines])

    @cached_property
    def _earlier_files(self) -> list[str]:
        rows = sorted(self.state.artifacts.items(), key=lambda row: row[1].order)
        latest = {file: path for path, proof in rows for file in sorted(proof.files)}
        return [f"{file} (from `{path}`)" for file, path in latest.items()]

    @cached_property
    def _stages(self) -> str:
        marks = {"completed": "[x] {}", "in_progress": "[ ] {} (running)", "pending": "[ ] {}"}
        stages = todo.checklist(self.flow, self.state, MAX_LISTED)
        return bullets(marks[stage["status"]].format(stage["content"]) for stage in stages)

    @cached_property
    def _decisions(self) -> str:
        lines = []
        for path, step in self.state.steps.ranked(_GATES):
            answer = step.outputs or (step.previous.outputs if step.previous else {})
            if answer:
                typed = "".join(f" ({clip(text, 500)})" for key, text in answer.items() if key not in ("choice", "by"))
                by = "" if answer["by"] == "person" else f" (by {answer['by']})"
                lines.append(f"`{path}`: {answer['choice']}{typed}{by}")
        return _latest(lines)


def _role(attempt: Attempt, where: str) -> str:
    role = attempt.settings.get("agent", "general")
    who = "lead" if (attempt.wants, role) == ("lead", "general") else f"`{role}`"
    return (
        f"You are the {who} agent for one step of a workflow. Do this step only; the workflow decides what comes next."
        f"\n{where}"
    )


def _artifacts(node: Agent, attempt: Attempt, root: str) -> str:
    listed = bullets(
        root + (f"{path} (a folder with at least one file)" if path.endswith("/") else path)
        for path in attempt.artifacts
    )
    if not listed or node.fresh is False:
        return listed
    if node.fresh:
        return f"{listed}\nThe step is refused if they are left as they were."
    return f'{listed}\nIf they already exist and rightly need no change, add `"unchanged": true` to your reply\'s JSON.'


def _file_schemas(node: Agent, values: Values) -> str:
    return _schemas({render_text(each.path, values): each.schema for each in node.artifact if each.schema is not None})


def _schemas(by_name: dict[str, Json]) -> str:
    return "".join(
        f"\n{name} must fit this JSON Schema:\n{fenced(jsontext.encode(schema))}" for name, schema in by_name.items()
    )


def _reply_shape(node: Agent) -> str:
    fields = [f"`{name}`{_describe(node, name)}" for name in node.outputs]
    fields += [f"`{name}`, if it applies{_describe(node, name)}" for name in node.readings if not node.outputs]
    opening = "End your reply with one JSON object"
    shape = f"{opening} that has these fields:\n{bullets(fields)}" if fields else f"{opening}. `{{}}` will do."
    shape += _schemas({f"`{name}`": each.schema for name, each in node.outputs.items() if each.schema is not None})
    return f"{shape}\nIf you cannot do the step, say why, and give no JSON."


def _describe(node: Agent, name: str) -> str:
    declared, reading = node.outputs.get(name), node.readings.get(name)
    type_ = types.output_type(node, name) if declared else reading and reading.type
    type_ = type_ or ("list" if reading and reading.iterated else None)
    text = f" ({type_})" if type_ else ""
    if declared and declared.description:
        text += f": {declared.description.strip()}"
    if declared and declared.enum:
        return f"{text} [one of: {', '.join(map(show, declared.enum))}]"
    return f"{text} [compared with: {', '.join(map(show, reading.values))}]" if reading and reading.values else text


def sectioned(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n{text}" if title else text for title, text in sections.items() if text) + "\n"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _latest(lines: list[str], prefix: str = "") -> str:
    more, kept = len(lines) - MAX_LISTED, [prefix + line for line in lines[-MAX_LISTED:]]
    return bullets([f"({more:,} earlier ones are left out)", *kept] if more > 0 else kept)


def fenced(text: str) -> str:
    """Text that cannot break out of its block."""
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}\n{text.rstrip(chr(10))}\n{fence}"
