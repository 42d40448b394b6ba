"""Write ledgers as the classic engine does."""

import json
import re
from hashlib import sha256

AT = "2026-12-31T00:53:52Z"


def block(value, indent=""):
    """Block YAML, with outputs and lists of names in flow style."""
    lines = []
    for key, item in value.items():
        name = f"{indent}{key if re.fullmatch(r'[a-z][a-z0-9_/]*', key) else json.dumps(key)}:"
        if isinstance(item, dict) and item and key not in ("outputs", "inputs", "pending_ask"):
            lines.append(f"{name}\n{block(item, indent + '  ')}")
        elif isinstance(item, list) and item and isinstance(item[0], dict):
            lines += [f"{name}\n", *(f"{indent}  - {block(row, indent + '    ').lstrip()}" for row in item)]
        else:
            lines.append(f"{name} {json.dumps(item, ensure_ascii=False)}\n")
    return "".join(lines)


def step(status="done", visits=1, attempts=0, outputs=None, **more):
    return {"status": status, "attempts": attempts, "visits": visits, "outputs": outputs or {}, **more}


def chosen(option, **more):
    return step(outputs={"choice": option}, **more)


def answer(path, option, text=None, **more):
    return {"step": path, "option": option, **({"input": text} if text else {}), "at": AT, **more}


def digest(repo, file):
    return sha256((repo.root / file).read_bytes()).hexdigest()


def document(repo, steps, cursors=(), gates=(), status="running", inputs=None, frames=None, run=None, **more):
    """Of a run `s` of `w.yaml`, as that file is now. `frames` maps a path to its file."""
    return {
        "version": 1,
        "slug": "s",
        "workflow": {"file": "w.yaml", "sha256": digest(repo, "w.yaml")},
        "frames": {
            path: {"workflow": file, "sha256": digest(repo, file), "inputs": {"slug": "s"}}
            for path, file in (frames or {}).items()
        },
        "notes": [],
        "created_at": AT,
        "updated_at": AT,
        "inputs": {"slug": "s", **(inputs or {})},
        **more,
        "run": {"status": status, "cursors": list(cursors), **(run or {})},
        "steps": steps,
        "gates": list(gates),
    }


def save(repo, ledger):
    repo.write(".maestro/runs/s/state.yaml", block(ledger).encode())


def begun(repo, workflow, *args, **fields):
    repo.write("w.yaml", workflow)
    save(repo, document(repo, *args, **fields))


def kinds(account):
    return [caveat["kind"] for caveat in account["caveats"]]
