"""Which repository `gh` is told of. The real `ssh -G` reads a config of the test's own, and connects to nothing."""

import os
import shutil

import pytest

from maestroctl.features.forge.addresses import reference, repository_at
from maestroctl.features.forge.remotes import Clone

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
        *((url, "None") for url in ("/srv/shop.git", "../a:b/shop", "file:///me/shop", "ssh://host:port/me/shop")),
    ],
)
def test_a_url(programs, url, repository):
    assert str(repository_at(url)) == repository


def test_without_ssh_the_host_is_as_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert str(repository_at("git@corp:me/shop.git")) == "corp/me/shop"


@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
def test_gh_is_asked_about_the_repository_that_git_would_push_to(repo, programs, rule):
    repo.git("init")
    repo.git("remote", "add", "origin", "job:shop")
    repo.git("config", f"url.git@github.com-work:me/.{rule}", "job:")
    assert Clone(str(repo.root)).hosted == {"origin": ("github.com", "me/shop")}


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        *((word, (None, 12)) for word in ("12", "#12", " 12\r\n")),
        ("me/shop.js#12", (("", "me/shop.js"), 12)),
        ("https://www.GitHub.com/me/.github/pull/12/files#r5", (("github.com", "me/.github"), 12)),
        ("git.corp.example/me/shop/issues/12?x=1", (("git.corp.example", "me/shop"), 12)),
        *((word, None) for word in ("", "0", "12a", "\u0661", "me/..#1", "fix #12", "a/b/c/issues/1", "me/{repo}#1")),
    ],
)
def test_a_reference(word, meant):
    assert reference(word) == meant
