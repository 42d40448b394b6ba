"""Whom the server answers, and what it will write."""

import http.client
import json
import os
import re
import signal

import pytest

from maestroctl.features.install import bundle as assembly
from maestroctl.features.install import catalog

SOUND = "nodes: [{id: a, instruction: x}]\n"
HOME = ".maestro/workflows"


def request(server, path, body=None, **headers):
    connection = http.client.HTTPConnection(server.hosts[0])
    sent = {"X-Maestro-Token": server.token, **{name.replace("_", "-"): value for name, value in headers.items()}}
    connection.request("GET" if body is None else "POST", path, body, sent)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def call(server, name, status=200, **given):
    found, body, _ = request(server, f"/api/{name}", json.dumps(given))
    assert found == status, body
    return json.loads(body)


def test_the_command_prints_its_address_and_ends_cleanly(repo):
    with repo.spawn("ui", "--port", "0") as ui:
        port = re.fullmatch(rb"http://127\.0\.0\.1:(\d+)/#token=[\w-]{32}\n", ui.stdout.readline())[1].decode()
        taken = repo.call("ui", "--port", port, code=3)
        ui.send_signal(signal.SIGTERM)
    assert ui.returncode == 0 and "--port 0" in taken["error"]["hint"]


def test_the_page_has_its_policy_and_no_token(server):
    status, body, headers = request(server, "/", X_Maestro_Token="")
    assert status == 200 and server.token.encode() not in body and server.server_address[0] == "127.0.0.1"
    assert all(part in headers["Content-Security-Policy"] for part in ("default-src 'none'", "frame-ancestors 'none'"))
    assert "unsafe" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"X_Maestro_Token": ""}, 401),
        ({"X_Maestro_Token": "é"}, 401),
        ({"Host": "other.invalid"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content_Length": str(2**24 + 1)}, 413),
        ({"Content_Length": "-1"}, 411),
    ],
)
def test_a_stranger_is_turned_away(repo, server, headers, status):
    body = json.dumps({"path": f"{HOME}/a.yaml", "text": SOUND})
    assert request(server, "/api/save", body, **headers)[0] == status and os.listdir(repo.root / HOME) == []


def test_a_browser_is_started_with_a_ticket_that_gets_the_token_once(server):
    ticket = server.invite().partition("=")[2]
    answers = [request(server, f"/api/{name}", "{}", X_Maestro_Token=ticket) for name in ("runs", "enter", "enter")]
    assert [status for status, *_ in answers] == [401, 200, 401]
    assert json.loads(answers[1][1])["token"] == server.token != ticket


@pytest.mark.parametrize("body", ["{", "[]", '{"path": 3, "text": ""}', '{"path": "a.yaml", "text": "\\ud800"}'])
def test_a_malformed_call_is_refused(server, body):
    assert request(server, "/api/save", body)[0] == 400


def test_a_file_comes_back_byte_for_byte_and_keeps_its_mode(repo, server):
    file, data = repo.root / "flows/a.yml", ("\ufeff# é\r\n" + SOUND).encode()
    repo.write("flows/a.yml", data)
    file.chmod(0o640)
    opened = call(server, "open", path="./flows/a.yml")
    assert opened["path"] == "flows/a.yml"
    call(server, "save", **{**opened, "text": opened["text"] + "# more\n"})
    assert file.read_bytes() == data + b"# more\n" and file.stat().st_mode & 0o777 == 0o640


def test_a_workflow_that_was_saved_without_nodes_stays_one_until_another_writes_there(repo, server, serve):
    repo.write("ops/a.yaml", SOUND)
    for text in (SOUND.replace("nodes", "ndoes"), "", SOUND, "steps: []"):
        call(server, "save", **{**call(server, "open", path="ops/a.yaml"), "text": text})
    assert "ops/a.yaml" in call(serve(), "project")["workflows"]
    repo.write("ops/b.yaml", "steps: []")
    repo.write("ops/a.yaml", "services: {}")
    for path in ("ops/a.yaml", "ops/b.yaml"):
        assert call(server, "open", 409, path=path)["error"]["code"] == "not_a_workflow"


