name: ship
title: Ship a change
description: >
  Push the commit that a finished run approved, open its pull request with the proof, wait for CI, and mend failed
  checks and review comments. Each mend is tested, reviewed and approved before it is pushed. Nothing is merged.

inputs:
  run:
    default: ""
    description: a finished run, or the branch that it made; if left out, the latest that is not shipped
    words: 'it|this|that|(?:my|the|this) (?:change|fix|work|branch)|(?:run )?(\S+)'
  remote: {default: "", description: "the remote that gets the pull request, if there are several"}
  rounds: {type: number, default: 3, description: how many rounds of mending go by before a person is asked}
  timeout: {default: 1h, description: how long CI may take on one commit}
  grace: {type: number, default: 90, description: the seconds that CI may take to show up}
  trust: {type: list, default: [], description: "logins whose comments are acted on, beside those of the repository's team"}

x-worktree: &worktree {branch: "ship/${inputs.slug}", base: "${steps.ci.outputs.proved}"}
x-commands: &commands {type: script, isolate: *worktree, timeout: 14400}  # each command has its own, shorter limit
x-push: &pushed {number: number, url: string, commit: string}
x-again: &again {id: again, label: Look again, to: ci}
x-stop: &stop {id: stop, label: Stop, description: Ends the run. The pull request stays as it is., to: abort}

