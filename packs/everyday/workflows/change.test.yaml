workflow: change.yaml

x-inputs: &inputs {request: Add a --json flag}
x-prepared: &prepared {repo: ., branch: change/test, commit: main, base: main, plan: plan.md, has_pipeline: true, next: Merge it.}
x-committed: &committed {moves_to: "", proves: feature, test: test_json, to_test: {test: pytest}, title: Add --json}
x-usual: &usual
  prepare: {outputs: *prepared}
  survey: {outputs: {to_test: {test: pytest}}}
  start: {outputs: {size: small}}
  commit: {outputs: *committed}
  review: {outputs: {findings: [], blocking: false}}
  agree: {option: approve}
  approval: {option: approve}
x-alone: &alone {outputs: {<<: *prepared, has_pipeline: false}}
x-large: &large {outputs: {size: large, why: It needs a new store.}}
x-grown-large: &grown-large {outputs: {<<: *committed, moves_to: large}}
x-troubled: &troubled {exit_code: 1}

cases:
  - name: a small change stops once
    inputs: *inputs
    answers: *usual
    expect:
      path: [prepare, survey, baseline, start, commit, without, checks, test, review, approval, release]
      outputs: {branch: change/test, base: main, title: Add --json, next: Merge it.}

  - name: a bug's test must fail on the old code
    inputs: *inputs
    answers:
      <<: *usual
      commit: {outputs: {<<: *committed, proves: bug}}
      reproduce: [{tests: {passed: [test_json]}}, {}]
    expect: {status: done, visits: {reproduce: 2, build: 1, without: 0}, prompts: {build: "must fail, but it passed"}}

  - name: without a test command the checks still run
    inputs: *inputs
    answers: &untested
      <<: *usual
      survey: {outputs: {to_test: {}}}
      commit: {outputs: {<<: *committed, proves: "", to_test: {}}}
    expect: {status: done, visits: {baseline: 0, checks: 1, test: 0, without: 0}}

  - name: and a plan can be asked for
    inputs: {<<: *inputs, size: medium}
    answers: *untested
    expect: {status: done, visits: {start: 0, plan: 1}}

  - name: a blocking finding and a person's wish each send the work back
    inputs: *inputs
    answers:
      <<: *usual
      review: [{outputs: {findings: [], blocking: true}}, {outputs: {findings: [], blocking: false}}]
      approval: [{option: revise, input: Sort the keys.}, {option: reject}]
    expect: {status: failed, visits: {build: 2, test: 3, release: 1}, prompts: {build: Sort the keys., commit: Sort the keys.}}

  - name: a medium change stops twice
    inputs: *inputs
    answers: {<<: *usual, start: {outputs: {size: medium}}}
    expect:
      path: [prepare, survey, baseline, start, plan, agree, agreed, build, commit, without, checks, test, review, approval, release]

  - name: a person who asks for a plan needs no sizing
    inputs: {<<: *inputs, size: medium}
    answers: {<<: *usual, agree: [{option: revise, input: Less.}, {option: reject}]}
    expect: {status: failed, path: [prepare, survey, baseline, plan, agree, plan, agree, release]}

  - name: small work that has grown gets a plan
    inputs: *inputs
    answers: {<<: *usual, commit: [{outputs: {<<: *committed, moves_to: medium}}, {outputs: *committed}]}
    expect: {status: done, visits: {agree: 1, commit: 2, test: 1}}

  - name: a large change is handed over
    inputs: *inputs
    answers: {<<: *usual, start: *large, offer: {option: pipeline}, hand-over: {outputs: {next: Go on.}}}
    expect: {path: [prepare, survey, baseline, start, offer, hand-over, release], outputs: {next: Go on.}}

  - name: work that has grown large may go on here, or stop
    inputs: *inputs
    answers: {<<: *usual, commit: *grown-large, offer: [{option: plan}, {option: stop}]}
    expect: {status: failed, visits: {offer: 2, plan: 1, review: 0}}

  - name: the pipeline is not offered where it is not installed
    inputs: *inputs
    answers: {<<: *usual, prepare: *alone, start: *large, commit: *grown-large, large: [{option: plan}, {option: stop}]}
    expect: {status: failed, visits: {offer: 0, large: 2}}

  - name: an unclear request is asked about
    inputs: *inputs
    answers:
      <<: *usual
      start: {outputs: {size: unclear, why: "Which command?"}}
      question: [{option: answer, input: The export.}, {option: stop}]
    expect: {status: failed, prompts: {start: "Which command?", answered: The export., question: "Which command?"}}

  - name: a list goes to the backlog
    inputs: *inputs
    answers: {<<: *usual, start: &list {outputs: {size: list}}, several: {option: backlog}, as-backlog: {outputs: {next: Go on.}}}
    expect: {path: [prepare, survey, baseline, start, several, as-backlog, release], outputs: {next: Go on.}}

  - name: or is one change after all
    inputs: *inputs
    answers: {<<: *usual, start: *list, several: {option: plan}}
    expect: {status: done, visits: {plan: 1}}

  - name: or is stopped
    inputs: *inputs
    answers: {<<: *usual, start: *list, several: {option: stop}}
    expect: {status: failed, visits: {plan: 0}}

  - name: tests that do not work go to the person before any worker
    inputs: *inputs
    answers: {<<: *usual, baseline: *troubled, unready: [{option: again}, {option: stop}]}
    expect: {status: failed, visits: {baseline: 2, start: 0}}

  - name: the change may be what mends them
    inputs: *inputs
    answers: {<<: *usual, baseline: {tests: {error: 2}}, unready: {option: mend}}

  - name: or it may go without
    inputs: *inputs
    answers: {<<: *usual, baseline: *troubled, unready: {option: untested}}
    expect: {status: done, prompts: {commit: untested}}

  - name: of several repositories, a worker finds the one
    inputs: *inputs
    answers:
      <<: *usual
      prepare: [{outputs: {repo: ""}}, {outputs: {<<: *prepared, repo: codebase/api}}]
      locate: {outputs: {repo: codebase/api}}
    expect: {status: done, prompts: {prepare: codebase/api}}
