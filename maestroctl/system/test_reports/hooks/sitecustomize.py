"""Start `_maestro_watcher`, and step aside. Every Python process of the command runs this, whatever its version."""

import os
import sys

folder = os.path.dirname(__file__)
sys.path[:] = [each for each in sys.path if each != folder]

if sys.hexversion >= 0x03070000:
    with open(os.path.join(folder, "_maestro_watcher.py"), "rb") as file:
        # Code with such a name is left out of the project's coverage.
        exec(compile(file.read(), "<maestro>", "exec"), {"__name__": "_maestro_watcher", "FOLDER": folder})

this = sys.modules.pop(__name__)
try:
    __import__(__name__)  # the one that this hides
except ImportError as fault:
    if __name__ not in str(fault):
        raise
finally:
    sys.modules.setdefault(__name__, this)
