nodes:
  - {id: work, instruction: Work, next: choose}
  - {id: work, instruction: Twice}
  - id: choose
    type: gate
    options:
      - {id: go, to: fork}
      - {id: go, to: end}
  - id: fork
    type: parallel
    branches:
      - {id: same, steps: [{id: end, instruction: Reserved}]}
      - {id: same, steps: [{id: work, instruction: Work}]}
    next: unsure
  - {id: ask, instruction: A plain name}
  - {id: unsure, instruction: Work, on_fail: ask, next: ask}
