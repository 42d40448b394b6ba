"""`builder.html`, assembled from the modules in `frontends/web/page/`.

The modules keep to a small part of JavaScript's syntax for modules, which is all that this reads:

    import { a, b } from "./other.js";
    export function a() {}      also `export async function`, `export class` and `export const`
"""

from __future__ import annotations

import json
import os
import re
from base64 import b64encode
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from maestroctl.system.project import assets

SOURCES = Path(__file__).parents[2] / "frontends/web/page"
_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function\*?|class|const) (\w+))", re.MULTILINE)


class Page(NamedTuple):
    html: str
    policy: str  # the page carries it too, so that it also holds from a file


def assemble(entry: Path = SOURCES / "app" / "main.js") -> Page:
    """Build the page as one file. Its policy lets only its own script and style run, and no text become markup."""
    base = SOURCES / "app"
    sheets = sorted(SOURCES.rglob("*.css"), key=lambda file: (file.parent != base, file))
    style, script = "".join(file.read_text("utf-8") for file in sheets), _script(entry)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    schema = json.loads(Path(assets.shipped("schemas", "workflow.schema.json")).read_bytes())
    parts = {"policy": policy, "style": style, "script": script, "schema": json.dumps(schema).replace("<", "\\u003c")}
    return Page(re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], (base / "frame.html").read_text("utf-8")), policy)


@lru_cache
def _script(entry: Path) -> str:
    """Join the modules. Each becomes a function that is called once, after those that it imports."""
    done: dict[Path, str] = {}

    def add(file: Path, importers: tuple[Path, ...]) -> str:
        assert file not in importers, f"{file} imports itself, through {importers[-1]}"
        name = json.dumps(os.path.relpath(file, SOURCES))

        def imported(line: re.Match[str]) -> str:
            other = Path(os.path.normpath(file.parent / line[2]))
            return f"const {line[1].replace(' as ', ': ')} = {add(other, (*importers, file))};"

        if file not in done:
            text = _IMPORT.sub(imported, file.read_text("utf-8"))
            body, names = _EXPORT.sub(r"\1", text), ", ".join(name for _, name in _EXPORT.findall(text))
            assert not re.search(r"^(import|export)\b|</script|<!--", body, re.MULTILINE | re.IGNORECASE), file
            done[file] = f"modules[{name}] = (() => {{\n{body}return {{ {names} }};\n}})();\n"
        return f"modules[{name}]"

    add(entry, ())
    return "\n".join(['\n"use strict";\nconst modules = {};\n', *done.values()])


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
