nodes:
  - {id: approval, type: gate, options: [{id: approve, to: both}, {id: later, pause: true}]}
  - {id: both, type: parallel, branches: [{id: a, steps: [{id: test, instruction: Test.}]}], next: each}
  - {id: each, type: parallel, for_each: [x], steps: [{id: test, instruction: Test.}], next: release}
  - {id: release, type: script, run: [release]}
policies:
  - {step: relase, requires: approval}
  - {step: release, requires: [approval.approved, approval.later, approval., both.a]}
  - {step: release, requires: [both/test, "both[a]", "both[a]/tset", approval/x, "each[x]/test"]}
