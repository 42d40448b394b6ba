name: staged-task
title: Build one task of a staged plan
description: A part of `staged`. It ends with a commit, or with a halt that `staged` takes to the lead.

inputs:
  title: {required: true}
  brief: {required: true}
  to_fix: {default: "", description: findings that an earlier start of this task froze}
  targets: {type: list, default: [.], description: the files and folders that it may change}

defaults: {brief: none}

x-coordinator: &coordinator
  agent: coordinator
  writes: false
  model: ${config.staged.routes.coordinator.model:-}
  effort: ${config.staged.routes.coordinator.effort:-}

nodes:
  - id: prepare
    <<: *coordinator
    say: Resolving the commands of ${inputs.title}.
    instruction: |
      Turn each item of this task's verification plan into one exact shell command, in order, and add `"commands": [...]`
      to your reply. Each runs from the root, with no input, and must exit with 0 only if its item holds. Use the project's
      own tools; the tests may not be written yet. Run nothing that changes a file.

      Copy an item that is a command already, to the letter. Any other command waits for a person to allow it.

      Reply PLAN_GAP only if the plan leaves more than one plausible design, or is at odds with the code, and add `reason` and
      `evidence`. An exact command or an obvious rename is no gap.

      ${inputs.brief}
    outputs:
      status: {type: string, enum: [READY, PLAN_GAP]}
    check:
      run: [maestroctl, staged, reply, prepare, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.prepare.outputs}
    routes:
      - {when: "${steps.prepare.outputs.way} == ask", to: allow}
      - {when: "${steps.prepare.outputs.way} == on", to: baseline}
      - to: end

  - id: allow
    type: gate
    label: Allow the commands
    prompt: |
      To verify ${inputs.title}, the coordinator has written commands that are not in the plan that you approved. They would
      run with your rights, outside any worker's sandbox.

      ${steps.prepare.outputs.unapproved}
    options:
      - {id: allow, label: Allow them, to: baseline}
      - {id: revise, label: Ask for others, input: feedback, to: prepare}
      - {id: later, label: Decide later, pause: true}
      - {id: stop, label: Stop, description: Commits and changes stay as they are., to: abort}

  - id: baseline
    type: script
    label: Run the commands before anything changes
    run: [maestroctl, staged, baseline, --slug, "${inputs.slug}", --timeout, "${config.staged.timeout_s:-900}"]
    timeout: 86400  # each command has its own
    next: implement

  - id: implement
    agent: implementer
    writes: ["${inputs.targets}"]
    model: ${config.staged.routes.implementer.model:-}
    effort: ${config.staged.routes.implementer.effort:-}
    say: Building ${inputs.title}.
    instruction: |
      Do this task as it is planned. Change only its target files, and never commit, stash or reset. If they already hold
      uncommitted work on it, go on from there. If there are findings to fix, fix those and nothing else.
      Some test that you write must fail on the old code. If none could, as for a refactoring, add `untestable` with the reason.

      If more than one plausible design is left, or the task needs another file, do not choose: stop, reply PLAN_GAP, and add
      `reason` and `evidence`. An exact command or an obvious rename is no gap.

      ${inputs.brief}
    inputs:
      commands that must pass: ${steps.prepare.outputs.commands}
      findings to fix: ${steps.rule.outputs.to_fix:-${inputs.to_fix:-none}}
      an earlier worker that did not reply: ${steps.evidence.outputs.found:-none}
    outputs:
      status: {type: string, enum: [DONE, PLAN_GAP]}
      summary: {type: string, description: "what you changed, and the evidence that the task expects"}
    check:
      run: [maestroctl, staged, reply, implement, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.implement.outputs}
    retries: 0
    on_fail: evidence
    max_visits: 5
    on_exhausted: stuck
    routes:
      - {when: "${steps.implement.outputs.status} == PLAN_GAP", to: end}
      - to: verify

  - id: evidence
    type: script
    label: See what the worker has left
    run: [maestroctl, staged, evidence, --slug, "${inputs.slug}"]
    outputs: {found: string}
    next: implement

  - id: verify  # not bound, since it lets a formatter change the code. `commit` takes only the tree that it passed
    type: script
    run: [maestroctl, staged, verify, --slug, "${inputs.slug}", --timeout, "${config.staged.timeout_s:-900}"]
    timeout: 86400  # each command has its own
    outputs: {way: string, brief: string}
    on_fail: implement
    routes:
      - {when: "${steps.verify.outputs.way} == halt", to: end}
      - to: review

  - id: review
    agent: reviewer
    writes: false
    model: ${config.staged.routes.reviewer.model:-}
    effort: ${config.staged.routes.reviewer.effort:-}
    say: Reviewing ${inputs.title}.
    instruction: |
      Review the change against its task, and whether the commands that passed really test it. Change no file.

      ${steps.verify.outputs.brief}

      ${inputs.brief}
    inputs:
      the implementer's claim: ${steps.implement.outputs.summary}
    outputs:
      tree: {type: string, description: the tree's full hash}
      verdict: {type: string, enum: [PASS, CHANGES_REQUESTED, ESCALATE], description: ESCALATE if the plan itself is wrong}
      summary: string
      findings:
        type: list
        description: >
          each with `id`, `severity` (critical, major or minor), `category` (such as correctness, tests, security or
          data_loss), `location`, `summary`, `evidence` and `required_change`. Critical and major ones block; at most five
          may. Round 1 must have all that you will ever ask for
    check:
      run: [maestroctl, staged, reply, review, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.review.outputs}
    routes:
      - {when: "${steps.review.outputs.way} == halt", to: end}
      - {when: "${steps.review.outputs.way} == rule", to: rule}
      - to: commit

  - id: rule
    <<: *coordinator
    say: Ruling on the findings.
    instruction: |
      Rule on each finding, after looking at the code. Change no file.

      - ACCEPT: it is real and within this task. It will be fixed.
      - DEFER: it is real, but belongs to other work. Not for a critical one.
      - REJECT: it is mistaken.
      - ESCALATE: its cure needs a design decision. The work stops.

      ${steps.review.outputs.listed}

      The change is in ${run.dir}/candidate.diff.

      ${inputs.brief}
    outputs:
      rulings: {type: object, description: 'by finding, as `{"F1": {"ruling": "ACCEPT", "reason": "..."}}`'}
    check:
      run: [maestroctl, staged, reply, rule, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.rule.outputs}
    routes:
      - {when: "${steps.rule.outputs.way} == halt", to: end}
      - {when: "${steps.rule.outputs.way} == fix", to: implement}
      - to: commit

  - id: commit
    type: script
    run: [maestroctl, staged, commit, --slug, "${inputs.slug}", --timeout, "${config.staged.timeout_s:-900}"]
    timeout: 86400
    routes:
      - {when: "${steps.commit.outputs.way} == void", to: void}
      - to: end

  - id: void
    type: gate
    label: The tree has changed
    prompt: |
      ${inputs.title} is not committed. Its verification and its review no longer count.
      ${steps.commit.outputs.changed:-}
    options:
      - {id: again, label: Verify and review what is there now, to: verify}
      - {id: later, label: Decide later, pause: true}
      - {id: stop, label: Stop, description: Commits and changes stay as they are., to: abort}

  - id: stuck
    type: script
    run: [maestroctl, staged, record, stuck, --slug, "${inputs.slug}", --text,
          "Five implementers have not got it through. The logs are in .maestro/local/logs/${inputs.slug}/staged/."]

policies:
  - {step: review, requires: verify}
  - {step: commit, requires: [verify, review]}
