workflow: staged-finish.yaml

x-inputs: &inputs {brief: The brief}
x-risk: &risk {outputs: {way: review, brief: A migration}}

cases:
  - name: with no risk there is only the lead's check
    inputs: *inputs
    answers: {check: &on {outputs: {way: "on"}}}
    expect: {path: [check, conclude]}

  - name: a risk adds the review
    inputs: *inputs
    answers: {check: *risk, review: *on}
    expect: {path: [check, review, conclude], prompts: {review: A migration}}
