nodes:
  - id: work
    instruction: |
      Write $${inputs.topic} to get the topic.
      The topic is ${inputs.topic}.
      Once more: ${inputs.topic}.
