nodes:
  - {id: bare, type: subworkflow, workflow: fxi, next: path}
  - {id: path, type: subworkflow, workflow: children/gone.yaml, next: faulty}
  - {id: faulty, type: subworkflow, workflow: children/faulty.yaml, next: again}
  - {id: again, type: subworkflow, workflow: children/faulty.yaml}
