nodes:
  - {id: intake, type: interview, sections: [{id: scope}], next: approval}
  - id: approval
    type: gate
    auto: {option: approve, when: ["${steps.intake.outputs.all_accepted} == maybe", "${steps.ship.outputs.x} == 1"]}
    options: [{id: approve, to: ship}, {id: reject, to: abort}]
  - {id: ship, type: script, run: "ship ${steps.intake.outputs.deferred_count} ${steps.intake.outputs.summary}"}
policies:
  - {step: ship, requires: approval.approve}
