inputs:
  objective: {required: true, description: what the squad is to achieve}
  approval: {type: boolean, default: *approval}

defaults: {brief: none, max_visits: *laps}

nodes:
  - id: discovery
    type: parallel
    label: Discovery
    for_each: *discoverers
    max_parallel: *discoverers-at-once
    steps:
      - id: study
        label: Study the objective
        say: ${item.id} is studying the objective.
        agent: ${item.role}
        writes: false
        knowledge: &knowledge ${inputs.objective}
        instruction: |
          A squad is about to plan and build this objective:
          <objective>
          ${inputs.objective}
          </objective>

          Study it, and the code that it will touch, from the side of your role. Other specialists cover theirs. Change
          no file: your `findings` become your part of the discovery report, from which the plan is made. If the
          objective has little in it for your role, say so in a line.
        inputs: &member
          the project: *project
          your focus: ${item.focus:-all that your role covers}
        outputs:
          findings: {type: string, description: "your whole report, in Markdown: what you found and where, what you recommend, risks, and open questions"}
    next: discovered

  - id: discovered
    type: script
    label: Write the discovery report
    run: [maestroctl, squad-step, discovered, --slug, "${inputs.slug}"]
    artifact: ${run.dir}/discovery-report.md
    next: plan

  - id: plan
    label: Synthesis
    say: Making the plan.
    agent: squad-orchestrator
    writes: false
    knowledge: *knowledge
    instruction: |
      Plan how the squad reaches this objective:
      <objective>
      ${inputs.objective}
      </objective>

      Read the discovery report, and settle what its authors disagree on. Then split the work into as few
      milestones as will do, each one sitting's work for one builder, tests included. Change no file.

      Start from the team's usual tasks, if it has any, and keep their order. Drop or split them as the objective needs.
      Builders share one working tree and cannot talk to each other. So spell out any interface between two milestones in
      both, and if two touch the same file, make one depend on the other. A builder can change only its milestone's
      `files`, so name the tests too, and whatever the change drags along, such as lock files.

      A milestone looks like this:

      {"id": "cart-api", "owner": "the id of a builder", "what": "What to build, and how to tell that it is done.",
       "files": ["src/cart/", "tests/test_cart.py"], "depends_on": ["the id of another milestone"]}
    inputs:
      the project: *project
      the discovery report: ${run.dir}/discovery-report.md
      the builders: *builders
      the usual tasks: *tasks
      the commands that will judge the work: *command-lines
      your last plan, to revise: ${steps.plan.outputs.milestones:-none}
    outputs:  # the check adds `work` and `outline`
      approach: {type: string, description: "in Markdown: the design, what you decided and why, and what you assumed"}
      milestones: {type: list, description: the whole plan}
    check:
      run: [maestroctl, squad-step, plan, --slug, "${inputs.slug}"]
    routes:
      - {when: "${inputs.approval} == false", to: baseline}
      - {to: approval}

  - id: approval
    type: gate
    label: Approve the plan
    prompt: |
      Shall the squad build this? The whole plan is in ${run.dir}/synthesis-report.md

      ${steps.plan.outputs.outline}
    auto: {option: approve}
    options:
      - {id: approve, label: Approve, to: baseline, approves: "${run.dir}/synthesis-report.md"}
      - {id: adjust, label: Ask for changes, to: plan, input: changes}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

  - id: baseline
    type: parallel
    label: The commands, before anything changes
    for_each: *commands
    max_parallel: 1
    steps:
      - &run-command
        id: run
        type: script
        run: sh -c "$SQUAD_COMMAND" >&2
        env: {SQUAD_COMMAND: "${item.command}"}
        timeout: *timeout
        tests: {expect: any, or_exit_code: true}
        on_fail: end  # the next command runs anyway
    next: build

  - id: build
    type: parallel
    label: Build
    for_each: ${steps.plan.outputs.work}
    max_parallel: *builders-at-once
    steps:
      - id: implement
        label: Build a milestone
        say: ${item.owner} is building ${item.id}.
        agent: ${item.role}
        writes: ["${item.files}"]
        knowledge: *knowledge
        instruction: |
          A squad is building this objective:
          <objective>
          ${inputs.objective}
          </objective>

          Your part is the milestone `${item.id}`:
          <milestone>
          ${item.what}
          </milestone>

          Read the plan first. Any milestones that yours depends on are already in the working tree, and their builders'
          notes are in the build report. Others may be at work in that tree now, so keep to your files, and never commit,
          stash, reset or switch branches. Write tests for what you build, and run those that bear on it. If a test
          must be removed or renamed, give its name and the reason in your summary. Some new test must fail on the old
          code. If none could, as for a refactoring, add `untestable` to your reply, with the reason.
        inputs:
          <<: *member
          your files: ${item.files}
          it depends on: ${item.depends_on}
          the plan: ${run.dir}/synthesis-report.md
          the discovery report: ${run.dir}/discovery-report.md
          the build report, once a milestone is done: ${run.dir}/build-report.md
          the commands that will judge the work: *command-lines
        outputs: &change
          summary: {type: string, description: "what you changed, how you tested it, and anything that is left"}
          files: {type: list, description: the paths that you changed}
        next: built
      - id: built
        type: script
        label: Add it to the build report
        run: [maestroctl, squad-step, built, --slug, "${inputs.slug}"]
        exclusive: squad-${inputs.slug}  # or an older report could replace a newer one
        binds: {anew: true}  # a script that is not bound would excuse whatever the builders beside it change
    next: testing

  - id: testing  # before the commands and the review, since it may add tests
    type: parallel
    label: Quality gate, the testers
    for_each: *testers
    max_parallel: 1
    steps:
      - &judge
        id: judge
        label: Judge the work
        say: ${item.id} is judging the work.
        agent: ${item.role}
        knowledge: *knowledge
        instruction: |
          A squad has built this objective:
          <objective>
          ${inputs.objective}
          </objective>

          Judge the work, as your role does, against the objective and the plan. It is not committed: `git status` and
          `git diff HEAD` show it, and the build report says who changed what. Mend nothing: each defect that you list goes
          back to its builder. So does a command of the project's that fails, so neither mend that nor list it.
          List a defect of the last round again only if it is still there.
        inputs:
          <<: &judged
            <<: *member
            the plan: ${run.dir}/synthesis-report.md
            the build report: ${run.dir}/build-report.md
          the defects of the last round: ${steps.fixed.outputs.earlier:-none}
          the commands that run after you: *command-lines
        outputs:
          report: {type: string, description: "in Markdown: what you checked, what you could not, and lesser remarks"}
          defects: {type: list, description: "one text for each fault that must be mended, with its place and how to see it; [] passes the work"}
    next: notes

  - id: notes
    type: script
    label: Gather what the builders have said
    run: [maestroctl, squad-step, notes, --slug, "${inputs.slug}"]
    binds: {anew: true}  # from here on the code may not change
    outputs: {summaries: string}
    next: commands

  - id: commands
    type: parallel
    label: Quality gate, the commands
    for_each: *commands
    max_parallel: 1
    steps:
      - <<: *run-command
        binds: tree
        tests: {baseline: baseline, excused: "${steps.notes.outputs.summaries:-}", or_exit_code: true}
    next: tested

  - id: tested
    type: script
    label: Sum up the commands
    run: [maestroctl, squad-step, tested, --slug, "${inputs.slug}"]
    outputs: {results: string, earlier: string}
    next: quality

  - id: quality
    type: parallel
    label: Quality gate, the review
    for_each: *reviewers
    max_parallel: 1
    steps:
      - <<: *judge
        binds: tree
        writes: false
        inputs:
          <<: *judged
          the defects of the last round: ${steps.tested.outputs.earlier}
          how the commands have just ended: ${steps.tested.outputs.results}
    next: verdict

  - id: verdict
    type: script
    label: Write the quality gate report
    run: [maestroctl, squad-step, verdict, --slug, "${inputs.slug}"]
    timeout: 86400  # it may run the tests on the old code, each command within its own
    outputs: {passed: boolean, doubtful: boolean, failures: string, outline: string}
    routes:
      - {when: "${steps.verdict.outputs.passed} == true", to: finish}
      - {when: "${steps.verdict.outputs.doubtful} == true", to: stuck}
      - {to: *on-failure}

  - id: triage
    label: Give each failure to a builder
    say: Sending the failures back to their builders.
    agent: squad-orchestrator
    writes: false
    max_visits: *retries  # maestro: ignore[unreachable-cap]
    on_exhausted: stuck
    instruction: |
      A squad has built this objective, and the work has failed the quality gate:
      <objective>
      ${inputs.objective}
      </objective>

      Find the cause of each failure below, and give it to the builder whose work holds that cause. That need not be
      where it shows. Change no file. A builder gets the failures that you give it, in full, with your instructions. If a
      failure has come back, the quality gate report shows what was tried. A fix looks like this:

      {"failures": ["F1"], "owner": "the id of a builder", "instructions": "The cause, its place, and what to change.",
       "files": ["any that it must change beyond those of its own milestones"]}

      ${steps.verdict.outputs.failures}
    inputs:
      the builders: *builders
      the plan: ${run.dir}/synthesis-report.md
      who changed what: ${run.dir}/build-report.md
      the quality gate report: ${run.dir}/quality-gate-report.md
      a person's advice: &advice ${steps.stuck.outputs.advice:-none}
    outputs:  # the check adds `work` and `blocked`
      fixes: {type: list, description: "together they cover every failure, unless there is a blocker"}
      blocker: {type: string, description: "empty, unless no builder can mend a failure, as with a missing tool; then what a person must do"}
    check:
      run: [maestroctl, squad-step, triage, --slug, "${inputs.slug}"]
    routes:
      - {when: "${steps.triage.outputs.blocked} == true", to: stuck}
      - {to: fix}

  - id: fix
    type: parallel
    label: Fixes
    for_each: ${steps.triage.outputs.work}
    max_parallel: 1  # no plan keeps two fixes out of the same file
    steps:
      - id: mend
        label: Mend what failed
        say: ${item.id} is mending what failed.
        agent: ${item.role}
        writes: ["${item.files}"]
        knowledge: *knowledge
        instruction: |
          A squad has built this objective, and your part of it has failed the quality gate:
          <objective>
          ${inputs.objective}
          </objective>

          Mend each failure below at its cause, and see for yourself that it is gone. Never weaken or remove a test or a
          check to get past it. Do not commit.

          ${item.orders}
        inputs:
          <<: *member
          the plan: ${run.dir}/synthesis-report.md
          who changed what: ${run.dir}/build-report.md
          a person's advice: *advice
        outputs: *change
    next: fixed

  - id: fixed
    type: script
    label: Add the fixes to the reports
    run: [maestroctl, squad-step, fixed, --slug, "${inputs.slug}"]
    next: testing

  - id: stuck  # not bound, so that a person can mend the work while it waits. After `accept`, `finish` sees any edit
    type: gate
    label: The quality gate fails
    prompt: |
      The work has not passed the quality gate. What now? The details are in ${run.dir}/quality-gate-report.md

      ${steps.verdict.outputs.outline}
      ${steps.triage.outputs.blocker:-}
    options:
      - {id: retry, label: Send it back to the builders, to: triage}
      - {id: guide, label: Send it back with your advice, to: triage, input: advice}
      - {id: recheck, label: Run the gate again, description: For when you have mended it yourself., to: testing}
      - {id: accept, label: Accept the work as it is, description: The report keeps the failures., to: finish}
      - {id: stop, label: Give up, description: Ends the run. The work stays in the working tree., to: abort}

  - id: finish
    type: script
    label: Close the reports
    run: [maestroctl, squad-step, finish, --slug, "${inputs.slug}"]
    binds: tree
    outputs: {outcome: string, tests: string}

policies:  # so that nobody is offered to skip them
  - {step: build, requires: plan}
  - {step: verdict, requires: [commands, tested]}
  - {step: finish, requires: verdict}

outputs:
  quality_gate: ${steps.finish.outputs.outcome:-}
  tests: ${steps.finish.outputs.tests:-}
  reports: ${run.dir}/
