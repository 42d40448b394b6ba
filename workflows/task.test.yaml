workflow: task.yaml

cases:
  - name: the agent's reply is the result
    inputs: {message: Why is the disk full}
    answers:
      work: {outputs: {reply: Old logs fill it}}
    expect:
      path: [work]
      status: done
      prompts: {work: Why is the disk full}
      outputs: {reply: Old logs fill it}

  - name: a failure is not tried again
    inputs: {message: Restart the service}
    answers:
      work: [{fail: The turn limit was reached}]
    expect:
      path: [work]
      status: failed
      reason: The turn limit was reached
