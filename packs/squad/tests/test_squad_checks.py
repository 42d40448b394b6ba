"""What code makes of the orchestrator's plans and fixes."""

import pytest
from wishlist import API, PAGE

from maestroctl.api import CheckFailed
from squad import replies

BUILDERS = ["backend", "frontend"]
LOOSE = {**PAGE, "depends_on": []}


@pytest.mark.parametrize(
    ("milestones", "fault"),
    [
        ([], "from 1 to 50 milestones, not 0"),
        (["api"], "milestone 1: must be an object"),
        ([API, API], "two milestones have the id `api`"),
        ([{**API, "id": "The API"}], "id: must be up to 60 lower-case"),
        ([{**API, "owner": "architect"}], "there is no builder `architect`; there are: backend, frontend"),
        ([{**API, "what": " "}], "what: must be some text"),
        ([{**API, "files": []}], "files: must not be empty"),
        ([{**API, "files": ["a/../../b"]}], "must be relative to the root"),
        ([{**API, "files": ["/etc"]}], "must be relative to the root"),
        *(
            ([{**API, "files": [path]}], "milestone `api`: ")
            for path in (".git/config", "a/.git/config", "~/x", "*.py")
        ),
        ([{**API, "depends_on": [1]}], "depends_on[0]: must be text"),
        ([API, {**PAGE, "depends_on": "apo"}], "there is no such milestone; did you mean `api`?"),
        ([{**API, "depends_on": ["page"]}, PAGE], "a cycle: `api`, `page` wait for each other"),
        ([{**API, "depends_on": ["api"]}], "a cycle: `api` waits for itself"),
        ([{"dependsOn": [], **{k: API[k] for k in API if k != "depends_on"}}], "did you mean `depends_on`?"),
        ([API, {**LOOSE, "files": ["./api.txt"]}], "could both edit api.txt at once"),
        ([{**API, "files": ["src/"]}, {**LOOSE, "files": ["src/a"]}], "could both edit src/a at once"),
    ],
)
def test_an_unsound_plan(milestones, fault):
    with pytest.raises(CheckFailed) as refusal:
        replies.plan(milestones, BUILDERS, parallel=True)
    [line] = refusal.value.lines
    assert fault in line


def test_milestones_share_files_if_they_never_run_at_once():
    last = {
        **PAGE,
        "id": "last",
        "files": ["api.txt", "page.txt"],
        "depends_on": ["page"],
        "notes": "A key of its own.",
    }
    assert [each.id for each in replies.plan([last, PAGE, API], BUILDERS, parallel=True)] == ["api", "page", "last"]
    assert replies.plan([API, {**LOOSE, "files": API["files"]}], BUILDERS, parallel=False)
    assert replies.plan([{**API, "files": ["src"]}, {**LOOSE, "files": ["src2"]}], BUILDERS, parallel=True)


def test_faults_of_the_shape_and_of_the_graph_come_at_once():
    with pytest.raises(CheckFailed) as refusal:
        replies.plan([{**API, "what": "", "depends_on": "api"}], BUILDERS, parallel=True)
    assert ["what: " in refusal.value.lines[0], "a cycle" in refusal.value.lines[1]] == [True, True]


def fix(owner, *failures):
    return {"owner": owner, "failures": list(failures), "instructions": "So."}


def test_fixes_are_gathered_by_builder_and_a_needless_blocker_stops_nothing():
    given = [fix("frontend", "F2"), fix("backend", "F2"), fix("backend", "F1")]
    found = replies.fixes(given, "none", ["F1", "F2"], BUILDERS)
    assert [(each.builder, each.failures) for each in found] == [("backend", ["F1", "F2"]), ("frontend", ["F2"])]


def test_unsound_fixes():
    with pytest.raises(CheckFailed) as refusal:
        replies.fixes([fix("qa", "F1"), {**fix("backend", "F9"), "instructions": ""}], " ", ["F1", "F2"], BUILDERS)
    assert refusal.value.lines == [
        "fix 1: there is no builder `qa`; there are: backend, frontend",
        'fix 2.instructions: must be some text, not ""',
        "fix 2: there is no failure `F9`; there are: F1, F2",
        "no fix has the failure F2",
    ]
