workflow: design-review.yaml

cases:
  - name: the check's reading of the findings is passed on
    answers: {review: {outputs: {findings: "1 blocking, 0 advisory", mendable: true}}}
    expect: {path: [survey, review], outputs: {findings: "1 blocking, 0 advisory", mendable: true}}
