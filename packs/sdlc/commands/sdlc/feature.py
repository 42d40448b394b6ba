"""A feature's folder, `.maestro/runs/<feature>/`, and the repositories that it is about."""

from __future__ import annotations

import json
import os
import re
from itertools import islice

from maestroctl import api
from maestroctl.api import CheckFailed, Json, did_you_mean
from sdlc import project
from sdlc.project import RUNS, Repository, read_bytes, repositories
from sdlc.reading import Case, Criterion, cases_in, criteria_in, repositories_in
from sdlc.values import quoted

WORKSPACE = "workspace.json"
PRD = "requirement/prd.md"
HLD = "hld.md"
CONTRACT = "openapi.yaml"
TEST_CASES = "test-cases.md"
AMENDMENTS = "amendments.md"
REVIEW = "reviews/architecture.md"


class Unready(api.Problem):
    """A stage lacks something that an earlier one makes, or cannot read it."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__("unready", message, hint)


class Feature:
    """Files are named from the feature's folder."""

    def __init__(self, name: str) -> None:
        if not re.fullmatch("[a-z0-9][a-z0-9._-]{0,159}", name) or ".." in name:
            hint = "Use up to 160 lower-case letters, digits, ., _ and -, starting with a letter or digit."
            raise api.Setup("bad_slug", f"{quoted(name)} cannot be a slug", hint)
        self.name = name
        self.folder = f"{RUNS}/{name}"

    def file(self, name: str) -> str:
        """Name a file of the feature from the root."""
        return f"{self.folder}/{name}"

    def path(self, name: str) -> str:
        return project.path(self.folder, name)

    def read(self, name: str) -> str | None:
        return text_of(self.file(name))

    def need(self, name: str, stage: str = "design") -> str:
        text = self.read(name)
        if text is None:
            hint = f"The workflow `{stage}` writes it. If the feature has another name, give that as `feature`."
            raise Unready(f"{self.file(name)} is missing or blank", hint)
        return text

    def write(self, name: str, text: str) -> None:
        if read_bytes(self.path(name)) != (data := api.redact(text).encode()):
            api.write_file(self.path(name), data)

    def read_json(self, name: str) -> dict[str, Json] | None:
        text = self.read(name)
        try:
            value = None if text is None else json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Unready(f"{self.file(name)} is not JSON: {error}", "Mend or remove it.") from None
        if not (value is None or isinstance(value, dict)):
            raise Unready(f"{self.file(name)} is not a JSON object", "Mend or remove it.")
        return value

    def read_checked(self, name: str, stage: str, kind: str) -> dict[str, Json]:
        """Read a JSON file that an agent of the stage wrote. It must fit the pack's schema of that kind."""
        self.need(name, stage)
        value = self.read_json(name) or {}
        with open(f"{api.pack_dir()}/schemas/{kind}.json", encoding="utf-8") as schema:
            self.refuse_if_faulty(name, list(map(str, islice(api.find_faults(json.load(schema), value), 200))))
        return value

    def refuse_if_faulty(self, name: str, faults: list[str]) -> None:
        if faults:
            raise CheckFailed(f"{self.file(name)} must be mended", faults)

    def write_json(self, name: str, value: Json) -> None:
        self.write(name, json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def criteria(self) -> list[Criterion]:
        return criteria_in(self.need(PRD))

    def test_cases(self) -> list[Case]:
        return cases_in(self.need(TEST_CASES))

    def pins(self) -> dict[str, dict[str, str]]:
        """Read what `workspace-sync` recorded of each repository, by its path: `name`, `commit` and `base`."""
        rows = (self.read_json(WORKSPACE) or {}).get("repos", [])
        try:
            return {row["path"]: {key: row[key] + "" for key in ("name", "commit", "base")} for row in rows}
        except (LookupError, TypeError):
            raise Unready(f"{self.file(WORKSPACE)} is malformed", "Run the workflow `workspace-sync` again.") from None

    def all_repositories(self) -> list[Repository]:
        """List the project's repositories. The root keeps its pinned name, whatever a clone's folder is called."""
        found, pins = repositories(), self.pins()
        if [each.path for each in found] == ["."] and "." in pins:
            return [Repository(pins["."]["name"], ".")]
        return found

    def repositories(self) -> list[Repository]:
        """List the repositories that the HLD names as affected, else all."""
        known = {each.name: each for each in self.all_repositories()}
        listed = repositories_in(self.read(HLD) or "")
        if [each.path for each in known.values()] == ["."] and len(listed) == 1 and not self._has_umbrella():
            return list(known.values())
        for line in listed:
            if line.text not in known:
                message = f"{self.file(HLD)}:{line.number}: there is no repository `{line.text}` here"
                hint = f"There are: {', '.join(known)}. Mend the list, or clone it into codebase/."
                raise Unready(message + did_you_mean(line.text, known), hint)
        return [known[name] for name in dict.fromkeys(line.text for line in listed)] or list(known.values())

    def _has_umbrella(self) -> bool:
        return any(path != "." for path in self.pins()) or os.path.isdir(project.path("codebase"))


def text_of(file: str) -> str | None:
    """Read a text file, which is named from the root. None if it is missing or blank."""
    if not os.path.exists(project.path(file)):
        return None
    try:
        text = api.read_text(project.path(file))
    except CheckFailed as fault:
        raise Unready(fault.message.replace(project.path(file), file)) from None
    if "\x1b" in text:  # a line that starts with one would be taken for prose, and left out
        raise Unready(f"{file} holds a terminal's colour codes", "Remove them.")
    return text if text.strip() else None


def lld_of(repository: str) -> str:
    return f"lld/{repository}.md"
