nodes:
  - {id: plan, instruction: Plan, next: Build}
  - {id: Build, instruction: Build, next: test}
  - {id: test, instruction: "Test ${steps.Build.outputs.what}"}
