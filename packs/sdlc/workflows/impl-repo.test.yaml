workflow: impl-repo.yaml

config: {repos: {api: {commands: {build: make, test: make check}}}}

cases:
  - name: commands that fail before any change go to the person, and to the planner if they go on
    inputs: {feature: cart, repo: api}
    answers:
      baseline: [{exit_code: 1}, {option: skip}]
      plan: {outputs: {tasks: [{id: b, what: Show it, depends_on: [a]}, {id: a, what: Add it up}]}}
      review/checks/run: {outputs: {result: {commit: c1}}}
      review/review: {outputs: {blocking: false}}
    expect:
      status: done
      path: [baseline, plan, tasks, review]
      prompts:
        plan: before any change is skipped
        tasks[b]/code: make check
      outputs: {commit: c1}
