nodes:
  - {id: same, type: gate, options: [{id: approve, to: typed}, {id: reject, to: typed}]}
  - {id: typed, type: gate, options: [{id: "no", to: twins, input: reason}, {id: "yes", to: twins}]}
  - {id: twins, type: gate, options: [{id: left, to: read}, {id: right, to: read}, {id: stop, to: abort}]}
  - {id: read, type: gate, options: [{id: fast, to: noted}, {id: careful, to: noted}]}
  - {id: noted, type: gate, options: [{id: go, to: unheard}, {id: go-with-notes, to: unheard, input: notes}]}
  - {id: unheard, type: subworkflow, workflow: children/asks.yaml, next: both}
  - id: both
    type: parallel
    branches:
      - id: a
        steps:
          - {id: query, type: gate, options: [{id: approve, to: work}, {id: cancel, to: end}]}
          - {id: work, instruction: "Be ${steps.read.outputs.choice}."}
