nmae: typos
inputs:
  topic: {requierd: true}
defaults: {modle: fast}
nodes:
  - id: work
    instruction: Work
    artifacts: plan.md
    x-note: only the top level has these
    outputs: {ok: {tpye: boolean}}
    check: {run: [make], attempt: 2}
    routes:
      - {when: "${steps.work.outputs.ok}", to: build, lable: good}
      - {to: end}
  - id: build
    type: script
    run: [make]
    instruction: Not here
    next: fork
  - id: fork
    type: parallel
    branches:
      - id: only
        strat: choose
        steps:
          - id: choose
            type: gate
            next: end
            options:
              - {id: go, to: end, aproves: plan.md}
