workflow: design-tests.yaml

cases:
  - name: an API gets a contract
    answers: {survey: {outputs: {api: true}}}
    expect: {path: [survey, contract, cases], status: done}

  - name: without one there are only test cases, which a check can send back
    answers: {survey: {outputs: {api: false}}, cases: [{exit_code: 1}, {exit_code: 0}]}
    expect: {path: [survey, cases], status: done, prompts: {cases: its check exited with 1}}
