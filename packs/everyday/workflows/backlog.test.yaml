workflow: backlog.yaml

x-four: &four
  outputs:
    base: main
    left_out: []
    items: [{id: a, request: A}, {id: b, request: B}, {id: c, request: C}, {id: d, request: D}]
x-usual: &usual
  read: *four
  items/change/prepare: {outputs: {repo: ., branch: change/test, commit: main, base: main, plan: plan.md, has_pipeline: true}}
  items/change/survey: {outputs: {to_test: {test: pytest}}}
  items/change/start: {outputs: {size: small}}
  items/change/commit: {outputs: {moves_to: "", proves: "", to_test: {}, title: A}}
  items/change/review: {outputs: {findings: [], blocking: false}}
  items/change/approval: {option: approve}
  close: {outputs: {summary: Summed up.}}

cases:
  - name: each item goes through change, and a rejection or a failure stops no other
    inputs: {items: A; B; C; D}
    answers:
      <<: *usual
      items[a]/change/approval: {option: reject}
      items[b]/change/start: [{fail: crashed}, {fail: crashed}, {option: abort}]
    expect:
      status: done
      visits: {"items[b]/change/approval": 0, "items[c]/change/approval": 1, "items[d]/change/approval": 1}
      outputs: {summary: Summed up.}

  - name: a list that cannot be read starts nothing
    inputs: {items: TODO.md}
    answers: {read: {exit_code: 1}}
    expect: {status: failed, path: [read]}
