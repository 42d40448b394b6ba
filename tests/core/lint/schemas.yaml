nodes:
  - id: plan
    instruction: Plan the work.
    outputs:
      due: {schema: {type: string, format: date}}
      tasks: {schema: {type: array, minitems: 1}}
    artifact: {path: plan.json, schema: no-such-schema.json}
