nodes:
  - id: reviews
    type: parallel
    branches:
      - {id: style, steps: [{id: review, instruction: Review., artifact: "${run.dir}/review.md"}]}
      - {id: safety, steps: [{id: review, instruction: Review., artifact: [safety.md, "${run.dir}/review.md"]}]}
      - {id: api, steps: [{id: write, type: subworkflow, workflow: children/writes.yaml, inputs: {name: api}}]}
      - {id: web, steps: [{id: write, type: subworkflow, workflow: children/writes.yaml, inputs: {name: web}}]}
      - {id: docs, steps: [{id: write, instruction: Write., artifact: ./docs/api.md}]}
    next: each
  - id: each
    type: parallel
    for_each: [a, b]
    steps:
      - {id: plan, instruction: Plan., outputs: [name], artifact: [plan.md, "${item}.md"], next: do}
      - {id: do, instruction: Do., artifact: "${steps.plan.outputs.name}.md", next: write}
      - {id: write, type: subworkflow, workflow: children/writes.yaml, inputs: {name: "${item}"}}
    next: in-turn
  - {id: in-turn, type: parallel, for_each: [a, b], max_parallel: 1, next: apart, steps: [{id: x, instruction: Do., artifact: log.md}]}
  - {id: apart, type: parallel, for_each: [a, b], isolate: worktree, steps: [{id: x, instruction: Do., artifact: log.md}]}
