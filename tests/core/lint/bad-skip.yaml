nodes:
  - {id: checked, instruction: Work., check: {run: [test]}, on_fail: skip, next: optional}
  - {id: optional, type: script, run: [lint], on_fail: skip, next: each}
  - id: each
    type: parallel
    for_each: [a, b]
    steps: [{id: build, type: script, run: [build], on_fail: skip}]
    next: named
  - id: named
    type: parallel
    branches: [{id: old, steps: [{id: a, instruction: A., check: {run: [test]}, on_fail: skip}, {id: skip, instruction: B.}]}]
    next: ship
  - {id: ship, type: script, run: [ship]}
policies: [{step: ship, requires: each}]
