nodes:
  - {id: plain, type: script, run: make, next: a}
  - {id: a, type: script, run: make, tests: {baseline: plain}, outputs: [tests_passed], next: b}
  - {id: b, type: script, run: make, tests: {baseline: b, expect: pass, failed: x}, next: c}
  - {id: c, type: script, run: make, tests: {baseline: plian}, next: d}
  - {id: d, type: script, run: make, tests: no_worse, next: e}
  - {id: e, type: script, run: make, tests: true, next: f}
  - id: f
    instruction: Do it.
    check: [{run: make, tests: {excused: all}}, {run: make, tests: pass}]
