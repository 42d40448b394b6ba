"""Which repository `gh` is told of. The real `ssh -G` reads a config of the test's own, and connects to nothing."""

import os
import shutil

import pytest

from sdlc.building.pull_requests import PullRequest, repository_at

CONFIG = """
Host github.com-work Work
  HostName GitHub.com
Host firewalled
  HostName ssh.github.com
  Port 443
Host github.com
  HostName localhost
Match originalhost corp user deploy
  HostName git.corp.example
"""
SSH = shutil.which("ssh")


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    if not SSH:
        pytest.skip("needs ssh")
    (tmp_path / "ssh_config").write_text(CONFIG)
    program(tmp_path, "ssh", f'[ "$1" = -G ] && exec {SSH} -F "{tmp_path}/ssh_config" "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return tmp_path


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("git@github.com-work:me/shop.git", "github.com/me/shop"),
        ("Work:me/shop", "github.com/me/shop"),
        ("git+ssh://git@github.com-work:22/me/shop.js.git/", "github.com/me/shop.js"),
        ("git@firewalled:/me/shop.git", "github.com/me/shop"),
        ("ssh://git@ssh.github.com:443/me/shop.git", "github.com/me/shop"),
        ("org-12@github.com:me/shop.git", "github.com/me/shop"),
        ("deploy@corp:me/shop.git", "git.corp.example/me/shop"),
        ("ssh://git@other.example:2222/me/shop", "other.example/me/shop"),
        ("https://me:password@firewalled/me/shop.git", "firewalled/me/shop"),
        *((same, same) for same in ("/srv/shop.git", "../a:b/shop", "file:///me/shop", "ssh://host:port/me/shop")),
    ],
)
def test_a_url(programs, url, repository):
    assert repository_at(url) == repository


def test_without_ssh_the_host_is_as_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert repository_at("git@corp:me/shop.git") == "corp/me/shop"


@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
def test_gh_is_asked_about_the_repository_that_git_would_push_to(repo, programs, rule):
    merged = '[{"url": "%s", "state": "MERGED", "headRefOid": "abc", "isCrossRepository": false}]'
    program(programs, "gh", f"printf '{merged}' \"$3\"")
    repo.git("init")
    repo.git("remote", "add", "origin", "job:shop")
    repo.git("config", f"url.git@github.com-work:me/.{rule}", "job:")
    assert PullRequest(str(repo.root), "origin", "cart", "main").publish("abc", "", "") == "--repo=github.com/me/shop"
