"""What `detect-stack` proposes."""

import json
import os

import pytest

from maestroctl.features.stacks import folders
from maestroctl.features.stacks.proposal import propose

GO = "module example.test/m\n"
POETRY = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry"
VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/python -m pip install -q"
CASE = "import unittest\nclass T(unittest.TestCase): pass\n"


def package(*needs, scripts=None, **more):
    return json.dumps({"dependencies": dict.fromkeys(needs, "1"), "scripts": scripts or {"test": "jest"}, **more})


def pom(body=""):
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0">{body}</project>'


def plugins(*names):
    listed = "".join(f"<plugin><artifactId>{name}</artifactId></plugin>" for name in names)
    return f"<build><plugins>{listed}</plugins></build>"


def detect(repo, files):
    for path, text in files.items():
        repo.write(path, text)
    (found,) = repo.call("detect-stack")["repos"]
    return found


# The files, their stacks, and some of their commands. None means that there must be no such command.
PROJECTS = {
    "go": ({"go.mod": GO}, "go", {"test": "go test ./...", "setup": None, "lint": None}),
    "go with a linter": ({"go.mod": GO, ".golangci.yml": ""}, "go", {"lint": "golangci-lint run"}),
    "go modules nest": ({"go.mod": GO, "b/go.mod": GO}, "go", {"test": "go test ./... && (cd b && go test ./...)"}),
    "a formatter's package.json is not the main stack": (
        {"package.json": package("prettier", scripts={"format": "prettier"}), "api/go.mod": GO},
        "go node",
        {"setup": None},
    ),
    "cargo workspace": (
        {
            "Cargo.toml": "[workspace]\nexclude = [\n 'fuzz/', # apart\n]\n[workspace.lints.clippy]\nall = 'deny'",
            "Cargo.lock": "",
            "crates/a/Cargo.toml": "[package]",
            "fuzz/Cargo.toml": "[package]",
        },
        "rust",
        {
            "test": "cargo test --workspace --locked && (cd fuzz && cargo test)",
            "lint": "cargo clippy --workspace --locked --all-targets -- -D warnings",
        },
    ),
    "maven modules": (
        {"pom.xml": pom("<modules><module>./a/</module></modules>"), "a/pom.xml": pom(), "b/pom.xml": pom()},
        "java",
        {"test": "mvn -B test && (cd b && mvn -B test)", "e2e": None},
    ),
    "maven plugins": (
        {"pom.xml": pom(plugins("kotlin-maven-plugin", "maven-failsafe-plugin", "spotless-maven-plugin")), "mvnw": ""},
        "kotlin",
        {"e2e": "bash mvnw -B verify", "lint": "bash mvnw -B spotless:check"},
    ),
    "the Kotlin DSL is not Kotlin": (
        {"build.gradle.kts": 'plugins { java }\n// kotlin("jvm")'},
        "java",
        {"build": "gradle --no-daemon assemble", "lint": None},
    ),
    "the wrapper chooses": (
        {"pom.xml": pom(), "build.gradle.kts": 'plugins { kotlin("multiplatform") }', "gradlew": ""},
        "kotlin",
        {"test": "bash gradlew --no-daemon allTests"},
    ),
    "android": (
        {
            "settings.gradle.kts": "",
            "app/build.gradle.kts": "alias(libs.plugins.android.application)\nalias(libs.plugins.kotlin.android)",
        },
        "android kotlin",
        {"build": "gradle --no-daemon assembleDebug", "lint": "gradle --no-daemon lint"},
    ),
    "flutter owns its android folder": (
        {"pubspec.yaml": "dependencies: {flutter: {sdk: flutter}}", "test/a.dart": "", "android/build.gradle": ""},
        "flutter",
        {"setup": "flutter pub get", "test": "flutter test", "lint": None},
    ),
    "dart": (
        {"pubspec.yaml": "name: a", "analysis_options.yaml": ""},
        "flutter",
        {"lint": "dart analyze", "test": None},
    ),
    "npm": ({"package.json": package("a"), "package-lock.json": ""}, "node", {"setup": "npm ci", "build": None}),
    "pnpm": (
        {
            "package.json": package("react", scripts={"build": "vite build", "e2e": "playwright test"}),
            "pnpm-lock.yaml": "",
        },
        "react",
        {"setup": "pnpm install --frozen-lockfile", "build": "pnpm run build", "e2e": "CI=true pnpm run e2e"},
    ),
    "yarn 1": ({"package.json": package("a"), "yarn.lock": ""}, "node", {"setup": "yarn install --frozen-lockfile"}),
    "yarn 4": (
        {"package.json": package("a"), "yarn.lock": "# x\n__metadata:\n"},
        "node",
        {"setup": "yarn install --immutable"},
    ),
    "packageManager beats a stray lock file": (
        {"package.json": package("a", packageManager="bun@1.2.0"), "package-lock.json": ""},
        "node",
        {"setup": "bun install", "test": "CI=true bun run test"},
    ),
    "vue": (
        {"package.json": package("vue", scripts={"test:unit": "vitest", "type-check": "vue-tsc --build"})},
        "vue",
        {"test": "CI=true npm run test:unit", "typecheck": "npm run type-check"},
    ),
    "angular": (
        {"package.json": package("@angular/core", "karma-chrome-launcher", scripts={"test": "ng test"})},
        "angular",
        {"test": "CI=true npm run test -- --watch=false --browsers=ChromeHeadless"},
    ),
    "a workspace installs once, and builds what is needed first": (
        {
            "package.json": package(workspaces=["p/*"]),
            "p/app/package.json": package("react", "ui", scripts={"build": "tsc", "test": "jest"}, name="app"),
            "p/ui/package.json": package(scripts={"build": "tsc"}, name="ui"),
        },
        "react node",
        {
            "setup": "npm install --no-package-lock",
            "build": "(cd p/ui && npm run build) && (cd p/app && npm run build)",
            "test": "CI=true npm run test",
        },
    ),
    "what a workspace leaves out stands alone": (
        {
            "package.json": "{}",
            "pnpm-lock.yaml": "",
            "pnpm-workspace.yaml": "packages: ['p/**', '!p/old']",
            "p/new/package.json": package(),
            "p/old/package.json": package(),
        },
        "node",
        {"test": "(cd p/new && CI=true pnpm run test) && (cd p/old && CI=true npm run test)"},
    ),
    "pip": (
        {
            "pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']\n[tool.ruff]\n# 'mypy'",
            "src/a/__init__.py": "",
        },
        "python",
        {
            "setup": f"{VENV} -e '.[test]' pytest ruff",
            "build": ".venv/bin/python -m compileall -q src",
            "lint": ".venv/bin/python -m ruff check .",
            "typecheck": None,
        },
    ),
    "extras, groups and stubs": (
        {
            "pyproject.toml": "[project.optional-dependencies]\nyaml = ['pyyaml']\ndocs = ['sphinx']\nci = ['mypy']\n"
            "[dependency-groups]\ntyping = ['types-six']\nrelease = ['twine']\n[project.scripts]\na = 'a:main'",
            "requirements/tests.txt": "pytest\nflake8",
            "requirements/docs.txt": "",
            "tox.ini": "[testenv]\ndeps =\n  freezegun>=1  # for time\n  py38: old\n  -r x.txt\n",
            ".pre-commit-config.yaml": "repos: [{hooks: [{additional_dependencies: [types-toml, flake8-bugbear]}]}]",
            "a/__init__.py": "",
            "tests/__init__.py": "",
        },
        "python",
        {
            "setup": f"{VENV} 'pip>=25.1' && .venv/bin/python -m pip install -q -r requirements/tests.txt "
            "--group typing -e '.[yaml,ci]' pytest mypy 'freezegun>=1' types-toml",
            "test": 'PATH="$PWD/.venv/bin:$PATH" .venv/bin/python -m pytest',
            "typecheck": ".venv/bin/python -m mypy a",
            "lint": None,
        },
    ),
    "extras of setuptools": (
        {
            "setup.py": "setup(extras_require={'fast': FAST, 'docs': []})",
            "setup.cfg": "[options.extras_require]\ntesting =\n  mock",
        },
        "python",
        {"setup": f"{VENV} -e '.[fast,testing]'"},
    ),
    "features": (
        {"Cargo.toml": "[package.metadata.docs.rs]\nall-features = true\n[features]\nserde = []"},
        "rust",
        {"test": "cargo test --all-features"},
    ),
    "uv": (
        {"pyproject.toml": "[dependency-groups]\ndev = ['pytest', 'mypy>=1']\n[tool.ruff]", "uv.lock": "", "a.py": ""},
        "python",
        {
            "setup": "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked",
            "typecheck": ".venv/bin/python -m mypy a.py",
            "lint": None,
        },
    ),
    "poetry": (
        {"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '^8'", "a.py": ""},
        "python",
        {"setup": f"{POETRY} install --no-interaction", "test": ".venv/bin/python -m pytest"},
    ),
    "pipenv": (
        {"Pipfile": "", "Pipfile.lock": "", "a.py": ""},
        "python",
        {"setup": "PIPENV_IGNORE_VIRTUALENVS=1 PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev", "test": None},
    ),
    "django": (
        {"requirements.txt": "Django\n".encode("utf-16"), "manage.py": "", "shop/migrations/0001.py": ""},
        "python db",
        {"setup": f"{VENV} -r requirements.txt", "test": ".venv/bin/python manage.py test --noinput"},
    ),
    "unittest": (
        {"pyproject.toml": "", "tests/test_a.py": CASE},
        "python",
        {"setup": None, "test": "python3 -m unittest discover -s ./tests"},
    ),
    "tests that unittest would miss": (
        {"pyproject.toml": "", "tests/test_a.py": CASE, "tests/test_b.py": "def test_b(): pass"},
        "python",
        {"setup": f"{VENV} pytest", "test": ".venv/bin/python -m pytest"},
    ),
    "requirements without Python": ({"requirements.txt": "mkdocs"}, "", {"setup": None}),
    "prisma": ({"prisma/schema.prisma": ""}, "db", {"test": None}),
    "make": ({"Makefile": "build := x\ntest: all\n\t./t\n"}, "", {"test": "make test", "build": None}),
}


