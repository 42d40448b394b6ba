"""The one way to call GitHub. `gh` holds the login and follows the pages, and each failure gets its own message."""

from __future__ import annotations

import json
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from typing import Iterator
from urllib.parse import urlencode

from maestroctl.errors import Setup
from maestroctl.features.forge.addresses import GITHUB, Repository
from maestroctl.record import Json
from maestroctl.system.redaction import quoted

TIMEOUT = 300
_NOT_LOGGED_IN = 4  # gh's exit code
_ESCAPES = "--allow-escape-sequences"
_VARIABLES = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0", "NO_COLOR": "1"}
_UNSET = ("GH_FORCE_TTY", "GH_DEBUG", "DEBUG")  # they change what it prints
_OTHER_FORGES = ("gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht")


class Rejected(Setup):
    """GitHub has understood a request, and will not do it."""

    def __init__(self, status: int, message: str, hint: str) -> None:
        super().__init__("forge_rejected", message, hint)
        self.status = status


class GitHub:
    """One repository's API. Paths are from `repos/OWNER/NAME`."""

    def __init__(self, repository: Repository) -> None:
        if repository.host in _OTHER_FORGES:
            raise Setup("not_github", f"{repository} is not on GitHub, the only forge that Maestro can work with")
        self.repository = repository

    @cached_property
    def facts(self) -> dict[str, Json]:
        found: dict[str, Json] = self.get("")
        return found

    @cached_property
    def user(self) -> str:
        """Who is logged in. REST would not tell the token of a GitHub Actions job."""
        return str(next(self.query("query { viewer { login } }"))["viewer"]["login"])

    def get(self, path: str) -> Json:
        return next(self._json(self._endpoint(path)))

    def every(self, path: str, key: str = "", **query: str) -> list[Json]:
        """A list, from all its pages. `key` names it, where a page is an object."""
        pages = self._json(f"{self._endpoint(path)}?{urlencode({**query, 'per_page': 100})}", "--paginate")
        return [item for page in pages for item in (page[key] if key else page)]

    def post(self, path: str, method: str = "POST", **fields: Json) -> Json:
        return next(self._json(self._endpoint(path), f"--method={method}", "--input=-", stdin=json.dumps(fields)))

    def query(self, text: str, **variables: str | int) -> Iterator[Json]:
        """The data of each page of a GraphQL query."""
        flags = [
            f"--{'raw-' if isinstance(v, str) else ''}field={k}={v}" for k, v in {"query": text, **variables}.items()
        ]
        return (
            page["data"] for page in self._json("graphql", *flags, *(["--paginate"] if "$endCursor" in text else []))
        )

    def log(self, path: str) -> str:
        """A log, with its colours. A new `gh` prints those only with a flag, which an old one refuses."""
        done = self._run(self._endpoint(path), _ESCAPES)
        if done.returncode and b"unknown flag" in done.stderr:
            done = self._run(self._endpoint(path))
        return self._output(self._endpoint(path), done)

    def _endpoint(self, path: str) -> str:
        return f"repos/{self.repository.name}/{path}".rstrip("/")

    def _json(self, endpoint: str, *flags: str, stdin: str = "") -> Iterator[Json]:
        text = self._output(endpoint, self._run(endpoint, *flags, stdin=stdin)).strip()
        try:
            return iter(list(_documents(text)))
        except ValueError:
            raise self._unreachable(f"its answer is not JSON: {quoted(text)}") from None

    def _run(self, endpoint: str, *flags: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
        argv = ["gh", "api", f"--hostname={self.repository.host}", endpoint, *flags]
        env = {**{name: value for name, value in os.environ.items() if name not in _UNSET}, **_VARIABLES}
        try:
            return subprocess.run(argv, env=env, input=stdin.encode(), capture_output=True, timeout=TIMEOUT)
        except FileNotFoundError:
            hint = "Install it from https://cli.github.com, and run `gh auth login`."
            raise Setup(
                "no_gh", "the program `gh`, through which Maestro reaches GitHub, is not installed", hint
            ) from None
        except subprocess.TimeoutExpired:
            raise self._unreachable(f"no answer came in {TIMEOUT} s") from None

    def _output(self, endpoint: str, done: subprocess.CompletedProcess[bytes]) -> str:
        if not done.returncode:
            return done.stdout.decode(errors="replace")
        said, host = done.stderr.decode(errors="replace"), self.repository.host
        found = re.search(r"\bHTTP (\d{3})\b", said)
        status, said = int(found[1]) if found else 0, quoted(re.sub("^gh: ", "", said) + _details(done.stdout))
        if done.returncode == _NOT_LOGGED_IN or status == 401:
            raise Setup("not_logged_in", f"`gh` is not logged in to {host}", self._how_to_log_in())
        if status == 429 or "rate limit" in said.lower():
            hint = "Try again later. `gh api rate_limit` shows when the limit is lifted."
            raise Setup("rate_limited", f"{host} is limiting your requests: {said}", hint)
        if not 400 <= status < 500:
            raise self._unreachable(said)
        unseen = "It does not exist, or the account that `gh auth status` shows may not reach it."
        hint = f"{unseen} {'' if host == GITHUB else self._how_to_log_in()}".strip() if status in (403, 404) else ""
        raise Rejected(status, f"{host} refused {endpoint.partition('?')[0]}: {said}", hint)

    def _how_to_log_in(self) -> str:
        if self.repository.host == GITHUB:
            return "Run `gh auth login`, or set GH_TOKEN."
        return "If that host is a GitHub Enterprise, run `gh auth login --hostname HOST`. No other forge is supported."

    def _unreachable(self, why: str) -> Setup:
        return Setup(
            "forge_failed", f"the call to {self.repository.host} failed: {why}", "Try again; nothing is done twice."
        )


def _documents(text: str) -> Iterator[Json]:
    """The pages that `gh` has printed, one after another. There is at least one."""
    decoder, space, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    while True:
        page, at = decoder.raw_decode(text, at)
        yield page
        if (gap := space.match(text, at)) and (at := gap.end()) == len(text):
            return


def _details(body: bytes) -> str:
    """Why a request was invalid. `gh` itself says only that it was."""
    with suppress(ValueError, LookupError, TypeError):
        answer = json.loads(body)
        if "message" in answer and isinstance(answer["errors"], list):
            return "; ".join(map(_reason, answer["errors"]))
    return ""


def _reason(error: Json) -> str:
    return error if isinstance(error, str) else error.get("message") or f"`{error['field']}` is {error['code']}"
