workflow: impl.yaml

x-repo: &api {id: api, name: api, path: codebase/api, branch: feature/test-api, commit: c0, skill: stack-go, reviewer: reviewer-go, map: m.md}
x-built: &built
  repos/build/plan: {outputs: {tasks: [{id: total, what: Add it up}]}}
  repos/build/review/checks/run: {outputs: {result: {commit: c1}}}
  repos/build/review/review: {outputs: {blocking: false}}
x-unapproved: &unapproved
  outputs: {repos: [*api], documents: [prd.md], approved: false, doubt: hld.md changed after it was approved}

cases:
  - name: an approved design is built with no question
    answers:
      <<: *built
      ready: {outputs: {repos: [*api], approved: true}}
    expect:
      status: done
      path: [ready, repos]
      prompts:
        repos[api]/build/tasks[total]/code: stack-go
        repos[api]/build/review/review: You are the `reviewer-go` agent

  - name: a design that is not approved waits for a person, on autopilot too
    mode: auto
    answers: {ready: *unapproved}
    expect:
      status: running
      path: [ready, unapproved]
      prompts: {unapproved: hld.md changed after it was approved}

  - name: a person approves it as it stands
    answers: {<<: *built, ready: *unapproved, unapproved: {option: approve}}
    expect: {status: done, path: [ready, unapproved, repos]}

  - name: or does not
    answers: {ready: *unapproved, unapproved: {option: reject}}
    expect: {status: failed, path: [ready, unapproved]}
