"""JUnit XML, and which files are taken for a command's reports."""

import os

import pytest
from sample_projects import Project, lines, results

from maestroctl.system.test_reports import junit

MAVEN = "{}/target/surefire-reports/TEST-a.xml"
GRADLE = "{}/build/test-results/test/TEST-a.xml"
RAN = "[INFO] Running a\n"


def suite(name="a", within=""):
    return f'<testsuite><testcase classname="C" name="{name}">{within}</testcase></testsuite>'


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("xml", "expected", "is_whole"),
    [
        (suite(within="<flakyFailure/><system-out>&lt;failure/></system-out>"), "passed C.a", True),
        (suite(within="<failure/><rerunFailure/>"), "failed C.a", True),
        (suite(within='<skipped type="todo"/><failure/>'), "skipped C.a", True),
        (suite(within="<error>\tat C.setUp(C.java:3)</error>"), "error C.a", True),
        (suite(within="<error>\tat C.a(C.java:3)</error>"), "failed C.a", True),
        (suite('a" status="notrun'), "skipped C.a", True),
        (suite("[1] Cart@1b6d3586"), "passed C.[1] Cart", True),
        (suite("initializationError", "<failure/>"), "error C", False),
        (suite("test_a", '<error message="collection failure"/>'), "error C.test_a", False),
        ('<testsuites><testsuite name="s"><testcase name="a"/></testsuite></testsuites>', "passed s > a", True),
        ('<testsuite name="s"><testcase classname="s a" name="s a"/></testsuite>', "passed s a", True),
        ("<testsuites/>", "", True),
        (f'<!DOCTYPE testsuite SYSTEM "absent.dtd">{suite()}', "passed C.a", True),
        (f'\ufeff<?xml version="1.0"?>\r\n{suite("é")}', "passed C.é", True),
        (suite("é").encode("utf-16"), "passed C.é", True),
        ("1..1\nok 1 - a\n", "passed a", True),
    ],
)
def test_what_a_named_file_gives(project, xml, expected, is_whole):
    report = project.pretend(files={"r.xml": xml}, reports=["r.xml"])
    assert (results(report), report.is_whole) == (lines(expected), is_whole)


@pytest.mark.parametrize(
    "xml",
    [
        "",
        suite()[:-3],
        "<coverage/>",
        f'<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>{suite("&b;")}',
        f'<!DOCTYPE a [<!ENTITY a SYSTEM "other.txt">]>{suite(within="&a;")}',
        f'<!DOCTYPE a [<!ATTLIST testcase file CDATA "a">]>{suite()}',
        f'<?xml version="1.0" encoding="absent"?>{suite()}',
        suite(within="<a>" * 200 + "</a>" * 200),
    ],
)
def test_a_file_that_is_broken_or_could_swell_is_not_read(project, xml):
    assert project.pretend(files={"r.xml": xml, "other.txt": "text"}, reports=["r.xml"]) is None


def test_output_in_a_report_may_be_of_any_size_and_a_tag_may_not(project, monkeypatch):
    monkeypatch.setattr(junit, "MAX_TAG_BYTES", 2**20)
    huge = "x" * 3 * 2**20
    files = {"a.xml": suite(within=f"<system-out><![CDATA[{huge}]]></system-out>"), "b.xml": suite(huge)}
    assert results(project.pretend(files=files, reports=["a.xml"])) == ["passed C.a"]
    assert project.read(["b.xml"]) is None


def test_named_files_are_read_once_each_and_nothing_else_is(project):
    files = {
        "out/a.xml": suite("a"),
        "out/deep/b.xml": suite("b"),
        "out/c.xml": "<coverage/>",
        MAVEN.format("."): suite(),
    }
    report = project.pretend("1..1\nok 1\n", files=files, reports=["out", "**/a.xml"])
    assert (results(report), report.is_whole) == (["passed C.a", "passed C.b"], True)
    assert not project.read(["out", "absent.xml"]).is_whole


