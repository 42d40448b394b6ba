nodes:
  - {id: none, type: subworkflow, workflow: children/greet.yaml, next: wrong}
  - id: wrong
    type: subworkflow
    workflow: children/greet.yaml
    inputs: {person: Ann, tiems: 2, times: twice, tone: cold}
outputs:
  greeting: ${steps.wrong.outputs.greting}
