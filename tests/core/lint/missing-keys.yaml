nodes:
  - {id: work, next: build}
  - {id: build, type: script, next: child}
  - {id: child, type: subworkflow, routes: [{when: "${run.mode} == human"}, {to: fork}]}
  - {id: fork, type: parallel, branches: [{id: empty}], next: choose}
  - {id: choose, type: gate}
  - {instruction: No id}
