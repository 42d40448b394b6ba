"""What the real go, cargo, Maven and Gradle give."""

import pytest
from sample_projects import Project, found, lines, results

MODULE = "example.com/shop/"
GO = lines("""
    passed calc.TestAdds
    failed calc.TestDivides
    failed calc.TestParses
    passed calc.TestParses/one
    passed calc.TestParses/one#01
    failed calc.TestParses/two_words
    passed calc.TestBeside
    skipped calc.TestLater
    passed store.TestAdds
""")
UNIT_TESTS = ["failed tests::divides", "passed tests::adds", "passed tests::overflows", "skipped tests::later"]
JAVA = """
    passed CalcTest.adds
    failed CalcTest.subtracts
    failed CalcTest.divides
    skipped CalcTest.later
    error CalcTest$Store.stores"""


@pytest.fixture
def go(tmp_path):
    project = Project(tmp_path, "go").needs("go")
    project.env.update(GOPROXY="off", GOTOOLCHAIN="local", CGO_ENABLED="0", GOENV=str(tmp_path / "go.env"))
    return project


def test_go_gives_each_test_also_from_its_cache(go):
    for command in ("go test ./...", "go test $(go list ./...)"):
        report = go.run(command)
        assert (results(report, MODULE), report.is_whole, go.exit_code) == (GO, True, 1)
        assert "(cached)" in go.output or "list" not in command
    assert found(report, "TestParses/two words") == [f"{MODULE}calc.TestParses/two_words"]
    assert found(report, "store/store_test.go::TestAdds") == [f"{MODULE}store.TestAdds"]


def test_go_is_read_as_json_too(go):
    report = go.run("go test -json -run 'Parses|Beside|Later' ./...")  # before 1.20, what a test prints misleads -json
    assert results(report, MODULE) == [line for line in GO if not line.endswith(("Adds", "Divides"))]
    assert report.is_whole


def test_go_keeps_the_users_flags_and_is_not_read_without_ours(go):
    assert results(go.run("go test ./calc", GOFLAGS="-run=Later"), MODULE) == ["skipped calc.TestLater"]
    assert go.run("GOFLAGS= go test ./store && go env -w GOFLAGS=-run=Beside") is None
    assert results(go.run("go test ./calc"), MODULE) == ["passed calc.TestBeside"]


def test_a_go_package_that_does_not_build_or_that_crashes_is_not_whole(go):
    tests = "func TestA(t *testing.T) { panic(1) }\nfunc TestB(t *testing.T) {}"
    go.write({"crash/a_test.go": f'package a\nimport "testing"\n{tests}'})
    report = go.run("go test ./crash")
    assert (results(report, MODULE), report.is_whole) == (["failed crash.TestA"], False)
    go.write({"store/store.go": "package store\nvar _ int = absent"})
    report = go.run("go test ./store")
    assert (results(report, MODULE), report.is_whole) == (["error store"], False)


def test_cargo_gives_each_test_and_says_when_it_left_programs_out(tmp_path):
    project = Project(tmp_path, "cargo").needs("cargo")
    report = project.run("cargo test --offline --color=always -- --color=always")
    assert (results(report), report.is_whole, project.exit_code) == (UNIT_TESTS, False, 101)
    report = project.run("cargo test --offline --no-fail-fast")
    assert (results(report), report.is_whole) == (
        sorted([*UNIT_TESTS, "passed answers", "passed src/lib.rs - add"]),
        True,
    )
    assert found(report, "tests/api.rs::answers") == ["answers"]
    assert found(report, "shop::tests::adds") == found(report, "src/lib.rs::tests::adds") == ["tests::adds"]
    report = project.run("cargo test --offline --lib adds -- --nocapture --test-threads=1")
    assert results(report) == ["passed tests::adds"]
    assert project.run("cargo test --offline --quiet --test api") is None
    project.write({"src/lib.rs": "fn ("})
    assert project.run("cargo test --offline") is None


def java(folder, program):
    project = Project(folder, "java").needs(program)
    project.env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # for a quick start
    return project


def skip_without_libraries(project):
    if "offline mode" in project.output or "Could not find org.junit" in project.output:
        pytest.skip("needs the libraries of projects/java.txt in Maven's local repository: run `mvn test` on it once")


def test_maven_gives_each_test_and_never_an_earlier_runs(tmp_path):
    project = java(tmp_path, "mvn")
    report = project.run("mvn --offline --quiet test")
    skip_without_libraries(project)
    expected = lines(f"{JAVA}\npassed CalcTest.parses(int)[1]\nfailed CalcTest.parses(int)[2]")
    assert (results(report, "com.example."), report.runners, report.is_whole) == (expected, ("maven",), True)
    assert len(found(report, "CalcTest#parses")) == 2
    assert project.run("true") is None


def test_gradle_gives_each_test_also_when_it_is_up_to_date(tmp_path):
    project = java(tmp_path, "gradle")
    project.env["GRADLE_USER_HOME"] = str(tmp_path / "gradle")
    expected = lines(f"{JAVA}\npassed CalcTest.[1] 1\nfailed CalcTest.[2] 2")
    try:
        for task in ("> Task :test\n", "> Task :test UP-TO-DATE\n"):
            report = project.run("gradle --offline test")
            skip_without_libraries(project)
            assert (results(report, "com.example."), report.is_whole) == (expected, True)
            assert task in project.output
    finally:
        project.run("gradle --stop")  # only the daemon of this test's own Gradle home
    assert project.read() is None
