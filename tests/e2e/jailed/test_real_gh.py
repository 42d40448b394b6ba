"""The cases of `forge`, with the real `gh` in place of the stand-in. It talks to the same model, over a Unix socket."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import UnixStreamServer

import pytest

from e2e.hosts import jail
from fake_gh import FakeGitHub
from features.forge.test_forge_verbs import *  # noqa: F403
from github_model import answer
from harness import CHECKOUT

GH = shutil.which("gh", path=f"{CHECKOUT / '.ci/venvs/gh/bin'}{os.pathsep}{os.environ['PATH']}")
STORAGE = "logs.example"
# These ask nothing new of `gh`.
del test_workflows_count_beside_their_jobs, test_the_manuals_workflow  # noqa: F821


class Api(BaseHTTPRequestHandler):
    def respond(self):
        host, path, folder = self.headers["Host"], self.path, self.server.folder
        if host == STORAGE:
            return self.send(200, self.server.log, {"Content-Type": "text/plain"})
        prefix = "/" if host == "api.github.com" else "/api/" if path == "/api/graphql" else "/api/v3/"
        given = json.loads(self.body() or "{}")
        status, body, following = answer(folder, host.replace("api.", ""), self.command, path[len(prefix) :], given)
        if isinstance(body, str):  # GitHub keeps logs elsewhere
            self.server.log = body
            return self.send(302, "", {"Location": f"https://{STORAGE}/log"})
        link = {"Link": f'<https://{host}{prefix}{following}>; rel="next"'} if following else {}
        return self.send(status, json.dumps(body), {"Content-Type": "application/json; charset=utf-8", **link})

    do_GET = do_POST = do_PATCH = respond

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        data = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            data += chunk
        return data

    def send(self, status, text, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class RealGh(FakeGitHub):
    def __init__(self, folder, monkeypatch, socket):
        super().__init__(folder, monkeypatch)
        self.monkeypatch, self.stand_in = monkeypatch, (folder / "bin/gh").rename(folder / "stand-in")
        (folder / "bin/gh").symlink_to(GH)
        (folder / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        for name, value in {"GH_CONFIG_DIR": str(folder), "GH_TOKEN": "dummy-token", "DO_NOT_TRACK": "1"}.items():
            monkeypatch.setenv(name, value)

    def log_out(self):
        super().log_out()
        self.monkeypatch.delenv("GH_TOKEN")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    if not GH:
        pytest.skip("needs gh")
    with jail.temporary_folder() as short, UnixStreamServer(f"{short}/api", Api) as server:
        server.folder = tmp_path / "hub"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield RealGh(server.folder, monkeypatch, server.server_address)
        server.shutdown()


def test_the_stand_in_answers_and_refuses_as_gh_does(hub, shop):
    def outcome(program, words):
        done = subprocess.run([program, "api", *words.split()], input='{"body": ""}', capture_output=True, text=True)
        return done.returncode, done.stdout.replace(" ", ""), done.stderr.partition("\n")[0]

    for n in range(3):
        shop.add_issue(f"Task {n}")
        shop.add_check("*", f"job {n}", "failure", "\x1b[31mred")
    for words in (
        "repos/me/shop",
        "repos/me/nope",
        "repos/me/shop/issues?per_page=2",
        "repos/me/shop/issues?per_page=2 --paginate",
        "repos/me/shop/commits/main/check-runs?per_page=2 --paginate",
        "repos/me/shop/actions/jobs/2/logs",
        "repos/me/shop/actions/jobs/2/logs --allow-escape-sequences",
        "repos/me/shop/issues/1/comments --input=-",
        "repos/me/shop/issues --paginate --method=POST",
        "repos/me/shop/issues --paginate --input=-",
        "graphql --raw-field=query=threads --raw-field=owner=me --raw-field=name=shop --raw-field=number=1",
        "repos/me/shop --hostname=git.corp.example",
        "repos/me/shop --json",
        "repos/me/shop more",
    ):
        assert outcome(hub.stand_in, words) == outcome(GH, words), words
    hub.log_out()
    assert outcome(hub.stand_in, "repos/me/shop") == outcome(GH, "repos/me/shop")
