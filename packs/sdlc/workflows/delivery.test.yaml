workflow: delivery.yaml

x-repo: &api {id: api, name: api, path: codebase/api, branch: feature/test-api, commit: c0}
x-tested: &tested {outputs: {repos: [*api], tested: true}}
x-untested: &untested {outputs: {repos: [*api], tested: false, doubt: QA has not been run}}
x-qa: &qa
  current: *tested
  qa/ready: {outputs: {repos: [*api]}}
  qa/repos/checks/run: {outputs: {result: {commit: c1}}}

cases:
  - name: an approved release is delivered
    answers:
      ready: *tested
      current: *tested
      pack: {outputs: {summary: feature/test-api at c1}}
      release: {option: approve}
    expect:
      status: done
      path: [ready, branches, current, pack, release, unmoved, deliver]
      prompts: {release: feature/test-api at c1}

  - name: autopilot runs a missing QA, and never releases
    mode: auto
    answers: {<<: *qa, ready: *untested}
    expect: {status: running, path: [ready, untested, qa, branches, current, pack, release]}

  - name: without QA nothing is delivered
    answers: {ready: *untested, untested: {option: abort}}
    expect: {status: failed, path: [ready, untested], prompts: {untested: QA has not been run}}

  - name: changes amend the criteria, and are made and tested before the person is asked again
    answers:
      <<: *qa
      ready: *tested
      release: [{option: revise, input: Show the tax}, {option: reject}]
      rework/rework/change: {outputs: {reviewed: true}}
    expect:
      status: failed
      path: [ready, branches, current, pack, release, ready, amend, rework, qa, branches, current, pack, release]
      prompts: {amend/write: Show the tax, "rework[api]/rework/change": Show the tax, qa/assess: Show the tax}

  - name: a branch that moves while the person decides goes back to QA
    answers:
      <<: *qa
      ready: [*tested, *untested]
      untested: {option: test}
      release: [{option: approve}, {option: later}]
      unmoved: {exit_code: 1}
    expect:
      status: paused
      path: [ready, branches, current, pack, release, unmoved, ready, untested, qa, branches, current, pack, release]

  - name: no pack is written for a worktree that holds other code than QA passed
    answers: {ready: [*tested, *untested], current: *untested, untested: {option: abort}}
    expect: {status: failed, path: [ready, branches, current, ready, untested]}
