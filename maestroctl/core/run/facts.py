"""What the core may ask about the world. It never looks for itself."""

from __future__ import annotations

import posixpath

from maestroctl.core.run.state import WORKTREES, Command, Worktree
from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

    from maestroctl.core.run.actions import Section
    from maestroctl.core.run.state import Attempt, Question
    from maestroctl.record import Json

# What a path can be instead of a hash.
MISSING = "missing"
BLANK = "blank"
EMPTY = "an empty folder"
OUTSIDE = "outside the project"
NOT_A_FILE = "not a regular file"
NOT_A_FOLDER = "not a folder"
UNREADABLE = "unreadable"
UNWRITABLE = "unwritable"
UNHASHED = "not hashed"  # by the classic engine. No file is ever seen so, and so each one differs from it

LACKS_SETUP = "\nlacks setup"


def is_hash(sight: str) -> bool:
    return sight.startswith("sha256:")


def is_there(sight: str) -> bool:
    """Whether it can be approved."""
    return is_hash(sight) or sight == BLANK


def writing(path: str) -> str:
    """The key under which it is noted that a file cannot be written. No tidy path has this form."""
    return f"./{path}"


class Files:
    """Answers from `seen`, which an event carries, so that history can be replayed without the files.

    The subclass that looks at the disk fills `seen` as it is asked. Of the two questions that are asked about many
    files, `is_gone` and `differs`, it records only the surprises.
    """

    def __init__(
        self, seen: dict[str, str] | None = None, texts: dict[str, str] | None = None, told: Iterable[str] = ()
    ) -> None:
        self.seen = dict(seen or {})
        self.texts = dict(texts or {})
        self.told = iter(told)
        self.answers: list[str] = []
        self.to_write: dict[str, str] = {}
        self.before_writing: dict[str, str] = {}

    # What no file's hash can tell. Each of these raises Unusable.

    def check_artifact(self, path: str, schema: Json) -> None:
        """Have a file's contents checked against a schema."""
        self._consult("artifact", path, schema)

    def knowledge_pack(self, story: str, level: str | None) -> str:
        """What the knowledge graph has to say about a story."""
        return self._consult("knowledge", story, level)

    def edits_to_tests(self, run: str, command: Command, since: str | None) -> str:
        """The `tree` of the command's folder, and what has `changed` since another, as the JSON of a `Tested`."""
        return self._consult("tests", run, command, since)

    def make_worktree(self, slug: str, name: str, row: Worktree, commits: list[str]) -> bool:
        """Have the worktree exist with these commits in it, and fill in its row. Returns whether it lacks its `setup`.

        The answer is `BASE COMMIT FOLDER`. A new one's has a second line, `BRANCH FOUND_AT`. LACKS_SETUP may end it.
        """
        answer, lacks_setup, _ = self._consult("worktree", slug, name, row, commits).partition(LACKS_SETUP)
        answer, _, of_the_branch = answer.partition("\n")
        row.base, row.commit, folder = answer.split(" ", 2)
        row.path = posixpath.normpath(f"{WORKTREES}/{slug}/{name}/{folder}")
        if of_the_branch:
            row.branch, found_at = of_the_branch.split(" ")
            row.found_at = None if row.found_at is None else found_at
        return bool(lacks_setup)

    def worktree_head(self, slug: str, name: str, row: Worktree) -> str:
        """The commit that the work has left the worktree at."""
        return self._consult("commit", slug, name, row)

    def setup_command(self, slug: str, name: str, row: Worktree) -> Command:
        """The worktree's `setup`, which is about to be served. The answer is `TIMEOUT COMMAND`."""
        timeout, _, text = self._consult("setup", slug, name, row).partition(" ")
        return Command(
            argv=["sh", "-c", text], timeout=float(timeout) if "." in timeout else int(timeout), cwd=row.path
        )

    def accept_setup(self, slug: str, name: str, row: Worktree, command: Command | None) -> None:
        """Have it noted that the worktree's `setup` has passed."""
        self._consult("set up", slug, name, row, command)

    def set_aside(self, slug: str, rows: dict[str, Worktree]) -> None:
        """Have these worktrees put out of the way, with their work kept."""
        self._consult("set aside", slug, rows)

    def _consult(self, topic: str, *details: Any) -> str:
        """Get an answer, and record it with a leading `=`, or the refusal with a `!`."""
        try:
            self.answers.append("=" + self.answer(topic, *details))
        except Unusable as fault:
            self.answers.append(f"!{fault}")
            raise
        except OSError as error:  # it fails the step that asked, and not the call, which may bring a result
            self.answers.append(f"!the {topic} cannot be had: {error}")
            raise Unusable(self.answers[-1][1:]) from None
        return self.answers[-1][1:]

    def answer(self, topic: str, *details: Any) -> str:
        """The next answer on record. The subclass that can ask the features overrides this."""
        recorded = next(self.told, f"!nothing is on record about the {topic}")
        if recorded.startswith("!"):
            raise Unusable(recorded[1:])
        return recorded[1:]

    def read(self, path: str) -> str | None:
        """A file's text. None unless it is UTF-8, and of at most 1 MB."""
        return self.texts.get(path)

    def write(self, path: str, text: str) -> None:
        """Ask for a file to be written if the event is accepted. From here on it is seen as it will be."""
        from hashlib import sha256

        self.before_writing.setdefault(path, self.look(path))
        self.to_write[path], self.seen[path] = text, "sha256:" + sha256(text.encode()).hexdigest()

    def forget_writes(self) -> None:
        self.seen.update(self.before_writing)
        self.to_write, self.before_writing = {}, {}

    def is_placeholder(self, step: str, output: str) -> bool:
        """Whether a workflow test has made this output up, so that no schema applies to it."""
        return False

    def can_write(self, path: str) -> bool:
        return writing(path) not in self.seen

    def look(self, path: str) -> str:
        """The hash of a file, or of a folder if the path ends in /, or else what is wrong with it."""
        return self.seen.get(path, MISSING)

    def is_gone(self, path: str) -> bool:
        return path in self.seen and not is_hash(self.seen[path])

    def differs(self, path: str, expected: str) -> bool:
        """A hash of the same text with other line ends is a key of `seen` too, and leads to the present one."""
        sight = self.seen.get(path, expected)
        return sight != expected and not (is_hash(expected) and self.seen.get(expected) == sight)

    def relative(self, path: str) -> str:
        """An absolute path as one from the root. It begins with .. if it lies outside."""
        return self.seen.get(path, "..")

    def tidy(self, path: str) -> str | None:
        """The path as a ledger stores it, or None if it leaves the root."""
        tidied = posixpath.normpath(self.relative(path) if path.startswith("/") else path)
        return None if tidied.split("/")[0] == ".." else tidied + ("/" if path.endswith("/") else "")


class Facts:
    """What serving an action needs beside the state."""

    def __init__(self, files: Files) -> None:
        self.files = files

    def absolute(self, path: str) -> str:
        """A path from the root, for someone who works elsewhere."""
        return path

    def skill_file(self, name: str) -> str | None:
        """A skill's path from the root, if the project has it."""
        return None

    def log_tail(self, claim: str) -> str:
        """The end of a script's output, where this machine has it."""
        return ""

    def differences(self, asked: Attempt | Question) -> list[Section]:
        """What a gate shows of the code and of approved files, where this machine has them."""
        return []

    def command(self, verb: str, *arguments: str) -> str:
        """A command line for this run."""
        return " ".join(("maestroctl", verb, *arguments))

    def tool(self, *words: str) -> str:
        """A command line that is about no run."""
        return " ".join(("maestroctl", *words))
