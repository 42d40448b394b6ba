workflow: impl-checks.yaml

x-inputs: &inputs {feature: cart, repo: api}
x-fails: &fails {exit_code: 1}
x-passes: &passes {outputs: {result: {commit: c1}}}

cases:
  - name: a failure is fixed, and the commands run again
    inputs: *inputs
    answers: {run: [*fails, *passes]}
    expect: {status: done, path: [run, fix, run], outputs: {commit: c1}}

  - name: after three fixes a person guides the agent
    inputs: *inputs
    answers:
      run: [*fails, *fails, *fails, *fails, *passes]
      stuck: {option: guide, input: The port is 8081}
    expect:
      status: done
      path: [run, fix, run, fix, run, fix, run, stuck, fix, run]
      prompts: {fix: The port is 8081}

  - name: a person's own mending is run, and never taken on trust
    inputs: *inputs
    answers:
      run: *fails
      stuck: [{option: rerun}, {option: abort}]
    expect: {status: failed}
