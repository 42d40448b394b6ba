nodes:
  - {id: self, type: subworkflow, workflow: subworkflow-recursion.yaml, next: other}
  - {id: other, type: subworkflow, workflow: children/calls-back.yaml}
