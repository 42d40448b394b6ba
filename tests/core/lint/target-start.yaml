start: wrok
nodes:
  - {id: work, instruction: Work}
