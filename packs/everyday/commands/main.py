"""Run one of the pack's commands:  main.py MODULE FUNCTION, with the function's arguments as JSON on stdin."""

import sys
from importlib import import_module

from maestroctl import api

if __name__ == "__main__":
    module, function = sys.argv[1:]
    api.reply(getattr(import_module(f"everyday.{module}"), function)(**api.parameters()))
