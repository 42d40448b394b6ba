nodes:
  - id: work
    instruction: Work
    instruction: Again
