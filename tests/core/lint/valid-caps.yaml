# What a step reads once a loop has used up a cap.
nodes:
  - {id: build, instruction: Build., next: review}
  - id: review
    instruction: Review.
    outputs: [blocking, findings]
    max_visits: 3
    on_exhausted: stuck
    routes: [{when: "${steps.review.outputs.blocking}", to: build}, {to: end}]
  - id: stuck
    type: gate
    prompt: "Still open: ${steps.review.outputs.findings}"
    options: [{id: ticket, to: ticket}, {id: stop, to: abort}]
  - {id: ticket, instruction: "File ${steps.review.outputs.findings}."}
