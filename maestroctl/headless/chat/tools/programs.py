"""`exec`, and how any tool runs a program."""

from __future__ import annotations

from typing import Callable, Sequence

from maestroctl.headless.chat.arguments import number, schema, text
from maestroctl.headless.chat.tool import DANGEROUS, Excerpt, Need, Tool, ToolError
from maestroctl.headless.driver import keys
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.syntax import without_escapes
from maestroctl.system.processes.tree import Exit, Overdue

USUAL_SECONDS, MOST_SECONDS = 300, 3600


def run(job: Job, argv: Sequence[str], cwd: str, take: Callable[[str], None], seconds: int = USUAL_SECONDS) -> Exit:
    """Run a program, with no secret in its environment. Raises ToolError if it takes too long."""
    try:
        with job.processes.part_for(seconds) as part:
            return part.run(argv, cwd, "", take, keys.environment_for_tools())
    except Overdue:
        raise ToolError(f"it timed out after {seconds} s, and was ended") from None


def _exec(job: Job, given: dict[str, Json]) -> str:
    output, seconds = Excerpt(), min(given.get("timeout", USUAL_SECONDS), MOST_SECONDS)
    argv = ["sh", "-c", 'exec sh -c -- "$1" 2>&1', "sh", given["command"]]
    try:
        code = run(job, argv, job.cwd, lambda line: output.add(without_escapes(line)), seconds).code
    except ToolError as error:
        raise ToolError(f"{error}. Its output until then:\n{output}") from None
    return f"Exit code {code}\n{output}"


EXEC = Tool(
    "exec",
    "Run a command with POSIX sh in the working folder, with no stdin. What it leaves running is ended when it exits.",
    schema(
        "command",
        command=text("The shell command."),
        timeout=number(f"Seconds before it is ended: {USUAL_SECONDS} unless given, {MOST_SECONDS} at most."),
    ),
    DANGEROUS,
    _exec,
    lambda job, given: Need("exec", f"run a command in {job.cwd}", given["command"], is_brief=True),
)
