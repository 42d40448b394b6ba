nodes:
  - {id: work, instruction: Work, next: nowhere}
