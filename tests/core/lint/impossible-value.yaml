inputs:
  size: {enum: [small, large], default: small}
nodes:
  - id: review
    instruction: Review.
    outputs:
      verdict: {enum: [pass, fail]}
      blocking: boolean
      score: number
      files: list
    routes:
      - {when: "${steps.review.outputs.verdict} == passed", to: approval}
      - {when: "${steps.review.outputs.verdict} in [pass, FAIL]", to: approval}
      - {when: "${steps.review.outputs.blocking} != maybe", to: approval}
      - {when: "high == ${steps.review.outputs.score}", to: approval}
      - {when: "${steps.review.outputs.files} > 3", to: approval}
      - {when: "${inputs.size} == medium or ${run.mode} == ci", to: approval}
      - {to: approval}
  - {id: approval, type: gate, options: [{id: approve, to: child}, {id: reject, to: child}]}
  - id: child
    type: subworkflow
    workflow: children/asks.yaml
    routes:
      - {when: "${steps.approval.outputs.choice} == rejected", to: abort}
      - {when: "${steps.review.status} == completed", to: abort}
      - {when: "${steps.child.outputs.choice} == no", to: abort}
      - {when: "${steps.review.outputs.verdict:-none} == none", to: abort}
      - {to: end}
