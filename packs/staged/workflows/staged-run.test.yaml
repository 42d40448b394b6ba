workflow: staged-run.yaml

x-inputs: &inputs {title: R001, brief: The brief}
x-answers: &answers {prepare: {outputs: {status: READY, way: "on"}}, verify: {outputs: {way: "on", doubts: ""}}, review: {outputs: {way: "on"}}}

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
    expect: {path: [prepare, allow, verify, review, gate]}

  - name: the person puts the commands off
    inputs: *inputs
    answers: {prepare: {outputs: {status: READY, way: ask, unapproved: make test}}, allow: {option: later}}
    expect: {status: paused}

  - name: a Run is verified, reviewed and judged
    inputs: *inputs
    answers: *answers
    expect: {path: [prepare, verify, review, gate], prompts: {gate: "verification: done"}}

  - name: a failed verification goes straight to the lead
    inputs: *inputs
    answers: {<<: *answers, verify: {exit_code: 1}}
    expect: {path: [prepare, verify, gate], prompts: {gate: "verification: failed"}}

  - name: an item has no command
    inputs: *inputs
    answers: {prepare: {outputs: {status: PLAN_GAP}}}
    expect: {path: [prepare]}

  - name: the verification leaves files behind
    inputs: *inputs
    answers: {<<: *answers, verify: {outputs: {way: halt, doubts: ""}}}
    expect: {path: [prepare, verify]}

  - name: a plan that was edited meanwhile is not judged
    inputs: *inputs
    answers: {<<: *answers, review: {outputs: {way: halt}}}
    expect: {path: [prepare, verify, review]}

  - name: a person accepts a change to the tests
    inputs: *inputs
    answers: {<<: *answers, verify: &doubtful {outputs: {way: "on", doubts: A test is missing.}}, weigh: {option: accept}}
    expect: {path: [prepare, verify, review, weigh, gate]}

  - name: or has it mended
    inputs: *inputs
    answers: {<<: *answers, verify: *doubtful, weigh: {option: mend, input: Bring it back}}
    expect: {path: [prepare, verify, review, weigh, objected], prompts: {objected: Bring it back}}

  - name: or puts it off
    inputs: *inputs
    answers: {<<: *answers, verify: *doubtful, weigh: {option: later}}
    expect: {status: paused}

  - name: or stops
    inputs: *inputs
    answers: {<<: *answers, verify: *doubtful, weigh: {option: stop}}
    expect: {status: failed}
