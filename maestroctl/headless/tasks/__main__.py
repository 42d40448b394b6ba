"""A task's process:  python3 path/to/tasks ROOT ID DESCRIPTOR"""

import os
import sys

if __name__ == "__main__":
    sys.path[0] = os.path.abspath(f"{__file__}/../../../..")
    from maestroctl.headless.tasks.process import main

    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    os._exit(0)
