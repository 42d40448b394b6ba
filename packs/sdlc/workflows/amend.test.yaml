workflow: amend.yaml

cases:
  - name: an analyst is given the request
    inputs: {feature: cart, request: Let an empty cart be saved}
    expect: {status: done, path: [write], prompts: {write: Let an empty cart be saved}, outputs: {done: true}}
