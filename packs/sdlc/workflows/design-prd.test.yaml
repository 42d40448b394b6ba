workflow: design-prd.yaml

x-some: &some {outputs: {count: 1, sources: brief.md, revising: false}}
x-none: &none {outputs: {count: 0, revising: false}}

cases:
  - name: documents that leave nothing open go straight to the PRD
    answers: {import: *some, approval: {option: approve}}
    expect: {path: [import, questions, interview, write, approval], status: done, prompts: {write: brief.md}}

  - name: with nothing to go on, the person describes it
    answers:
      import: [*none, *none, *some]
      idea: [{option: dropped}, {option: describe, input: Save carts}]
      approval: {option: approve}
    expect: {prompts: {import: Save carts}}

  - name: or stops
    answers: {import: *none, idea: {option: stop}}
    expect: {status: failed}

  - name: answers in their own words are followed up, for three rounds at most
    answers:
      import: *some
      questions: [{queue: {questions: [a]}}, {queue: {questions: [b]}}, {queue: {questions: [c]}}]
      interview: [{responses: {a: {answer: x}}}, {responses: {b: {answer: y}}}, {responses: {c: {answer: z}}}]
      approval: {option: approve}
    expect:
      path: [import, questions, interview, questions, interview, questions, interview, write, approval]

  - name: a revision asks nothing anew, and may still be rejected
    answers:
      import: {outputs: {count: 1, revising: true}}
      approval: [{option: revise, input: Leave guests out}, {option: reject}]
    expect: {path: [import, write, approval, write, approval], status: failed, prompts: {write: Leave guests out}}
