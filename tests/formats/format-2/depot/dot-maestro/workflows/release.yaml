budget: {cost_usd: 5, steps: 20}
nodes:
  - {id: baseline, type: script, run: [sh, tests.sh], tests: {expect: any}, next: build}
  - {id: build, instruction: Set the price., writes: [price.txt], outputs: [notes], next: test}
  - id: test
    type: script
    run: [sh, tests.sh]
    binds: tree
    tests: {passed: has a price, baseline: baseline}
    next: approval
  - id: approval
    type: gate
    binds: tree
    options:
      - {id: approve, to: deployed, approvers: [owner@example.invalid, second@example.invalid], quorum: 2}
      - {id: reject, to: abort}
  - {id: deployed, type: wait, signal: deployed, outputs: [url]}
finally:
  - {id: tidy, type: script, run: ["true"]}
outputs: {url: "${steps.deployed.outputs.url}", notes: "${steps.build.outputs.notes}"}
