nodes:
  - id: work
    instruction: " "
    next:
