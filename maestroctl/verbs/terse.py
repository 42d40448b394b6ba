"""A reply under `--terse`: only what a lead agent acts on, since it pays for every byte that it reads."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.record import Json

_OF_ANY = ("ran", "workflow", "status", "cursors", "shows")  # a gate's prompt has what it shows
_IN_THE_PROMPT = ("skill", "isolate", "cwd", "outputs", "artifacts", "prompt_file")


def shortened(reply: dict[str, Json], batch_command: str) -> dict[str, Json]:
    """A wave has one `reply`, the `batch_command`, in place of one for each worker."""
    short = _without(reply, *_OF_ANY)
    if reply["action"] in ("run_agent", "run_lead"):
        short = _worker(short)
        short["reply"] = _by_claim_alone(reply["reply"])
    if "agents" in reply:
        short["agents"] = [_without(_worker(agent), "action", "reply") for agent in reply["agents"]]
        short["reply"] = batch_command
    for key in ("options", "questions"):
        if key in reply:
            short[key] = [_without(entry) for entry in reply[key]]
    if "batch" in reply:
        short["batch"] = [entry for entry in reply["batch"] if entry["error"]]
    return _without(short)


def _by_claim_alone(command: str) -> str:
    """A step's path is long, and the lead must type it."""
    return command[: command.index(" --step ", command.index(" --terse"))] + command[command.rindex(" --claim ") :]


def _worker(action: dict[str, Json]) -> dict[str, Json]:
    return _without(action, *_IN_THE_PROMPT, *(["label"] if "say" in action else []))


def _without(fields: dict[str, Json], *names: str) -> dict[str, Json]:
    """The other fields, less those that hold nothing."""
    return {name: value for name, value in fields.items() if name not in names and value not in (None, "", [], {})}
