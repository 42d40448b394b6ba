workflow: delivery.yaml

x-repo: &api {id: api, name: api, path: codebase/api, branch: feature/test-api, commit: c0}
x-tested: &tested {outputs: {repos: [*api], tested: true}}
x-untested: &untested {outputs: {repos: [*api], tested: false, doubt: QA has not been run}}
x-qa: &qa
  qa/ready: {outputs: {repos: [*api]}}
  qa/repos/checks/run: {outputs: {result: {commit: c1}}}

cases:
  - name: an approved release is delivered
    answers:
      ready: *tested
      pack: {outputs: {summary: feature/test-api at c1}}
      release: {option: approve}
    expect:
      status: done
      path: [ready, pack, release, unmoved, deliver]
      prompts: {release: feature/test-api at c1}

  - name: autopilot runs a missing QA, and never releases
    mode: auto
    answers: {<<: *qa, ready: [*untested, *tested]}
    expect: {status: running, path: [ready, untested, qa, ready, pack, release]}

  - name: without QA nothing is delivered
    answers: {ready: *untested, untested: {option: abort}}
    expect: {status: failed, path: [ready, untested], prompts: {untested: QA has not been run}}

  - name: changes are made and tested before the person is asked again
    answers:
      <<: *qa
      ready: *tested
      release: [{option: revise, input: Show the tax}, {option: reject}]
      rework/rework/change: {outputs: {reviewed: true}}
    expect:
      status: failed
      path: [ready, pack, release, rework, qa, ready, pack, release]
      prompts: {"rework[api]/rework/change": Show the tax, qa/assess: Show the tax}

  - name: a branch that moves while the person decides goes back to QA
    answers:
      <<: *qa
      ready: [*tested, *untested, *tested]
      untested: {option: test}
      release: [{option: approve}, {option: later}]
      unmoved: {exit_code: 1}
    expect:
      status: paused
      path: [ready, pack, release, unmoved, ready, untested, qa, ready, pack, release]
