version: 2
state: trakced
inputs:
  count: {type: integer}
  flag: {required: yes}
defaults: [fast]
nodes:
  - id: work
    instruction: [Work]
    retries: -1
    timeout: soon
    max_visits: 0
    fresh: "true"
    execution: leader
    brief: short
    inputs: [topic]
    outputs: {ok: bool}
    next: build
  - id: build
    type: script
    run: []
    env: {2FAST: x, LIST: [a]}
    retries: 1.5
    next: fork
  - id: fork
    type: paralel
    next: last
  - id: last
    type: parallel
    join: first
    on_branch_fail: fail
    max_parallel: 0
    for_each: [a]
    steps: [just text]
