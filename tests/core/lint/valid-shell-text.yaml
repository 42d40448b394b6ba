inputs:
  count: {type: number, required: true}
  loud: {type: boolean, required: true}
  tone: {enum: [warm, dry], required: true}
  text: {required: true}
nodes:
  - {id: ask-model, instruction: Work, outputs: {size: number, kind: {enum: [a, b]}}, next: tame}
  - id: tame
    type: script
    run: >
      ${config.commands.test} ${inputs.slug} ${run.dir} ${inputs.count} ${inputs.loud} ${inputs.tone}
      ${steps.ask-model.outputs.size} ${steps.ask-model.outputs.kind} $${HOME} "$TEXT"
    env: {TEXT: "${inputs.text}"}
    next: argument
  - {id: argument, type: script, run: [sh, -c, 'echo "$1"', sh, "${inputs.text}"]}
