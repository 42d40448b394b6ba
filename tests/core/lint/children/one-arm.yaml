inputs:
  page: {required: true}
nodes:
  - id: look
    instruction: Look at ${inputs.page}.
    outputs: [fine]
    routes: [{when: "${steps.look.outputs.fine}", to: end}, {to: mend}]
  - {id: mend, instruction: Mend it., outputs: [change]}
outputs:
  change: ${steps.mend.outputs.change}
