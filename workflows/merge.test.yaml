workflow: merge.yaml
cases:
  - name: a clean merge needs nobody
    expect: {status: done, path: [merge]}

  - name: an agent settles a conflict
    answers:
      merge: [{exit_code: 1}, {exit_code: 0}]
    expect: {status: done, path: [merge, settle, merge]}

  - name: a person guides the agent, then settles it
    answers:
      merge: [{exit_code: 1}, {exit_code: 1}, {exit_code: 1}, {exit_code: 1}, {exit_code: 0}]
      settle: [{}, {}, {}, {fail: They exclude each other}]
      stuck: [{option: guide, input: Keep both flags}, {option: merge}]
    expect:
      status: done
      path: [merge, settle, merge, settle, merge, stuck, settle, merge, settle, stuck, merge]

  - name: a person gives up
    answers:
      merge: {exit_code: 1}
      stuck: {option: abort}
    expect: {status: failed}
