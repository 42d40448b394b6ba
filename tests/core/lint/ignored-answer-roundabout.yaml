nodes:
  - {id: design, type: gate, options: [{id: approve, to: build}, {id: reject, to: log}]}
  - {id: log, type: script, run: [log], next: build}
  - {id: build, instruction: Build., next: release}
  - {id: release, type: gate, options: [{id: approve, to: ship, input: note}, {id: reject, to: ship, input: why}]}
  - {id: ship, type: script, run: [ship], next: last}
  - {id: last, type: gate, options: [{id: approve, to: end}, {id: request_changes, to: end, input: why}]}
