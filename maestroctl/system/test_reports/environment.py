"""The variables that make a command's runners report. Each adds to what the user has set."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import Mapping

from maestroctl.system import files

SCRATCH = "MAESTRO_TEST_RESULTS"
# The hooks are not copied to the scratch folder: Node would refuse to start under a server that outlives that folder.
HOOKS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "hooks")
_MAVEN_LOG = "-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.{}=info"  # prevails over --quiet
_TOX_SECTIONS = ("testenv", "env_run_base", "tool.tox.env_run_base")


def variables(scratch: str, env: Mapping[str, str]) -> dict[str, str]:
    """Prepare the folder `scratch` for one run of a command, and give what to set in `env`, its whole environment."""
    scratch = os.path.abspath(scratch)
    # tox keeps variables from its commands, and must go on keeping the user's own.
    passed_on = ",".join([SCRATCH, *(name for name in ("PYTHONPATH", "PYTEST_ADDOPTS") if not env.get(name))])
    additions = {  # what goes before the user's value, and what joins the two
        "PYTHONPATH": (HOOKS, os.pathsep),
        "PYTEST_ADDOPTS": ("-o verbosity_test_cases=1", " "),  # for a pytest that the hook does not reach
        "TOX_OVERRIDE": (";".join(f"{section}.pass_env+={passed_on}" for section in _TOX_SECTIONS), ";"),
        "NODE_OPTIONS": (f"--require {json.dumps(os.path.join(HOOKS, 'node.cjs'), ensure_ascii=False)}", " "),
        "GOFLAGS": ("-test.v=true", " "),  # unlike -v, it means nothing to `go build` and `go run`
        "MAVEN_OPTS": (" ".join(map(_MAVEN_LOG.format, ("surefire", "failsafe"))), " "),
    }
    _prepare(scratch, additions)
    own = {**env, "GOFLAGS": env.get("GOFLAGS") or _saved_go_flags(env)}
    return {
        SCRATCH: scratch,
        **{name: _joined(ours, joint, own.get(name)) for name, (ours, joint) in additions.items()},
    }


def without_additions(env: Mapping[str, str]) -> dict[str, str]:
    """An environment as it was before `variables` added to it, if that did."""
    own = dict(env)
    additions = files.read_object(os.path.join(env[SCRATCH], "additions.json")) if env.get(SCRATCH) else {}
    for name, (ours, joint) in additions.items():
        if own.get(name) == ours:
            del own[name]
        elif name in own:
            own[name] = own[name].replace(ours + joint, "", 1)
    return own


def _joined(ours: str, joint: str, own: str | None) -> str:
    if not own:
        return ours
    return own if ours in own else ours + joint + own  # it has them if the engine runs within such a command


def started(scratch: str) -> int:
    """When the command began, in nanoseconds by the file system's clock. Every older file has an earlier time."""
    return os.stat(os.path.join(scratch, "additions.json")).st_mtime_ns


def private_reports(scratch: str) -> list[str]:
    """The files that the command has written into the scratch folder, which no other build knows of."""
    return [str(path) for pattern in ("*.xml", "*.tap") for path in Path(scratch).absolute().glob(pattern)]


def _prepare(scratch: str, additions: Mapping[str, tuple[str, str]]) -> None:
    for path in private_reports(scratch):
        os.unlink(path)
    for folder in (os.path.join(scratch, name) for name in ("journals", "bin")):
        shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(folder)
    stand_in = Path(HOOKS, "node.sh").read_text("utf-8").replace("HOOK", shlex.quote(additions["NODE_OPTIONS"][0]))
    Path(scratch, "bin", "node").write_bytes(os.fsencode(stand_in))
    Path(scratch, "bin", "node").chmod(0o755)
    with open(path := os.path.join(scratch, "additions.json"), "w", encoding="utf-8") as file:
        json.dump(additions, file)
    before = started(scratch)
    while started(scratch) == before:  # that clock moves in ticks of some milliseconds
        time.sleep(0.001)
        os.utime(path)


def _saved_go_flags(env: Mapping[str, str]) -> str:
    """What `go env -w GOFLAGS=...` saved, which the variable would hide."""
    home = env.get("HOME", "")
    settings = env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    if sys.platform == "darwin":
        settings = f"{home}/Library/Application Support"
    try:
        with open(env.get("GOENV") or f"{settings}/go/env", encoding="utf-8", errors="surrogateescape") as file:
            return str(["", *re.findall(r"^GOFLAGS=(.*)", file.read(), re.MULTILINE)][-1])
    except OSError:
        return ""
