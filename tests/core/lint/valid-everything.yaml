version: 1
name: everything
title: Every key
description: Uses each key of the format once.
state: tracked
start: plan
ui: {zoom: 2}
x-shared: &shared
  model: fast
inputs:
  slug: {type: string}
  topic: {type: string, default: cats, description: What about}
  title: {default: "About ${inputs.topic}"}
  rounds: {type: number, default: 2}
  strict: {type: boolean, default: false, required: false}
  tone: {enum: [warm, dry], default: warm}
  tags: {type: list, default: [a, b]}
defaults: {model: fast, effort: low, agent: writer, max_visits: 4, brief: full}
nodes:
  - <<: *shared
    id: plan
    type: agent
    label: Plan ${inputs.title}
    say: Planning in ${run.mode} mode
    instruction: Plan it, keep $${HOME}, and mind ${memory.knowledge.style}
    skill: planning
    agent: planner
    effort: high
    execution: worker
    inputs: {tags: "${inputs.tags}", last: "${steps.approve.outputs.feedback:-none}"}
    outputs:
      parts: list
      size: {type: number, description: How large}
      kind: {enum: [small, large]}
    artifact: ["${run.dir}/plan.md"]
    fresh: false
    check: [{run: [test, -s, "${run.dir}/plan.md"], attempts: 2, timeout: 5}]
    retries: 2
    timeout: 60
    brief: none
    isolate: worktree
    max_visits: 3  # maestro: ignore[unreachable-cap]
    on_exhausted: abort
    on_fail: ask
    routes:
      - when: ${steps.plan.outputs.size} > 3 and not (${inputs.strict} or ${steps.plan.outputs.kind} in [small])
        to: each
      - to: both
  - id: each
    type: parallel
    for_each: ${steps.plan.outputs.parts}
    max_parallel: 2
    isolate: worktree
    steps:
      - {id: part, instruction: "Do ${item.id} of ${item}"}
    next: both
  - id: both
    type: parallel
    join: any
    on_branch_fail: continue
    branches:
      - id: left
        start: test
        steps:
          - id: test
            type: script
            run: ${config.commands.test} ROUNDS=${inputs.rounds} "$TOPIC"
            env: {TOPIC: "${inputs.topic}"}
            cwd: .
            outputs: [passed]
            artifact: report/
            timeout: 1.5
            retries: 1
      - id: right
        steps:
          - {id: hello, type: subworkflow, workflow: children/greet.yaml, inputs: {person: Ann, slug: other}}
    next: approve
  - id: approve
    type: gate
    prompt: "${steps.both.branches.right.outputs.greeting:-Hello}, ${inputs.tone}: ${steps.plan.status}, ${steps.plan.visits}"
    options:
      - {id: yes, label: 1.10, description: Ship it, to: end, approves: ["${run.dir}/plan.md"]}
      - {id: again, to: plan, input: feedback}
      - {id: later, pause: true}
outputs:
  size: ${steps.plan.outputs.size}
