inputs:
  topic: {default: "${run.a}"}
defaults:
  model: ${run.b}
  effort: ${run.c}
  agent: ${run.d}
nodes:
  - id: work
    label: ${run.e}
    say: ${run.f}
    instruction: ${run.g}
    skill: ${run.h}
    agent: ${run.i}
    model: ${run.j}
    effort: ${run.k}
    inputs: {deep: [{er: "${run.l}"}]}
    artifact: ${run.m}
    check: {run: [test, "${run.n}"]}
    routes:
      - {when: "${run.o} in [a, ${run.p}]", to: end}
      - {to: build}
  - id: build
    type: script
    run: make ${run.q}
    env: {NAME: "${run.r}"}
    cwd: ${run.s}
    artifact: [a, "${run.t}"]
    next: choose
  - id: choose
    type: gate
    prompt: ${run.u}
    options:
      - id: go
        to: each
        label: ${run.v}
        description: ${run.w}
        approves: ${run.x}
  - id: each
    type: parallel
    for_each: ${run.y}
    steps:
      - {id: child, type: subworkflow, workflow: children/greet.yaml, inputs: {person: "${run.z}"}}
outputs:
  result: ${run.zz}
