inputs:
  slug: {}
  base: {default: main}
  branch: {default: "${inputs.base}-next"}
  ticket: {required: true}
nodes:
  - {id: a, instruction: "Work on ${inputs.branch}."}
