nodes:
  - {id: draft, instruction: Draft., next: approval}
  - id: approval
    type: gate
    options:
      - {id: approve, to: end, approves: draft.md}
      - {id: reject, to: end}
outputs:
  choice: ${steps.approval.outputs.choice}
