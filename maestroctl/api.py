"""What a pack's Python commands may use of the engine. They import no other module of it. See docs/packs.md."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from maestroctl.core.validation import Fault
from maestroctl.core.validation import faults as find_faults
from maestroctl.core.workflow.model import MAX_FILE_BYTES
from maestroctl.errors import CheckFailed, Problem, Refused, Setup, Usage, did_you_mean
from maestroctl.frontends.cli import main, pack_command, terminal
from maestroctl.frontends.cli.flags import CommandLine, flag_of
from maestroctl.frontends.cli.views import layout
from maestroctl.syntax import file_text, jsontext, without_escapes, yaml
from maestroctl.syntax.values import clip
from maestroctl.system import files, git, lock, logs
from maestroctl.system.project import LOCAL, Project, settings, variables, workers
from maestroctl.system.project.library import Library
from maestroctl.system.project.repositories import repositories as _repositories
from maestroctl.system.redaction import redact
from maestroctl.system.test_files import holds_tests
from maestroctl.system.test_files import is_setting as is_test_setting
from maestroctl.verbs import admission, replies
from maestroctl.verbs.pack_commands import PackCommand
from maestroctl.verbs.registry import Verb
from maestroctl.verbs.words.naming import name_from, unused_name
from maestroctl.wording import counted, listed

# Each script of a pack is a new process, and few of them use these. See `__getattr__`.
if TYPE_CHECKING:
    from maestroctl.core.run.serving.prompt import fenced
    from maestroctl.core.task_graph import path_fault, task_faults, task_order
    from maestroctl.features.packs.yaml_file import YamlFile
    from maestroctl.features.worktrees.commands import run_commands, test_endings
    from maestroctl.syntax import markdown
    from maestroctl.syntax.diff import FileDiff, read_diff
_IMPORTED_ON_USE = {
    "core.run.serving.prompt": ("fenced",),
    "core.task_graph": ("path_fault", "task_faults", "task_order"),
    "features.packs.yaml_file": ("YamlFile",),
    "features.worktrees.commands": ("run_commands", "test_endings"),
    "syntax": ("markdown",),
    "syntax.diff": ("FileDiff", "read_diff"),
}

__all__ = [
    "CheckFailed",
    "Fault",
    "FileDiff",
    "Json",
    "Problem",
    "Refused",
    "Setup",
    "Usage",
    "YamlFile",
    "call",
    "clip",
    "command_line",
    "commit_of_work",
    "commit_with_proof",
    "counted",
    "did_you_mean",
    "difference",
    "earlier_work",
    "fenced",
    "find_faults",
    "git",
    "hand_over",
    "holds_tests",
    "idle_tests",
    "is_test_setting",
    "layout",
    "listed",
    "load_yaml",
    "local_path",
    "locked",
    "log_end",
    "markdown",
    "name_from",
    "pack_dir",
    "parameters",
    "path_fault",
    "read_diff",
    "read_json",
    "read_text",
    "read_yaml",
    "redact",
    "reply",
    "repositories",
    "root",
    "run_commands",
    "setting",
    "task_faults",
    "task_order",
    "tell",
    "test_changes",
    "test_endings",
    "unused_name",
    "unused_slug",
    "without_escapes",
    "workflows",
    "write_file",
]

Json = Any


if not TYPE_CHECKING:  # or a type checker would take any name

    def __getattr__(name):
        for module, names in _IMPORTED_ON_USE.items():
            if name in names:
                return main.imported(f"{module}:{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _call() -> pack_command.Call:
    if not pack_command.under_way:
        raise RuntimeError("maestroctl.api works only in a pack's command whose `run` begins with `python`")
    return pack_command.under_way[-1]


def _project() -> Project:
    return _call().context.project


def parameters() -> dict[str, Any]:
    """The command's parameters."""
    given: dict[str, Any] = jsontext.read(_call().parameters)
    return given


def reply(value: dict[str, Any], text: str | None = None, code: int | None = None) -> NoReturn:
    """Print the value as JSON, or the text in its place, and exit: with `code`, else with 1 if `ok` is false."""
    value = main.deliver(_call().context, value, None if text is None else lambda _: redact(text))
    sys.exit(int(value.get("ok") is False) if code is None else code)


def tell(line: str) -> None:
    """Show a line on stderr."""
    terminal.tell(line)


def call(*words: str, **flags: Any) -> dict[str, Any]:
    """The JSON reply of a verb of the engine, also where its `ok` is false. Raises the verb's own Problem.

    A keyword is a flag: True gives it bare, a list repeats it, a dict is sent as JSON, and None or False leaves it out.
    """
    verb = _admitted(words, flags)
    if isinstance(verb, PackCommand):
        raise Usage("usage", f"`{verb.NAME}` is a pack's command, and api.call takes the engine's verbs")
    return replies.redacted(main.imported(verb.HANDLER)(_call().context, verb))


def hand_over(*words: str, **flags: Any) -> NoReturn:
    """Let a verb take over, as if the caller had typed it, and exit as it does. The arguments are as for `call`."""
    sys.stdin = sys.__stdin__
    os.environ.pop(variables.PACK_DIR, None)
    sys.exit(main.answer(_call().context, _admitted(words, flags)))


def _admitted(words: tuple[str, ...], flags: dict[str, Any]) -> Verb:
    line, project = CommandLine(reads_stdin=False), _project()
    spelled = [word for name, value in flags.items() for word in _spelled(flag_of(name), value)]
    end = words.index("--") if "--" in words else len(words)
    line.read(["--root", project.root, *words[:end], *spelled, *words[end:]])
    if line.verb is None:
        raise line.misuse("no verb was given")
    verb = line.parameters()
    if verb.NAME not in _call().command.DECLARED.may_call and workers.is_worker(project, has_marked=True):
        admission.refuse_a_persons(project, verb)
    admission.refuse_secrets(verb)
    return verb


