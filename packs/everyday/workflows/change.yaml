name: change
title: Make a change
description: >
  Size a change from the code, build it with a test in a worktree, run the project's checks, have it reviewed, and ask a
  person to approve it. It ends in one commit on a branch.

inputs:
  request: {required: true, description: "what is to change, in your own words"}
  size: {enum: [small, medium], description: "`medium` asks for a plan first; left out, the code decides"}
  base: {default: "", description: "the branch or commit to start from; the one that is checked out, if left out"}
  branch: {default: "change/${inputs.slug}", description: "the new branch; a name that is taken gets a number"}
  repo: {default: "", description: "which repository to change, if the project has several"}

x-worktree: &worktree
  repo: ${steps.prepare.outputs.repo}
  branch: ${steps.prepare.outputs.branch}
  base: ${steps.prepare.outputs.commit}
x-commands: &commands {type: script, isolate: *worktree, timeout: 14400}  # each command has its own, shorter limit
x-on-the-old-code: &on-the-old-code
  <<: *commands
  run: [maestroctl, everyday, change, without, --given, "-"]
  env: {PYTHONDONTWRITEBYTECODE: "1"}  # Python would go on using it, if the code is put back within a second
  stdin:
    base: ${worktree.base}
    commands: ${steps.survey.outputs.commands}
    made: ${steps.commit.outputs}
  next: checks
  on_fail: build
x-how-to-build: &how-to-build |
  Make the smallest change that is right, in the project's style, and mend the docs that it outdates. Mend a bug at its cause.
  Add a test beside the project's others. It will be run on the old code, where it must fail, and then on yours; for a bug
  it must run there, and fail by an assertion or by the bug's own error, not by an import. Only `upkeep` needs no test, and
  so does a project with no test command: try the change by hand there.
  Weaken no test, and do not change how tests are run. If one must go or be renamed, name it in `summary`, with the reason.
  Run the commands before you report. `git add` each new file and delete your scratch files. Do not commit.
x-report: &report
  kind:
    enum: [bug, feature, upkeep]
    description: "`upkeep` is what no test could tell from the old code, such as a refactoring, docs, styling or more tests"
  test: {type: string, description: "the one test that shows the change best, as the runner names it; or empty"}
  title: {type: string, description: "the commit's subject, in the style of `git log`, at most 72 characters"}
  summary: {type: string, description: "the commit's body: the whole change and why, in at most three plain sentences"}
x-too-large: &too-large
  type: gate
  shows:
    Why: ${steps.commit.outputs.outgrown:-${steps.start.outputs.why}}
x-plan-it: &plan-it {id: plan, label: Go on here, description: A one-page plan comes first., to: plan}
x-stop: &stop {id: stop, label: Stop, description: Nothing more is built., to: abort}

