nodes:
  - id: test
    type: script
    run: [test]
    outputs: {score: number, flaky: boolean}
    routes:
      - {when: "${steps.test.outputs.exit_code} != 0", to: abort}
      - {when: "${steps.test.outputs.score} > 90 and ${steps.test.outputs.score} < 10", to: abort}
      - {when: "false", to: abort}
      - {when: "${steps.test.outputs.score} > 1 and ${steps.test.outputs.score} < 2", to: abort}
      - {to: end}
