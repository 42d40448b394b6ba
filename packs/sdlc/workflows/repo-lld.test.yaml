workflow: repo-lld.yaml

x-team: &team {outputs: {feature: cart, repo: {name: api, path: codebase/api}, team: true, draft: lld.md}}

cases:
  - name: a revised LLD is approved and published
    answers:
      brief: *team
      approval: [{option: revise, input: Page the list}, {option: approve}]
    expect: {path: [brief, write, approval, write, approval, publish], status: done, prompts: {write: Page the list}}

  - name: one that was written for an older HLD is gone over
    answers: {brief: *team, approval: {option: approve}, publish: [{exit_code: 1}, {exit_code: 0}]}
    expect: {path: [brief, write, approval, publish, brief, write, approval, publish], status: done}

  - name: autopilot does not speak for a team
    mode: auto
    answers: {brief: *team}
    expect: {path: [brief, write, approval], status: running}

  - name: a team rejects it, and says why
    answers: {brief: *team, approval: {option: reject, input: The HLD is wrong}}
    expect: {status: failed, reason: The HLD is wrong}

  - name: nothing is published if the HLD is to change
    answers: {brief: *team, approval: {option: revise-hld, input: No cache}}
    expect: {path: [brief, write, approval], outputs: {choice: revise-hld}}
