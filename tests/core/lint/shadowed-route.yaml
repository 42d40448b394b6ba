nodes:
  - id: grade
    instruction: Grade.
    outputs: {score: number, kind: {enum: [a, b, c]}, risky: boolean, limit: number}
    routes:
      - {when: "${steps.grade.outputs.score} > 50", to: end}
      - {when: "${steps.grade.outputs.score} >= 90", to: abort}
      - {when: "${steps.grade.outputs.score} == 50", to: abort}
      - {when: "${steps.grade.outputs.kind} in [a, b]", to: end}
      - {when: "${steps.grade.outputs.kind} != c and ${steps.grade.outputs.risky}", to: abort}
      - {when: "${steps.grade.outputs.score} < ${steps.grade.outputs.limit}", to: end}
      - {when: "${steps.grade.outputs.score} < ${steps.grade.outputs.limit}", to: abort}
      - {when: "${steps.grade.outputs.kind} == c", to: end}
      - {when: "${steps.grade.visits} > 1", to: abort}
      - {to: end}