def _spelled(flag: str, value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    items = value if isinstance(value, list) else [value]
    return [f"{flag}={jsontext.encode(item) if isinstance(item, dict) else item}" for item in items]


def command_line(*words: str) -> str:
    """A call of this engine on this project, as the caller would type it in a shell."""
    return _call().context.command(*words)


def root() -> str:
    """The project's root."""
    return _project().root


def pack_dir() -> str:
    """The pack's folder."""
    return _call().command.FOLDER


def setting(*keys: str) -> Any:
    """The value under these keys in maestro.config.yaml as it is now, or None."""
    return settings.setting(_project(), *keys)


def local_path(*parts: str) -> str:
    """A path under .maestro/local/, which git ignores, with its folders made."""
    return _project().local_for_writing(*parts)


def read_text(path: str) -> str:
    """Read a file that a person or an agent saved, less its BOM and CRs. Raises CheckFailed with the cause."""
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise CheckFailed(f"{path} is over the limit of 8 MB")
        return yaml.normalize(file_text(data))
    except ValueError as error:
        raise CheckFailed(f"{path}: {error}") from None
    except OSError as error:
        raise CheckFailed(f"{path} cannot be read: {error.strerror}") from None


def read_json(path: str) -> Json:
    """Read the value of a JSON file, as `read_text` reads its text."""
    try:
        return jsontext.decode(read_text(path))
    except ValueError as error:
        raise CheckFailed(f"{path} is not JSON: {error}") from None


def write_file(path: str, content: str | bytes) -> None:
    """Write a file whole or not at all, with its folders. A relative path is from the root."""
    project = _project()
    if project.path(path).startswith(project.path(LOCAL, "")):
        project.local_for_writing()
    files.make_durably(os.path.dirname(project.path(path)))
    files.write_durably(project.path(path), content.encode() if isinstance(content, str) else content)


def locked(name: str) -> lock.Lock:
    """For a `with` block that only one process of the project is in at a time."""
    return lock.wait_for_named(_project(), name, f"another call holds the lock `{name}`")


def load_yaml(text: str) -> Any:
    """The value of a YAML text. Raises ValueError."""
    return yaml.load(text)


def read_yaml(path: str, schema: dict[str, Any]) -> YamlFile:
    """Read a file that people write against a JSON Schema, so that each fault is reported at its line and column."""
    from maestroctl.features.packs.yaml_file import YamlFile

    return YamlFile(_project(), path, schema)


def repositories() -> list[tuple[str, str]]:
    """The name of each of the project's repositories, with its path from the root."""
    return [(each.name, each.path) for each in _repositories(_project())]


def workflows() -> list[str]:
    """The names by which the project's workflows can be started."""
    return Library(_project()).names()


def unused_slug(name: str) -> str:
    """The name, or else the first of `NAME-2`, `NAME-3` and so on that `begin` would give to a new run."""
    from maestroctl.verbs.words.choices import Choices

    return unused_name(name, Choices(_call().context).is_taken)


def difference(repository: str, base: str | None, commit: str | None = None) -> tuple[str, str]:
    """The tree of a commit, or else of the working files, and its patch from `base`. With no base, all is new."""
    from maestroctl.features.findings import difference

    return difference.difference(_project(), repository, base, commit)


def test_changes(
    repository: str, *, commits: tuple[str, str], reports: tuple[str, str], command: str, only_doubts: bool = False
) -> list[str]:
    """Sentences for people on what became of the tests from one commit to another: those lost, and the files edited.

    `reports` are the results of `command` on each. This is for a baseline that lies in another workflow or run.
    `only_doubts` keeps just what may have weakened the tests, so nothing that only adds to them.
    """
    from maestroctl.verbs.session import script_tests

    return script_tests.since(_project(), repository, commits, reports, command, only_doubts)


def idle_tests(
    slug: str, commands: list[str], *, planned: list[str], timeout: float, base: str | None = None, folder: str = "."
) -> list[str]:
    """The files of tests that the work in a folder has written, if these commands pass without its code too.

    They have just passed on the work, and are run on a copy of the old code with the new tests. The old code is `base`,
    or else what the run first tested. Work that neither changes code nor has any among its `planned` files has none.
    """
    from maestroctl.features.worktrees import old_code

    return old_code.idle_tests(_project(), slug, folder, commands, planned, base, timeout)


def commit_of_work(slug: str, message: str) -> str:
    """Make a commit of the uncommitted code that a run last bound in the checkout. No branch or file is touched."""
    from maestroctl.features import proofs

    return proofs.commit_work(_project(), slug, message)


def earlier_work(slug: str) -> list[str] | None:
    """The files that were uncommitted in the checkout when a run first tested it. None if that is not known."""
    from maestroctl.features import proofs

    return proofs.earlier_work(_project(), slug)


def commit_with_proof(run: dict[str, Any], commit: str) -> str:
    """Make a commit on top of that one, which adds only a copy of a run's ledger. No branch or file is touched.

    `run` is one of the `runs` that `verify` gave for the commit, and it must be `ok`. Of a `standalone` step, the copy
    has only the item that made it.
    """
    from maestroctl.features import proofs

    if not run["ok"]:
        raise CheckFailed(f"the run `{run['slug']}` does not prove {commit[:12]}")
    return proofs.attach(_project(), run["slug"], commit, run["item"], run["cautions"])


def log_end(path: str, size: int) -> str:
    """The last `size` characters of a log, without colours. Secrets are hidden first, so that no half of one stays."""
    return without_escapes(logs.read_end(_project().path(path), 4 * size)[0])[-size:]
