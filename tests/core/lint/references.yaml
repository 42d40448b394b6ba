inputs:
  topic: {}
nodes:
  - {id: plan, instruction: Plan, outputs: [summary], next: fork}
  - id: fork
    type: parallel
    branches:
      - {id: left, steps: [{id: inner, instruction: Work, outputs: [size]}]}
    next: choose
  - {id: choose, type: gate, options: [{id: go, to: use, input: feedback}]}
  - id: use
    instruction: |
      ${inputs.topci} ${input.topic} ${topic} ${HOME}
      ${steps.paln.outputs.summary}
      ${steps.plan.outputs.sumary}
      ${steps.plan.output.summary}
      ${steps.plan.summary}
      ${steps.inner.outputs.size}
      ${steps.fork.branches.lfet.outputs.size}
      ${steps.fork.branches.left.outputs.szie}
      ${steps.choose.outputs.feedbak}
      ${item} ${run.folder} ${memory.knowlege.style}
      ${config.commands.${inputs.tpoic}} ${inputs.topic:-${inputs.other}}
      ${config.commands.tset} ${config.absent:-has a default}
