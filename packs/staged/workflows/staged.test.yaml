workflow: staged.yaml

x-phases:
  - &task {outputs: {after: closed, phase: task, title: R001/T001, text: The brief, to_fix: ""}}
  - &run {outputs: {phase: run, to_fix: ""}}
  - &finish {outputs: {after: closed, phase: finish, to_fix: ""}}
  - &gap {outputs: {phase: gap, text: "English or French?"}}
  - &spent {outputs: {phase: spent}}
  - &gate {outputs: {phase: gate}}
  - &done {outputs: {phase: done, text: Two commits}}
x-approve: &approve {option: approve}
x-on: &on {outputs: {way: "on"}}
x-answers: &answers
  spec-approval: *approve
  plan-approval: *approve
  handover: {option: go}
  task/prepare: {outputs: {status: PLAN_GAP}}
  run/prepare: {outputs: {status: PLAN_GAP}}
  finish/check: *on
  gap: {outputs: {decision: ASK}}
  delivered: *done

cases:
  - name: from a goal to the finish
    inputs: &goal {goal: Greet}
    answers: {<<: *answers, next: [*task, *run], integrated: *finish}
    expect:
      path: [brainstorm, spec, spec-approval, plan, plan-approval, approved, handover, next, task, next, run, integrated, finish, delivered]
      prompts: {task/prepare: The brief}
      outputs: {summary: Two commits}

  - name: another Run follows, and the finish stops
    inputs: *goal
    answers: {<<: *answers, next: [*run, *finish, *gate], integrated: *task, delivered: *gate, judged: {option: stop}}
    expect:
      status: failed
      path: [brainstorm, spec, spec-approval, plan, plan-approval, approved, handover, next, run, integrated, next, finish,
             delivered, next, judged]

  - name: both documents are sent back, and then the spec is rejected
    inputs: *goal
    answers:
      spec-approval: [{option: revise, input: Shorter}, *approve, {option: reject}]
      plan-approval: [{option: revise, input: Smaller tasks}, {option: revise-spec, input: Leave French out}]
    expect: {status: failed, prompts: {plan: Smaller tasks, spec: Leave French out}}

  - name: no worker starts on a rejected plan
    inputs: *goal
    answers: {<<: *answers, plan-approval: {option: reject}}
    expect: {status: failed, path: [brainstorm, spec, spec-approval, plan, plan-approval]}

  - name: the person pauses to compact
    inputs: *goal
    answers: {<<: *answers, handover: {option: compact}}
    expect: {status: paused}

  - name: autopilot approves nothing
    inputs: *goal
    mode: auto
    expect: {status: running, path: [brainstorm, spec, spec-approval]}

  - name: a replan needs approval again
    inputs: *goal
    answers: {<<: *answers, next: [*gap, *done], gap: {outputs: {decision: REPLAN, reason: Say English}}}
    expect:
      path: [brainstorm, spec, spec-approval, plan, plan-approval, approved, handover, next, gap, plan, plan-approval, approved, next, delivered]
      prompts: {plan: Say English}

  - name: a question is decided, replanned, respecified and put off
    inputs: *goal
    answers:
      <<: *answers
      next: *gap
      question: [{option: answer, input: English}, &replan {option: replan, input: Anew}, &respec {option: revise-spec, input: Anew}, {option: later}]
    expect: {status: paused, prompts: {decided: English, question: "English or French?"}}

  - name: or ends the run
    inputs: *goal
    answers: {<<: *answers, next: *gap, question: {option: stop}}
    expect: {status: failed}

  - name: spent reviews leave only a new plan
    inputs: *goal
    answers: {<<: *answers, next: *spent, spent: [*replan, *respec, {option: later}]}
    expect: {status: paused}

  - name: or the end
    inputs: *goal
    answers: {<<: *answers, next: *spent, spent: {option: stop}}
    expect: {status: failed}

  - name: every way on from a gate that was not passed
    inputs: *goal
    answers:
      <<: *answers
      next: *gate
      judged: [{option: remediate}, *replan, *respec, {option: again, input: It was flaky}, {option: waive, input: Known}, {option: later}]
    expect: {status: paused, prompts: {again: It was flaky, waived: Known}}

  - name: and the way out
    inputs: *goal
    answers: {<<: *answers, next: *gate, judged: {option: stop}}
    expect: {status: failed}
