workflow: archive.yaml

config: {archive: {folder: docs/features}}

cases:
  - name: the documents go to the configured folder
    inputs: {feature: cart}
    expect:
      status: done
      prompts: {publish: --feature cart --folder docs/features}