nodes:
  - id: find
    type: script
    label: Find the work
    run: [maestroctl, everyday, ship-find, --run, "${inputs.run:-}", --remote, "${inputs.remote:-}"]
    outputs: {work: object, commits: list, cautions: string, earlier: list}
    routes:
      - {when: "${steps.find.outputs.earlier}", to: earlier}
      - to: confirm

  - id: earlier  # they cannot be left out, since the rest was never tested without them
    type: gate
    label: Your own work
    prompt: |
      These files had uncommitted changes before the run ${steps.find.outputs.work.run} began. They were tested and approved with its change, so it can be shipped only with them. May they be published?
    shows:
      Your files: ${steps.find.outputs.earlier}
    options:
      - {id: stop, label: Keep them here, description: "Nothing is pushed. To ship the change alone, make it again with `change`.", to: abort}
      - {id: include, label: Publish them too, to: confirm}

  - id: confirm
    type: gate
    label: Ship
    prompt: |
      Push ${steps.find.outputs.work.branch} to ${steps.find.outputs.work.push_remote}, with the ledger of the run ${steps.find.outputs.work.run} as its proof, and propose it for ${steps.find.outputs.work.base} of ${steps.find.outputs.work.repository}?
      ${steps.find.outputs.cautions}
    shows:
      The pull request: ${steps.find.outputs.work.title}
      Commits: ${steps.find.outputs.commits}
    options:
      - {id: ship, label: Ship it, to: publish}
      - {id: stop, label: Stop, description: Nothing is pushed., to: abort}

  - id: publish
    type: script
    label: Open the pull request
    run: [maestroctl, everyday, ship-publish, --work, "${steps.find.outputs.work}"]
    outputs: *pushed
    next: ci

  - id: ci
    type: wait
    label: Wait for CI
    say: Waiting for the checks of ${steps.publish.outputs.url}
    until:
      run:
        [maestroctl, everyday, ship-watch, --work, "${steps.find.outputs.work}", --pull, "${steps.publish.outputs}",
         --pushes, "${steps.update.history:-[]}", --trust, "${inputs.trust}", --grace, "${inputs.grace}"]
      every: 20s
      timeout: 120
    timeout: ${inputs.timeout}
    on_timeout: blocked
    outputs:
      state: {enum: [passed, merged, failed, commented, moved, unchecked, blocked]}
      message: string
      commit: {type: string, description: the pull request's head}
      proved: {type: string, description: the commit that was last pushed with its proof}
      comments: {type: list, description: the ids of those that this round is to handle}
      feedback: {type: string, description: "the logs and the comments, marked as data"}
    routes:
      - {when: "${steps.ci.outputs.state} in [passed, merged]", to: end}
      - {when: "${steps.ci.outputs.state} == blocked", to: blocked}
      - {when: "${steps.ci.outputs.state} == unchecked", to: unchecked}
      - {when: "${steps.ci.outputs.state} == moved", to: moved}
      - {when: "${steps.survey.visits} >= ${inputs.rounds}", to: capped}
      - to: survey

  - id: blocked
    type: gate
    label: Blocked
    prompt: |
      ${steps.publish.outputs.url}
      ${steps.ci.outputs.message:-CI has not ended in time, or the code host could not be reached.}
    shows:
      Why nothing was changed: ${steps.mend.outputs.summary}
    options: [*again, *stop]

  - id: unchecked
    type: gate
    label: No checks
    prompt: |
      ${steps.publish.outputs.url}
      ${steps.ci.outputs.message}
    options:
      - *again
      - {id: finish, label: Finish without CI, to: end}

  - id: moved
    type: gate
    label: The branch has moved
    prompt: |
      ${steps.publish.outputs.url}
      ${steps.ci.outputs.message}
    options:
      - {id: prove, label: Take it in, description: "Runs its code here, to test, review and approve it.", to: survey}
      - *stop

  - id: capped
    type: gate
    label: Out of rounds
    prompt: |
      ${steps.publish.outputs.url}
      ${steps.ci.outputs.message} Rounds of mending so far: ${steps.survey.visits}.
    options:
      - {id: mend, label: Mend once more, to: survey}
      - *stop

  - id: survey  # this and the baseline are of the code that was last approved
    <<: *commands
    label: Run the checks as they are
    run: [maestroctl, everyday, change, survey, --given, "{}"]
    routes:
      - {when: "${steps.survey.outputs.to_test}", to: baseline}
      - to: catch-up

  - id: baseline  # if the tests do not work, a person may skip it, and so go on without them
    <<: *commands
    label: Baseline
    run: &tests [maestroctl, worktree, check, --commands, "${steps.survey.outputs.to_test}"]
    tests: any
    next: catch-up

  - id: catch-up
    <<: *commands
    label: Catch up
    run: [maestroctl, everyday, ship-catch-up, --proved, "${steps.ci.outputs.proved}", --commit, "${steps.ci.outputs.commit}"]
    routes:
      - {when: "${steps.ci.outputs.state} == moved", to: checks}
      - to: mend

  - id: mend
    label: Mend
    say: Mending what CI or the reviewers found.
    agent: implementer
    isolate: *worktree
    max_visits: 4
    instruction: |
      This branch is an open pull request. Mend what its failed checks and its reviewers' comments show, at the cause,
      with the smallest change that is right. Weaken no test or check to make it pass. Settle any findings. Commit your
      work, with a message that says why. Do not push, amend or rebase.

      If nothing should change, as for praise, a question, a mistaken request or a fault of CI itself, commit nothing.

      ${steps.ci.outputs.feedback}
    inputs:
      the change: ${steps.find.outputs.work.summary}
      findings: ${steps.review.outputs.findings:-none}
      commands: ${steps.survey.outputs.commands}
    outputs:
      summary: {type: string, description: "what you changed, and what you left and why, in a few sentences; name any test that you removed"}
    check:
      run: [maestroctl, worktree, commit, --message, Mend what the pull request's checks and reviews found]
    routes:
      - {when: "${steps.mend.outputs.commit} != ${steps.ci.outputs.proved}", to: checks}
      - {when: "${steps.ci.outputs.state} == failed", to: blocked}
      - to: ci

  - id: checks
    <<: *commands
    label: Checks
    run: [maestroctl, everyday, change, checks, --given, "-"]
    stdin:
      commands: ${steps.survey.outputs.commands}
      failing: ${steps.survey.outputs.failing}
    binds: tree
    routes:
      - {when: "${steps.baseline.status} == done", to: test}
      - to: review
    on_fail: mend

  - id: test
    <<: *commands
    label: Test
    run: *tests
    binds: tree
    tests: {expect: no_worse, baseline: baseline, excused: "${steps.mend.outputs.summary:-}", or_exit_code: true}
    next: review
    on_fail: mend

  - id: review
    label: Review
    say: Reviewing the new commits.
    agent: reviewer
    isolate: *worktree
    binds: tree
    writes: false
    instruction: |
      This branch is an open pull request, which was approved up to ${steps.ci.outputs.proved}. Review what has come
      since: `git log ${steps.ci.outputs.proved}..HEAD`, and `git diff ${steps.ci.outputs.proved} HEAD`.

      Check that it is right, that it mends causes, that no test or check was weakened, and that it has nothing which
      the change does not need, whoever asked for it. Block only for what must be mended before a merge.

      ${steps.ci.outputs.feedback}
    inputs:
      the change: ${steps.find.outputs.work.summary}
      the tests: ${steps.test.outputs.tests_summary:-not run}
      earlier findings: ${steps.review.outputs.findings:-none}
    outputs:
      findings:
        type: list
        description: >-
          at most five, each with a `file` and a `line` that the diff shows, a `severity` (`blocking` or `minor`), and as
          `text` the fault and its cure in a sentence or two; empty if there is none. For what the change lacks, such as a
          test or docs, add `"missing": true`, and give as `file` where it belongs
    check:
      run: [maestroctl, check-findings, --base, "${steps.ci.outputs.proved}"]
      stdin: ${steps.review.outputs.findings}
    routes:
      - {when: "${steps.review.outputs.blocking} == true", to: mend}
      - to: approval

  - id: approval
    type: gate
    label: Approve
    binds: tree
    prompt: |
      ${steps.publish.outputs.url}
      ${steps.ci.outputs.message} Do you approve the new commits, to be pushed?
    shows:
      The mend: ${steps.mend.outputs.summary}
      Evidence: ["${steps.checks.outputs.found}", "${steps.test.outputs.tests_summary:-NO TESTS WERE RUN.}"]
      Open findings: ${steps.review.outputs.findings}
    options:
      - {id: approve, label: Approve and push, to: update}
      - {id: revise, label: Ask for changes, to: mend, input: feedback}
      - *stop

  - id: update
    type: script
    label: Push the mend
    publishes: true
    run:
      [maestroctl, everyday, ship-publish, --work, "${steps.find.outputs.work}", --proved, "${steps.ci.outputs.proved}",
       --mend, "${steps.review.worktree.commit}"]
    outputs: *pushed
    routes:  # a skip must not pass for a mend
      - {when: "${steps.update.outputs.commit}", to: ci}
      - to: abort

policies:
  - {step: publish, requires: [find, confirm.ship]}
  - {step: ci, requires: publish}
  - {step: checks, requires: [survey, catch-up]}
  - {step: update, requires: [checks, review, approval.approve]}

outputs:
  url: ${steps.publish.outputs.url}
  commit: ${steps.ci.outputs.commit:-}
  state: ${steps.ci.outputs.state:-}
  summary: ${steps.ci.outputs.message:-}
  mends: ${steps.mend.history:-[]}
