workflow: fix.yaml

x-inputs: &inputs {bug: Empty carts crash, test_command: make test}
x-passes: &passes {outputs: {blocking: false}}
x-blocks: &blocks {outputs: {blocking: true, findings: Handle None too}}

cases:
  - name: a clean fix is approved
    inputs: *inputs
    answers:
      fix: {outputs: {summary: Guard the total}}
      review: *passes
      approval: {option: approve}
    expect:
      path: [reproduce, fix, test, review, approval]
      status: done
      prompts:
        reproduce: Empty carts crash
        test: TEST_COMMAND=make test
        approval: Guard the total
      outputs: {summary: Guard the total}

  - name: a test that does not fail sends the work back
    inputs: *inputs
    answers:
      reproduce: [{exit_code: 1}, {exit_code: 0}]
      review: *passes
      approval: {option: approve}
    expect:
      prompts: {reproduce: its check exited with 1}

  - name: failing tests and a blocking review each send the fix back
    inputs: *inputs
    answers:
      test: [{exit_code: 1}, {exit_code: 0}]
      review: [*blocks, *passes]
      approval: {option: approve}
    expect:
      path: [reproduce, fix, test, fix, test, review, fix, test, review, approval]
      status: done
      prompts: {fix: Handle None too}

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
      approval: [{option: revise, input: Keep the old name}, {option: reject}]
    expect:
      path: [reproduce, fix, test, review, approval, fix, test, review, approval]
      status: failed
      prompts: {fix: Keep the old name}
