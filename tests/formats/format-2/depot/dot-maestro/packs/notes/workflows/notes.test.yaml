workflow: notes.yaml
cases:
  - name: with nothing to commit, there is no report
    answers: {count: {outputs: {count: 0}}}
    expect: {status: done, path: [count]}
  - name: files to commit are reported
    answers: {count: {outputs: {count: 2}}}
    expect: {status: done, path: [count, report]}
