nodes:
  - {id: few, type: parallel, join: 3, for_each: [a, b], steps: [{id: w, instruction: W., outputs: [v]}], next: both}
  - {id: both, type: parallel, join: settled, on_branch_fail: fail_all, for_each: [a], steps: [{id: w, instruction: W.}], next: none}
  - {id: none, type: parallel, join: 0, for_each: [a], steps: [{id: w, instruction: W.}], next: read}
  - {id: read, instruction: "${steps.few.outputs.results.*.outputs.v} ${steps.few.outputs.results.*.outputs.w} ${steps.few.outputs.results.*.items}"}