def test_a_file_from_just_before_the_command_or_from_the_future_is_never_counted(project):
    for _ in range(5):
        project.write({"r.xml": suite(), MAVEN.format("."): suite()})
        assert project.pretend(reports=["r.xml"]) is project.read() is None
    os.utime(project.root / "r.xml", (2**32, 2**32))
    assert project.read(["r.xml"]) is None


def test_a_pipe_in_a_reports_place_is_not_waited_for(project):
    project.pretend()
    os.mkfifo(project.root / "r.xml")
    assert project.read(["r.xml"]) is None


def test_each_modules_reports_are_found_and_no_test_data(project):
    project.write({MAVEN.format("old"): suite("old")})
    folders = ["a", "resources", "b/c", ".maestro/local/w", "a/target/test-classes/x", "a/src/test/resources/x"]
    report = project.pretend(RAN, files={MAVEN.format(folder): suite(folder) for folder in folders})
    assert (results(report, "C."), report.is_whole) == (["passed a", "passed b/c", "passed resources"], True)


@pytest.mark.parametrize(
    ("modules", "output", "is_whole"),
    [
        (["."], "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.5.4:test", True),
        ([".", "a"], "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.5.4:test", False),
        (
            ["."],
            "[ERROR] The forked VM terminated without properly saying goodbye. VM crash or System.exit called?",
            False,
        ),
    ],
)
def test_a_build_that_may_have_left_tests_out_is_not_whole(project, modules, output, is_whole):
    project.write({f"{module}/pom.xml": "" for module in modules})
    assert project.pretend(RAN + output, files={MAVEN.format("."): suite()}).is_whole == is_whole


@pytest.mark.parametrize(
    ("output", "expected", "is_whole"),
    [
        ("> Task :libs:old:test UP-TO-DATE\n> Task :new:test\n", ["passed new", "passed old"], True),
        ("> Task :libs:old:classes UP-TO-DATE\n> Task :test UP-TO-DATE\n> Task :new:test\n", ["passed new"], True),
        ("> Task :renamed:test\n", ["passed new"], True),
    ],
)
def test_an_old_gradle_report_counts_only_if_gradle_says_that_it_is_up_to_date(project, output, expected, is_whole):
    project.write({"settings.gradle.kts": "", GRADLE.format("libs/old"): suite("old")})
    report = project.pretend(output, files={GRADLE.format("new"): suite("new")})
    assert (results(report, "C."), report.is_whole) == (expected, is_whole)


def test_gradle_vouches_for_neither_of_two_builds_with_the_same_task(project):
    project.write({name: suite() for build in "ab" for name in (f"{build}/settings.gradle", GRADLE.format(build))})
    assert project.pretend("> Task :test UP-TO-DATE\n") is None


@pytest.mark.parametrize(
    ("report", "output"),
    [
        (MAVEN, ""),
        (MAVEN, "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS\n"),
        (MAVEN, "[INFO] Running ab\n"),
        (GRADLE, ""),
        (GRADLE, "> Task :assemble\n"),
        (GRADLE, "> Task :test SKIPPED\n"),
        (GRADLE, "> Task :test NO-SOURCE\n"),
    ],
)
def test_a_report_that_another_build_writes_meanwhile_is_not_the_commands(project, report, output):
    assert project.pretend(output, files={report.format("."): suite()}) is None


def test_another_builds_report_is_left_out_of_the_commands_own(project):
    project.write({"settings.gradle": ""})
    report = project.pretend("> Task :a:test\n", files={GRADLE.format(name): suite(name) for name in "ab"})
    assert (results(report, "C."), report.is_whole) == (["passed a"], False)


def test_a_report_in_the_commands_own_folder_is_read_and_only_for_that_run(project):
    project.write({"r.xml": suite()})
    assert results(project.run('cp r.xml "$MAESTRO_TEST_RESULTS/junit.xml"')) == ["passed C.a"]
    assert project.run("true") is None
