"""A stand-in for `gh api`, and the handles by which a test sets up the GitHub behind it (github_model.py).

tests/e2e/jailed/test_real_gh.py holds its output and its refusals to those of the real `gh`.
"""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

from github_model import Hosted, answer, git, one, progress, state_in

LISTS = (
    "issues",
    "pulls",
    "comments",
    "line_comments",
    "reviews",
    "check_runs",
    "statuses",
    "runs",
    "labels",
    "resolved",
)


class FakeGitHub:
    """Puts a `gh` on PATH that is logged in to github.com as `me`."""

    def __init__(self, folder, monkeypatch):
        self.folder = Path(folder)
        program = self.folder / "bin/gh"
        program.parent.mkdir(parents=True)
        here = str(Path(__file__).parent)
        code = f"import sys; sys.path.append({here!r}); import fake_gh; fake_gh.main({str(folder)!r})"
        program.write_text(f"#!{sys.executable} -IS\n{code}\n")
        program.chmod(0o755)
        state = {"user": "me", "hosts": ["github.com"], "repositories": {}, "last_id": 0, "faults": [], "calls": []}
        (self.folder / "state.json").write_text(json.dumps(state))
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    def host(self, checkout, name=None, remote="origin", parent=None, host="github.com"):
        """Make a repository, add it as a remote, and push the current branch. git reaches it by `insteadOf`."""
        name, branch = name or f"me/{Path(checkout).name}", git(checkout, "symbolic-ref", "--short", "HEAD")
        bare, url = str(self.folder / f"{name}.git"), f"https://{host}/{name}.git"
        git(self.folder, "init", "--bare", f"--initial-branch={branch}", bare)
        git(checkout, "config", f"url.{bare}.insteadOf", url)
        git(checkout, "remote", "add", remote, url)
        assert git(checkout, "push", "--set-upstream", remote, branch) is not None
        with state_in(self.folder) as state:
            facts = {"key": name.lower(), "full_name": name, "host": host, "bare": bare, "parent": parent, "logs": {}}
            state["repositories"][name] = {**facts, **{kind: [] for kind in LISTS}}
        return FakeRepository(self.folder, name, checkout, bare, url[: -len(".git")])

    def set(self, **changes):
        with state_in(self.folder) as state:
            state.update(changes)

    def log_out(self):
        self.set(hosts=[])

    def fail(self, pattern, status, message="Server Error", after=False):
        """Refuse each `METHOD endpoint` that matches. With `after`, it is done first, and only the answer is lost."""
        self.set(faults=[{"pattern": pattern, "status": status, "message": message, "after": after}])

    def recover(self):
        self.set(faults=[])

    @property
    def calls(self):
        with state_in(self.folder) as state:
            return state["calls"]


class FakeRepository:
    """`issues`, `pulls`, `comments`, `line_comments` and `reviews` are lists of GitHub's objects, as they are now."""

    def __init__(self, folder, name, checkout, bare, url):
        self.folder, self.name, self.checkout, self.bare, self.url = folder, name, checkout, bare, url

    @contextmanager
    def hosted(self):
        with state_in(self.folder) as state:
            yield Hosted(state, self.name)

    def __getattr__(self, kind):
        if kind not in LISTS:
            raise AttributeError(kind)
        with self.hosted() as hosted:
            return hosted.all_pulls() if kind == "pulls" else hosted.data[kind]

    def tip(self, branch):
        with self.hosted() as hosted:
            return hosted.tip(branch)

    def add_issue(self, title, body="", labels=(), author="me", association=None):
        with self.hosted() as hosted:
            return hosted.new_issue("issues", title, body, labels, author=author, association=association)["number"]

    def add_pull(self, branch, title="A change", body="", base=None, source=None, **fields):
        """`source` is a fork that has the branch."""
        source = source or self
        assert git(source.checkout, "push", source.bare, f"refs/heads/{branch}") is not None
        with self.hosted() as hosted:
            ends = {
                "head": f"{source.name.partition('/')[0]}:{branch}",
                "base": base or hosted.facts({})["default_branch"],
            }
            return hosted.open_pull({"title": title, "body": body, **ends}, **fields)["number"]

    def change(self, number, **fields):
        with self.hosted() as hosted:
            one([*hosted.data["issues"], *hosted.all_pulls()], number=number).update(fields)

    def close(self, number):
        self.change(number, state="closed")

    def merge(self, number):
        self.change(number, state="closed", merged_at="2026-01-02T00:00:00Z")

    def add_comment(
        self, number, text, author="ann", association="MEMBER", file=None, line=None, resolved=False, reply_to=None
    ):
        with self.hosted() as hosted:
            fields = {"author": author, "association": association}
            if reply_to:
                first = one(hosted.data["line_comments"], id=reply_to.partition("-")[2])
                file, line, fields["in_reply_to_id"] = first["path"], first["line"], first["id"]
            if not file:
                return f"conversation-{hosted.new('comments', text, number=number, **fields)['id']}"
            id_ = hosted.new_line_comment(number, text, file, line, **fields)["id"]
            hosted.data["resolved"] += [id_] if resolved else []
            return f"line-{id_}"

    def add_review(self, number, text, state="COMMENTED", author="ann", association="MEMBER"):
        with self.hosted() as hosted:
            return f"review-{hosted.new('reviews', text, author, association, number=number, state=state)['id']}"

    def add_check(self, commit, name, conclusion, log="", suite=1):
        """A job of GitHub Actions, which is running if it has no conclusion. The commit `*` is any without its own."""
        with self.hosted() as hosted:
            runs, id_ = hosted.data["check_runs"], hosted.state["last_id"] + 1
            hosted.state["last_id"], hosted.data["logs"][str(id_)] = id_, log
            place = {"head_sha": commit, "name": name, "check_suite": {"id": suite}}
            runs[:] = [run for run in runs if {**run, **place} != run]
            about = {"app": {"slug": "github-actions"}, "output": {"title": None, "summary": None, "text": None}}
            runs.append({"id": id_, "html_url": f"{self.url}/runs/{id_}", **place, **about, **progress(conclusion)})

    def add_workflow_run(self, commit, conclusion, suite=1, **fields):
        with self.hosted() as hosted:
            hosted.data["runs"].append(hosted.workflow_run(commit, conclusion, suite, **fields))

    def add_status(self, commit, context, state, description=None):
        with self.hosted() as hosted:
            status = {"context": context, "state": state, "description": description, "target_url": None}
            hosted.data["statuses"].append({"head_sha": commit, **status})


