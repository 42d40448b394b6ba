"""What `doctor` asks of the machine and of the install. It goes by the manifest, so any version can check any other."""

from __future__ import annotations

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl import __version__
from maestroctl.errors import Setup
from maestroctl.features.install import content, hosts, package
from maestroctl.features.install.catalog import LEAD_SKILL
from maestroctl.features.install.manifest import MANIFEST, Entry, Manifest
from maestroctl.features.install.plan import UPSTREAM, Note, upstream_note
from maestroctl.features.install.settings import ABSENT, Settings
from maestroctl.system import git
from maestroctl.system.files import names_in, read_bytes
from maestroctl.system.project import UMBRELLA, Project
from maestroctl.system.project.assets import ENGINE
from maestroctl.wording import listed

OK, WARNING, PROBLEM = "ok", "warning", "problem"
_INSTALL = "Run `maestroctl install`."
_VERSION = "import sys; print('%d.%d.%d' % sys.version_info[:3]); sys.exit(sys.version_info < (3, 8))"


class Finding(NamedTuple):
    level: str
    message: str
    cure: str = ""


def python() -> Iterator[Finding]:
    """Check `python3`, which skills, hooks and the wrapper start, whichever Python runs this."""
    cure = "Put Python 3.8 or newer first on PATH, as python3."
    try:
        done = subprocess.run(["python3", "-c", _VERSION], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        yield Finding(PROBLEM, f"This is Python {platform.python_version()}, but there is no python3 to run.", cure)
        return
    version = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        yield Finding(PROBLEM, f"python3 is {version}, which is too old." if version else "python3 fails.", cure)
    else:
        yield Finding(OK, f"python3 is {version}.")


def repository(project: Project, manifest: Manifest) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding(PROBLEM, "git is not on PATH.", "Install git.")
    elif not git.is_repository(project.root):
        yield Finding(WARNING, "Git finds no repository here, so runs are not shared.", "Run `git init`.")
    else:
        notes = [Finding(WARNING, *note) for note in ignored(project, manifest)]
        yield from notes or [Finding(OK, f"The repository is {project.repository()}.")]
        yield from _read_only(project)


def _read_only(project: Project) -> Iterator[Finding]:
    inside = (project.path(UMBRELLA, name) for name in names_in(project.path(UMBRELLA)))
    paths = filter(os.path.isdir, (project.root, *inside))
    cures = {folder: git.sandbox_cure(path) for path in paths if (folder := git.read_only_folder(path))}
    for folder, cure in sorted(cures.items()):
        yield Finding(PROBLEM, f"{folder} is read-only, so git can make no worktree or commit.", cure)


def ignored(project: Project, manifest: Manifest) -> Iterator[Note]:
    paths = [MANIFEST, *manifest.files, *(entry.file for entry in manifest.settings)]
    if manifest.files and (rules := git.ignoring(project.root, paths)):
        message = f"Git ignores some of the install, so a clone will lack it. See {listed(rules)}"
        yield Note(message, "Change the rule, unless each teammate is to install for themselves.")


def no_host() -> Note:
    cure = f"Name yours, as in `maestroctl install claude-code`. The hosts are {', '.join(hosts.HOSTS)}."
    return Note("No host is set up, so no skill is installed.", cure)


def programs(project: Project, manifest: Manifest) -> Iterator[Finding]:
    """Look for the hosts. None is started, since that may reach the network. A missing one may be a teammate's."""
    if not manifest.hosts:
        yield Finding(PROBLEM, *no_host())
    for host in hosts.every(project):
        program = host.program()
        if host.name in manifest.hosts:
            yield from _lead_skill(project, manifest, host)
            cure = f"Install it if you use it. If nobody does, run `maestroctl uninstall {host.name}`."
            missing = Finding(WARNING, f"{host.name} is set up, but `{host.programs[0]}` is not on PATH.", cure)
            yield Finding(OK, f"{host.name} is at {program}.") if program else missing
        elif program:
            message = f"{host.name} is on PATH, but is not set up."
            yield Finding(WARNING, message, f"If you use it here, run `maestroctl install {host.name}`.")


def _lead_skill(project: Project, manifest: Manifest, host: hosts.Host) -> Iterator[Finding]:
    ours = {os.path.realpath(project.path(os.path.dirname(path))) for path in manifest.files if "/SKILL.md" in path}
    for place in host.places_of(LEAD_SKILL):
        if os.path.exists(project.path(place)) and os.path.realpath(project.path(place)) not in ours:
            message = f"{place} is not ours, and {host.name} may take it for the lead's skill."
            yield Finding(PROBLEM, message, "Rename it, and run `maestroctl install`.")


def engine(project: Project, manifest: Manifest) -> Iterator[Note]:
    if manifest.unfinished:
        return
    if manifest.engine:
        path, now, installed = f"{package.FOLDER}/", package.folder_digest(project), manifest.engine
    else:
        path, data = package.ARCHIVE, read_bytes(project.path(package.ARCHIVE))
        now, installed = "" if data is None else content.digest(data), manifest.files.get(path, [""])[-1]
    if not now or now != installed:
        message = f"{path} is {'not as it was installed' if now else 'missing'}."
        yield Note(message, f"Run `git restore {ENGINE}`, or install again from Maestro's source.")
    for copy in package.changed_copies(project):
        yield Note(f"The unpacked engine in {copy} is not as it was installed.", "Delete that folder.")


def files(project: Project, manifest: Manifest) -> Iterator[Finding]:
    if not os.path.exists(project.path(MANIFEST)):
        yield Finding(PROBLEM, f"{MANIFEST} is missing.", f"Restore it with git. Or: {_INSTALL}")
        return
    if manifest.unfinished:
        yield Finding(PROBLEM, "The last install or uninstall was cut off.", _INSTALL)
        return
    findings = [*(Finding(PROBLEM, *note) for note in engine(project, manifest)), *_each_file(project, manifest)]
    if manifest.version != __version__:
        message = f"The project has Maestro {manifest.version}, and this is {__version__}."
        findings.append(Finding(WARNING, message, "Drive its runs with its own engine, or install the newer one."))
    yield from findings or [Finding(OK, f"Maestro {manifest.version} is whole.")]


def _each_file(project: Project, manifest: Manifest) -> Iterator[Finding]:
    paths = [path for path in manifest.files if path != package.ARCHIVE]
    there = {path: file for path in paths if (file := Path(project.path(path))).is_file()}
    if missing := [path for path in paths if path not in there]:
        yield Finding(PROBLEM, f"Missing: {listed(missing)}.", _INSTALL)
    for path, file in there.items():
        data, offered = file.read_bytes(), manifest.files[path]
        if content.digest(data) not in offered and path.startswith(ENGINE):
            yield Finding(PROBLEM, f"{path} has been changed.", _INSTALL)
        elif content.digest(data) not in offered:
            if os.path.exists(project.path(path + UPSTREAM)):
                yield Finding(WARNING, *upstream_note(path))
        elif content.is_script(content.plain(data)) and not content.is_runnable(file):
            cure = f"{_INSTALL} If git did it, make `/{path} text eol=lf` the last line of .gitattributes."
            yield Finding(PROBLEM, f"{path} cannot be run: it has CRLF line ends, or is not executable.", cure)


def wiring(project: Project, manifest: Manifest) -> Iterator[Finding]:
    findings: list[Finding] = []
    for file in dict.fromkeys(entry.file for entry in manifest.settings):
        try:
            findings += _entries(Settings(project, file), [each for each in manifest.settings if each.file == file])
        except Setup as problem:
            findings.append(Finding(PROBLEM, f"{problem.message}.", "Mend the file."))
    if hosts.ClaudeCode.name in manifest.hosts:
        findings += _hooks_switched_off(project, PROBLEM if manifest.hooks else WARNING)
    hooks = "Hooks are wired" if manifest.hooks else "Hooks are not asked for"
    server = "the MCP server is registered" if manifest.mcp else "the MCP server is not asked for"
    yield from findings or [Finding(OK, f"{hooks}, and {server}.")]


def _entries(settings: Settings, entries: list[Entry]) -> Iterator[Finding]:
    """Check our entries in a file. One that the user has tuned is fine, while it still starts our engine."""
    for entry in entries:
        now = settings.get(entry)
        if now is ABSENT:
            yield Finding(PROBLEM, f"{entry} is missing.", _INSTALL)
        elif now != entry.value and ENGINE not in json.dumps(now):
            yield Finding(WARNING, f"{entry} is not ours.", "To have ours, delete it and run `maestroctl install`.")


def _hooks_switched_off(project: Project, level: str) -> Iterator[Finding]:
    """Check `disableAllHooks`. The first of these files that has the key decides."""
    for file in (".claude/settings.local.json", ".claude/settings.json"):
        try:
            switch = Settings(project, file).get(Entry(file=file, keys=["disableAllHooks"], value=True))
        except Setup:
            continue
        if switch is not ABSENT:
            if switch:
                yield Finding(level, f"{file} turns all hooks off.", "Delete its disableAllHooks.")
            return
