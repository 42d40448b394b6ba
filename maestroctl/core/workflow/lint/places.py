"""When a reference is read, and what becomes of a missing value there."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.core.workflow.analysis.dataflow import sole_reference
from maestroctl.core.workflow.lint.subject import Use
from maestroctl.core.workflow.model import Flow, Subworkflow
from maestroctl.syntax import condition, template
from maestroctl.syntax.condition import Test

_VITAL_KEYS = ("artifact", "questions_artifact", "skill", "model", "env", "cwd", "for_each", "isolate", "writes")


class Place(NamedTuple):
    afterwards: bool = False  # it is read once the step has its own result
    recalls: bool = False  # results that a loop has reset are readable
    vital: bool = False  # a missing value fails the step
    prose: bool = False  # a person or a model reads it
    optional: bool = False  # a missing value is provided for
    test: Test | None = None


def place_of(flow: Flow, use: Use) -> Place:
    return _without_defaults(flow, use)._replace(optional=True) if use.has_default else _without_defaults(flow, use)


def _without_defaults(flow: Flow, use: Use) -> Place:
    keys, node = use.phrase.keys, use.node
    alone = sole_reference(use.phrase.text) is not None
    if use.phrase.language == "condition":
        return _in_a_condition(use)
    if isinstance(node, Subworkflow) and keys[0] == "inputs":
        declared = flow.workflows[node.file].inputs.get(keys[1]) if alone and len(keys) == 2 else None
        optional = declared is not None and declared.default is not None
        return Place(recalls=True, vital=bool(declared and declared.required), optional=optional)
    if keys[0] == "stdin" or (keys[0], *keys[2:3]) == ("check", "stdin"):
        return Place(afterwards=keys[0] == "check", vital=alone and len(keys) == (3 if keys[0] == "check" else 1))
    if keys[0] in ("run", "check"):
        is_an_argument = alone and keys[-1] not in ("run", "0")
        return Place(afterwards=keys[0] == "check", vital=not is_an_argument)
    if keys[0] in _VITAL_KEYS or (keys[0], *keys[2:3]) == ("options", "approves"):
        return Place(vital=True)
    return Place(recalls=node is not None and keys[0] in ("instruction", "inputs", "discuss", "knowledge"), prose=True)


def _in_a_condition(use: Use) -> Place:
    for test in condition.parse(use.phrase.text).tests():
        words = [word for side in (test.left, test.right) if side for word in side.items or [side]]
        if any(use.reference in template.references(word.parts) for word in words):
            asks_if_missing = any(word.is_literal and word.value(template.always(None)) in (None, "") for word in words)
            if use.phrase.keys[0] == "auto":  # if it cannot be decided, a person is asked
                return Place(optional=asks_if_missing)
            return Place(afterwards=True, vital=test.sign in condition.ORDERINGS, optional=asks_if_missing, test=test)
    raise AssertionError(f"{use.reference.source} is in no test")
