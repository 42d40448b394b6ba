workflow: ship.yaml

x-start: &start
  find:
    outputs:
      work: {run: flag, branch: change/flag, base: main, title: Add a flag, summary: Adds it., repository: me/shop, push_remote: origin}
      commits: [aaa Add a flag]
      cautions: ""
      earlier: []
  confirm: {option: ship}
  publish: {outputs: {number: 7, url: "https://example.com/pull/7", commit: aaa}}
x-look: &look {message: "", commit: aaa, proved: aaa, comments: [], feedback: ""}
x-passed: &passed {outputs: {<<: *look, state: passed}}
x-failed: &failed {outputs: {<<: *look, state: failed, feedback: the log}}
x-mended: &mended
  <<: *start
  survey: {outputs: {commands: {test: make test}, failing: [], to_test: {test: make test}}}
  mend: {outputs: {commit: bbb, summary: Mended.}}
  review: {outputs: {blocking: false, findings: []}}
  approval: {option: approve}
  update: {outputs: {number: 7, url: "https://example.com/pull/7", commit: ccc}}

cases:
  - name: green takes one stop and no agent
    answers: {<<: *start, ci: *passed}
    expect: {path: [find, confirm, publish, ci], status: done, outputs: {url: "https://example.com/pull/7", state: passed}}

  - name: nothing is pushed unless the person agrees
    answers: {<<: *start, confirm: {option: stop}}
    expect: {status: failed, path: [find, confirm]}

  - name: work that was uncommitted before the run is published only if the person says so
    answers:
      find: &mixed {outputs: {work: {run: crash}, commits: [aaa Fix], cautions: "", earlier: [notes.txt]}}
      earlier: {option: stop}
    expect: {status: failed, path: [find, earlier]}

  - name: with that work included, the push is still asked for
    answers: {find: *mixed, earlier: {option: include}, confirm: {option: stop}}
    expect: {status: failed, path: [find, earlier, confirm]}

  - name: a mend is pushed only after its test, review and approval
    answers:
      <<: *mended
      ci: [*failed, *passed]
      test: [{exit_code: 1}, {}]
      review: [{outputs: {blocking: true, findings: []}}, {outputs: {blocking: false, findings: []}}]
      approval: [{option: revise, input: Shorter.}, {option: approve}]
    expect:
      status: done
      path:
        [find, confirm, publish, ci, survey, baseline, catch-up, mend, checks, test, mend, checks, test, review, mend, checks, test, review, approval,
         mend, checks, test, review, approval, update, ci]
      prompts: {mend: the log}

  - name: a mend that is not approved stays here
    answers: {<<: *mended, ci: *failed, approval: {option: stop}}
    expect: {status: failed, visits: {update: 0}}

  - name: the approval says so if the tests cannot be run
    answers:
      <<: *mended
      ci: [*failed, *passed]
      baseline: [{exit_code: 127}, {option: skip}]
    expect: {status: done, visits: {test: 0}, prompts: {approval: NO TESTS WERE RUN}}

  - name: a push that is skipped ends the run
    answers: {<<: *mended, ci: *failed, update: [{exit_code: 1}, {option: skip}]}
    expect: {status: failed, visits: {ci: 1}}

  - name: so does one that names no commit
    answers: {<<: *mended, ci: *failed, update: {outputs: {commit: ""}}}
    expect: {status: failed, visits: {ci: 1}}

  - name: approvals do not renew the cap
    inputs: {rounds: 2}
    answers: {<<: *mended, ci: *failed, capped: [{option: mend}, {option: stop}]}
    expect: {status: failed, visits: {update: 3, capped: 2}}

  - name: a comment that needs no change needs no person
    answers:
      <<: *start
      survey: {outputs: {to_test: {}}}
      ci: [{outputs: {<<: *look, state: commented, comments: [line-1]}}, *passed]
      mend: {outputs: {commit: aaa, summary: It is praise.}}
    expect: {status: done, visits: {test: 0}, outputs: {mends: [{commit: aaa, summary: It is praise.}]}}

  - name: a failure that is left as it is goes to the person
    answers:
      <<: *start
      ci: [*failed, *passed]
      survey: {outputs: {to_test: {}}}
      mend: {outputs: {commit: aaa, summary: The runner was lost.}}
      blocked: {option: again}
    expect: {status: done, visits: {blocked: 1, test: 0}, prompts: {blocked: The runner was lost.}}

  - name: CI that never ends goes to the person
    answers: {<<: *start, blocked: {option: stop}}
    expect: {status: failed, elapsed: 1h, prompts: {blocked: CI has not ended in time}}

  - name: a closed pull request goes to the person
    answers: {<<: *start, ci: {outputs: {<<: *look, state: blocked, message: It was closed.}}, blocked: {option: stop}}
    expect: {status: failed, prompts: {blocked: It was closed.}}

  - name: no checks is no pass
    answers:
      <<: *start
      ci: {outputs: {<<: *look, state: unchecked}}
      unchecked: [{option: again}, {option: finish}]
    expect: {status: done, outputs: {state: unchecked}}

  - name: commits of others are proved if the person asks
    answers:
      <<: *mended
      ci: {outputs: {<<: *look, state: moved, commit: zzz}}
      moved: [{option: prove}, {option: stop}]
    expect:
      status: failed
      path: [find, confirm, publish, ci, moved, survey, baseline, catch-up, checks, test, review, approval, update, ci, moved]
