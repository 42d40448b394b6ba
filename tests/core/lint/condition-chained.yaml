nodes:
  - id: work
    instruction: Work
    routes:
      - {to: end, when: "1 < ${steps.work.outputs.a} < 3"}
      - {to: end}
