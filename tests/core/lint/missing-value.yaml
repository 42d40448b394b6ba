inputs:
  target: {}
nodes:
  - id: triage
    instruction: Sort it.
    outputs: [kind]
    routes:
      - {when: "${steps.triage.outputs.kind} == bug", to: reproduce}
      - {to: design}
  - {id: reproduce, instruction: Reproduce., outputs: [test], next: build}
  - {id: design, instruction: Design., outputs: [plan], next: build}
  - id: build
    instruction: One arm of a diamond, ${steps.design.outputs.plan}.
    outputs: [small]
    routes:
      - {when: "${steps.build.outputs.small}", to: measure}
      - {to: review}
  - {id: review, instruction: Review., outputs: [verdict], next: measure}
  - {id: measure, type: script, run: [measure], outputs: [score], next: decide, on_fail: report}
  - {id: report, instruction: "It failed with ${steps.measure.outputs.score}.", next: decide}
  - id: decide
    type: script
    run: [decide, "--score=${steps.measure.outputs.score}", "${steps.publish.outputs.url}"]
    env: {TARGET: "${inputs.target}"}
    routes:
      - {when: "${steps.review.outputs.verdict} == block", to: abort}
      - {to: publish}
  - {id: publish, instruction: Publish., outputs: [url]}
outputs:
  test: ${steps.reproduce.outputs.test}
