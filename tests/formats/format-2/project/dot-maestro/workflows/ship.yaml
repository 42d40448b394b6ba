inputs:
  ticket: {required: true}
  parts: {type: list, default: [cart, till]}
defaults: {max_visits: 4}
policies: [{step: publish, requires: approval.approve}]
nodes:
  - id: intake
    type: interview
    sections:
      - {id: store, title: Storage, prompt: Where do carts live?, proposal: PostgreSQL}
      - {id: scope, title: Scope, prompt: What is left out?}
    next: plan
  - id: plan
    instruction: Plan ${inputs.ticket} in ${config.shop.currency}. ${memory.knowledge.api}
    artifact: ${run.dir}/plan.md
    outputs: {size: number, risky: boolean}
    check: {run: [test, -s, "${run.dir}/plan.md"]}
    next: approval
  - id: approval
    type: gate
    prompt: Go on? ${steps.intake.outputs.summary}
    options:
      - {id: approve, to: build, approves: "${run.dir}/plan.md"}
      - {id: revise, to: plan, input: feedback}
  - id: build
    type: parallel
    for_each: ${inputs.parts}
    steps:
      - {id: part, type: subworkflow, workflow: part, inputs: {name: "${item}"}}
    next: docs
  - id: docs
    type: parallel
    branches:
      - {id: guide, steps: [{id: write, instruction: Write the guide.}]}
      - {id: notes, steps: [{id: write, instruction: Write the notes.}]}
    next: publish
  - {id: publish, type: script, run: [echo, '{"tag": "v1"}'], outputs: [tag]}
outputs: {tag: "${steps.publish.outputs.tag}", size: "${steps.plan.outputs.size}"}
