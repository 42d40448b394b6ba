nodes:
  - {id: build, instruction: Build, next: reveiw, on_fail: abrot, on_exhausted: ned}
  - id: review
    instruction: Review
    routes:
      - {when: "${steps.review.outputs.again}", to: biuld}
      - {to: approve}
  - id: approve
    type: gate
    options:
      - {id: go, to: fork}
      - {id: wait, to: ask}
  - id: fork
    type: parallel
    branches:
      - {id: out, steps: [{id: jump, instruction: Jump, next: build}]}
      - {id: lost, start: frist, steps: [{id: first, instruction: Work}]}
