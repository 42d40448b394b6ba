nodes:
  - {id: both, instruction: Work, next: last-when, routes: [{to: last-when}]}
  - {id: last-when, instruction: Work, routes: [{when: "${run.mode} == human", to: early-default}]}
  - {id: early-default, instruction: Work, routes: [{to: choose}, {to: end}]}
  - id: choose
    type: gate
    options:
      - {id: nowhere}
      - {id: nap, pause: true, to: end}
      - {id: shadow, to: neither, input: choice}
  - {id: neither, type: parallel, next: no-steps}
  - {id: no-steps, type: parallel, for_each: [a], next: no-list}
  - {id: no-list, type: parallel, for_each: "a, b", steps: [{id: work, instruction: Work}]}
