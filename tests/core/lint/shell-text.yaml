inputs:
  text: {required: true}
  names: {type: list, required: true}
nodes:
  - id: work
    instruction: Work
    outputs: [summary]
    check: {run: "grep ${inputs.text} plan.md"}
    next: choose
  - {id: choose, type: gate, options: [{id: go, to: string, input: why}]}
  - id: string
    type: script
    run: |
      echo '${steps.work.outputs.summary}'
      echo ${steps.choose.outputs.why} ${inputs.names}
      echo ${config.absent:-${inputs.text}} ${memory.knowledge.style}
    next: argv
  - {id: argv, type: script, run: [bash, -lc, "echo ${inputs.text}"], next: wrapped}
  - {id: wrapped, type: script, run: [env, A=1, /bin/sh, -e, -c, "echo ${inputs.text}"], next: each}
  - id: each
    type: parallel
    for_each: ${inputs.names}
    steps: [{id: one, type: script, run: "echo ${item}"}]
finally:
  - {id: tell, type: script, run: 'echo "${run.status}: ${run.reason}"'}