def test_no_browser_replaces_unsaved_work_that_it_has_not_seen(server, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", secret := "a-long-secret-value")

    def shelve(by, at, seen, text):
        draft = text and {"name": "a.yaml", "base": {"text": ""}, "text": text}
        call(server, "shelve", key="../a.yaml", by=by, at=at, seen=seen, draft=draft)
        return {e["draft"]["name"]: e["draft"]["text"] for e in call(server, "shelf")["entries"] if e["draft"]}

    assert shelve("one", 1, 0, "first") == {"a.yaml": "first"}
    assert shelve("one", 2, 0, secret) == shelve("two", 3, 1, None) == {"a.yaml": secret}
    assert shelve("two", 4, 1, "other") == {"a.yaml": "other", "a-mine.yaml": secret}
    assert shelve("one", 5, 4, None) == {"a-mine.yaml": secret}


def test_a_file_that_has_changed_is_never_overwritten(repo, server):
    first = call(server, "save", path=f"{HOME}/a.yaml", text=SOUND)
    repo.write(first["path"], "theirs: [")
    for version in (first["version"], None):
        assert (
            call(server, "save", 409, path=first["path"], text="", version=version)["error"]["code"]
            == "changed_on_disk"
        )
    assert (repo.root / first["path"]).read_text() == "theirs: ["


@pytest.mark.parametrize(
    "path",
    [
        *("../outside.yaml", f"{HOME}/out.yaml", f"{HOME}/away/new.yaml", f"{HOME}/compose.yaml", "compose.yaml"),
        *("a.py", "maestro.config.yaml", ".maestro/runs/s/state.yaml", ".maestro/runs/s/x.yaml", ".git/x.yaml"),
        *(".github/workflows/ci.yaml", f"{HOME}/../x.yaml", "shipped:../pyproject.toml", "a\0.yaml", "OUTSIDE"),
    ],
)
def test_only_workflows_inside_the_root_are_read_or_written(repo, server, path):
    outside = repo.root.parent / "outside.yaml"
    outside.write_text(SOUND)
    repo.write("compose.yaml", "services: {}\n")
    for name, target in (("out.yaml", outside), ("away", outside.parent), ("compose.yaml", repo.root / "compose.yaml")):
        (repo.root / HOME / name).symlink_to(target)
    path = str(outside) if path == "OUTSIDE" else path
    for name in ("open", "save"):
        assert call(server, name, 409, path=path, text=SOUND + "#")["error"]["code"] == "not_a_workflow"
    assert outside.read_text() == SOUND and call(server, "project")["workflows"][0].startswith("shipped:")


def test_the_project_lists_its_workflows_wherever_they_lie(repo, server):
    for path in (f"{HOME}/fix.yaml", f"{HOME}/fix.test.yaml", "ops/a.yml", "node_modules/b.yaml"):
        repo.write(path, SOUND)
    repo.write("maestro.config.yaml", "repos: {api: {token: hidden}}")
    project = call(server, "project")
    assert project["workflows"][:2] == [f"{HOME}/fix.yaml", "ops/a.yml"]
    assert "shipped:task.yaml" in project["workflows"]
    assert (
        project["config"] == ["repos", "repos.api", "repos.api.token"]
        and "shipped:fix.yaml" not in project["workflows"]
    )
    assert call(server, "open", path="task", beside="ops/a.yml")["path"] == "shipped:task.yaml"


def test_a_draft_is_checked_by_the_real_validator(repo, server):
    text = "nodes:\n  - {id: a, type: subworkflow, workflow: fix, inputs: {}, next: ned}\n"
    found = call(server, "validate", path=f"{HOME}/new.yaml", text=text)["findings"]
    repo.write(f"{HOME}/new.yaml", text)
    printed = repo.raw("validate").stderr
    assert len(found) == 2 and all(f":{f['line']}:{f['column']}: error: {f['message']}" in printed for f in found)


def test_install_lays_the_page_down(repo, monkeypatch):
    monkeypatch.setattr(catalog.Catalog, "default_packs", [])
    monkeypatch.setattr(os, "fsync", lambda _: None)  # hundreds of waits for the disk
    repo.call("install", "codex", "--json")
    assert (repo.root / ".maestro/ui/builder.html").read_text("utf-8") == assembly.assemble().html
    repo.git("init")
    assert "web/page" not in repo.git("status", "--porcelain", "--ignored", "--untracked-files=all").partition("!!")[2]
