inputs: {deep: {type: boolean, default: false}}
nodes:
  - {id: plan, instruction: Plan., routes: [{when: "${inputs.deep}", to: research}, {to: build}]}
  - {id: research, instruction: Research., outputs: [notes], next: build}
  - {id: build, instruction: Build., routes: [{when: "${inputs.deep}", to: report}, {to: test}]}
  - {id: report, instruction: "${steps.research.outputs.notes}", next: test}
  - {id: test, type: script, run: [test], on_fail: triage, next: tidy}
  - {id: triage, instruction: Find out why., outputs: [cause], next: tidy}
  - {id: tidy, type: script, run: [tidy], routes: [{when: "${steps.test.status} == failed", to: ticket}, {to: lens}]}
  - {id: ticket, type: script, run: [ticket, "--why=${steps.triage.outputs.cause}"]}
  - id: lens
    type: parallel
    for_each: [speed, safety]
    steps: [{id: review, type: subworkflow, workflow: children/lens.yaml, inputs: {lens: "${item}"}}]
