"""A YAML 1.2 reader for one document, which keeps positions and refuses whatever it cannot read exactly.

A few things that YAML forbids are read, because people type them and they have only one meaning: `: ` inside a
plain value, a bare `${...}` or a lone `-` inside brackets, and brackets that go on without indentation.
"""

from __future__ import annotations

from .document import load, load_any_size, parse, parse_typed
from .nodes import NULLS, Mapping, Node, Scalar, Sequence
from .source import YamlError, normalize, position

__all__ = [
    "NULLS",
    "Mapping",
    "Node",
    "Scalar",
    "Sequence",
    "YamlError",
    "load",
    "load_any_size",
    "normalize",
    "parse",
    "parse_typed",
    "position",
]
