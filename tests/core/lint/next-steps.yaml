budget: 5
inputs: {p: {default: 1m}}
nodes:
  - {id: a, type: script, run: [make], timeout: 10m, on_fail: continue, next: b}
  - {id: b, type: wait, until: ./ready.sh, next: c}
  - {id: c, type: wait, until: {run: [ready], timeout: 1h30m}, next: d}
  - {id: d, type: gate, timeout: "${inputs.p}", on_timeout: e, options: [{id: ok, to: e}]}
  - id: e
    type: parallel
    join: settled
    for_each: [x]
    steps: [{id: one, instruction: One., on_fail: continue}, {id: two, instruction: Two., next: end}, {id: three, instruction: Three.}]
finally: {stop: {run: [make, stop]}}
