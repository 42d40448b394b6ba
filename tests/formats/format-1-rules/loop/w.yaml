nodes:
  - {id: g, type: gate, prompt: Go?, options: [{id: again, to: g, input: wish}, {id: ok, to: pick}]}
  - {id: pick, type: script, run: [pick], max_visits: 2, on_exhausted: end, next: work}
  - {id: work, instruction: Work., retries: 0, next: pick}
