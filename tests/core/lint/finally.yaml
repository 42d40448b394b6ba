nodes:
  - {id: work, instruction: "${run.status} ${steps.stop.status}", next: twice, on_fail: stop}
  - {id: twice, instruction: Work.}
finally:
  - {id: stop, type: script, run: [stop], on_fail: abort}
  - {id: again, type: script, run: [again, "${run.status}", "${steps.stop.status}"], on_fail: stop}
  - {id: back, type: script, run: [back], on_fail: work}
  - {id: twice, type: script, run: [twice]}
