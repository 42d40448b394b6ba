"""As much of GitHub's API as `forge` uses, on bare repositories and a file of state. It refuses what GitHub refuses.

fake_gh.py calls it directly, and tests/e2e/jailed/test_real_gh.py serves it to the real `gh`.
"""

import fcntl
import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

ROUTES = []
MAX_BODY = 65_536


class Refusal(Exception):
    def __init__(self, status, message, *errors):
        self.status = status
        self.body = {"message": message, **({"errors": list(errors)} if errors else {}), "status": str(status)}


def invalid(resource, **details):
    return Refusal(422, "Validation Failed", {"resource": resource, "code": "custom", **details})


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True, encoding="utf-8")
    return None if done.returncode else done.stdout.strip()


@contextmanager
def state_in(folder):
    with open(Path(folder, "state.json"), "r+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        yield state
        file.seek(0)
        file.truncate()
        file.write(json.dumps(state))


def route(method, pattern, key=None):
    """A list is served in pages: bare, or under `key`."""
    return lambda handler: ROUTES.append((method, pattern, key, handler)) or handler


def one(items, **wanted):
    for item in items:
        if all(str(item[name]) == str(value) for name, value in wanted.items()):
            return item
    raise Refusal(404, "Not Found")


class Hosted:
    """One repository. `GET` and `POST` handlers take the query or the body as `given`."""

    def __init__(self, state, name):
        self.state = state
        self.data = one(state["repositories"].values(), key=name.lower())
        self.name, self.bare = self.data["full_name"], self.data["bare"]
        self.url = f"https://{self.data['host']}/{self.name}"

    def tip(self, branch):
        return git(self.bare, "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")

    def new(self, kind, body, author=None, association=None, **fields):
        if len(body or "") > MAX_BODY:
            raise invalid("Issue", field="body", message=f"body is too long (maximum is {MAX_BODY} characters)")
        id_ = self.state["last_id"] = self.state["last_id"] + 1
        author = author or self.state["user"]
        item = {
            "id": id_,
            "node_id": f"N_{id_}",
            "body": body,
            "user": {"login": author, "type": "Bot" if author.endswith("[bot]") else "User"},
            "author_association": association or ("OWNER" if self.name.startswith(f"{author}/") else "NONE"),
            "submitted_at"
            if kind == "reviews"
            else "created_at": f"2026-01-01T{id_ // 3600:02}:{id_ // 60 % 60:02}:{id_ % 60:02}Z",
            "html_url": f"{self.url}/pull/{fields.get('number')}#{kind}-{id_}",
            **fields,
        }
        self.data[kind].append(item)
        return item

    def new_issue(self, kind, title, body, labels=(), **fields):
        number = len(self.data["issues"]) + len(self.data["pulls"]) + 1
        self.data["labels"] = sorted({*self.data["labels"], *labels})
        url = f"{self.url}/{'pull' if kind == 'pulls' else kind}/{number}"
        fields.update(
            number=number, title=title, state="open", labels=[{"name": name} for name in labels], html_url=url
        )
        return self.new(kind, body or None, **fields)

    def new_line_comment(self, number, body, path, line, **fields):
        return self.new("line_comments", body, number=number, path=path, line=line, original_line=line, **fields)

    def all_pulls(self):
        """An open one follows its branch."""
        for pull in self.data["pulls"]:
            source = Hosted(self.state, pull["head"]["repo"]["full_name"])
            tip = source.tip(pull["head"]["ref"]) if pull["state"] == "open" else None
            if tip and tip != pull["head"]["sha"]:
                git(self.bare, "fetch", source.bare, f"+{tip}:refs/pull/{pull['number']}/head")
                pull["head"]["sha"] = tip
        return self.data["pulls"]

    def of(self, kind, number):
        self.issue({}, number)
        return [each for each in self.data[kind] if each["number"] == int(number)]

    def checks_of(self, kind, commit):
        if not git(self.bare, "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"):
            raise Refusal(422, f"No commit found for SHA: {commit}")
        has_own = any(each["head_sha"] == commit for k in ("check_runs", "statuses", "runs") for each in self.data[k])
        return [
            {**each, "head_sha": commit} for each in self.data[kind] if each["head_sha"] == (commit if has_own else "*")
        ]

    @route("GET", "")
    def facts(self, given):
        parent = {"parent": {"full_name": self.data["parent"]}} if self.data["parent"] else {}
        default = git(self.bare, "symbolic-ref", "--short", "HEAD")
        return {"full_name": self.name, "html_url": self.url, "default_branch": default, "fork": bool(parent), **parent}

    @route("GET", "/branches/(.+)")
    def branch(self, given, name):
        if not self.tip(name):
            raise Refusal(404, "Branch not found")
        names = self.data.get("protected", {}).get(name, [])
        checks = {"enforcement_level": "everyone" if names else "off", "contexts": names}
        return {"name": name, "protection": {"enabled": bool(names), "required_status_checks": checks}}

    @route("GET", "/rules/branches/(.+)")
    def rules(self, given, name):
        checks = [{"context": each} for each in self.data.get("ruled", {}).get(name, [])]
        rule = {"type": "required_status_checks", "parameters": {"required_status_checks": checks}}
        return [{"type": "deletion"}, rule] if checks else []

    @route("GET", "/labels")
    def labels(self, given):
        return [{"name": name} for name in self.data["labels"]]

    def all_issues(self):
        return [*self.data["issues"], *({**pull, "pull_request": {}} for pull in self.data["pulls"])]

    @route("GET", "/issues")
    def issues(self, given):
        wanted = set(filter(None, given.get("labels", "").lower().split(",")))
        found = [each for each in self.all_issues() if wanted <= {label["name"].lower() for label in each["labels"]}]
        found = [each for each in found if given.get("state", "open") in ("all", each["state"])]
        return sorted(found, key=lambda each: each["number"], reverse=given.get("direction") != "asc")

    @route("GET", r"/issues/(\d+)")
    def issue(self, given, number):
        count = sum(each["number"] == int(number) for each in self.data["comments"])
        return {**one(self.all_issues(), number=number), "comments": count}

    @route("GET", r"/issues/(\d+)/comments")
    def comments(self, given, number):
        return self.of("comments", number)

    @route("POST", r"/issues/(\d+)/comments")
    def comment(self, given, number):
        if not given.get("body", "").strip():
            raise invalid("IssueComment", field="body", message="Body cannot be blank")
        return self.new("comments", given["body"], number=self.issue({}, number)["number"])

    @route("GET", "/pulls")
    def pulls(self, given):
        found = [each for each in self.all_pulls() if given.get("state", "open") in ("all", each["state"])]
        head = given.get("head", "")
        return [each for each in reversed(found) if ":" not in head or each["head"]["label"] == head]

    @route("GET", r"/pulls/(\d+)")
    def pull(self, given, number):
        return {"mergeable": True, **one(self.all_pulls(), number=number)}

    @route("PATCH", r"/pulls/(\d+)")
    def edit_pull(self, given, number):
        one(self.data["pulls"], number=number).update(given)
        return self.pull({}, number)

    @route("POST", "/pulls")
    def open_pull(self, given, **fields):
        owner, _, branch = given["head"].rpartition(":")
        owner = owner or self.name.partition("/")[0]
        family = [
            each for each in self.state["repositories"].values() if self.name in (each["full_name"], each["parent"])
        ]
        source = next((Hosted(self.state, e["key"]) for e in family if e["full_name"].startswith(f"{owner}/")), None)
        head, base, label = source and source.tip(branch), self.tip(given["base"]), f"{owner}:{branch}"
        for field, value in {"head": head, "base": base, "title": given.get("title")}.items():
            if not value:
                raise invalid("PullRequest", field=field, code="invalid")
        if any(each["base"]["ref"] == given["base"] for each in self.pulls({"head": label})):
            raise invalid("PullRequest", message=f"A pull request already exists for {label}.")
        git(self.bare, "fetch", source.bare, head)
        if git(self.bare, "merge-base", head, base) == head:
            raise invalid("PullRequest", message=f"No commits between {given['base']} and {branch}")
        fields["head"] = {"label": label, "ref": branch, "sha": head, "repo": {"full_name": source.name}}
        fields["base"] = {"ref": given["base"], "sha": base, "repo": {"full_name": self.name}}
        fields.update(draft=given.get("draft", False), merged_at=None)
        pull = self.new_issue("pulls", given["title"], given.get("body"), **fields)
        git(self.bare, "update-ref", f"refs/pull/{pull['number']}/head", head)
        return pull

    @route("GET", r"/pulls/(\d+)/files")
    def files(self, given, number):
        pull = self.pull({}, number)
        span = f"{pull['base']['sha']}...{given.get('commit_id') or pull['head']['sha']}"
        names = filter(None, git(self.bare, "diff", "--name-only", "-z", span).split("\0"))
        patches = {name: git(self.bare, "diff", span, "--", name).partition("\n@@")[2] for name in names}
        return [{"filename": name, **({"patch": f"@@{patch}"} if patch else {})} for name, patch in patches.items()]

    @route("GET", r"/pulls/(\d+)/comments")
    def line_comments(self, given, number):
        return self.of("line_comments", self.pull({}, number)["number"])

    @route("POST", r"/pulls/(\d+)/comments/(\d+)/replies")
    def reply(self, given, number, id_):
        first = one(self.line_comments({}, number), id=id_)
        if "in_reply_to_id" in first:
            raise invalid("PullRequestReviewComment", field="in_reply_to", code="invalid")
        return self.new_line_comment(
            first["number"], given["body"], first["path"], first["line"], in_reply_to_id=first["id"]
        )

    @route("GET", r"/pulls/(\d+)/reviews")
    def reviews(self, given, number):
        return self.of("reviews", self.pull({}, number)["number"])

    @route("POST", r"/pulls/(\d+)/reviews")
    def review(self, given, number):
        pull = self.pull({}, number)
        commit = given.get("commit_id", pull["head"]["sha"])
        if commit not in git(self.bare, "rev-list", f"{pull['base']['sha']}..{pull['head']['sha']}").split():
            raise Refusal(422, "Unprocessable Entity", "The commitOID is not part of the pull request")
        shown = {each["filename"]: new_lines(each.get("patch", "")) for each in self.files(given, number)}
        if any(each["line"] not in shown.get(each["path"], ()) for each in given.get("comments", [])):
            raise Refusal(422, "Unprocessable Entity", "Line could not be resolved")
        for each in given.get("comments", []):
            self.new_line_comment(pull["number"], each["body"], each["path"], each["line"])
        state = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", None: "PENDING"}[given.get("event")]
        return self.new("reviews", given["body"], number=pull["number"], state=state, commit_id=commit)

    @route("GET", r"/commits/(\w+)/check-runs", "check_runs")
    def check_runs(self, given, commit):
        return self.checks_of("check_runs", commit)

    @route("GET", r"/commits/(\w+)/status", "statuses")
    def statuses(self, given, commit):
        return self.checks_of("statuses", commit)

    @route("GET", "/actions/runs", "workflow_runs")
    def runs(self, given):
        """Unless a test has put one there, the jobs of a suite imply their workflow's run."""
        try:
            runs, jobs = (self.checks_of(kind, given["head_sha"]) for kind in ("runs", "check_runs"))
        except Refusal:
            return []
        for suite in {job["check_suite"]["id"] for job in jobs} - {run["check_suite_id"] for run in runs}:
            endings = {job["conclusion"] for job in jobs if job["check_suite"]["id"] == suite}
            ending = (
                None if None in endings else "success" if endings <= {"success", "skipped", "neutral"} else "failure"
            )
            runs.append(self.workflow_run(given["head_sha"], ending, suite))
        return runs

    def workflow_run(self, commit, conclusion, suite, **fields):
        names = {
            "name": "CI",
            "path": ".github/workflows/ci.yml",
            "workflow_id": 1,
            "html_url": f"{self.url}/actions/runs/{suite}",
        }
        cause = {"event": "pull_request", "head_branch": "topic", "head_sha": commit}
        return {"id": suite, "check_suite_id": suite, **names, **cause, **progress(conclusion), **fields}

    @route("GET", r"/actions/jobs/(\d+)/logs")
    def log(self, given, id_):
        if (text := self.data["logs"].get(id_)) is None:
            raise Refusal(410, "Gone")
        return "\ufeff" + "".join(f"2026-01-01T00:00:00.1234567Z {line}\n" for line in text.splitlines())


def progress(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def new_lines(patch):
    lines, at = set(), 0
    for row in patch.splitlines():
        if row.startswith("@@"):
            at = int(re.search(r"\+(\d+)", row)[1])
        elif row[:1] in "+ ":
            lines.add(at)
            at += 1
    return lines


def graphql(state, given):
    if "viewer" in given["query"]:
        return {"data": {"viewer": {"login": state["user"]}}}
    variables = given["variables"]
    if [type(variables[name]) for name in ("owner", "name", "number")] != [str, str, int]:
        return {"errors": [{"message": "A variable was provided invalid value"}]}
    hosted = Hosted(state, f"{variables['owner']}/{variables['name']}")
    firsts = [each for each in hosted.line_comments({}, variables["number"]) if "in_reply_to_id" not in each]
    start = int(variables.get("endCursor") or 0)
    nodes = [
        {"isResolved": each["id"] in hosted.data["resolved"], "comments": {"nodes": [{"id": each["node_id"]}]}}
        for each in firsts[start : start + 100]
    ]
    threads = {"nodes": nodes, "pageInfo": {"hasNextPage": start + 100 < len(firsts), "endCursor": str(start + 100)}}
    return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}


def answer(folder, host, method, endpoint, given):
    """The status, the body (JSON, or a log's text), and the endpoint of the next page."""
    with state_in(folder) as state:
        state["calls"].append(f"{method} {host}/{endpoint}")
        fault = next((each for each in state["faults"] if re.search(each["pattern"], f"{method} {endpoint}")), None)
        try:
            if host not in state["hosts"]:
                raise Refusal(401, "Requires authentication")
            done = _answer(state, method, urlsplit(endpoint), given) if not fault or fault["after"] else None
            if fault:
                raise Refusal(fault["status"], fault["message"])
            return done
        except Refusal as refusal:
            return refusal.status, refusal.body, None


def _answer(state, method, url, given):
    if url.path == "graphql":
        return 200, graphql(state, given), None
    query = dict(parse_qsl(url.query))
    for verb, pattern, key, handler in ROUTES:
        if verb == method and (found := re.fullmatch(f"repos/([^/]+/[^/]+){pattern}", url.path)):
            body = handler(Hosted(state, found[1]), query if method == "GET" else given, *found.groups()[1:])
            if not isinstance(body, list):
                return 200 if method == "GET" else 201, body, None
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            items = body[(page - 1) * size : page * size]
            following = f"{url.path}?{urlencode({**query, 'page': page + 1})}" if page * size < len(body) else None
            return 200, {"total_count": len(body), key: items} if key else items, following
    raise Refusal(404, "Not Found")
