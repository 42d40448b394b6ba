"""What a Python project needs to be tested and checked, wherever it declares that."""

from __future__ import annotations

import ast
import configparser
import re
from contextlib import suppress
from typing import Iterator

from maestroctl.features.stacks import table
from maestroctl.features.stacks.folders import Broken, Folder
from maestroctl.record import Json
from maestroctl.syntax import toml
from maestroctl.syntax.values import dig
from maestroctl.wording import listed

MAX_FEATURES = 8  # a project with more extras has one for each database or cloud, and nobody installs them all
_CHECKS = r"dev(elop(ment)?)?|(unit_?)?test(s|ing)?|lint(ing|ers)?|typ(es?|ing|e[-_]?check(ing)?)|mypy|stubs|checks?"
_UNWANTED = re.compile(r"doc|sphinx|release|publish|build|bench|example|notebook|gpu|cuda|rocm|tpu|^cu\d|^min", re.I)
_TOOL = re.compile(r"pytest\b|mypy\b|types-|[\w.-]+-stubs\b")
_REQUIREMENTS = re.compile(rf"(({_CHECKS})[-_.])?requirements([-_.]({_CHECKS}))?\.txt")
_IN_THEIR_FOLDER = re.compile(rf"(base|common|main|{_CHECKS})\.txt")
_PLAIN = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])? *([<>=!~]=?[\w.*<>=!~, ]+)?")  # no path, marker or condition


class Needs:
    def __init__(self, folder: Folder, pyproject: dict[str, Json]) -> None:
        self.folder, self.pyproject, self.tools = folder, pyproject, table(pyproject, "tool")
        self.notes: list[str] = []
        self.files = dict(self._files())  # the text of each file of requirements, by its path
        self.extras = self._extras()
        groups = {**table(pyproject, "dependency-groups"), **table(self.tools, "poetry", "group")}
        self.groups = [name for name, needs in groups.items() if _is_for_checks(name, needs)]

    def _files(self) -> Iterator[tuple[str, str]]:
        homes = {"requirements": _IN_THEIR_FOLDER, "tests": _REQUIREMENTS, "test": _REQUIREMENTS}
        yield from (
            (name, self.folder.text(name)) for name in sorted(filter(_REQUIREMENTS.fullmatch, self.folder.files))
        )
        for home, pattern in homes.items():
            if child := self.folder.children.get(home):
                yield from ((f"{home}/{n}", child.text(n)) for n in sorted(filter(pattern.fullmatch, child.files)))

    def _extras(self) -> list[str]:
        """Those for checks, and those of the project's own features, whose tests would else be skipped."""
        declared = {
            **self._setup_py_extras(),
            **self._section("setup.cfg", "options.extras_require"),
            **table(self.tools, "setuptools", "dynamic", "optional-dependencies"),
            **table(self.tools, "poetry", "extras"),
            **table(self.pyproject, "project", "optional-dependencies"),
        }
        names = [name for name in declared if re.fullmatch(r"\w[\w.-]*", name)]
        features = [name for name in names if not (_is_for_checks(name, declared[name]) or _UNWANTED.search(name))]
        has_heavy = any(re.search("gpu|cuda|rocm|tpu", name) for name in names)
        if features and (len(features) > MAX_FEATURES or has_heavy or table(self.tools, "uv").get("conflicts")):
            self.notes.append(f"`setup` leaves out the extras {listed(features)}. Add those that the tests need.")
            features = []
        return [name for name in names if name in features or _is_for_checks(name, declared[name])]

    def _setup_py_extras(self) -> dict[str, Json]:
        """The keys of `extras_require`, where they are written out."""
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.walk(ast.parse(self.folder.text("setup.py"))):
                if isinstance(node, (ast.keyword, ast.Assign)) and isinstance(node.value, ast.Dict):
                    name = node.arg if isinstance(node, ast.keyword) else getattr(node.targets[0], "id", "")
                    if re.fullmatch("(?i)extras(_require)?", name or ""):
                        return {str(key.value): [] for key in node.value.keys if isinstance(key, ast.Constant)}
        return {}

    def _section(self, file: str, name: str) -> dict[str, str]:
        parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        parser.optionxform = str  # type: ignore[assignment, method-assign]
        with suppress(configparser.Error):
            parser.read_string(self.folder.text(file))
        return dict(parser[name]) if parser.has_section(name) else {}

    def loose(self) -> list[str]:
        """What only the settings of tox, Hatch or pre-commit name: the tests' own needs, and type stubs."""
        tests = self._section("tox.ini", "testenv").get("deps", "").splitlines()
        tests += toml.strings(dig(self.tools, ["tox", "env_run_base", "deps"]))
        for name, env in table(self.tools, "hatch", "envs").items():
            if re.fullmatch(f"default|hatch-test|{_CHECKS}", name):
                tests += [*toml.strings(dig(env, ["dependencies"])), *toml.strings(dig(env, ["extra-dependencies"]))]
        others = [*self._section("tox.ini", "testenv:mypy").get("deps", "").splitlines(), *self._of_pre_commit()]
        for name in ("type", "types", "typing", "typecheck", "lint"):
            others += self._section("tox.ini", f"testenv:{name}").get("deps", "").splitlines()
        stubs = [each for each in others if re.match(r"\s*(types-|[\w.-]+-stubs\b)", each)]
        return [each.strip() for each in (*tests, *stubs) if _PLAIN.fullmatch(each.strip())]

    def _of_pre_commit(self) -> Iterator[str]:
        with suppress(Broken):
            for repo in _items(self.folder.yaml(".pre-commit-config.yaml").get("repos")):
                for hook in _items(dig(repo, ["hooks"])):
                    yield from toml.strings(dig(hook, ["additional_dependencies"]))


def _items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _is_for_checks(name: str, needs: Json) -> bool:
    has_tool = any(_TOOL.match(each) for each in toml.strings(needs))
    return bool(re.fullmatch(_CHECKS, name)) or (has_tool and not _UNWANTED.search(name))
