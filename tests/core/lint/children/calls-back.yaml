nodes:
  - {id: back, type: subworkflow, workflow: subworkflow-recursion.yaml}
