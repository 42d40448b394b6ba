"""Run the command of the staged pack that the first argument names."""

import sys

from maestroctl import api
from staged import handlers

api.reply({"ok": True, **handlers.COMMANDS[sys.argv[1]](**api.parameters())})