nodes:
  - id: prepare
    type: script
    label: Prepare
    run: [maestroctl, everyday, change, prepare, --given, "-"]
    stdin:
      request: ${inputs.request}
      base: ${inputs.base:-}
      branch: ${inputs.branch}
      repo: ${steps.locate.outputs.repo:-${inputs.repo:-}}
    routes:
      - {when: "${steps.prepare.outputs.repo}", to: survey}
      - to: locate

  - id: locate
    label: Locate
    say: Finding the repository to change.
    writes: false
    max_visits: 3
    instruction: Look through the project's repositories, and say which one this request is mostly about.
    inputs:
      request: ${inputs.request}
      repositories: ${steps.prepare.outputs.repositories}
    outputs:
      repo: {type: string, description: "its path, as given"}
    next: prepare

  - id: survey
    <<: *commands
    label: Run the checks as they are
    run: [maestroctl, everyday, change, survey, --given, "{}"]
    routes:
      - {when: "${steps.survey.outputs.to_test}", to: baseline}
      - {when: "${inputs.size} == medium", to: plan}
      - to: start

  - id: baseline
    <<: *commands
    label: Baseline
    run: [maestroctl, worktree, check, --commands, "${steps.survey.outputs.to_test}"]
    tests: any
    routes:
      - when: ${steps.baseline.outputs.tests_errors} and not ${steps.baseline.outputs.tests_passed}
        to: trouble
      - {when: "${inputs.size} == medium", to: plan}
      - to: start
    on_fail: trouble

  - id: trouble
    type: script
    label: Read the tests' log
    run: [maestroctl, everyday, change, trouble, --given, "{}"]
    next: unready

  - id: unready
    type: gate
    label: No tests pass
    prompt: |
      The tests do not work in a new worktree, and nothing has been changed yet. What now?
      The commands are `repos.${steps.prepare.outputs.name}.commands` in maestro.config.yaml. If it has none yet, run
      `./maestro detect-stack --write` first, since the config's commands replace all detected ones.
    shows:
      What happened: ${steps.trouble.outputs.text}
      The commands: ${steps.survey.outputs.commands}
    options:
      - {id: again, label: Try again, description: Once you have mended the config or the machine., to: survey}
      - {id: mend, label: Go on, description: The change must make them work., to: start}
      - {id: untested, label: Go on without tests, description: The approval will say so., to: start}
      - *stop

  - id: start
    label: Size and build
    say: Sizing the change, and building it if it is small. ${steps.prepare.outputs.left_out:-}
    agent: implementer
    isolate: *worktree
    knowledge: ${inputs.request}
    instruction: |
      Read the code that this request touches, and size the work. If a size is asked for, take that one.

      - `small`: one clear way to do it, in at most ${steps.prepare.outputs.limits.small}. Build it now.
      - `medium`: more than that, or a choice that the person should see first, such as the shape of a public interface or
        of stored data.
      - `large`: over ${steps.prepare.outputs.limits.medium}, or it needs a design, or another repository must change too.
      - `unclear`: you would have to guess what is wanted, or the code does it already. Put your question in `why`.
        So too if it rests on a review or on code that you are not given, or asks only for a review (`/maestro review`).
      - `list`: it is several separate changes, or names a file of them. Put in `summary` only that file's path, or else
        the changes, each whole on a line that begins with `- `.

      Unless it is small, change no file, leave `test` and `title` empty, and put in `summary`, but for a list, what the
      next person should know of the code, with the files' names.
    inputs:
      request: ${inputs.request}
      the person's answers: ${steps.answered.outputs.talk:-none}
      known so far: ${steps.start.outputs.summary:-nothing}
      size asked for: ${inputs.size:-none}
      how to build: *how-to-build
      commands: ${steps.survey.outputs.commands}
      checks that fail already, which you need not mend: ${steps.survey.outputs.failing}
      tests before the change: ${steps.baseline.outputs.tests_summary:-no results}
      the project's repositories: ${steps.prepare.outputs.repositories}
    outputs:
      size: {enum: [small, medium, large, unclear, list]}
      why: {type: string, description: "one short sentence, from what you saw in the code"}
      <<: *report
    routes:
      - {when: "${steps.start.outputs.size} == unclear", to: question}
      - {when: "${steps.start.outputs.size} == list", to: several}
      - {when: "${steps.start.outputs.size} == large and ${steps.prepare.outputs.has_pipeline}", to: offer}
      - {when: "${steps.start.outputs.size} == large", to: large}
      - {when: "${steps.start.outputs.size} == medium or ${inputs.size} == medium", to: plan}
      - to: commit

  - id: question
    type: gate
    label: Question
    prompt: The request needs a word from you.
    shows: {The question: "${steps.start.outputs.why}"}
    options:
      - {id: answer, label: Answer, input: answer, to: answered}
      - *stop

  - id: answered
    type: script
    label: Note the answer
    run: [maestroctl, everyday, change, answered, --given, "-"]
    stdin: {reports: "${steps.start.history}", answers: "${steps.question.history}"}
    next: start

  - id: several
    type: gate
    label: A list
    prompt: This is a list of separate changes. Shall each get a branch and an approval of its own?
    shows: {The list: "${steps.start.outputs.summary}"}
    options:
      - {id: backlog, label: One by one, description: "`backlog` takes the list over.", to: as-backlog}
      - {id: plan, label: As one change, description: A one-page plan comes first., to: plan}
      - *stop

  - id: as-backlog
    type: script
    label: Hand over the list
    run: [maestroctl, everyday, change, as-backlog, --given, "-"]
    stdin: {items: "${steps.start.outputs.summary}", prepared: "${steps.prepare.outputs}"}

  - id: offer
    label: Offer the pipeline
    <<: *too-large
    prompt: This is a large change. Shall it go through `sdlc-main`, with a requirements document, a design and QA?
    options:
      - {id: pipeline, label: Hand it over, description: "`sdlc-main` gets all that is known so far.", to: hand-over}
      - *plan-it
      - *stop

  - id: large
    label: Large
    <<: *too-large
    prompt: This is a large change, and one review may not do it justice. You could stop, and ask for it in parts.
    options: [*plan-it, *stop]

  - id: hand-over
    type: script
    label: Hand over
    run: [maestroctl, everyday, change, hand-over, --given, "-"]
    stdin:
      request: ${inputs.request}
      prepared: ${steps.prepare.outputs}
      reports: ["${steps.start.history}", "${steps.build.history}"]
      answers: ${steps.question.history}
      outgrown: ${steps.commit.outputs.outgrown:-}

  - id: plan
    label: Plan
    say: Writing a one-page plan.
    isolate: *worktree
    writes: false
    knowledge: ${inputs.request}
    instruction: |
      Read the code, and write a plan for this request that a person can judge in two minutes: at most 35 short lines of
      Markdown, and 2,000 characters in all. Say what users will see, each choice that you made and why, the files to change,
      the tests that will show it, and what is left out. Plan for this repository only.

      If the work has outgrown its size, `git diff ${worktree.base}` shows it. Say then what should stay, and what should go.
    inputs:
      request: ${inputs.request}
      the person's answers: ${steps.answered.outputs.talk:-none}
      known so far: ${steps.start.outputs.summary:-nothing}
      outgrown: ${steps.commit.outputs.outgrown:-no}
    artifact: ${steps.prepare.outputs.plan}
    check:
      run: [maestroctl, everyday, change, read-plan, --given, "-"]
      stdin: {path: "${steps.prepare.outputs.plan}", one_page: true}
    next: agree

  - id: agree
    type: gate
    label: Agree the plan
    prompt: Shall it be built by this plan? You may edit it first, in ${steps.prepare.outputs.plan}.
    shows:
      Why it has a plan: ${steps.commit.outputs.outgrown:-${steps.start.outputs.why:-You asked for one.}}
      The plan: ${steps.plan.outputs.text}
    options:
      - {id: approve, label: Build it, approves: "${steps.prepare.outputs.plan}", to: agreed}
      - {id: revise, label: Ask for changes, input: feedback, to: plan}
      - {id: reject, label: Reject, to: abort}

  - id: agreed
    type: script
    label: Read the plan as agreed
    run: [maestroctl, everyday, change, read-plan, --given, "-"]
    stdin: {path: "${steps.prepare.outputs.plan}", one_page: false}
    next: build

  - id: build
    label: Build
    say: Building the change.
    agent: implementer
    isolate: *worktree
    knowledge: ${inputs.request}
    max_visits: 4
    instruction: |
      Finish this change, by the plan if there is one. `git diff ${worktree.base}` shows the work so far. Settle each
      failure, finding and wish that is given here. Your report is about the whole change, and replaces the last one.
    inputs:
      request: ${inputs.request}
      the person's answers: ${steps.answered.outputs.talk:-none}
      plan: ${steps.agreed.outputs.quoted:-none}
      last report: ${steps.commit.outputs.report:-${steps.start.outputs.summary:-none}}
      review findings: ${steps.review.outputs.findings:-none}
      how to build: *how-to-build
      commands: ${steps.survey.outputs.commands}
      checks that fail already, which you need not mend: ${steps.survey.outputs.failing}
      tests before the change: ${steps.baseline.outputs.tests_summary:-no results}
    outputs: *report
    next: commit

  - id: commit
    <<: *commands
    label: Commit and measure
    run: [maestroctl, everyday, change, commit, --given, "-"]
    stdin:
      base: ${worktree.base}
      latest: ${steps.build.outputs:-${steps.start.outputs:-}}
      sized: {size: "${steps.start.outputs.size:-}", why: "${steps.start.outputs.why:-}"}
      rounds: ${steps.commit.history}
      plans: ${steps.agree.visits}
      offers: ["${steps.offer.visits}", "${steps.large.visits}"]
      to_test: ${steps.survey.outputs.to_test}
      passed_before: ${steps.baseline.outputs.tests_passed:-}
      unready: ${steps.unready.outputs.choice:-}
      choices: ["${steps.agree.history}", "${steps.approval.history}"]
    routes:
      - {when: "${steps.commit.outputs.moves_to} == large and ${steps.prepare.outputs.has_pipeline}", to: offer}
      - {when: "${steps.commit.outputs.moves_to} == large", to: large}
      - {when: "${steps.commit.outputs.moves_to} == medium", to: plan}
      - {when: "${steps.commit.outputs.proves} == bug", to: reproduce}
      - {when: "${steps.commit.outputs.proves} == feature", to: without}
      - to: checks
    on_fail: build

  - id: reproduce
    label: Show the bug on the old code
    <<: *on-the-old-code
    tests: {failed: "${steps.commit.outputs.test}", or_exit_code: true}

  - id: without  # a feature's test need not even load there
    label: Test without the change
    <<: *on-the-old-code

  - id: checks
    <<: *commands
    label: Checks
    run: [maestroctl, everyday, change, checks, --given, "-"]
    stdin:
      commands: ${steps.survey.outputs.commands}
      failing: ${steps.survey.outputs.failing}
    binds: tree
    routes:
      - {when: "${steps.commit.outputs.to_test}", to: test}
      - to: review
    on_fail: build

  - id: test
    <<: *commands
    label: Test
    run: [maestroctl, worktree, check, --commands, "${steps.commit.outputs.to_test}"]
    binds: tree
    tests:
      expect: no_worse
      passed: ${steps.commit.outputs.test:-}
      baseline: baseline
      excused: ${steps.commit.outputs.summaries}
      or_exit_code: true
    next: review
    on_fail: build

  - id: review
    label: Review
    say: Reviewing the change.
    agent: reviewer
    isolate: *worktree
    knowledge: ${inputs.request}
    brief: none
    max_visits: 3
    binds: tree
    writes: false
    instruction: |
      Review the commit at HEAD (`git show`). The checks and the tests have just been run on it, so do not run them again.

      Check that it does all that was asked and nothing else, that it is right for inputs that its test does not try, that
      no test was weakened, and that its message is true. If it has no new test, check the reason. Hold it to the plan and
      to what this project knows, where those are given. Block only for what must be mended before a merge.
    inputs:
      request: ${inputs.request}
      the person's answers: ${steps.answered.outputs.talk:-none}
      the person's wishes: ${steps.commit.outputs.wishes}
      plan: ${steps.agreed.outputs.quoted:-none}
      tests: ${steps.test.outputs.tests_summary:-not run}
      new test: ${steps.commit.outputs.about_tests:-${steps.without.outputs.found:-}}
      earlier findings: ${steps.review.outputs.findings:-none}
    outputs:
      findings:
        type: list
        description: >-
          at most five, each with a `file` and a `line` that the diff shows, a `severity` (`blocking` or `minor`), and as
          `text` the fault and its cure in a sentence or two; empty if there is none. For what the change lacks, such as a
          test or docs, add `"missing": true`, and give as `file` where it belongs
    check:
      run: [maestroctl, check-findings, --base, "${worktree.base}"]
      stdin: ${steps.review.outputs.findings}
    routes:
      - {when: "${steps.review.outputs.blocking} == true", to: build}
      - to: approval

  - id: approval
    type: gate
    label: Approve
    binds: tree
    prompt: Do you approve "${steps.commit.outputs.title}"?
    shows:
      Evidence:
        - ${steps.commit.outputs.about_tests:-}
        - ${steps.without.outputs.found:-}
        - ${steps.checks.outputs.found}
        - ${steps.prepare.outputs.left_out:-}
      Summary: ${steps.commit.outputs.summary}
      Size: ${steps.commit.outputs.size}
      Review findings: ${steps.review.outputs.findings}
    options:
      - {id: approve, label: Approve, description: The branch is then yours to merge., to: end}
      - {id: revise, label: Ask for changes, input: feedback, to: build}
      - {id: reject, label: Reject, description: The commit stays on its branch., to: abort}

finally:
  - id: release
    type: script
    label: Free the branch
    run: [maestroctl, everyday, change, release, --given, "-"]
    stdin: {worktree: "${steps.survey.worktree.path:-}", prepared: "${steps.prepare.outputs:-}"}
    on_fail: skip

policies:
  - {step: survey, requires: prepare}
  - {step: commit, requires: survey}
  - {step: review, requires: checks}
  - {step: approval, requires: review}

outputs:
  branch: ${steps.review.worktree.branch}
  commit: ${steps.review.worktree.commit}
  base: ${steps.prepare.outputs.base}
  repo: ${steps.prepare.outputs.repo}
  title: ${steps.commit.outputs.title:-}
  summary: ${steps.commit.outputs.summary:-}
  issue: ${steps.prepare.outputs.issue}
  next_run: ${steps.hand-over.outputs.slug:-${steps.as-backlog.outputs.slug:-}}
  next: ${steps.hand-over.outputs.next:-${steps.as-backlog.outputs.next:-${steps.prepare.outputs.next}}}
