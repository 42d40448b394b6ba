workflow: staged-task.yaml

x-inputs: &inputs {title: R001/T001, brief: The brief}
x-ways: [&on {outputs: {way: "on"}}, &halt {outputs: {way: halt}}, &void {outputs: {way: void}}, &rule {outputs: {way: rule}}]
x-built: &built {outputs: {status: DONE}}
x-answers: &answers {prepare: {outputs: {status: READY, way: "on"}}, implement: *built, verify: *on, review: *on, commit: *on}

cases:
  - name: no command is run that the person does not allow
    inputs: *inputs
    answers:
      prepare: {outputs: {status: READY, way: ask, unapproved: make test}}
      allow: [{option: revise, input: Use tox}, {option: stop}]
    expect: {path: [prepare, allow, prepare, allow], status: failed}

  - name: the person allows them
    inputs: *inputs
    answers: {<<: *answers, prepare: {outputs: {status: READY, way: ask, unapproved: make test}}, allow: {option: allow}}
    expect: {path: [prepare, allow, baseline, implement, verify, review, commit]}

  - name: the person puts the commands off
    inputs: *inputs
    answers: {prepare: {outputs: {status: READY, way: ask, unapproved: make test}}, allow: {option: later}}
    expect: {status: paused}

  - name: a failed verification and an accepted finding go back to the implementer
    inputs: *inputs
    answers: {<<: *answers, verify: [{exit_code: 1}, *on], review: [*rule, *on], rule: {outputs: {way: fix, to_fix: F1}}}
    expect:
      path: [prepare, baseline, implement, verify, implement, verify, review, rule, implement, verify, review, commit]
      prompts: {implement: "findings to fix: F1"}

  - name: with no finding accepted, the reviewed tree is committed
    inputs: *inputs
    answers: {<<: *answers, review: *rule, rule: *on}
    expect: {path: [prepare, baseline, implement, verify, review, rule, commit]}

  - name: the coordinator finds a gap
    inputs: *inputs
    answers: {prepare: {outputs: {status: PLAN_GAP}}}
    expect: {path: [prepare]}

  - name: a worker times out, and the next finds a gap
    inputs: *inputs
    answers: {<<: *answers, implement: [{fail: timed out}, {outputs: {status: PLAN_GAP}}], evidence: {outputs: {found: a.py}}}
    expect: {path: [prepare, baseline, implement, evidence, implement], prompts: {implement: a.py}}

  - name: a change outside the targets is never reviewed
    inputs: *inputs
    answers: {<<: *answers, verify: *halt}
    expect: {path: [prepare, baseline, implement, verify]}

  - name: a review halts it
    inputs: *inputs
    answers: {<<: *answers, review: *halt}
    expect: {path: [prepare, baseline, implement, verify, review]}

  - name: a ruling halts it
    inputs: *inputs
    answers: {<<: *answers, review: *rule, rule: *halt}
    expect: {path: [prepare, baseline, implement, verify, review, rule]}

  - name: an edit voids the verification and the review
    inputs: *inputs
    answers: {<<: *answers, commit: *void, void: [{option: again}, {option: stop}]}
    expect: {path: [prepare, baseline, implement, verify, review, commit, void, verify, review, commit, void], status: failed}

  - name: the person puts that off
    inputs: *inputs
    answers: {<<: *answers, commit: *void, void: {option: later}}
    expect: {status: paused}
