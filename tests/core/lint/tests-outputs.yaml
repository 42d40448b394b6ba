nodes:
  - id: a
    type: script
    run: make test
    tests: any
    outputs: [coverage]
    on_fail: mend
    routes:
      - {when: "${steps.a.outputs.exit_code} != 0", to: mend}
      - {when: "${steps.a.outputs.tests_known} == maybe", to: mend}
      - {when: "${steps.a.outputs.tests_skiped} > 0", to: mend}
      - {to: end}
  - id: mend
    type: script
    run: echo ${steps.a.outputs.tests_summary} ${steps.a.outputs.tests_known}
