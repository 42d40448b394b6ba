workflow: impl-review.yaml

x-inputs: &inputs {feature: cart, repo: api}
x-run: &run {outputs: {result: {commit: c1}}}
x-passes: &passes {outputs: {blocking: false}}
x-blocks: &blocks {outputs: {blocking: true, findings: The total overflows}}

cases:
  - name: findings are settled, and the new commit is checked and reviewed
    inputs: *inputs
    answers:
      checks/run: *run
      review: [*blocks, *passes]
      revise: {outputs: {answer: It is a long now}}
    expect:
      status: done
      path: [checks, review, revise, checks, review, record]
      prompts: {revise: The total overflows, review: It is a long now}

  - name: after two rounds a person may guide, and overrule
    inputs: *inputs
    answers:
      checks/run: *run
      review: *blocks
      disputed: [{option: guide, input: Use a decimal}, {option: overrule}]
    expect:
      status: done
      prompts: {disputed: The total overflows, record: '"blocking": true'}

  - name: or have it looked at again, and give up
    inputs: *inputs
    answers:
      checks/run: *run
      review: *blocks
      disputed: [{option: recheck}, {option: abort}]
    expect: {status: failed}

  - name: a branch that moves during its review is checked again
    inputs: *inputs
    answers:
      checks/run: *run
      review: *passes
      record: [{exit_code: 1}, {exit_code: 0}]
    expect: {status: done, path: [checks, review, record, checks, review, record]}
