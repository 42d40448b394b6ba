nodes:
  - id: race
    type: parallel
    join: any
    branches:
      - {id: a, steps: [{id: x, instruction: Try., outputs: [answer]}]}
      - {id: b, steps: [{id: x, instruction: "Beat ${steps.race.branches.a.outputs.answer}.", outputs: [answer]}]}
    next: both
  - id: both
    type: parallel
    branches:
      - id: docs
        steps:
          - {id: write, instruction: "From ${steps.race.branches.b.outputs.answer}.", outputs: [page], on_fail: note}
          - {id: note, instruction: Say why., outputs: [reason]}
    next: child
  - id: child
    type: subworkflow
    workflow: children/one-arm.yaml
    inputs:
      page: ${steps.both.branches.docs.outputs.page}
