inputs:
  kept: {}  # maestro: ignore[unused-input]
  other: {}  # maestro: ignore[missing-value]
  typo: {}  # maestro: ignore[unused-inputs]
  bare: {}  # maestro: ignore
  quoted: {description: "# maestro: ignore[unused-input]"}
nodes:
  - id: a
    instruction: |  # maestro: ignore[missing-value, unknown-config]
      ${steps.b.outputs.x}
      ${config.absent}
    next: b
  - id: b
    instruction: |
      ${steps.b.outputs.x} # maestro: ignore[missing-value]
      ${steps.nowhere.outputs.x}
    label: ${inputs.nothing}  # maestro: ignore[unknown-reference]
