workflow: retrospect.yaml

x-history: &history
  outputs:
    status: future
    graphs: [{id: project, copy: copy.dot}]
    maps: [{id: api, name: api, path: codebase/api, draft: api.md, since: c0, commit: c1}]
x-fails: &fails {fail: true}

cases:
  - name: lessons, graph and maps are one wave
    answers: {history: *history}
    expect:
      status: done
      outputs: {lessons: done, graph: done, maps: done}
      prompts:
        learn[graph]/graphs[project]/extend: status=future
        learn[maps]/drafts[api]/refresh: git -C codebase/api diff c0 c1

  - name: one part's failure costs only that part
    answers:
      history: *history
      learn[lessons]/consolidate: {exit_code: 1}
      learn[maps]/adopt: {exit_code: 1}
    expect: {status: done, outputs: {lessons: failed, graph: done, maps: failed}}

  - name: the run succeeds though every agent fails
    answers:
      history: *history
      learn[lessons]/draw: *fails
      learn[graph]/graphs/extend: *fails
      learn[maps]/drafts/refresh: *fails
    expect: {status: done, outputs: {lessons: failed, graph: failed, maps: failed}}

  - name: and though there is no history
    answers: {history: {exit_code: 1}}
    expect: {status: done, path: [history], outputs: {history: failed, lessons: skipped}}
