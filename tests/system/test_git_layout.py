"""What is read from a worktree's files is what git would have said."""

import pytest

from maestroctl.system import git, git_layout, git_runner

COMMIT = "commit --allow-empty --message One"


def answers(folder):
    heads = git.commit_of(folder, "HEAD"), git.commit_of(folder, "MERGE_HEAD"), git.current_branch(folder)
    return *heads, git.own_folder(folder), git.common_folder(folder), git.prefix_of(folder)


@pytest.mark.parametrize(
    ("init", "commands", "is_plain"),
    [
        ("init", [], True),
        ("init --object-format=sha256", [COMMIT, "switch --create b/é.c"], True),
        ("init", ["switch --detach"], True),
        ("init", ["switch --orphan new"], False),
        ("init", ["pack-refs --all"], False),
        ("init", ["pack-refs --all", COMMIT], True),
        ("init", ["symbolic-ref refs/heads/b refs/heads/a", "symbolic-ref HEAD refs/heads/b"], False),
        ("init", ["switch --create b", COMMIT, "switch a", "merge --no-ff --no-commit b"], False),
    ],
)
def test_git_agrees_and_is_not_started(repo, monkeypatch, init, commands, is_plain):
    folder = str(repo.root / ".maestro/local/worktrees/s/a")
    for command in (init, COMMIT):
        repo.git(*command.split())
    repo.git("worktree", "add", folder)
    for command in commands:
        repo.git("-C", folder, *command.split())
    started, run = [], git_runner._run
    monkeypatch.setattr(git_runner, "_run", lambda *arguments: started.append(arguments) or run(*arguments))
    read = answers(folder)
    assert bool(started) != is_plain
    monkeypatch.setattr(git_layout, "own_folder", lambda top: None)
    assert read == answers(folder)
