workflow: staged-run.yaml

x-inputs: &inputs {title: R001, brief: The brief}
x-answers: &answers {prepare: {outputs: {status: READY}}, verify: &on {outputs: {way: "on"}}, review: *on}

cases:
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
    answers: {<<: *answers, verify: {outputs: {way: halt}}}
    expect: {path: [prepare, verify]}

  - name: a changed tree is not judged
    inputs: *inputs
    answers: {<<: *answers, review: {outputs: {way: void}}}
    expect: {path: [prepare, verify, review]}
