# Each of these reads a value that may be missing, and rightly.
inputs:
  note: {}
  remote: {}
nodes:
  - id: triage
    instruction: Sort it. ${inputs.note}
    outputs: [kind]
    routes:
      - {when: "${steps.triage.outputs.kind} == bug", to: reproduce}
      - {to: design}
  - {id: reproduce, instruction: Reproduce., outputs: [test, runs], next: build}
  - {id: design, instruction: Design., outputs: [plan], next: build}
  - id: build
    instruction: |
      Either arm: ${steps.design.outputs.plan:-${steps.reproduce.outputs.test}}
      Round the loop: ${steps.review.outputs.findings} ${steps.approval.outputs.feedback} ${steps.build.outputs.summary}
    outputs: [summary]
    check: {run: [check, "--summary=${steps.build.outputs.summary}"]}
    routes:
      - {when: "${steps.reproduce.status} == done and ${steps.reproduce.outputs.runs} > 3", to: stress}
      - {when: "${steps.design.outputs.plan} != ''", to: follow}
      - {to: test}
  - {id: stress, type: script, run: [stress, "--test=${steps.reproduce.outputs.test}"], next: test}
  - {id: follow, instruction: "Guarded by the route: ${steps.design.outputs.plan}", next: test}
  - id: test
    type: script
    run: [test, "${steps.mend.outputs.files}"]
    on_fail: mend
    routes:
      - {when: "${steps.mend.outputs.gave_up} == true", to: abort}
      - {to: review}
  - id: mend
    instruction: Exit code ${steps.test.outputs.exit_code}; findings ${steps.review.outputs.findings}.
    outputs: [gave_up, files]
    next: test
  - id: review
    instruction: Review.
    outputs: [blocking, findings]
    max_visits: 3
    on_exhausted: stuck
    routes:
      - {when: "${steps.review.outputs.blocking}", to: mend}
      - {to: approval}
  - id: stuck
    type: gate
    prompt: "Still open: ${steps.review.outputs.findings}"
    options: [{id: again, to: mend}, {id: stop, to: abort}]
  - id: approval
    type: gate
    prompt: ${steps.build.outputs.summary}
    options: [{id: approve, to: where}, {id: revise, to: build, input: feedback}]
  - id: where
    type: script
    run: ["true"]
    routes: [{when: "${inputs.remote}", to: push}, {to: end}]
  - {id: push, type: script, run: [push, "--to=${inputs.remote}"]}
