inputs: {lens: {required: true}, out: {default: "review-${inputs.lens}.md"}}
nodes:
  - {id: wanted, type: gate, options: [{id: "yes", to: review}, {id: "no", to: end}]}
  - {id: review, instruction: Review., artifact: "${inputs.out}"}
