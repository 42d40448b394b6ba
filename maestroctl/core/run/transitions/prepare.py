"""Fill in the values that an attempt cannot do without. Each function raises Unusable if one is missing."""

from __future__ import annotations

import posixpath

from maestroctl import Deferred
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import Command, Frozen
from maestroctl.core.workflow.model import Check, Script
from maestroctl.syntax import template
from maestroctl.syntax.template import Unusable, render_strictly, render_text
from maestroctl.syntax.values import as_text, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow import commands
    from maestroctl.core.workflow.model import Agent, Artifact, Knowledge, Poll
else:
    commands = Deferred("core.workflow.commands")


def paths(templates: list[str], values: Values, files: Files, what: str) -> list[str]:
    """Paths from the root. A reference to a list stands for each of its items."""
    found = []
    for text in templates:
        listed = template.render_value(text, values)
        if isinstance(listed, list):
            texts = [as_text(item) for item in listed]
            if not all(texts) or "\0" in "".join(texts):
                raise Unusable(f"{what} needs {text} to be a list of paths, not {show(listed)}")
        else:
            texts = [render_strictly(text, values, what, filled=True, path=True)]
        for path in filter(None, texts):
            tidied = files.tidy(_in_the_worktree(path, values))
            if tidied is None:
                raise Unusable(f"{what} must be inside the project, and {show(path, 200)} is not")
            found.append(tidied)
    return list(dict.fromkeys(found))


def artifacts(t: Transition, location: StepLocation, declared: list[Artifact]) -> list[str]:
    return paths([each.path for each in declared], Values.at(t.state, location), t.files, "the artifact")


def _in_the_worktree(path: str, values: Values) -> str:
    """`.maestro/` is always the root's."""
    is_the_roots = values.folder is None or posixpath.normpath(path).split("/")[0] in ("", ".maestro")
    return path if is_the_roots else f"{values.folder}/{path}"


def settings(state: State, location: StepLocation, node: Agent) -> dict[str, str]:
    """The role, skill, model, effort and runtime, where there is one."""
    found = {"skill": render_strictly(node.skill or "", Values(state, location.sequence), "the skill")}
    for key in ("agent", "effort", "model"):
        text, sequence = location.setting(key)
        values = Values(state, sequence)
        strict = key == "model"
        found[key] = render_strictly(text or "", values, "the model") if strict else render_text(text or "", values)
    found["runtime"] = node.runtime or ""
    models = location.sequence.flow.models
    model = found["model"] or models.default or ""
    found["model"] = models.aliases.get(model, model)
    return {key: text for key, text in found.items() if text}


def pack(t: Transition, location: StepLocation, wanted: Knowledge, role: str) -> str:
    """The name of the story's pack. It is frozen when first asked for, so a reviewer sees what the coder saw."""
    from hashlib import sha256

    story = render_text(wanted.text, Values.at(t.state, location, recall=True)).strip()
    level = wanted.level or ("architecture" if "architect" in role.lower() else None)
    name = "pack-" + sha256(f"{level}\n{story}".encode()).hexdigest()[:16]
    if name not in t.state.frozen:
        t.state.frozen[name] = Frozen(texts={"pack": t.files.knowledge_pack(story, level)})
    return name


def command(state: State, location: StepLocation, source: Script | Check | Poll) -> Command:
    values, env = Values.at(state, location), {}
    given = render_strictly(getattr(source, "cwd", None) or "", values, "`cwd`", filled=True, path=True)
    cwd = _in_the_worktree(given, values) if given else values.folder
    values.look_from(cwd, judging=location.path if isinstance(source, Check) else None)
    if not isinstance(source, Check):
        for name, text in source.env.items():
            env[name] = render_strictly(text, values, f"the variable {name}", filled=True)
    words = ["sh", "-c", source.run] if isinstance(source.run, str) else source.run
    # With no program or no command text, nothing would run, and that would count as a success.
    vital = (words[0], commands.shell_text(source.run))
    argv = [_argument(word, values, word in vital) for word in words]
    written = [*words, getattr(source, "cwd", None) or "", *getattr(source, "env", {}).values()]
    _refuse_stand_ins(state, "\0".join(written), "\0".join([*argv, given, *env.values()]))
    once = isinstance(source, Script) and source.once
    prepared = Command(argv=argv, timeout=source.timeout, env=env, cwd=cwd, stdin=source.stdin, once=once)
    if isinstance(source, (Script, Check)) and source.exclusive is not None:
        prepared.exclusive = render_strictly(source.exclusive, values, "`exclusive`", filled=True)
    if source.stdin is not None:
        from maestroctl.core.run import stdin

        text = stdin.text_for(state, location, prepared)
        if argv[0] != "maestroctl":  # which reads reports there, and itself refuses to run a redacted command
            _refuse_stand_ins(state, as_text(source.stdin), text)
    return prepared


def _refuse_stand_ins(state: State, written: str, filled_in: str) -> None:
    """A command that is given a redacted value would work on the wrong thing, and might well succeed."""
    for stand_in, name in sorted(state.stand_ins.items()):
        if filled_in.count(stand_in) > written.count(stand_in):
            raise Unusable(
                f"the command would get {stand_in} in place of a value, which was redacted as a secret of {name}. "
                f"Have the script read ${name} itself. If that is no secret, set MAESTRO_NOT_SECRET={name}, "
                "and `reset` to the step that gave the value"
            )


def _argument(word: str, values: Values, vital: bool) -> str:
    parts = template.parse(word)
    if not vital and template.only_reference(parts) and template.evaluate(parts, values) is None:
        return ""
    return render_strictly(word, values, "the command", filled=vital, path=True)
