inputs:
  person: {required: true}
  times: {type: number, default: 1}
  tone: {enum: [warm, dry], default: warm}
nodes:
  - {id: say, instruction: "Greet ${inputs.person} ${inputs.times} times, in a ${inputs.tone} tone", outputs: [words]}
outputs:
  greeting: ${steps.say.outputs.words}
