workflow: design-lld.yaml

x-waiting: &waiting {outputs: {teams: 2, awaited: 1, summary: "- web: under way"}}

cases:
  - name: one repository's LLD is written here
    answers:
      collect: {outputs: {teams: 0, awaited: 0}}
      single/brief: {outputs: {feature: cart, repo: {name: shop}, team: false, draft: lld.md}}
      single/approval: {option: approve}
    expect: {path: [collect, single], status: done}

  - name: several are waited for
    answers: {collect: [*waiting, {outputs: {teams: 2, awaited: 0}}], teams: {option: check}}
    expect: {path: [collect, teams, collect], status: done, prompts: {teams: "web: under way"}}

  - name: the person pauses
    answers: {collect: *waiting, teams: {option: wait}}
    expect: {status: paused}

  - name: or wants another HLD
    answers: {collect: *waiting, teams: {option: revise-hld, input: Leave web out}}
    expect: {outputs: {choice: revise-hld}}

  - name: or stops
    answers: {collect: *waiting, teams: {option: stop}}
    expect: {status: failed}
