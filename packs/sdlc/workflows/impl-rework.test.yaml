workflow: impl-rework.yaml

x-inputs: &inputs {feature: cart, repo: api, request: Round the total}

cases:
  - name: a new commit is checked and reviewed
    inputs: *inputs
    answers:
      change: {outputs: {reviewed: false}}
      review/checks/run: {outputs: {result: {commit: c2}}}
      review/review: {outputs: {blocking: false}}
    expect:
      status: done
      path: [change, review]
      prompts: {change: Round the total, review/review: Round the total}

  - name: a repository that needs no change needs no review
    inputs: *inputs
    answers:
      change: {outputs: {reviewed: true, summary: It is all in the web app}}
    expect: {status: done, path: [change], outputs: {answer: It is all in the web app}}
