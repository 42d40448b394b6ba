nodes:
  - {id: tune, instruction: Tune., max_visits: 5, on_exhausted: summary, next: measure}
  - {id: measure, type: script, run: [measure], on_fail: tune, next: summary}
  - {id: summary, instruction: "Sum up ${steps.measure.status}.", next: pick}
  - id: pick
    instruction: Pick the next ticket.
    outputs: {left: boolean}
    max_visits: 50
    on_exhausted: report
    routes: [{when: "${steps.pick.outputs.left}", to: work}, {to: report}]
  - {id: work, instruction: Close it., max_visits: 50, next: pick}
  - {id: report, instruction: Report.}
