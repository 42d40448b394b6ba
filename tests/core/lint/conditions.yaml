nodes:
  - id: work
    instruction: Work
    routes:
      - {to: end, when: "${steps.work.outputs.a} = 1"}
      - {to: end, when: "${steps.work.outputs.a} && ${steps.work.outputs.b}"}
      - {to: end, when: "(${steps.work.outputs.a} == 1"}
      - {to: end, when: "${steps.work.outputs.a} =="}
      - {to: end, when: "${steps.work.outputs.a} contains x"}
      - {to: end, when: "${steps.work.outputs.a} + 1 > 2"}
      - {to: end, when: "${steps.work.outputs.a} == 'open"}
      - {to: end, when: "steps.work.outputs.a == 1"}
      - {to: end, when: "${steps.work.outputs.a} > high"}
      - {to: end, when: "${steps.work.outputs.a} in high"}
      - {to: end, when: "!${steps.work.outputs.a}"}
      - {to: judge}
  - id: judge
    instruction: Judge
    outputs: {bad: boolean, verdict: string}
    routes:
      - {to: end, when: bad}
      - {to: end, when: "verdict != pass"}
      - {to: end, when: "bad == ${steps.judge.outputs.verdict}"}
      - {to: end}
