workflow: review.yaml

x-reviewers: &reviewers
  - {id: code, role: reviewer-go, focus: wrong results, files: all}
  - {id: security, role: reviewer, focus: leaks, files: [auth.go]}
x-branch: &branch {outputs: {reviewers: *reviewers, pull: "", subject: {code: Use git show.}}}
x-pull: &pull
  outputs: {reviewers: *reviewers, pull: "https://example.com/a/b/pull/7", subject: {folder: ., commit: c0ffee}, description: As data.}
x-finding: &finding {id: 1, file: auth.go, line: 3, severity: blocking, text: Any password fits.}
x-clean: &clean
  reviewers/review: {outputs: {findings: []}}
  gather: {outputs: {candidates: []}}
x-found: &found
  reviewers/review: {outputs: {findings: [*finding]}}
  gather: {outputs: {candidates: [*finding]}}

cases:
  - name: findings get a second look, and a branch's review stops for nobody
    answers: {<<: *found, prepare: *branch, second-look: {outputs: {rulings: [{id: 1, verdict: minor}]}}}
    expect:
      path: [prepare, reviewers, gather, second-look, report]
      prompts: {second-look: Any password fits., "reviewers[security]/review": auth.go}

  - name: a reviewer that fails is passed on to the report
    answers: {<<: *clean, prepare: *branch, "reviewers[code]/review": {fail: out of memory}}
    expect:
      status: done
      path: [prepare, reviewers, gather, report]
      prompts: {report: out of memory}

  - name: so is a second look that fails
    answers: {<<: *found, prepare: *branch, second-look: {fail: true}}
    expect: {status: done, prompts: {report: '"second_look": "failed"'}}

  - name: a change that cannot be reviewed ends the run at once
    answers: {prepare: {exit_code: 1}}
    expect: {status: failed, path: [prepare]}

  - name: a pull request's report is posted when a person says so
    answers: {<<: *clean, prepare: *pull, posting: {option: post}}
    expect:
      path: [prepare, reviewers, gather, report, posting, post]
      prompts: {"reviewers[code]/review": As data., post: --commit=c0ffee}

  - name: and otherwise is not
    answers: {<<: *clean, prepare: *pull, posting: {option: keep}}
    expect: {visits: {post: 0}}
