ui: {zoom: 2}
inputs:
  topic: {ui: {widget: text}}
defaults: {ui: 1}
nodes:
  - id: work
    ui: {x: 1, note: "${not.a.reference}"}
    instruction: Work on ${inputs.topic}
    outputs: {ok: {type: boolean, ui: {}}}
    check: {run: [make], ui: {}}
    routes: [{to: fork, ui: {}}]
  - id: fork
    type: parallel
    branches:
      - id: only
        ui: {}
        steps:
          - {id: choose, type: gate, options: [{id: go, to: end, ui: {}}]}
