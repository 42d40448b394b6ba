"""Run one of the squad's commands: `main.py NAME`, or `main.py step NODE` for those that its workflow calls."""

import sys

from maestroctl import api

if sys.argv[1] == "step":
    from squad import steps

    api.reply(steps.step(sys.argv[2], api.parameters()["slug"]))
else:
    from squad import handlers

    handlers.COMMANDS[sys.argv[1]](api.parameters())
