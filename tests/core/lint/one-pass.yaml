inputs:
  count: {type: nubmer}
  topic: {}
nodes:
  - {id: plan, instruction: "Plan ${inputs.topci}", retries: many, next: biuld}
  - {id: build, type: script, run: "make ${inputs.topic}", routes: [{when: "a b", to: end}, {to: end}]}
  - {id: orphan, type: subworkflow, workflow: children/greet.yaml}
