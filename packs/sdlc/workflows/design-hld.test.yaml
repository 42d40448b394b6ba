workflow: design-hld.yaml

x-first: &first {outputs: {revising: false}}

cases:
  - name: an answer in the person's own words is followed up
    answers:
      survey: *first
      questions: {queue: {questions: [store]}}
      interview: {responses: {store: {answer: In files}}}
      approval: {option: approve}
    expect: {path: [survey, questions, interview, questions, interview, write, approval], status: done}

  - name: autopilot assumes the proposals, and approves
    mode: design
    answers: {survey: *first, questions: {queue: {questions: [store]}}}
    expect: {path: [survey, questions, interview, write, approval], status: done}

  - name: a revision asks nothing anew, and may still be rejected
    answers:
      survey: {outputs: {revising: true}}
      approval: [{option: revise, input: No cache}, {option: reject}]
    expect: {path: [survey, write, approval, write, approval], status: failed, prompts: {write: No cache}}

  - name: the person wants another PRD
    answers: {survey: {outputs: {revising: true}}, approval: {option: revise-prd, input: Leave guests out}}
    expect: {outputs: {choice: revise-prd}}
