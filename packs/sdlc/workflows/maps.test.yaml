workflow: maps.yaml

cases:
  - name: current maps cost no agent
    answers: {plan: {outputs: {repos: []}}}
    expect: {path: [adopt, plan, each], status: done}

  - name: a stale map is refreshed and stamped
    answers:
      plan: {outputs: {repos: [{id: api, name: api, path: codebase/api, map: codebase/api/map.md, read: Read only cart.py}]}}
    expect:
      prompts: {"each[api]/write": Read only cart.py, "each[api]/record": --repo codebase/api}
