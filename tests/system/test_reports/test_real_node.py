"""What the real Jest, Vitest, Mocha and `node --test` give."""

import json

import pytest
from sample_projects import Project, lines, results

FILE = "test/calc.test.js > "
COMMON = """
    passed calc > adds
    failed calc > never adds
    passed calc > parses 1
    failed calc > parses 2
    skipped calc > later
    skipped calc > some day
    passed calc > inner > twice
    failed calc > inner > twice"""
NODE = lines(f"{COMMON}\nerror store > stores")
JEST = sorted([*NODE, "skipped calc > known fault", "passed test/flaky.test.js > passes at last"])


def sample(folder, runner):
    project = Project(folder, runner).needs("npm", runner)
    project.env["npm_config_update_notifier"] = "false"
    return project


@pytest.mark.parametrize(("runner", "expected"), [("jest", JEST), ("vitest", JEST), ("node", NODE)])
def test_npm_test_gives_each_test_and_leaves_no_file(tmp_path, runner, expected):
    project = sample(tmp_path, runner)
    before = project.files
    report = project.run("npm test", FORCE_COLOR="1")
    assert (results(report, FILE), report.runners, report.is_whole) == (expected, (runner,), True)
    assert (project.exit_code, project.files) == (1, before)


def test_jest_is_reached_though_its_script_replaces_the_options_and_its_own_report_stays(tmp_path):
    project = sample(tmp_path, "jest")
    project.write({"test/broken.test.js": "require('absent')"})
    report = project.run("npm run modules -- --json --reporters=summary --outputFile=own.json")
    assert (results(report, FILE), report.is_whole) == (sorted([*JEST, "error test/broken.test.js"]), False)
    assert json.loads((project.root / "own.json").read_text())["numTotalTests"] == len(JEST)


def test_vitest_counts_once_whatever_its_reporters(tmp_path):
    project = sample(tmp_path, "vitest")
    project.write({"test/broken.test.js": "import 'absent'"})
    report = project.run("vitest run --reporter=tap-flat --reporter=junit --outputFile.junit=own.xml")
    assert (results(report, FILE), report.is_whole) == (sorted([*JEST, "error test/broken.test.js"]), False)
    assert f"failed {FILE}calc > never adds" in results(project.read(["own.xml"]))


@pytest.mark.parametrize("command", ["jest --bail --runInBand", "vitest run --bail=1 --no-file-parallelism"])
def test_a_run_that_bails_is_not_whole(tmp_path, command):
    report = sample(tmp_path, command.split()[0]).run(command)
    assert not report.is_whole
    assert "failed calc > never adds" in results(report, FILE)


def test_mocha_gives_each_test(tmp_path):
    project = sample(tmp_path, "node").needs("mocha")
    report = project.run("mocha --grep calc")
    assert (results(report, FILE), report.is_whole) == (lines(COMMON), True)
    report = project.run("mocha --reporter tap")
    assert results(report, FILE) == lines(f'{COMMON}\nerror store > "before each" hook for "stores"')
    assert not report.is_whole


@pytest.mark.parametrize("body", ["require('absent')", "require('node:test')('ends', () => process.exit(0))"])
def test_a_file_that_ends_early_is_an_error(tmp_path, body):
    project = sample(tmp_path, "node")
    project.write({"test/broken.test.js": body})
    report = project.run("node --test --test-reporter=spec")
    assert (results(report, FILE), report.is_whole) == (sorted([*NODE, "error test/broken.test.js"]), False)


def test_nodes_own_reports_are_read_too(tmp_path):
    project = sample(tmp_path, "node")
    report = project.run("env -u MAESTRO_TEST_RESULTS node --test --test-reporter=tap")
    assert (results(report), report.is_whole) == (NODE, True)
    report = project.run("node --test --test-reporter=junit >own.xml", ["own.xml"])
    assert set(lines(COMMON)) <= set(results(report))


def test_a_test_sees_the_users_own_options_and_what_it_runs_is_not_counted(tmp_path):
    project = sample(tmp_path, "node")
    outer = """require("node:test")("outer", () => {
      require("assert").equal(process.env.NODE_OPTIONS, "--no-warnings");
      require("child_process").spawnSync("node", ["test/calc.test.js"]);
    });"""
    project.write({"outer.js": outer})
    report = project.run("node --test --experimental-test-coverage outer.js", NODE_OPTIONS="--no-warnings")
    assert (results(report), report.is_whole) == (["passed outer.js > outer"], True)
    assert "coverage report" in project.output and "node.cjs" not in project.output


def test_a_server_that_outlives_the_command_can_still_start_node(tmp_path):
    project = sample(tmp_path, "node")
    project.run('rm -r "$MAESTRO_TEST_RESULTS" && node -p 6*7')
    assert (project.exit_code, project.output) == (0, "42\n")


def test_a_script_that_limits_what_node_may_read_still_runs(tmp_path):
    project = sample(tmp_path, "node")
    flag = "$(node --help | grep -oE -m 1 -e '--(experimental-)?permission')"
    project.write({"package.json": json.dumps({"scripts": {"test": f"node {flag} -p 6*7"}})})
    project.run("npm test --silent")
    assert (project.exit_code, project.logs[0].read_text()) == (0, "42\n")
