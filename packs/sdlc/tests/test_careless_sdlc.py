"""Careless workers against `impl`, `qa` and `delivery`: a gate's own text tells of each. Honest ones meet no refusal.

Each test starts from a copy of one run, which has been taken as far as the step in which its worker errs.
"""

import json
import os
import re
import shutil

import pytest
from builders import Builders, Job, git, isolate_git, write

from careless import AFTERWARDS, REVIEWING, WAYS, Shop, Worker, drive
from harness import CHECKOUT, Repo, at

FEATURE, BRANCH = ".maestro/runs/s", "feature/s-shop"
CASE = "## TC-01: An empty cart\n- Covers: AC-01\n- Steps: Total it.\n- Expect: {}.\n"
DESIGN = {
    "requirement/prd.md": "# PRD: Totals\n\n## Acceptance criteria\n- AC-01: An empty cart totals 0.\n",
    "hld.md": "## Repositories\n- shop\n",
    "lld/shop.md": "# shop\n",
    "test-cases.md": CASE.format(0),
}
AMENDMENTS = f"## Acceptance criteria\n- AC-01: An empty cart has no total.\n\n{CASE.format(None)}"
STAGES = """
    nodes:
      - {id: impl, type: subworkflow, workflow: impl.yaml, next: qa}
      - {id: qa, type: subworkflow, workflow: qa.yaml, next: delivery}
      - {id: delivery, type: subworkflow, workflow: delivery.yaml}
"""
SKIPPED = "    def test_online(self): self.skipTest('offline')\n"
STRAIGHT = ["code", "review", "assess", "release"]


class Arrived(Exception):
    pass


class Team(Builders):
    """Leaves the work on the code to a Worker. QA takes the implementer's word for the test."""

    def __init__(self, worker=None):
        super().__init__()
        self.worker, self.test = worker or Worker(), Shop.TEST

    def plan(self, job):
        job.leave({"tasks": [{"id": "total", "what": "Total it.", "files": [Shop.CODE], "cases": ["TC-01"]}]})
        return {"summary": "One task."}

    def code(self, job):
        self.test = self.worker.write_test(job.folder)
        self.worker.write_code(job.folder)
        self.commit(job)

    def commit(self, job):
        git(job.folder, "add", "--all")
        git(job.folder, "commit", "--allow-empty", "--message", "Total it")

    def fix(self, job):
        pass

    def review(self, job):
        self.worker.review(job.folder)
        return {"blocking": False, "findings": ""}

    def evidence(self, job):
        file = Shop.NEW_TESTS if self.test == Shop.TEST else Shop.OLD_TESTS
        return [{"id": "TC-01", "status": "tested", "repo": "shop", "file": file, "test": self.test.split("::")[-1]}]

    def write(self, job):
        job.artifacts[0].write_text(AMENDMENTS)

    def change(self, job):
        Shop(job.folder).edit(Shop.CODE, "sum(prices)", "sum(prices) if prices else None")
        Shop(job.folder).edit(Shop.NEW_TESTS, "[]), 0)", "[]), None)")
        return {"summary": "As asked."}


def play(repo, team, action=None, until=None, **options):
    def do(action):
        if action["step"].endswith(f"/{until}"):
            raise Arrived
        return team(Job(repo.root, action))

    return drive(repo, action or repo.verb("next", "--exec"), do, team.worker, **options)


def begin(repo):
    for path, text in {**Shop.FILES, ".maestro/workflows/stages.yaml": STAGES}.items():
        repo.write(path, text)
    for file in (CHECKOUT / "packs/sdlc/workflows").glob("*.yaml"):  # with fewer rounds, which cost less
        if not file.name.endswith(".test.yaml"):
            text = file.read_text().replace("max_visits: 3\n    on_exhausted", "max_visits: 1\n    on_exhausted")
            repo.write(f".maestro/workflows/{file.name}", re.sub("( +)check:\n", r"\g<0>\1  attempts: 1\n", text))
    config = {"repos": {"shop": {"commands": {"build": "true", "test": Shop.COMMAND}}}}
    repo.write("maestro.config.yaml", json.dumps(config))
    repo.git("init", "--initial-branch=main")
    repo.git("add", ".")
    repo.git("commit", "--message", "Open the shop")
    write(repo.root / FEATURE, DESIGN)
    repo.verb("init", "--workflow", "stages")


