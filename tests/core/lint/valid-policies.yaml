nodes:
  - id: design
    type: subworkflow
    workflow: children/asks.yaml
    routes: [{when: "${steps.design.outputs.choice} == approve", to: build}, {to: design}]
  - {id: build, instruction: Build., next: test}
  - {id: test, type: script, run: [test], on_fail: build, max_visits: 3, on_exhausted: abort, next: each}
  - id: each
    type: parallel
    for_each: [a, b]
    steps:
      - {id: scan, type: script, run: [scan], next: stage}
      - {id: stage, type: script, run: [stage]}
    next: approval
  - {id: approval, type: gate, options: [{id: approve, to: notify}, {id: reject, to: notify}, {id: redo, to: build}]}
  - id: notify
    type: script
    run: [notify]
    routes: [{when: "${steps.approval.outputs.choice} == approve", to: release}, {to: abort}]
  - {id: release, type: script, run: [release]}
policies:
  - {step: build, requires: design/approval.approve}
  - {step: each/stage, requires: [each/scan, test]}
  - {step: release, requires: [approval.approve, each, test]}
  - {step: release, requires: each/scan}
