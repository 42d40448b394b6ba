nodes:
  - id: build
    type: script
    run: [build, "--fix=${steps.approval.outputs.feedback}"]
    routes:
      - {when: "${steps.review.outputs.verdict} == pass", to: approval}
      - {to: review}
  - {id: review, instruction: Review., outputs: [verdict], next: approval}
  - id: approval
    type: gate
    options:
      - {id: approve, to: end}
      - {id: revise, to: build, input: feedback}
