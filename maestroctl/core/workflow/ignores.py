"""`# maestro: ignore[rule]` silences that rule's warning on its line.

No comment can stand inside text that runs over several lines, so one on the text's first or last line covers it all.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Iterable

from maestroctl.core.workflow.findings import Findings, Source, Span
from maestroctl.core.workflow.lint import RULES
from maestroctl.syntax import yaml

_COMMENT = re.compile(r"(?<!\S)#[ \t]*maestro:[ \t]*ignore\b[ \t]*(?:\[([^\]\n]*)\])?")


def obey(trees: Iterable[tuple[Source, yaml.Node]], findings: Findings) -> None:
    for source, tree in trees:
        comments = list(_COMMENT.finditer(source.text))
        texts = _texts(tree) if comments else []
        for comment in comments:
            lines = _covered(source, texts, comment.start())
            for rule in map(str.strip, (comment[1] or "").split(",")) if lines else ():
                if rule in RULES:
                    findings.silence(source.file, lines, rule)
                else:
                    fault = f"there is no rule `{rule}`{findings.suggestion(rule, RULES)}"
                    message = fault if rule else "name the rule to silence, as in `# maestro: ignore[unused-input]`"
                    findings.warning(Span(source, *comment.span()), "bad-ignore", message)


def _texts(tree: yaml.Node) -> list[tuple[int, int]]:
    """Where each scalar starts and ends, in order."""
    nodes, seen = [tree], set()
    for node in nodes:
        if not isinstance(node, yaml.Scalar) and node not in seen:
            seen.add(node)
            nodes += [*node.keys.values(), *node.values.values()] if isinstance(node, yaml.Mapping) else []
            nodes += node.items if isinstance(node, yaml.Sequence) else []
    return sorted({(node.start, node.end) for node in nodes if isinstance(node, yaml.Scalar)})


def _covered(source: Source, texts: list[tuple[int, int]], at: int) -> range:
    """The lines that a comment here speaks for. None, if it is only part of some text."""
    line = source.position(at)[0]
    index = bisect_right(texts, (at, len(source.text)))
    start, end = texts[index - 1] if index else (at, at)
    first, last = source.position(start)[0], source.position(end)[0]
    if at < end:
        in_a_header = first == line and source.text[start] in "|>"
        return range(first, last + 1) if in_a_header else range(0)
    return range(first if last == line else line, line + 1)
