nodes:
  - {id: all, type: parallel, join: settled, branches: [{id: a, steps: [{id: w, instruction: W.}]}], next: two}
  - {id: two, type: parallel, join: 2, branches: [{id: a, steps: [{id: w, instruction: W.}]}, {id: b, steps: [{id: w, instruction: W.}]}], next: some}
  - id: some
    type: parallel
    join: 2
    for_each: [a, b, c]
    steps: [{id: w, instruction: W.}]
    routes: [{when: "${steps.some.outputs.results.*.status} == done", to: abort}, {to: ship}]
  - {id: ship, type: script, run: [ship]}
policies: [{step: ship, requires: [all, "all[a]/w", "two[a]/w", some, some/w]}]
