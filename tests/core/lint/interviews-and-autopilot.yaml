nodes:
  - {id: neither, type: interview, next: both}
  - {id: both, type: interview, sections: [{id: a}], questions_artifact: q.json, next: same}
  - {id: same, type: interview, questions_artifact: q.json, artifact: q.json, next: shapes}
  - id: shapes
    type: interview
    sections: [{id: a, proposl: x}, {id: a}]
    presentation: modal
    discuss: {role: x}
    auto: {modes: [human], when: "steps.same.outputs.raised_count > 0"}
    label: ${steps.same.outputs.count}
    next: unknown
  - {id: unknown, type: gate, auto: {option: aprove}, options: [{id: approve, to: typed}]}
  - {id: typed, type: gate, auto: {option: say}, options: [{id: say, to: bare, input: text}]}
  - {id: bare, type: gate, auto: {modes: auto}, options: [{id: ok, to: end}]}
