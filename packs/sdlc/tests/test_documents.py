import pytest
from designers import CLEAN_REVIEW, CONTRACT, PRD, cases, hld, lld, review
from workspaces import umbrella

FOLDER = ".maestro/runs/s"
SOUND = {
    "prd": ("requirement/prd.md", PRD),
    "hld": ("hld.md", hld(["api", "web"])),
    "lld": ("lld/api.md", lld("api")),
    "contract": ("openapi.yaml", CONTRACT),
    "test-cases": ("test-cases.md", cases(["api", "web"])),
    "review": ("reviews/architecture.md", review("lld/web.md")),
}


@pytest.fixture
def feature(repo):
    umbrella(repo, "api", "web")
    for name, text in SOUND.values():
        repo.write(f"{FOLDER}/{name}", text)
    return repo


def check(repo, kind, text, code=0):
    file = f"{FOLDER}/{SOUND[kind][0]}"
    repo.write(file, text)
    return repo.call("sdlc", "check", "--feature", "s", "--document", kind, "--file", file, code=code)


@pytest.mark.parametrize("kind", SOUND)
def test_a_sound_document_passes_as_people_save_it(feature, kind):
    text = SOUND[kind][1]
    assert check(feature, kind, ("\ufeff" + text.replace("\n", "\r\n")).encode()) == check(feature, kind, text)
    assert "is not UTF-8" in check(feature, kind, text.encode("utf-16"), code=1)["error"]["message"]
    assert "colour codes" in check(feature, kind, f"\x1b[1m{text}", code=1)["error"]["message"]


@pytest.mark.parametrize(
    ("kind", "old", "new", "fault"),
    [
        ("prd", "## Goals", "Goals", "there is no section `## Goals`"),
        ("prd", "- Sharing carts.", "", "prd.md:7: `Non-goals` is empty"),
        ("prd", "None.", "- TBD", "a placeholder is left"),
        ("prd", "AC-02", "AC-01", "AC-01 is already used on line 12"),
        ("prd", "AC-02: ", "", "prd.md:13: this criterion has no id"),
        ("prd", " An empty cart cannot be saved.", "", "AC-02 has no text"),
        ("prd", "AC-", "R-", "there is no criterion"),
        ("hld", "- web:", "- wep:", "did you mean `web`?"),
        ("hld", "- api: its share of saving\n- web:", "Both, for", "must list those that change"),
        ("hld", "AC-01, ", "", "`Traceability` leaves out AC-01"),
        ("hld", "No cache.", "See AC-07.", "the PRD has no criterion AC-07"),
        ("lld", "AC-01 and AC-02", "All", "`Scope` names none"),
        ("lld", "## Tests", "```\n## Tests", "there is no section `## Tests`"),
        ("contract", "3.1.0", "2.0", "`openapi` must be"),
        ("contract", "put:", "post:", "lacks `PUT /carts/{cart}`"),
        ("contract", "Saved: {", "Kept: {", "leads to nothing"),
        ("contract", "name: id", "name: key", "does not declare the path parameter `id`"),
        ("contract", "      responses:", "      answers:", "has no `responses`"),
        ("contract", "Carts,", "[Carts,", "not valid YAML"),
        ("contract", CONTRACT, "- a list", "`info.title` is missing"),
        ("test-cases", "Covers: AC-02", "Covers: AC-09", "TC-02 covers AC-09, which is not in the PRD"),
        ("test-cases", "- Covers: AC-02\n", "", "no test case covers AC-02"),
        ("test-cases", "- Repository: web\n", "", "TC-02 has no line `- Repository"),
        ("test-cases", "Repository: web", "Repository: db", "names `db`"),
        ("test-cases", "Expect:", "Hope:", "has no `- Expect:`"),
        ("test-cases", "TC-02", "TC-01", "already used"),
        ("review", "blocking", "high", "needs `- Severity:`"),
        ("review", "lld/web.md", "the LLD", "needs `- Document:`"),
        ("review", "### F-01: ", "- ", "give each finding a heading"),
        ("review", "Lock.\n", "Lock.\n### Data is lost\n", "give each finding a heading"),
    ],
)
def test_each_fault_is_named(feature, kind, old, new, fault):
    assert fault in "\n".join(check(feature, kind, SOUND[kind][1].replace(old, new), code=1)["faults"])


@pytest.mark.parametrize(
    ("text", "blocking", "mendable"),
    [
        (CLEAN_REVIEW, 0, False),
        (review("hld.md", "settled"), 0, False),
        (review("hld.md", "**Blocking**"), 1, False),
        (review(f"`{FOLDER}/openapi.yaml`"), 1, True),
    ],
)
def test_the_findings_decide_what_blocks(feature, text, blocking, mendable):
    verdict = check(feature, "review", text)
    assert (verdict["blocking"], verdict["mendable"]) == (blocking, mendable)


def test_a_long_report_fits_what_an_agent_is_shown(feature):
    faults = check(feature, "test-cases", "".join(f"## TC-{n}: x\n" for n in range(100)), code=1)["faults"]
    assert len(str(faults)) < 2000 and "TC-0 " in faults[0] and faults[-1].startswith("and ")


def test_a_guide_names_only_files_that_exist(feature):
    feature.write("codebase/api/src/cart.py", "x")
    feature.write(
        "g.md", "`src/cart.py:3`, `src/`, `application/json`, `gopkg.in/yaml.v3`, `src/<name>.py`\n`src/gone.py`"
    )
    assert feature.call("sdlc", "check-guide", "--file", "g.md", code=1)["faults"] == [
        "g.md:2: there is no `src/gone.py`"
    ]


@pytest.mark.parametrize("listed", ["", "- ../up: x", "- Order History: x", "- a: x\n- a: y", "- a"])
def test_domains_must_be_fit_to_name_files(feature, listed):
    feature.write("g.md", f"## Domains\n{listed}\n")
    assert feature.call("sdlc", "check-guide", "--file", "g.md", "--domains", code=1)["faults"]
