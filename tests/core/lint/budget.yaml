budget: {cost_usd: -1, steps: "${steps.a.visits}", assume_usd: $2}
nodes:
  - {id: a, type: subworkflow, workflow: children/budgeted.yaml}
