inputs:
  count: {type: number, default: many}
  tone: {enum: [warm, dry], default: cold}
  size: {type: number, enum: [1, large]}
  early: {default: "${inputs.late}"}
  late: {default: "${steps.work.status}"}
nodes:
  - {id: work, instruction: Work, outputs: {ok: {type: boolean, enum: [maybe]}}}
