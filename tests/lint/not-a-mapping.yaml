- id: work
  instruction: Work
