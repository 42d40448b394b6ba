nodes:
  - {id: g, type: gate, prompt: Go?, options: [{id: ok, to: a, approves: [crlf.md, specs/]}]}
  - {id: a, instruction: Work., artifact: crlf.md}
