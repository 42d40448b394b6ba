inputs: {name: {required: true}}
nodes:
  - {id: code, instruction: "Build ${inputs.name}. ${steps.review.outputs.findings:-}", next: review}
  - id: review
    instruction: Review it.
    outputs: [blocking, findings]
    routes: [{when: "${steps.review.outputs.blocking} == true", to: code}, {to: end}]
outputs: {findings: "${steps.review.outputs.findings}"}
