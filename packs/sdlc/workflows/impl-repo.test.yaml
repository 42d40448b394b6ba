workflow: impl-repo.yaml

config: {repos: {api: {commands: {build: make, test: make check}}}}

cases:
  - name: commands that fail before any change are the planner's to know of
    inputs: {feature: cart, repo: api}
    answers:
      baseline: {exit_code: 1}
      plan: {outputs: {tasks: [{id: b, what: Show it, depends_on: [a]}, {id: a, what: Add it up}]}}
      review/checks/run: {outputs: {result: {commit: c1}}}
      review/review: {outputs: {blocking: false}}
    expect:
      status: done
      path: [baseline, plan, tasks, review]
      prompts:
        plan: "`baseline` failed"
        tasks[b]/code: make check
      outputs: {commit: c1}
