name: fix
title: Fix a bug
description: >
  Reproduce a bug with a failing test, fix it, run the project's tests, have the change reviewed,
  and ask a person to approve it. Nothing is committed.

inputs:
  bug:
    required: true
    description: what goes wrong, and what should happen instead
    words: .+
    not_words: .  # a sentence that only opens with "fix" is a request like any other
  test_command:
    description: the shell command that runs the project's tests, if not the config's or the detected one

x-test-command: &test_command ${inputs.test_command:-${steps.commands.outputs.commands.test}}
# What the tests print goes to stderr, so that none of it is taken for the step's outputs.
x-run-tests: &run_tests [sh, -c, 'sh -c "$1" >&2', sh, *test_command]

nodes:
  - id: commands  # once, so that no worker's edit changes the command
    type: script
    label: Find the tests
    run:
      - sh
      - -c
      - '[ -n "$1" ] || exec "$MAESTRO_PYTHON" "$MAESTRO_ENGINE" commands test --here'
      - sh
      - ${inputs.test_command:-}
    next: baseline

  - id: baseline
    type: script
    label: Baseline
    say: Running the tests before anything changes.
    run: *run_tests
    timeout: 900
    tests: {expect: any, or_exit_code: true}
    next: reproduce

  - id: reproduce
    label: Reproduce
    say: Reproducing the bug with a failing test.
    agent: implementer
    knowledge: ${inputs.bug}
    instruction: |
      Find the cause of this bug, and add the smallest test that fails because of it. Put the test with the
      project's other tests, and follow their style. Do not fix the bug yet, and leave the other tests as they are.

      Run the tests to see that yours fails, and for the right reason: an import error does not count. Whoever fixes
      the bug may not edit your test's file, so finish your work on it.
    inputs:
      bug: ${inputs.bug}
      test command: *test_command
      the tests so far: ${steps.baseline.outputs.tests_summary:-not run}
    outputs:
      test: {type: string, description: "the new test's file and name, such as `tests/test_cart.py::test_empty`"}
      cause: {type: string, description: "why the bug happens, in a sentence or two"}
    check:  # a test that passes before the fix proves nothing
      run: *run_tests
      timeout: 900
      tests:
        failed: ${steps.reproduce.outputs.test}
        baseline: baseline
        excused: ${steps.reproduce.outputs.cause}
        or_exit_code: true
    next: fix

  - id: fix
    label: Fix
    say: Fixing the bug.
    agent: implementer
    knowledge: ${inputs.bug}
    max_visits: 5
    instruction: |
      Fix the bug at its cause, with the smallest change that is right. Make the new test pass without weakening
      any other test, or changing how the tests are run. If there are review findings, settle each one. Do not commit.

      Leave the files of the new test as they are, and put any further test in another file. If one of them must
      change, change it and report that you failed, with the reason: a person then decides. If a test must be removed
      or renamed, give its name and the reason in your summary.
    writes:  # the defaults are for a run that began on a release without these outputs
      - "!${steps.reproduce.outputs.named_test_files:-[]}"
      - "!${steps.reproduce.outputs.changed_test_files:-[]}"
      - "!${steps.reproduce.outputs.changed_test_settings:-[]}"
    inputs:
      bug: ${inputs.bug}
      cause: ${steps.reproduce.outputs.cause}
      failing test: ${steps.reproduce.outputs.test}
      test command: *test_command
      review findings: ${steps.review.outputs.findings:-none}
    outputs:
      summary: {type: string, description: "the whole change so far, and why, in a few sentences"}
    next: test

  - id: test
    type: script
    label: Test
    say: Running the tests.
    run: *run_tests
    timeout: 900
    binds: tree
    tests:
      expect: no_worse
      passed: ${steps.reproduce.outputs.test}
      baseline: baseline
      excused: ["${steps.reproduce.outputs.cause}", "${steps.fix.outputs.summary:-}", "${steps.revise.outputs.summary:-}"]
      or_exit_code: true
    next: review
    on_fail: fix

  - id: review
    label: Review
    say: Reviewing the change.
    agent: reviewer
    knowledge: ${inputs.bug}
    max_visits: 3
    binds: tree
    writes: false
    instruction: |
      Review the uncommitted change (`git status`, `git diff HEAD`), outside `.maestro/`. If some of it has been
      committed, review that too. The tests have just been run, and how they ended is given below.

      Check that it mends the cause and not only the symptom, that the new test would fail without it, that no
      test was weakened, and that nothing unrelated has changed. Check it against what this project knows, where
      that is given below, and validate any change to the knowledge graph. Block only for what must be mended before a
      merge.
    inputs:
      bug: ${inputs.bug}
      new test: ${steps.reproduce.outputs.test}
      the tests: ${steps.test.outputs.tests_summary}
      the author's summary: ${steps.fix.outputs.summary}
      their summary after the person's last request: ${steps.revise.outputs.summary:-none was made}
      earlier findings: ${steps.review.outputs.findings:-none}
    outputs:
      blocking: {type: boolean, description: whether anything must be mended first}
      findings:  # it has no type, so that plain text will do too
        description: >-
          a list with an object for each finding: its `file` from the top of the repository, its `line`, its `severity`
          (`blocking` or `minor`), and as `text` the fault and its cure; empty if there is none
    routes:
      - when: ${steps.review.outputs.blocking} == true
        to: fix
      - to: approval

  - id: approval
    type: gate
    label: Approve
    binds: tree
    prompt: |
      The fix is in the working tree. Do you approve it?

      Change: ${steps.revise.outputs.summary:-${steps.fix.outputs.summary:-not described; that step was skipped}}
      New test: ${steps.reproduce.outputs.test:-none}
      Review: ${steps.review.status}.
    shows:
      Open findings: ${steps.review.outputs.findings}
    options:
      - {id: approve, label: Approve, to: end}
      - {id: revise, label: Ask for changes, to: revise, input: feedback}
      - {id: reject, label: Reject, description: The change stays in the working tree., to: abort}

  - id: revise  # a person's wish may be about the new test, which `fix` may not touch
    label: Revise
    say: Making the changes that you asked for.
    agent: implementer
    knowledge: ${inputs.bug}
    instruction: |
      This bug has been fixed in the working tree (`git diff HEAD`). Make the changes that the person asks for. Edit the
      new test only if they ask for that, and keep its name and all that makes it fail without the fix. Weaken no other
      test, and do not change how the tests are run. If a test must be removed or renamed, give its name and the reason
      in your summary. Run the tests. Do not commit.
    inputs:
      bug: ${inputs.bug}
      new test: ${steps.reproduce.outputs.test}
      test command: *test_command
    outputs:
      summary: {type: string, description: "the whole change so far, and why, in a few sentences"}
    next: test

policies:
  - {step: review, requires: test}

outputs:
  test: ${steps.reproduce.outputs.test:-}
  summary: ${steps.revise.outputs.summary:-${steps.fix.outputs.summary:-}}
  next: The fix is in your working tree, uncommitted. Commit it with its test; `git status` lists the files.
