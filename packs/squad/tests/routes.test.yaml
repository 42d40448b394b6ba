# For the workflow that `squad show` makes of the file in wishlist.py.
workflow: squad.yaml
x-inputs: &inputs {objective: Add a wishlist}
x-work: &work
  - {id: api, owner: backend, role: backend-engineer, what: Serve the list., files: [api.txt]}
x-passed: &passed {outputs: {passed: true, doubtful: false}}
x-failed: &failed {outputs: {passed: false, doubtful: false, failures: F1 is a failed test}}
x-routed: &routed {outputs: {blocked: false, work: [{id: backend, role: backend-engineer, files: [api.txt], orders: Mend F1.}]}}
x-usual: &usual
  plan: {outputs: {work: *work}}
  approval: {option: approve}
  verdict: *passed
  triage: *routed

cases:
  - name: all goes well
    inputs: *inputs
    answers: *usual
    expect:
      path: [discovery, discovered, plan, approval, baseline, build, testing, notes, commands, tested, quality, verdict, finish]
      prompts: {"build[api]/implement": Serve the list.}

  - name: no approval is asked for
    inputs: {<<: *inputs, approval: false}
    answers: *usual
    expect:
      path: [discovery, discovered, plan, baseline, build, testing, notes, commands, tested, quality, verdict, finish]

  - name: autopilot approves, but leaves a failed gate to a person
    inputs: *inputs
    mode: auto
    answers: {plan: {outputs: {work: *work}}, verdict: *failed, triage: *routed}
    expect: {status: running, prompts: {"fix[backend]/mend": Mend F1.}}

  - name: the plan is adjusted, and then rejected
    inputs: *inputs
    answers: {<<: *usual, approval: [{option: adjust, input: Less.}, {option: reject}]}
    expect: {status: failed, path: [discovery, discovered, plan, approval, plan, approval], prompts: {plan: Less.}}

  - name: a failure is mended
    inputs: *inputs
    answers: {<<: *usual, commands/run: [{exit_code: 1}, {exit_code: 0}], verdict: [*failed, *passed]}
    expect:
      path: [discovery, discovered, plan, approval, baseline, build, testing, notes, commands, tested, quality, verdict,
             triage, fix, fixed, testing, notes, commands, tested, quality, verdict, finish]
      prompts: {triage: F1 is a failed test}

  - name: the retries are spent, twice over, and a person accepts the work
    inputs: *inputs
    answers: {<<: *usual, verdict: *failed, stuck: [{option: retry}, {option: guide, input: Round up.}, {option: accept}]}
    expect: {status: done, prompts: {"fix[backend]/mend": Round up.}}

  - name: no builder can mend it, and a person tries and gives up
    inputs: *inputs
    answers: {<<: *usual, verdict: *failed, triage: {outputs: {blocked: true}}, stuck: [{option: recheck}, {option: stop}]}
    expect:
      status: failed
      path: [discovery, discovered, plan, approval, baseline, build, testing, notes, commands, tested, quality, verdict,
             triage, stuck, testing, notes, commands, tested, quality, verdict, triage, stuck]

  - name: a doubt about the tests goes straight to a person
    inputs: *inputs
    answers: {<<: *usual, verdict: {outputs: {passed: false, doubtful: true}}, stuck: {option: accept}}
    expect:
      path: [discovery, discovered, plan, approval, baseline, build, testing, notes, commands, tested, quality, verdict,
             stuck, finish]
