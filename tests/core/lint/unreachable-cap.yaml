nodes:
  - {id: once, instruction: Plan., max_visits: 3, next: build}
  - {id: build, instruction: Build., max_visits: 20, next: test}
  - {id: test, type: script, run: [test], on_fail: build, next: write}
  - {id: write, instruction: Write., on_exhausted: abort, next: approval}
  - id: approval
    type: gate
    options: [{id: approve, to: polish}, {id: revise, to: write}]
  - {id: polish, instruction: Polish., max_visits: 3, next: lint}
  - {id: lint, type: script, run: [lint], on_fail: polish}
