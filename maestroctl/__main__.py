"""The entry point: `maestroctl`, `python3 -m maestroctl`, and `python3 path/to/maestroctl` from any folder."""

import gc
import os
import sys


def run() -> None:
    """A call is over in milliseconds. Collecting garbage and tearing down modules would add a fifth to that."""
    gc.set_threshold(500_000)
    from maestroctl.cli.main import main

    os._exit(main(sys.argv[1:]))


if __name__ == "__main__":
    if not __package__:
        sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    run()
