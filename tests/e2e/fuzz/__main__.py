"""The long mode: `python3 tests/e2e/fuzz [TARGET...] [--seconds N] [--keep FOLDER]`. It needs atheris and pytest.

Each target has two searches, one process at a time. In the first, atheris follows coverage. The second repeats pieces
of what the first has found, and looks for time that grows faster than the text.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[1:1] = [str(HERE.parents[1] / "support"), str(HERE.parents[1]), str(HERE.parents[2])]

from fuzzing import NAMES, pumped, text_of  # noqa: E402

SHARES = {"coverage": 0.75, "growth": 0.25}  # of a target's seconds
PATIENCE = 5  # CPU seconds for one input
KEPT = 200
REPEATS, FACTOR = 1000, 8


class Search:
    """Counts the verdicts, and keeps the first inputs that fail at each line."""

    def __init__(self, name, kind, seconds, folder):
        self.title = f"{name}, {kind}"
        self.seconds = seconds
        self.corpus, self.faults = folder / name / "corpus", folder / name / "faults"
        self.corpus.mkdir(parents=True, exist_ok=True)
        self.faults.mkdir(exist_ok=True)
        self.verdicts = Counter()
        self.failures = Counter()
        signal.signal(signal.SIGVTALRM, _hang)

    def judge(self, check, data):
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
        try:
            self.verdicts[check(data)] += 1
        except Exception as error:
            self.verdicts["failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self.keep(f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}", data)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if sum(os.times()[:4]) > self.seconds:
            self.end()

    def keep(self, fault, data):
        self.failures[fault] += 1
        if self.failures[fault] <= KEPT:
            (self.faults / f"{fault}-{self.failures[fault]}").write_bytes(data)

    def end(self):
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(self.verdicts.items()))
        lines = [f"{self.title}: {sum(self.verdicts.values()):,} inputs ({counts})"]
        lines += [f"{count:,} like {self.faults / fault}-1" for fault, count in self.failures.items()]
        print(*lines, sep="\n  ", flush=True)
        os._exit(bool(self.failures))  # libFuzzer can stop by the wall clock, but not by CPU time


def _hang(*_):
    raise TimeoutError


def follow_coverage(name, search):
    import atheris

    with atheris.instrument_imports(include=["maestroctl"]):
        target = import_module(f"{name}_target").TARGET
    if target.lacks:
        print(f"{name}: nothing is compared, since {target.lacks} is not installed")
    for number, seed in enumerate(target.seeds()):
        (search.corpus / f"seed-{number}").write_bytes(seed.encode())
    words = search.corpus.with_name("words")
    words.write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in target.words)
    )
    longest = max(300, *(len(seed) + 100 for seed in target.seeds()))
    flags = [f"-dict={words}", f"-max_len={longest}", "-len_control=0", "-mutate_depth=2"]
    atheris.Setup([name, *flags, str(search.corpus)], lambda data: search.judge(target.check, data))
    atheris.Fuzz()


def look_for_growth(name, search):
    target = import_module(f"{name}_target").TARGET
    found = [text_of(file.read_bytes()) for file in search.corpus.iterdir()]
    rng = random.Random()

    def seconds(text):
        start = time.thread_time()
        target.read(text)
        return time.thread_time() - start

    def check(_):
        # Linear time grows by FACTOR, and quadratic time by its square. A pause does not come three times.
        if all((long := seconds(large)) > 0.01 and long > 3 * FACTOR * seconds(small) for _ in range(3)):
            search.keep("slow", large.encode())
        return "timed"

    while True:
        make = pumped(rng, rng.choice([target.seeds(), found or target.seeds()]), target.words)
        small, large = make(REPEATS), make(REPEATS * FACTOR)
        search.judge(check, large.encode())


def main():
    parser = argparse.ArgumentParser(prog="python3 tests/e2e/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--seconds", type=float, default=240, help="of CPU time for each target")
    parser.add_argument("--keep", type=Path, help="the folder for inputs and logs; a later run goes on from it")
    parser.add_argument("--search", choices=SHARES, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.targets) - set(NAMES):
        parser.error(f"there is no target {min(unknown)}")
    folder = given.keep or Path(tempfile.mkdtemp(prefix="maestro-fuzz-"))
    if given.search:
        search = Search(given.targets[0], given.search, given.seconds * SHARES[given.search], folder)
        return (follow_coverage if given.search == "coverage" else look_for_growth)(given.targets[0], search)
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Inputs and logs are in {folder}", flush=True)
    failed = False
    for name in given.targets or NAMES:
        for kind in SHARES:
            argv = [sys.executable, HERE, name, f"--search={kind}", f"--seconds={given.seconds}", f"--keep={folder}"]
            with open(folder / f"{name}-{kind}.log", "wb") as log:
                if subprocess.run(argv, stderr=log).returncode:
                    failed = True
                    print(f"{name}, {kind}: FAILED; its log is {log.name}", flush=True)
    return int(failed)


sys.exit(main())
