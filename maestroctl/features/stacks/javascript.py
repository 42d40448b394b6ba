"""package.json: Node, React, Vue and Angular. The commands are the package's own scripts."""

from __future__ import annotations

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Iterator

from maestroctl.features.stacks import Part, chain, table, within
from maestroctl.features.stacks.folders import Broken, Folder

MANIFEST = "package.json"
_FRAMEWORKS = {"@angular/core": "angular", "vue": "vue", "nuxt": "vue", "react": "react", "next": "react"}
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_SCRIPTS = {
    "build": ("build",),
    "test": ("test:ci", "test", "test:unit", "test:run"),
    "lint": ("lint:ci", "lint:check", "lint"),
    "typecheck": ("typecheck", "type-check", "check-types"),
    "e2e": ("e2e:ci", "test:e2e", "e2e"),
}
_PLACEHOLDER = re.compile(r"""\s*((echo\b("[^"]*"|'[^']*'|[^&;|"'])*|exit \d+|true)\s*(&&|;|$)\s*)*""")
_UNFIT = {
    "it waits for a person": re.compile(r"--watch(All)?(?![\w-]|[= ]false)|vitest (watch|dev)|cypress open|--ui(?!\S)"),
    "it rewrites files": re.compile(r"--(fix|write)(?![\w-])"),
}


class Package:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.manifest = folder.json(MANIFEST)
        self.scripts = {name: text for name, text in table(self.manifest, "scripts").items() if isinstance(text, str)}
        groups = ("dependencies", "devDependencies", "peerDependencies")
        self.needs = [name for group in groups for name in table(self.manifest, group)]
        self.stack = next((stack for name, stack in _FRAMEWORKS.items() if name in self.needs), "node")

    def has_member(self, folder: Folder) -> bool:
        listed = self.folder.yaml("pnpm-workspace.yaml").get("packages") or self.manifest.get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [re.sub(r"^(!?)\./|/$", r"\1", str(each)) for each in listed] if isinstance(listed, list) else []
        matching = [each for each in patterns if _matches(self.folder.path_to(folder), each.lstrip("!"))]
        return bool(matching) and not any(each.startswith("!") for each in matching)

    def manager(self) -> str:
        declared = str(self.manifest.get("packageManager")).partition("@")[0]
        return declared if declared in _LOCKS.values() else _LOCKS.get(self.folder.first(*_LOCKS) or "", "npm")

    def setup(self) -> str:
        manager = self.manager()
        is_locked = any(_LOCKS.get(name) == manager for name in self.folder.files)
        if manager == "npm":
            return "npm ci" if is_locked else "npm install --no-package-lock"
        if not is_locked:
            return f"{manager} install"
        is_modern_yarn = manager == "yarn" and "\n__metadata:" in self.folder.text("yarn.lock")
        return f"{manager} install" + (" --immutable" if is_modern_yarn else " --frozen-lockfile")

    def command(self, kind: str, manager: str, notes: list[str]) -> str:
        """The command for a kind of script. `CI=true` makes Vitest and react-scripts run once."""
        for name in _SCRIPTS[kind]:
            if _PLACEHOLDER.fullmatch(self.scripts.get(name, "")):
                continue
            called = "\n".join(self._called(name))
            if fault := next((fault for fault, sign in _UNFIT.items() if sign.search(called)), None):
                notes.append(f"The script `{name}` of {self.folder.path_of(MANIFEST)} is not used: {fault}.")
                continue
            flags = self._flags(self.scripts[name])
            passed = f" --{flags}" if manager == "npm" and flags else flags
            command = f"{manager} run {name}{passed}"
            return f"CI=true {command}" if kind in ("test", "e2e") else command
        return ""

    def _called(self, name: str) -> Iterator[str]:
        """A script, and those that it names, as in `npm run lint:js` or `run-s lint:*`."""
        yield self.scripts[name]
        for runner in re.findall(r"(?:\brun|\brun-[sp]|npm-run-all|\byarn|\bpnpm) ([^&;|]+)", self.scripts[name]):
            words = [word.strip("\"'") for word in runner.split()]
            yield from (text for other, text in self.scripts.items() if any(fnmatchcase(other, w) for w in words))

    def _flags(self, script: str) -> str:
        if not re.search(r"\bng test\b[^&;|]*$", script):
            return ""
        headless = "karma-chrome-launcher" in self.needs and "--browsers" not in script
        once = "" if "watch" in script else " --watch=false"
        return f"{once} --browsers=ChromeHeadless" if headless else once


def _matches(path: str, pattern: str) -> bool:
    return fnmatchcase(path, pattern) and ("**" in pattern or path.count("/") == pattern.count("/"))


def read(folder: Folder) -> Part | None:
    if MANIFEST not in folder.files:
        return None
    package = Package(folder)
    if folder.is_under(lambda top: Package(top).has_member(folder)):
        return Part(MANIFEST, [package.stack], {})
    members, manager = _in_build_order(list(_members(package))), package.manager()
    notes: list[str] = []
    commands = {
        kind: package.command(kind, manager, notes)
        or chain(within(folder.path_to(each.folder), each.command(kind, manager, notes)) for each in members)
        for kind in _SCRIPTS
    }
    if any(commands.values()) and (package.needs or members):
        commands["setup"] = package.setup()
    stacks = [] if package.stack == "node" else [package.stack]
    stacks += [each.stack for each in reversed(members)]
    return Part(MANIFEST, list(dict.fromkeys(stacks)) or ["node"], commands, notes)


def _members(top: Package) -> Iterator[Package]:
    for folder in top.folder.and_below()[1:]:
        if MANIFEST in folder.files and top.has_member(folder):
            with suppress(Broken):  # it is named when its own folder is read
                yield Package(folder)


def _in_build_order(waiting: list[Package]) -> list[Package]:
    ordered: list[Package] = []
    while waiting:
        names = {str(each.manifest.get("name")) for each in waiting}
        ready = [each for each in waiting if names.isdisjoint(each.needs)] or waiting
        ordered += ready
        waiting = [each for each in waiting if each not in ready]
    return ordered
