# For the workflow that `squad show` makes of the file in wishlist.py.
workflow: squad.yaml
x-inputs: &inputs {objective: Add a wishlist}
x-work: &work
  - {id: api, owner: backend, role: backend-engineer, what: Serve the list., files: [api.txt]}
x-passed: &passed {outputs: {passed: true}}
x-failed: &failed {outputs: {passed: false, failures: F1 is a failed test}}
x-routed: &routed {outputs: {blocked: false, work: [{id: backend, role: backend-engineer, orders: Mend F1.}]}}
x-usual: &usual
  plan: {outputs: {work: *work}}
  approval: {option: approve}
  compare: {outputs: {stale: false}}
  verdict: *passed
  triage: *routed

cases:
  - name: all goes well
    inputs: *inputs
    answers: *usual
    expect:
      path: [discovery, discovered, plan, approval, build, commands, tested, quality, compare, verdict, finish]
      prompts: {"build[api]/implement": Serve the list.}

  - name: no approval is asked for, and new tests are run
    inputs: {<<: *inputs, approval: false}
    answers: {<<: *usual, compare: {outputs: {stale: true}}}
    expect:
      path: [discovery, discovered, plan, build, commands, tested, quality, compare, recheck, verdict, finish]

  - name: autopilot approves, but leaves a failed gate to a person
    inputs: *inputs
    mode: auto
    answers: {plan: {outputs: {work: *work}}, compare: {outputs: {stale: false}}, verdict: *failed, triage: *routed}
    expect: {status: running, prompts: {"fix[backend]/mend": Mend F1.}}

  - name: the plan is adjusted, and then rejected
    inputs: *inputs
    answers: {<<: *usual, approval: [{option: adjust, input: Less.}, {option: reject}]}
    expect: {status: failed, path: [discovery, discovered, plan, approval, plan, approval], prompts: {plan: Less.}}

  - name: a failure is mended
    inputs: *inputs
    answers: {<<: *usual, commands/run: [{exit_code: 1}, {exit_code: 0}], verdict: [*failed, *passed]}
    expect:
      path: [discovery, discovered, plan, approval, build, commands, tested, quality, compare, verdict,
             triage, fix, fixed, commands, tested, quality, compare, verdict, finish]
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
      path: [discovery, discovered, plan, approval, build, commands, tested, quality, compare, verdict,
             triage, stuck, commands, tested, quality, compare, verdict, triage, stuck]
