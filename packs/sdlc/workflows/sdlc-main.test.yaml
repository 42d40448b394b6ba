workflow: sdlc-main.yaml

x-repo: &api {id: api, name: api, path: codebase/api, branch: feature/test-api, commit: c0}
x-approve: &approve {option: approve}
x-sound: &sound {outputs: {redo: nothing, documents: [hld.md]}}
x-checked: &checked {outputs: {result: {commit: c1}}}
x-answers: &answers
  sync/fetch: {outputs: {behind: false}}
  design/existing: {outputs: {kept: false}}
  design/prd/import: {outputs: {count: 1, revising: false}}
  design/prd/approval: *approve
  design/maps/plan: {outputs: {repos: []}}
  design/premise: {outputs: {faults: ""}}
  design/hld/survey: {outputs: {revising: false}}
  design/hld/approval: *approve
  design/lld/collect: {outputs: {teams: 2, awaited: 0}}
  design/tests/survey: {outputs: {api: false}}
  design/review/review: {outputs: {mendable: false}}
  design/audit: *sound
  design/approval: *approve
  design/seal: *sound
  impl/ready: {outputs: {repos: [*api], approved: true}}
  impl/repos/build/plan: {outputs: {tasks: [{id: total, what: Add it up}]}}
  impl/repos/build/review/checks/run: *checked
  impl/repos/build/review/review: {outputs: {blocking: false}}
  qa/ready: {outputs: {repos: [*api]}}
  qa/repos/checks/run: *checked
  delivery/ready: {outputs: {repos: [*api], tested: true}}
  delivery/current: {outputs: {tested: true}}
  delivery/release: *approve
  retrospect/history: {outputs: {graphs: [], maps: []}}

cases:
  - name: a feature goes through every stage
    inputs: {requirement: Save carts}
    answers: *answers
    expect:
      status: done
      path: [config, sync, prove, design, impl, qa, delivery, archive, retrospect]
      prompts: {design/existing: Save carts}

  - name: nothing is designed while the commands fail
    answers: {<<: *answers, prove: [{exit_code: 1}, {option: abort}]}
    expect: {status: failed, path: [config, sync, prove]}

  - name: nothing is built on a rejected design
    answers: {<<: *answers, design/approval: {option: reject}}
    expect: {status: failed, path: [config, sync, prove, design]}

  - name: nothing is archived after a rejected release
    answers: {<<: *answers, delivery/release: {option: reject}}
    expect: {status: failed, path: [config, sync, prove, design, impl, qa, delivery]}

  - name: autopilot approves neither the design nor the release
    mode: auto
    answers: {<<: *answers, delivery/release: {option: later}}
    expect: {status: paused}
