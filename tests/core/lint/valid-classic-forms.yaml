inputs:
  ticket: {required: true}
nodes:
  - id: 1
    instruction: Goal: close ${inputs.ticket}
    inputs: {ticket: ${inputs.ticket}}
    next: on
  - id: on
    type: script
    run: [echo, ${inputs.ticket}, 1.10, true, "${steps.1.outputs.anything.deep}"]