@pytest.mark.parametrize("name", PROJECTS)
@pytest.mark.parametrize("windows", [False, True], ids=["clean", "BOM and CRLF"])
def test_a_project_gets_its_stacks_and_commands(repo, name, windows):
    files, stacks, commands = PROJECTS[name]
    if windows:
        files = {
            p: t if isinstance(t, bytes) else t.replace("\n", "\r\n").encode("utf-8-sig") for p, t in files.items()
        }
    found = detect(repo, files)
    assert (found["stacks"], found["notes"]) == (stacks.split(), [])
    assert {kind: found["commands"].get(kind) for kind in commands} == commands


@pytest.mark.parametrize("script", ['echo "Error: no test specified" && exit 1', "echo ok", "exit 0", "true", "", 3])
def test_a_placeholder_is_no_test(repo, script):
    found = detect(repo, {"package.json": package("a", scripts={"test": script})})
    assert (found["commands"], found["lacks"]) == ({}, ["build", "test"])


def test_scripts_that_watch_or_rewrite_are_named_and_not_used(repo):
    scripts = {"test": "jest --watchAll", "test:unit": "echo go && jest --watchAll=false", "e2e": "cypress open"}
    found = detect(
        repo, {"package.json": package(scripts={**scripts, "lint": "run-s lint:*", "lint:js": "eslint --fix"})}
    )
    assert found["commands"] == {"test": "CI=true npm run test:unit"}
    assert [note.split("`")[1] for note in found["notes"]] == ["test", "lint", "e2e"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("package.json", "{,}"),
        ("package.json", "[1]"),
        ("package.json", "[" * 100_000),
        ("pom.xml", "<project>"),
        ("pom.xml", '<?xml version="1.0" encoding="nope"?><a/>'),
        ("Cargo.toml", "[package"),
        ("pyproject.toml", "<<<<<<< HEAD"),
        ("pubspec.yaml", "a: [1"),
        ("go.mod", b"\xff\x00"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_broken_manifest_is_named_and_the_rest_is_read(repo, name, text):
    found = detect(repo, {f"bad/{name}": text, "bad/a.py": "", "go.mod": GO})
    assert found["stacks"] == ["go"]
    assert [note.split()[0] for note in found["notes"]] == [f"bad/{name}"]


def test_a_broken_manifest_does_not_hide_those_below_it(repo):
    found = detect(repo, {"package.json": "{", "web/package.json": package("vue")})
    assert (found["stacks"], len(found["notes"])) == (["vue"], 1)


def test_values_of_the_wrong_type_count_as_absent(repo):
    odd = {"scripts": [], "dependencies": "react", "workspaces": 3, "packageManager": {}}
    assert detect(repo, {"package.json": json.dumps(odd), "a/package.json": "{}"})["stacks"] == ["node"]


def test_only_what_a_fresh_worktree_has_of_the_projects_own_code_is_read(repo):
    repo.git("init")
    others = ["node_modules/a", "vendor/a", "a/testdata", ".cache", "made", "env", "module", "1/2/3/4/5/6/7"]
    files = {f"{folder}/go.mod": GO for folder in others}
    files.update({"env/pyvenv.cfg": "", "module/.git": "", ".gitignore": "/made\npackage-lock.json\n"})
    os.symlink(".", repo.root / "loop")
    os.mkfifo(repo.root / "go.mod")
    found = detect(repo, {**files, "package.json": package("a"), "package-lock.json": ""})
    assert found["manifests"] == ["package.json"]
    assert found["commands"]["setup"] == "npm install --no-package-lock"


def test_the_walk_is_bounded_and_says_so(repo, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FOLDERS", 3)
    found = detect(repo, {f"{name}/go.mod": GO for name in ("a/deep", "b", "c")})
    assert (found["manifests"], found["notes"]) == (["b/go.mod"], ["Only the first 3 folders were read."])


@pytest.mark.parametrize("name", ["my app", "it's", "$(exit 1)", "-P", "a;b", "süß"])
def test_a_folders_name_stays_text_in_the_config_and_the_shell(repo, name):
    repo.write(f"{name}/gradlew", '#!/bin/sh\nbasename "$PWD"\n')
    (repo.root / name / "gradlew").chmod(0o755)
    command = detect(repo, {f"{name}/build.gradle": ""})["commands"]["test"]
    assert "./gradlew" in command and repo.shell(command).stdout == name + "\n"
    assert repo.call("detect-stack", "--write")["written"]
    assert repo.call("detect-stack")["repos"][0]["kept"] == {}


def test_each_repository_of_an_umbrella_is_read(repo):
    for name, manifest, text in [("api", "go.mod", GO), ("web", "package.json", package("react"))]:
        repo.write(f"codebase/{name}/{manifest}", text)
        repo.git("init", "-q", f"codebase/{name}")
    report = repo.call("detect-stack")
    assert report["stacks"] == ["go", "react"]
    assert [each["commands"]["test"] for each in report["repos"]] == ["go test ./...", "CI=true npm run test"]
    assert repo.call("detect-stack", "--repo", "web")["stacks"] == ["react"]
    assert repo.call("detect-stack", "--repo", "wbe", code=3)["error"]["code"] == "no_repository"


def test_heavy_extras_are_left_out_and_named(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project.optional-dependencies]\ncpu = []\ncuda = []\ndev = []")
    (tmp_path / "a.py").touch()
    found = propose(str(tmp_path))
    assert found.commands["setup"] == f"{VENV} -e '.[dev]'" and "leaves out the extras cpu" in found.notes[0]
