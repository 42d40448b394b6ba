"""The pack that `pack new` writes: one command in plain shell, a workflow that calls it, and that workflow's test."""

from __future__ import annotations

_FILES = {
    "pack.yaml": """\
name: "NAME"
version: 0.1.0
description: Counts the files that git has not committed.
commands:
  count:
    description: Count the files that git has not committed.
    run: [sh, commands/count.sh]
    public: true
""",
    "commands/count.sh": """\
#!/bin/sh
# A command reads its parameters as one JSON object on stdin, and prints one JSON object. This one has no parameters.
count=$(git -C "$MAESTRO_ROOT" status --porcelain | wc -l)
printf '{"count": %d}\\n' $((count))
""",
    "workflows/NAME.yaml": """\
name: "NAME"
description: Counts the files that git has not committed, and says so.
nodes:
  - id: count
    type: script
    run: [maestroctl, "NAME", count]
    outputs: [count]
    routes:
      - {when: "${steps.count.outputs.count} == 0", to: end}
      - {to: report}
  - id: report
    type: script
    run: [echo, "Files to commit: ${steps.count.outputs.count}"]
""",
    "workflows/NAME.test.yaml": """\
workflow: NAME.yaml
cases:
  - name: with nothing to commit, there is no report
    answers: {count: {outputs: {count: 0}}}
    expect: {status: done, path: [count]}
  - name: files to commit are reported
    answers: {count: {outputs: {count: 2}}}
    expect: {status: done, path: [count, report]}
""",
    "README.md": """\
# NAME

A pack for Maestro. Test it here with `maestroctl test workflows`. In a project, add it and run its workflow:

```sh
maestroctl pack add URL_OR_FOLDER
maestroctl run NAME --slug first
```

A pack may also have `skills/`, `roles/`, `schemas/` and `docs/`.
""",
}


def files(name: str) -> dict[str, bytes]:
    return {path.replace("NAME", name): text.replace("NAME", name).encode() for path, text in _FILES.items()}
