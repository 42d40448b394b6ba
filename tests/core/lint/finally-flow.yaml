nodes:
  - {id: make, type: script, run: [mktemp], outputs: [dir], next: ok}
  - {id: ok, type: gate, options: [{id: approve, to: ship}, {id: reject, to: abort}]}
  - {id: ship, type: script, run: [ship]}
finally:
  - {id: blind, type: script, run: [rm, -r, "${steps.make.outputs.dir}/build"]}
  - {id: look, type: script, run: ["true"], on_fail: late, routes: [{when: "${run.status} == done", to: sure}, {to: late}]}
  - {id: sure, type: script, run: [rm, -r, "${steps.make.outputs.dir}/build"]}
  - {id: late, type: script, run: [announce]}
policies:
  - {step: late, requires: ok.approve}
  - {step: late, requires: blind}
  - {step: ship, requires: blind}
