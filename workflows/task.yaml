name: task
title: A background task
description: >
  One turn of an agent's conversation with a person. `maestroctl task` and `maestroctl shell` run it, and start it
  over for each further turn.
x-internal: true
state: local

inputs:
  message:
    required: true
    description: what the person said

nodes:
  - id: work
    instruction: ${inputs.message}
    outputs:
      reply: {type: string, description: your answer to the person}
    timeout: 14400
    retries: 0  # the agent may have changed things, so a person decides whether it goes on
    on_fail: abort

outputs:
  reply: ${steps.work.outputs.reply}
