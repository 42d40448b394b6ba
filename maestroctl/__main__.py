"""`python3 -m maestroctl`, and `python3 path/to/maestroctl` from any folder."""

import os
import sys

if not __package__:
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from maestroctl.cli.main import run

run()
