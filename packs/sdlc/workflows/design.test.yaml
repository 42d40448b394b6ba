workflow: design.yaml

x-approve: &approve {option: approve}
x-sound: &sound {outputs: {redo: nothing, documents: [hld.md]}}
x-answers: &answers
  existing: {outputs: {kept: false}}
  prd/import: {outputs: {count: 1, revising: false}}
  prd/approval: *approve
  maps/plan: {outputs: {repos: []}}
  premise: {outputs: {faults: ""}}
  hld/survey: {outputs: {revising: false}}
  hld/approval: *approve
  lld/collect: {outputs: {teams: 2, awaited: 0}}
  tests/survey: {outputs: {api: false}}
  review/review: {outputs: {mendable: false}}
  audit: *sound
  approval: *approve
  seal: *sound

cases:
  - name: a design with no rework
    answers: *answers
    expect:
      path: [existing, prd, maps, premise, hld, lld, tests, review, audit, approval, seal]
      outputs: {documents: [hld.md]}

  - name: a kept PRD and HLD need one approval
    answers: {<<: *answers, existing: {outputs: {kept: true}}, baseline: *approve}
    expect: {path: [existing, premise, baseline, lld, tests, review, audit, approval, seal], status: done}

  - name: kept documents are fitted, and then gone over
    answers:
      <<: *answers
      existing: {outputs: {kept: true}}
      premise: {outputs: {faults: no criteria}}
      baseline: {option: revise, input: Leave guests out}
    expect:
      path: [existing, premise, conform, baseline, existing, prd, maps, premise, hld, lld, tests, review, audit, approval, seal]
      prompts: {conform: no criteria}

  - name: a baseline is rejected
    answers: {<<: *answers, existing: {outputs: {kept: true}}, baseline: {option: reject}}
    expect: {status: failed}

  - name: the HLD is changed while the teams work
    answers:
      <<: *answers
      lld/collect: [{outputs: {teams: 2, awaited: 2}}, {outputs: {teams: 2, awaited: 0}}]
      lld/teams: {option: revise-hld, input: Leave web out}
    expect: {prompts: {hld/write: Leave web out}}

  - name: the HLD's gate sends the PRD back, and the HLD's writer hears of it
    answers: {<<: *answers, hld/approval: [{option: revise-prd, input: Leave guests out}, *approve]}
    expect:
      path: [existing, prd, maps, premise, hld, existing, prd, maps, premise, hld, lld, tests, review, audit, approval, seal]
      prompts: {prd/write: Leave guests out, hld/write: Leave guests out}

  - name: the LLD's gate sends the HLD back
    answers:
      <<: *answers
      lld/collect: {outputs: {teams: 0, awaited: 0}}
      lld/single/brief: {outputs: {feature: cart, repo: {name: shop}, team: false, draft: lld.md}}
      lld/single/approval: [{option: revise-hld, input: No cache}, *approve]
    expect: {status: done, prompts: {hld/write: No cache, lld/single/write: No cache}}

  - name: findings on the test cases are mended twice, and then shown to the person
    answers: {<<: *answers, review/review: {outputs: {mendable: true}}}
    expect:
      path: [existing, prd, maps, premise, hld, lld, tests, review, tests, review, tests, review, audit, approval, seal]

  - name: a document that no longer fits goes back to its stage, even after the approval
    answers:
      <<: *answers
      audit: [{outputs: {redo: prd}}, {outputs: {redo: hld}}, {outputs: {redo: lld}}, *sound, {outputs: {redo: tests}}, *sound]
      seal: [{outputs: {redo: tests}}, *sound]
    expect:
      path: [existing, prd, maps, premise, hld, lld, tests, review, audit,
             existing, prd, maps, premise, hld, lld, tests, review, audit,
             premise, hld, lld, tests, review, audit,
             lld, tests, review, audit, approval, seal, audit,
             tests, review, audit, approval, seal]

  - name: the person sends each part back, and then rejects the whole
    answers:
      <<: *answers
      approval:
        - {option: revise-prd, input: Leave guests out}
        - {option: revise-hld, input: No cache}
        - {option: revise-lld, input: "api: page the list"}
        - {option: revise-tests, input: Try another user}
        - {option: reject}
    expect:
      status: failed
      prompts: {prd/write: Leave guests out, hld/write: No cache, reopen: page the list, tests/cases: Try another user}

  - name: autopilot stops at the last gate
    mode: auto
    answers: {<<: *answers, approval: {option: reject}}
    expect: {status: failed, reason: a person chose `reject`}
