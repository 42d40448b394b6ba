import pytest

from harness import Repo
from sdlc.reading import cases_in, criteria_in, repositories_in
from sdlc.repos import id_of


def member(repo, name):
    inner = Repo(repo.root / "codebase" / name)
    inner.git("init", "--initial-branch=trunk")
    inner.git("commit", "--allow-empty", "--message", name)
    return inner.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize(
    "body",
    [
        "- AC-01: Totals\n  add up.\n- AC-02: Empty.\n\nA closing remark.",
        "1. **AC-01** \u2014 Totals add up.\n2. **AC-02:** Empty.\n- no id",
        "| Id | Text |\n|---|---|\n| AC-01 | Totals add up. |\n| `AC-02` | Empty. |",
        "### AC-01\n\nTotals add up.\n\n### AC-02: Empty.\n\n```\n- AC-03: code\n```\n<!--\n- AC-04: gone\n-->",
    ],
)
def test_criteria_are_read_however_they_are_laid_out(body):
    prd = f"# P\n- AC-09: elsewhere\n## 4. Acceptance Criteria\n{body}\n## Risks\n- AC-01 is hard\n"
    for text in (prd, prd.replace("\n", "\r\n")):
        assert [each[:2] for each in criteria_in(text)] == [("AC-01", "Totals add up."), ("AC-02", "Empty.")]


def test_a_test_case_names_its_criteria_and_repositories():
    text = (
        "## TC-01: Sum\n- **Covers:** AC-01, AC-02\n- Repository: `api`, web\n- Steps:\n  - Note: add AC-07\n## Other"
    )
    (case,) = cases_in(text)
    assert case[:4] == ("TC-01", "Sum", ["AC-01", "AC-02"], ["api", "web"])
    assert case.fields["steps"] == "- Note: add AC-07"


def test_repositories_are_the_outermost_items():
    hld = "## Repositories\n- `my api`: x\n  - detail\n- **web:** y\n - codebase/a-b - z\n- db (new)\n## Next\n- no"
    assert [line.text for line in repositories_in(hld)] == ["my api", "web", "a-b", "db"]


def test_ids_fit_and_stay_apart():
    assert id_of("web-app") == "web-app"
    assert len({id_of(name) for name in ("web-app", "Web.app", "web.app", "\u5e97", "\u5e02")}) == 5


def test_repos_lists_all_and_then_those_of_the_hld(repo):
    commit, _ = member(repo, "api"), member(repo, "web")
    repo.write("maestro.config.yaml", "repos: {api: {stack: cobol}}")
    assert [each["name"] for each in repo.call("sdlc", "repos", "--feature", "f")["repos"]] == ["api", "web"]
    repo.write(".maestro/runs/f/hld.md", "\ufeff## Repositories\r\n- api: totals\r\n".encode())
    assert repo.call("sdlc", "repos", "--feature", "f")["repos"] == [
        {
            "id": "api",
            "name": "api",
            "path": "codebase/api",
            "commit": commit,
            "base": "trunk",
            "branch": "feature/f-api",
            "stack": "cobol",
            "skill": "",
            "reviewer": "reviewer",
            "lld": ".maestro/runs/f/lld/api.md",
            "map": "codebase/api/docs/codebase-map.md",
        }
    ]


def test_repos_says_what_is_wrong(repo):
    assert "has no commit" in repo.call("sdlc", "repos", "--feature", "f", code=1)["error"]["message"]
    member(repo, "api")
    repo.write(".maestro/runs/f/hld.md", "## Repositories\n- apy\n")
    error = repo.call("sdlc", "repos", "--feature", "f", code=1)["error"]
    assert error["message"] == ".maestro/runs/f/hld.md:2: there is no repository `apy` here; did you mean `api`?"
    assert repo.call("sdlc", "repos", "--feature", "../f", code=3)["error"]["code"] == "bad_slug"
