"""When `setup` need not run again, and which of the files that a command names may be its runner."""

import pytest

from maestroctl.features.stacks.python import _INTO_VENV, _NEW_VENV
from maestroctl.features.worktrees.dependencies import are_the_same
from maestroctl.system.test_files import named_in

PIP = f"{_NEW_VENV} && .venv/bin/python -m pip install -q -r tests/requirements.txt -e '.[test]' pytest"


@pytest.mark.parametrize(
    ("before", "edited", "holds", "runs_again"),
    [
        (
            {},
            "cart.py",
            [
                PIP,
                "npm ci",
                f"{_INTO_VENV['uv']} uv sync --locked",
                f"{_INTO_VENV['poetry']} poetry install --with dev",
            ],
            ["pip install .", "pip install ./lib", "uv sync --no-editable", "make setup", "npm ci && npm run build"],
        ),
        *(({}, path, [], [PIP]) for path in ("setup.py", "pyproject.toml", "tests/requirements.txt", "fast.c")),
        ({"tests/requirements.txt": "six\n.\n"}, "cart.py", [], [PIP]),
        ({"web/package.json": '{"scripts": {"prepare": "tsc"}}'}, "cart.ts", [], ["npm ci"]),
    ],
)
def test_only_a_setup_that_fetches_the_same_dependencies_holds(repo, before, edited, holds, runs_again):
    repo.git("init")
    for files in ({"README.md": "", **before}, {edited: "new"}):
        for path, text in files.items():
            repo.write(path, text)
        repo.git("add", "--all")
        repo.git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message", "Work")
    assert [each for each in (*holds, *runs_again) if are_the_same(str(repo.root), each, "HEAD^")] == holds


@pytest.mark.parametrize(
    ("command", "may_run_tests"),
    [
        ("python -m compileall -q a.py", False),
        ("pytest --doctest-modules --cov=a.py a.py", False),
        ('{"build": "ruff check a.py", "test": "python run.py"}', False),
        ('{"build": "ruff check b.py", "test": "python a.py"}', True),
        ("mypy b.py && ./a.py", True),
        ("mypy b.py\\npython a.py", True),
        ("python a.py pytest", True),
        ("eslint -c a.py", True),
        ("some-runner a.py", True),
    ],
)
def test_a_source_file_that_is_only_compiled_or_checked_is_no_runner(command, may_run_tests):
    assert ("a.py" in named_in([command])) == may_run_tests
