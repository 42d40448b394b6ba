"""What the core may ask about the world. It never looks for itself."""

from __future__ import annotations

import posixpath

from maestroctl.core.run.state import WORKTREES, Command, Worktree
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    from maestroctl.core.run.actions import Section
    from maestroctl.core.run.state import Attempt, Question, State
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


def sight_of(text: str) -> str:
    """How a file with this text is seen."""
    from hashlib import sha256

    return "sha256:" + sha256(text.encode()).hexdigest()


def is_there(sight: str) -> bool:
    """Whether it can be approved."""
    return is_hash(sight) or sight == BLANK


def writing(path: str) -> str:
    """The key under which it is noted that a file cannot be written. No tidy path has this form."""
    return f"./{path}"


def deciding(path: str) -> str:
    """The key under which it is noted that another run keeps its decisions in a file."""
    return writing(writing(path))


class Files:
    """Answers from `seen`, which an event carries, so that history can be replayed without the files.

    The subclass that looks at the disk fills `seen` as it is asked. Of the two questions that are asked about many
    files, `is_gone` and `differs`, it records only the surprises.
    """

    def __init__(
        self,
        seen: dict[str, str] | None = None,
        texts: dict[str, str] | None = None,
        told: Iterable[str] = (),
        code: dict[str, str] | None = None,
    ) -> None:
        self.seen = dict(seen or {})
        self.texts = dict(texts or {})
        self.told = iter(told)
        self.code = dict(code or {})  # `TREE COMMIT` for each folder, which one event takes only once
        self.answers: list[str] = []
        self._repositories: list[str] = []
        self.to_write: dict[str, str] = {}
        self.before_writing: dict[str, str] = {}

    # The code, as git sees it.

    def tree(self, state: State, folder: str) -> str:
        """The hash of all the code in a folder, or MISSING. Empty where nothing is known, as in a workflow test."""
        return self._take(state, folder).partition(" ")[0]

    def head(self, state: State, folder: str) -> str:
        """The commit that a folder is at, if any."""
        return self._take(state, folder).partition(" ")[2]

    def _take(self, state: State, folder: str) -> str:
        return self.code.get(self._key_of(state, folder), "")

    def _key_of(self, state: State, folder: str) -> str:
        """A file that the event itself writes may be code, so a folder is taken again after each."""
        written = sum(not path.startswith(state.folder + "/") for path in self.to_write)
        return f"{folder} after {written}" if written else folder

    def begin_code(self, state: State, folder: str) -> str:
        """Have a repository's private ignore rules pinned for the run. Returns its commit, if it has one."""
        return self._of_the_code("begin", state, folder)

    def repositories(self) -> list[str]:
        """The folders of the person's checkout: the root, and the repositories under `codebase/`."""
        self._repositories = self._repositories or [".", *self._of_the_code("repositories").splitlines()]
        return self._repositories

    def has_started(self, state: State, claim: str) -> bool:
        """Whether this machine has started a script's attempt."""
        return bool(self._of_the_code("started", state, claim))

    def changes(
        self,
        state: State,
        folder: str,
        trees: list[str],
        heads: list[str] | None = None,
        wanted: Callable[[str, str], bool] | None = None,
        most: int | None = None,
    ) -> dict[str, str] | None:
        """The wanted files that differ between two trees, each with its new blob. None if a tree is not here.

        With the commits that they were taken at, also those that were committed in between.
        """
        if trees[0] == trees[1] and (not heads or heads[0] == heads[1]):
            return {}
        answer = self._of_the_code("changes", state, folder, trees, heads, wanted, most)
        return jsontext.read(answer) if answer else None

    def copies(self, state: State, folder: str, trees: list[str], wanted: Callable[[str], bool]) -> dict[str, str]:
        """Have the wanted files copied from the first tree. Returns each copy's path, empty for a new file."""
        made: dict[str, str] = jsontext.read(self._of_the_code("copies", state, folder, trees, wanted) or "{}")
        return made

    def put_back(self, state: State, folder: str, trees: list[str], wanted: Callable[[str], bool]) -> None:
        """Have the wanted files made as in the first tree, if they are still as in the second."""
        self._of_the_code("put_back", state, folder, trees, wanted)

    def _of_the_code(self, question: str, *details: Any) -> str:
        self.answers.append("=" + self.answer_about_code(question, *details))
        return self.answers[-1][1:]

    def answer_about_code(self, question: str, *details: Any) -> str:
        return next(self.told, "")[1:]

    # What no file's hash can tell. Each of these raises Unusable.

    def check_artifact(self, path: str, schema: Json) -> None:
        """Have a file's contents checked against a schema."""
        self._consult("artifact", path, schema)

    def knowledge_pack(self, story: str, level: str | None) -> str:
        """What the knowledge graph has to say about a story."""
        return self._consult("knowledge", story, level)

    def edits_to_tests(self, run: str, command: Command, since: list[str], tree: str) -> str:
        """The `tree` of the command's folder, and what has `changed` since earlier ones, as the JSON of a `Tested`.

        The tree is given if this event has taken it.
        """
        return self._consult("tests", run, command, since, tree)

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
        self.before_writing.setdefault(path, self.look(path))
        self.to_write[path], self.seen[path] = text, sight_of(text)

    def forget_writes(self) -> None:
        self.seen.update(self.before_writing)
        self.to_write, self.before_writing = {}, {}

    def is_placeholder(self, step: str, output: str) -> bool:
        """Whether a workflow test has made this output up, so that no schema applies to it."""
        return False

    def can_write(self, path: str) -> bool:
        return writing(path) not in self.seen

    def other_run_deciding_in(self, state: State, path: str) -> str | None:
        """The slug of another open run that has this decision file."""
        return self.seen.get(deciding(path))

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

    def role_file(self, name: str) -> str | None:
        """A role's path from the root, if the project has it and no host will give it to the worker."""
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
