"""Run one of the pack's commands:  main.py MODULE FUNCTION, with the function's arguments as JSON on stdin."""

import json
import sys
from importlib import import_module

from maestroctl import api
from sdlc.feature import Feature


def main(module: str, function: str) -> None:
    given = {"for_" if name == "for" else name: value for name, value in api.parameters().items()}
    if "feature" in given:
        given["feature"] = Feature(given["feature"])
    if "config" in given:
        given["config"] = _section(given["config"])
    api.reply(getattr(import_module(f"sdlc.handlers.{module}"), function)(**given))


def _section(text: str) -> api.Json:
    """Read a section of the config. It may be any value, so that a wrong one is reported as a fault of the config."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise api.Usage("bad_json", f"--config cannot be read as JSON: {error}", "Give a value, in JSON.") from None


if __name__ == "__main__":
    main(*sys.argv[1:])
