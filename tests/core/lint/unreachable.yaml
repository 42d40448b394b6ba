nodes:
  - {id: plan, instruction: Plan}
  - id: fork
    type: parallel
    branches:
      - id: only
        steps:
          - {id: first, instruction: Work, next: abort}
          - {id: second, instruction: Work}
