workflow: qa.yaml

x-repo: &api {id: api, name: api, path: codebase/api, branch: feature/test-api, commit: c0}
x-faulty: &faulty {outputs: {faulty: [{<<: *api, request: TC-01 is off by one}]}}
x-common: &common
  ready: {outputs: {repos: [*api]}}
  repos/checks/run: {outputs: {result: {commit: c1}}}
  mend/rework/change: {outputs: {reviewed: true, summary: It rounds as designed}}

cases:
  - name: a sound feature passes with one agent and no question
    answers: *common
    expect:
      status: done
      path: [ready, repos, worktrees, assess, verdict]
      prompts: {"repos[api]/checks/run": --for qa}

  - name: after a defect all is checked again
    answers:
      <<: *common
      assess: [*faulty, {outputs: {faulty: []}}]
      verdict: [{exit_code: 1}, {exit_code: 0}]
    expect:
      status: done
      path: [ready, repos, worktrees, assess, verdict, mend, repos, worktrees, assess, verdict]
      prompts: {"mend[api]/rework/change": TC-01 is off by one, assess: It rounds as designed}

  - name: no choice of a person passes a failing QA
    answers:
      <<: *common
      assess: *faulty
      verdict: {exit_code: 1}
      stuck: [{option: guide, input: Round down}, {option: recheck, input: It is meant so}, {option: abort}]
    expect: {status: failed}

  - name: a change that a person has asked for amends the criteria first
    inputs: {changes: Show the tax}
    answers: *common
    expect:
      status: done
      path: [ready, amend, repos, worktrees, assess, verdict]
      prompts: {amend/write: Show the tax}
