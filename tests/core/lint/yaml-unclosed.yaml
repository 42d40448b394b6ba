nodes:
  - id: work
    instruction: "Work