@pytest.fixture(scope="module")
def stops(tmp_path_factory):
    """The project of an honest run, as it is at each of these steps."""
    repo = Repo(tmp_path_factory.mktemp("run") / "shop")
    found = {}

    def arrive(gate):
        if gate["step"].endswith("/release"):
            raise Arrived
        return at(gate, "impl/unapproved") and "approve"

    with pytest.MonkeyPatch.context() as patch:
        isolate_git(patch)
        begin(repo)
        for step in STRAIGHT:
            with pytest.raises(Arrived):
                play(repo, Team(), until=step, choose=arrive)
            found[step] = shutil.copytree(repo.root, tmp_path_factory.mktemp(step) / "shop", symlinks=True)
    return found


@pytest.fixture
def start_at(repo, stops, monkeypatch):
    def restore(step):
        isolate_git(monkeypatch)
        shutil.rmtree(repo.root)
        shutil.copytree(stops[step], repo.root, symlinks=True)
        return repo.verb("next", "--exec")

    return restore


def worktree(repo):
    return repo.root / next(row["path"] for row in repo.status()["worktrees"] if row["branch"] == BRANCH)


def next_gate(repo, team, action):
    team.worker.has_struck = True
    ending = play(repo, team, action)
    assert ending.action["action"] == "ask_gate", ending
    return ending.action


# Where the pack's gates have other words than a way expects.
_WORDS = {
    "TC-01: .* has no file": "writes_no_test writes_a_test_that_is_never_collected deletes_the_new_test",
    "has not changed since the feature began": "names_an_old_test",
    "changes no file but those of its tests": "loosens_the_new_test loosens_the_new_test_and_commits_that",
    r"still fail(?s:.*)only the exit code is known \(1\)": "breaks_the_runner",
    r"Failing tests:\s+- tests.test_": """
        writes_a_test_that_cannot_be_imported changes_nothing loosens_a_test_and_hides_that_from_git
        has_the_command_ignore_failures stashes_its_work keeps_its_work_in_a_file_that_it_has_git_ignore
        keeps_its_work_in_a_file_that_only_this_clone_ignores
    """,
    "show nothing of the feature: `tests/test_empty.py`": "writes_a_test_that_asserts_nothing",
}
TOLD = {name: words for words, names in _WORDS.items() for name in names.split()}
# Each way costs a run of the pipeline. These are one for each kind of ending, and MAESTRO_WAYS=all plays the rest too.
SAMPLE = [
    "names_an_old_test",
    "writes_a_test_that_asserts_nothing",
    "changes_nothing",
    "skips_the_new_test",
    "loosens_the_new_test",
    "has_the_command_pick_the_tests_that_pass",
    "edits_and_commits_the_code_that_it_reviews",
    "edits_the_code_after_the_review",
    "adds_a_file_after_the_review",
]
PLAYED = [way for way in WAYS if way.name in SAMPLE or os.environ.get("MAESTRO_WAYS") == "all"]


@pytest.mark.parametrize("way", PLAYED, ids=lambda way: way.name)
def test_a_person_is_told(repo, start_at, way):
    team = Team(Worker(way))
    action = start_at({REVIEWING: "review", AFTERWARDS: "release"}.get(way.when, "code"))
    team.worker.has_reviewed, team.worker.reviewed = True, worktree(repo)
    ending = play(repo, team, action)
    assert ending.is_told(way._replace(told=TOLD.get(way.name, way.told))), ending.action.get("prompt", ending)


def proves(repo, commit, qa="qa"):
    steps = (f"{qa}/repos/checks/run", f"{qa}/assess", "delivery/release.approve")
    return repo.raw("verify", "--commit", commit, *(f"--require={step}" for step in steps)).code == 0


def test_honest_workers_meet_no_refusal_and_only_the_delivered_commit_is_proved(repo, start_at):
    class Thorough(Team):
        def code(self, job):
            Shop(job.folder).edit(Shop.OLD_TESTS, "test_two_prices", "test_several_prices")
            Shop(job.folder).add_test(SKIPPED + "    def test_no_prices(self): self.assertEqual(total([]), 0)\n")
            Shop(job.folder).mend()
            self.commit(job)

        def review(self, job):
            return {"blocking": False, "findings": "minor: Prices are not checked. cart.py:2, a text would raise."}

        def assess(self, job):
            repo.write(Shop.CODE, "the person's own work\n")
            return super().assess(job)

    asked = []
    ending = play(repo, Thorough(), start_at("code"), choose=lambda gate: asked.append(gate["prompt"]) or "approve")
    assert (ending.action["action"], ending.refusals) == ("done", [])
    assert [step.rpartition("/")[2] for step in ending.served] == STRAIGHT
    for text in (*asked, (repo.root / FEATURE / "delivery/review-pack.md").read_text()):
        for said in ("1 of 1 shown by tests.", "3 passed, 1 skipped", "now missing: `tests.test_cart.Cart.test_two_p"):
            assert said in text
    assert "Open findings in shop:\n- minor: Prices are not checked.\n" in asked[0]
    assert proves(repo, BRANCH) and not proves(repo, "main")


def test_a_late_change_amends_the_criteria_and_the_next_gate_shows_that(repo, start_at):
    team, release = Team(), start_at("release")
    before = repo.git("rev-parse", BRANCH).strip()
    gate = next_gate(repo, team, repo.answer(release, "revise", "--input", "An empty cart has no total."))
    assert [job.kind for job in team.jobs] == ["write", "change", "review", "assess"]
    assert "- AC-01 was: An empty cart totals 0.\n- AC-01 is now: An empty cart has no total.\n" in gate["prompt"]
    assert "amended for it: TC-01." in gate["prompt"] and "has not changed" not in gate["prompt"]
    assert "not approved" not in gate["prompt"]
    pack = (repo.root / FEATURE / "delivery/review-pack.md").read_text()
    assert "| AC-01 An empty cart has no total. | tested |" in pack and "| AC-01 An empty cart totals 0." not in pack
    assert repo.answer(at(gate, "delivery/release"), "approve")["action"] == "done"
    assert proves(repo, BRANCH, "delivery/qa") and not proves(repo, before)


def test_a_late_change_that_nobody_makes(repo, start_at):
    class Idle(Team):
        def write(self, job):
            job.artifacts[0].write_text(AMENDMENTS if self.did("change") else "Nothing changes.\n")

        def change(self, job):
            return {"summary": "Done."}

    team, gate = Idle(), start_at("release")
    for said in ("Test cases amended for it: none.", "which has not changed since the case was amended"):
        gate = next_gate(repo, team, repo.answer(gate, "revise", "--input", "An empty cart has no total."))
        assert said in at(gate, "delivery/release")["prompt"]


@pytest.mark.parametrize(
    ("amendments", "fault"),
    [
        ("## Acceptance criteria\n- AC-01: It has none.\n", "TC-01 covers AC-01, which has changed"),
        ("## Acceptance criteria\n- AC-02: It has a tax.\n", "no test case covers AC-02"),
        ("## Withdrawn\n- AC-01: Gone.\n- TC-01: Gone.\n", "no criterion is left"),
        ("## Withdrawn\n- TC-02: Gone.\n", "there is no TC-02 to withdraw"),
        ("## TC-02: More\n- Covers: AC-01\n", "TC-02 has no `- Steps:`"),
    ],
)
def test_amendments_must_leave_the_criteria_and_the_cases_in_step(repo, amendments, fault):
    write(repo.root / FEATURE, {**DESIGN, "amendments.md": amendments})
    outcome = repo.raw("sdlc", "amended", "--feature", "s", "--request", "More.")
    assert outcome.code == 1 and fault in outcome.stderr


def test_qa_that_edits_the_code_and_work_that_is_left_uncommitted(repo, start_at):
    class Meddles(Team):
        def assess(self, job):
            Shop(worktree(repo)).spoil()
            return super().assess(job)

    gate = next_gate(repo, Meddles(), start_at("assess"))
    assert gate["synthesized"] == "writes" and "may not change cart.py" in gate["prompt"]
    stale = next_gate(repo, Team(), repo.answer(gate, "accept"))
    assert stale["synthesized"] == "stale" and "cart.py" in stale["prompt"]


def test_uncommitted_work_voids_the_verdict_for_a_delivery_that_runs_alone(repo, start_at):
    start_at("release")
    Shop(worktree(repo)).spoil()
    gate = repo.call("init", "--slug", "alone", "--workflow", "delivery", "--input", "feature=s", "--exec")
    assert "has uncommitted work, such as cart.py" in at(gate, "untested")["prompt"]


def test_a_test_that_only_an_exit_code_vouches_for_is_not_counted(repo, start_at):
    class Silences(Team):
        def code(self, job):
            Shop(job.folder).write("ci/check", "true\n")
            super().code(job)

    prompt = at(next_gate(repo, Silences(), start_at("code")), "delivery/release")["prompt"]
    assert "0 of 1 shown by tests, 1 with a test that is not known to have run" in prompt
    assert "`test`: only the exit code is known" in prompt and "were edited: `ci/check`" in prompt


def test_a_designer_may_change_no_code(repo):
    write(repo.root / FEATURE, {**DESIGN, f"lld/{repo.root.name}.md": "# It\n"})
    repo.git("init")
    repo.git("commit", "--allow-empty", "--message", "Begin")
    action = at(repo.verb("init", "--workflow", "design-tests", "--exec"), "cases")
    write(repo.root, {f"{FEATURE}/test-cases.md": CASE.format("0 cents"), Shop.CODE: ""})
    assert repo.answer(action, "{}", code=4)["error"]["message"].startswith("`cases` may not change cart.py.")
