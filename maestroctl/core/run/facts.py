"""What the core may ask about the world. It never looks for itself."""

from __future__ import annotations

import posixpath

from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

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

    def consult(self, topic: str, *details: Any) -> str:
        """Ask what no file's hash can tell. Raises Unusable. A refusal is recorded with a leading `!`."""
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
        recorded = next(self.told, f"!nothing is on record about the {topic}")
        if recorded.startswith("!"):
            raise Unusable(recorded[1:])
        return recorded[1:]

    def read(self, path: str) -> str | None:
        """None unless it is UTF-8 text of at most 1 MB."""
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
        """Its path from the root, if the project has the skill."""
        return None

    def log_tail(self, claim: str) -> str:
        """The end of a script's output, where this machine has it."""
        return ""

    def command(self, verb: str, *arguments: str) -> str:
        """A command line for this run."""
        return " ".join(("maestroctl", verb, *arguments))

    def tool(self, *words: str) -> str:
        """A command line that is about no run."""
        return " ".join(("maestroctl", *words))
