workflow: fix.yaml

x-inputs: &inputs {bug: Empty carts crash, test_command: make test}
x-passes: &passes {outputs: {blocking: false}}
x-blocks: &blocks {outputs: {blocking: true, findings: [{file: cart.py, line: 3, severity: blocking, text: Handle None too}]}}

cases:
  - name: a clean fix is approved
    inputs: *inputs
    answers:
      fix: {outputs: {summary: Guard the total}}
      review: *passes
      approval: {option: approve}
    expect:
      path: [commands, baseline, reproduce, fix, test, review, approval]
      status: done
      prompts:
        reproduce: Empty carts crash
        test: make test
        approval: Guard the total
      outputs: {summary: Guard the total}

  - name: with no test command, the repository's is used
    inputs: {bug: Empty carts crash}
    answers:
      commands: {outputs: {commands: {test: go test ./...}}}
      review: *passes
      approval: {option: approve}
    expect:
      status: done
      prompts: {reproduce: go test ./..., test: go test ./...}

  - name: a test that does not fail sends the work back
    inputs: *inputs
    answers:
      reproduce:
        - {outputs: {test: test_empty}, tests: {passed: test_empty}}
        - {outputs: {test: test_empty}, tests: {failed: test_empty}}
      baseline: {tests: {passed: 0}}
      review: *passes
      approval: {option: approve}
    expect:
      prompts: {reproduce: "`test_empty` must fail, but it passed"}

  - name: failing tests and a blocking review each send the fix back
    inputs: *inputs
    answers:
      test: [{tests: {failed: 1}}, {}]
      review: [*blocks, *passes]
      approval: {option: approve}
    expect:
      path: [commands, baseline, reproduce, fix, test, fix, test, review, fix, test, review, approval]
      status: done
      prompts: {fix: Handle None too}

  - name: a test that is lost sends the fix back, and one that failed before does not
    inputs: *inputs
    answers:
      baseline: {tests: {passed: test_total, failed: test_online}}
      reproduce: {outputs: {test: test_empty}}
      test:
        - tests: {passed: test_empty, skipped: test_total, failed: test_online}
        - tests: {passed: [test_empty, test_total], failed: test_online}
      review: *passes
      approval: {option: approve}
    expect:
      path: [commands, baseline, reproduce, fix, test, fix, test, review, approval]
      prompts:
        fix: "now skipped: `test_total`"
        review: "Failed at the baseline too: `test_online`"

  - name: a review that never passes stops at its cap
    inputs: *inputs
    answers:
      review: [*blocks, {option: abort}]
    expect:
      status: failed
      reason: "`review` has used all its visits"

  - name: a person asks for changes, then rejects
    inputs: *inputs
    answers:
      review: *passes
      revise: {outputs: {summary: With the old name}}
      approval: [{option: revise, input: Keep the old name}, {option: reject}]
    expect:
      path: [commands, baseline, reproduce, fix, test, review, approval, revise, test, review, approval]
      status: failed
      prompts: {revise: Keep the old name, approval: With the old name}
