workflow: workspace-sync.yaml

x-current: &current {outputs: {behind: false, summary: "- api: main at 2b"}}
x-behind: &behind {outputs: {behind: true, summary: "- api: main at 1a; 1 commit behind origin/main"}}

cases:
  - name: nobody is asked when all is current
    answers: {fetch: *current}
    expect: {path: [fetch], outputs: {pins: "- api: main at 2b"}}

  - name: a repository that is behind is updated
    answers: {fetch: *behind, behind: {option: update}, update: *current}
    expect: {path: [fetch, behind, update], prompts: {behind: 1 commit behind}, outputs: {pins: "- api: main at 2b"}}

  - name: one that cannot be updated comes back to the person, who mends it
    answers:
      fetch: [*behind, *current]
      behind: [{option: update}, {option: again}]
      update: {outputs: {behind: true, summary: diverged}}
    expect: {path: [fetch, behind, update, behind, fetch], prompts: {behind: diverged}, outputs: {pins: "- api: main at 2b"}}

  - name: autopilot changes no checkout
    mode: auto
    answers: {fetch: *behind}
    expect: {path: [fetch, behind], status: done}

  - name: the person stops
    answers: {fetch: *behind, behind: {option: stop}}
    expect: {status: failed}
