name: fix
title: Fix a bug
description: >
  Reproduce a bug with a failing test, fix it, run the project's tests, have the change reviewed,
  and ask a person to approve it. Nothing is committed.

inputs:
  bug:
    required: true
    description: what goes wrong, and what should happen instead
  test_command:
    required: true
    description: the shell command that runs the project's tests, such as `npm test`

nodes:
  - id: reproduce
    label: Reproduce
    say: Reproducing the bug with a failing test.
    agent: implementer
    knowledge: ${inputs.bug}
    instruction: |
      Find the cause of this bug, and add the smallest test that fails because of it. Put the test with the
      project's other tests, and follow their style. Do not fix the bug yet.

      Run the tests to see that yours fails, and for the right reason.
    inputs:
      bug: ${inputs.bug}
      test command: ${inputs.test_command}
    outputs:
      test: {type: string, description: the new test's file and name}
      cause: {type: string, description: "why the bug happens, in a sentence or two"}
    check:  # a test that passes before the fix proves nothing
      timeout: 900
      run:
        - sh
        - -c
        - |
          sh -c "$1" >&2
          case $? in
            0) echo "The tests pass, so none of them reproduces the bug." >&2; exit 1 ;;
            126 | 127) echo "The test command could not be run." >&2; exit 1 ;;
          esac
        - sh
        - ${inputs.test_command}
    next: fix

  - id: fix
    label: Fix
    say: Fixing the bug.
    agent: implementer
    knowledge: ${inputs.bug}
    max_visits: 5
    instruction: |
      Fix the bug at its cause, with the smallest change that is right. Make the new test pass without weakening
      it or any other test. If there are review findings, settle each one. Do not commit.
    inputs:
      bug: ${inputs.bug}
      cause: ${steps.reproduce.outputs.cause}
      failing test: ${steps.reproduce.outputs.test}
      test command: ${inputs.test_command}
      review findings: ${steps.review.outputs.findings:-none}
    outputs:
      summary: {type: string, description: "the whole change so far, and why, in a few sentences"}
    next: test

  - id: test
    type: script
    label: Test
    say: Running the tests.
    run: sh -c "$TEST_COMMAND" >&2
    env:
      TEST_COMMAND: ${inputs.test_command}
    timeout: 900
    next: review
    on_fail: fix

  - id: review
    label: Review
    say: Reviewing the change.
    agent: reviewer
    knowledge: ${inputs.bug}
    max_visits: 3
    instruction: |
      Review the uncommitted change (`git status`, `git diff HEAD`), outside `.maestro/`. Change no files.
      The tests have just passed.

      Check that it mends the cause and not only the symptom, that the new test would fail without it, that no
      test was weakened, and that nothing unrelated has changed. Check it against what this project knows, where
      that is given below, and validate any change to the knowledge graph. Block only for what must be mended before a
      merge.
    inputs:
      bug: ${inputs.bug}
      new test: ${steps.reproduce.outputs.test}
      the author's summary: ${steps.fix.outputs.summary}
      earlier findings: ${steps.review.outputs.findings:-none}
    outputs:
      blocking: {type: boolean, description: whether anything must be mended first}
      findings: {type: string, description: "each finding, with its place and its cure; empty if there is none"}
    routes:
      - when: ${steps.review.outputs.blocking} == true
        to: fix
      - to: approval

  - id: approval
    type: gate
    label: Approve
    prompt: |
      The fix is in the working tree, and is not committed. Do you approve it?
      `git status` and `git diff HEAD` show it.

      Change: ${steps.fix.outputs.summary:-not described; that step was skipped}
      New test: ${steps.reproduce.outputs.test:-none}
      Test run: ${steps.test.status}
      Review: ${steps.review.status}. Findings: ${steps.review.outputs.findings:-none}
    options:
      - {id: approve, label: Approve, to: end}
      - {id: revise, label: Ask for changes, to: fix, input: feedback}
      - {id: reject, label: Reject, description: Ends the run. The change stays in the working tree., to: abort}

policies:
  - {step: review, requires: test}

outputs:
  test: ${steps.reproduce.outputs.test:-}
  summary: ${steps.fix.outputs.summary:-}