def read_flags(words):
    """The endpoint, the flags, and the fields."""
    endpoints, flags, fields, words = [], {}, {}, iter(words)
    for word in words:
        name, has_value, value = word.partition("=")
        if not word.startswith("-"):
            endpoints.append(word)
        elif name in ("--paginate", "--allow-escape-sequences"):
            flags[name] = True
        elif name in ("--hostname", "--method", "--input"):
            flags[name] = value if has_value else next(words)
        elif name in ("--field", "--raw-field"):
            key, _, text = (value if has_value else next(words)).partition("=")
            fields[key] = int(text) if name == "--field" and text.isdigit() else text
        else:
            sys.exit(f"unknown flag: {name}")
    if len(endpoints) != 1:
        sys.exit(f"accepts 1 arg(s), received {len(endpoints)}")
    if "--paginate" in flags and flags.get("--method", "GET") != "GET" and endpoints != ["graphql"]:
        sys.exit("the `--paginate` option is not supported for non-GET requests")
    if "--paginate" in flags and "--input" in flags:
        sys.exit("the `--paginate` option is not supported with `--input`")
    return endpoints[0], flags, fields


def fail(status, body):
    print(json.dumps(body), end="")
    said = f"{body['message']} (HTTP {status})" if "message" in body else body["errors"][0]["message"]
    sys.exit(f"gh: {said}")


def main(folder):
    sys.stdout.reconfigure(encoding="utf-8")
    if sys.argv[1:2] != ["api"]:
        sys.exit("this stand-in knows only `gh api`")
    endpoint, flags, given = read_flags(sys.argv[2:])
    with state_in(folder) as state:
        if not state["hosts"]:
            print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
            sys.exit(4)
    method = flags.get("--method", "POST" if given or "--input" in flags else "GET")
    if "--input" in flags:
        given = json.load(sys.stdin.buffer)
    elif endpoint == "graphql":
        given = {"query": given.pop("query"), "variables": given}
    pages = []
    while endpoint:
        status, body, following = answer(folder, flags.get("--hostname", "github.com"), method, endpoint, given)
        if status >= 400 or (endpoint == "graphql" and "errors" in body):
            fail(status, body)
        if endpoint == "graphql" and "repository" in body["data"]:
            page = body["data"]["repository"]["pullRequest"]["reviewThreads"]["pageInfo"]
            given["variables"]["endCursor"], following = page["endCursor"], page["hasNextPage"] and endpoint
        pages.append(body)
        endpoint = "--paginate" in flags and following
    if isinstance(body, str):
        if "\x1b" in body and "--allow-escape-sequences" not in flags:
            sys.exit(
                "the response contains terminal escape sequences; pass --allow-escape-sequences to output it anyway"
            )
        print(body, end="")
    else:
        joined = [[item for page in pages for item in page]] if isinstance(body, list) else pages
        print("".join(map(json.dumps, joined)), end="")
