"""What is git's "no", and what is its failure."""

import pytest

from maestroctl.system import git, git_runner

ABSENT = "1" * 40
QUESTIONS = [
    (git.commit_of, "HEAD"),
    (git.is_ancestor, "HEAD"),
    (git.changed_since, "HEAD"),
    (git.differing, "HEAD"),
    (git.edited_in, "HEAD"),
    (git.log, "%H"),
    (git.file_at, "HEAD", "a.txt"),
    (git.files_with_line, "one"),
    (git.refs_containing, "HEAD"),
    (git.worktree_on, "main"),
    (git.ignoring, ["a.txt"]),
    *([ask] for ask in (git.uncommitted, git.untracked, git.unmerged, git.staged_deletions, git.current_branch)),
    *([ask] for ask in (git.is_repository, git.is_shallow, git.knows_committer, git.remotes, git.prefix_of)),
]


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question[0].__name__)
def test_a_repository_that_git_cannot_open_gives_no_answer(project, question):
    project.write(".git/config", "[damaged")
    with pytest.raises(git_runner.GitFailed, match="bad config line"):
        question[0](str(project.root), *question[1:])


def test_what_is_not_there_is_a_no(project):
    root = str(project.root)
    assert (git.commit_of(root, ABSENT), git.file_at(root, "HEAD", "b.txt")) == (None, None)
    assert not git.is_ancestor(root, ABSENT) and git.files_with_line(root, "two") == []
    assert git.side_of_merge(root, "a.txt", theirs=True) is None
    for unanswerable in (lambda: git.is_ancestor(root, "HEAD", ABSENT), lambda: git.file_at(root, ABSENT, "a.txt")):
        with pytest.raises(git_runner.GitFailed):
            unanswerable()


@pytest.mark.parametrize("lacking", ["git", "repository"])
def test_there_is_no_history_without_git_or_a_repository(project, monkeypatch, tmp_path, lacking):
    root = str(project.root if lacking == "git" else tmp_path)
    if lacking == "git":
        monkeypatch.setenv("PATH", str(tmp_path))
    assert list(git.committed(root, "a.txt")) == [] and git.side_of_merge(root, "a.txt", theirs=False) is None
    with pytest.raises(git_runner.GitFailed, match="not on PATH" if lacking == "git" else "not a git repository"):
        git.uncommitted(root)
