nodes:
  - id: build
    instruction: Build.
    outputs: [trivial]
    routes: [{when: "${steps.build.outputs.trivial}", to: design}, {to: test}]
  - {id: test, type: script, run: [test], on_fail: design, next: design}
  - {id: design, type: subworkflow, workflow: children/asks.yaml, next: review}
  - id: review
    instruction: Review ${steps.design.outputs.choice}.
    outputs: [blocking]
    max_visits: 2
    on_exhausted: checks
    routes: [{when: "${steps.review.outputs.blocking}", to: design}, {to: checks}]
  - id: checks
    type: parallel
    join: any
    branches:
      - {id: a, steps: [{id: scan, type: script, run: [scan]}]}
      - {id: b, steps: [{id: scan, type: script, run: [scan]}]}
    next: release
  - {id: release, type: script, run: [release]}
policies:
  - {step: release, requires: test}
  - {step: release, requires: design/approval.approve}
  - {step: release, requires: review}
  - {step: release, requires: "checks[a]/scan"}
  - {step: "checks[b]/scan", requires: "checks[a]/scan"}
  - {step: build, requires: release}
