name: staged-run
title: Integrate one Run of a staged plan
description: A part of `staged`. The Run's verification, a fresh review, and the lead's gate.

inputs:
  title: {required: true}
  brief: {required: true}

defaults: {brief: none}

nodes:
  - id: prepare
    agent: coordinator
    writes: false
    model: ${config.staged.routes.coordinator.model:-}
    effort: ${config.staged.routes.coordinator.effort:-}
    say: Resolving the commands of ${inputs.title}.
    instruction: |
      This Run's tasks are committed. Turn each item of its integration verification plan into one exact shell command, in
      order, and add `"commands": [...]` to your reply. Each runs from the root, with no input, changes no file that git
      would see, and must exit with 0 only if its item holds.

      Copy an item that is a command already, to the letter. Any other command waits for a person to allow it.

      Reply PLAN_GAP only if an item cannot be made into a command, and add `reason` and `evidence`.

      ${inputs.brief}
    outputs:
      status: {type: string, enum: [READY, PLAN_GAP]}
    check:
      run: [maestroctl, staged, reply, prepare, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.prepare.outputs}
    routes:
      - {when: "${steps.prepare.outputs.way} == ask", to: allow}
      - {when: "${steps.prepare.outputs.way} == on", to: verify}
      - to: end

  - id: allow
    type: gate
    label: Allow the commands
    prompt: |
      To verify ${inputs.title}, the coordinator has written commands that are not in the plan that you approved. They would
      run with your rights, outside any worker's sandbox.

      ${steps.prepare.outputs.unapproved}
    options:
      - {id: allow, label: Allow them, to: verify}
      - {id: revise, label: Ask for others, input: feedback, to: prepare}
      - {id: later, label: Decide later, pause: true}
      - {id: stop, label: Stop, description: Commits and changes stay as they are., to: abort}

  - id: verify
    type: script
    run: [maestroctl, staged, verify, --slug, "${inputs.slug}", --timeout, "${config.staged.timeout_s:-900}"]
    timeout: 86400  # each command has its own
    binds: tree
    tests: pass
    outputs: {way: string, brief: string, doubts: string}
    on_fail: gate
    routes:
      - {when: "${steps.verify.outputs.way} == halt", to: end}
      - to: review

  - id: review
    agent: reviewer
    binds: tree
    writes: false
    model: ${config.staged.routes.reviewer.model:-}
    effort: ${config.staged.routes.reviewer.effort:-}
    say: Reviewing ${inputs.title} as a whole.
    instruction: |
      Each task of this Run has been reviewed alone. Review how they fit: whether together they meet the Run's goal and
      criteria, keep its invariants, and agree at their seams. Change no file.

      ${steps.verify.outputs.brief}

      ${inputs.brief}
    outputs:
      tree: {type: string, description: the tree's full hash}
      verdict: {type: string, enum: [PASS, CHANGES_REQUESTED, ESCALATE], description: ESCALATE if the plan itself is wrong}
      summary: string
      findings:
        type: list
        description: >
          each with `id`, `severity` (critical, major or minor), `category`, `location`, `summary`, `evidence` and
          `required_change`. Critical and major ones block; at most five may
    check:
      run: [maestroctl, staged, reply, review, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.review.outputs}
    routes:
      - {when: "${steps.review.outputs.way} == halt", to: end}
      - {when: "${steps.verify.outputs.doubts}", to: weigh}
      - to: gate

  - id: weigh
    type: gate
    label: The tests were changed
    binds: tree
    prompt: ${inputs.title} passes its verification, but it has changed what that tests. Is this as it should be?
    shows:
      Changes to the tests: ${steps.verify.outputs.doubts}
      Open findings: ${steps.review.outputs.unfixed}
    options:
      - {id: accept, label: Accept these changes, to: gate}
      - {id: mend, label: Have them mended, description: The lead plans tasks for that., input: feedback, to: objected}
      - {id: later, label: Decide later, pause: true}
      - {id: stop, label: Stop, description: Commits and changes stay as they are., to: abort}

  - id: objected
    type: script
    run: [maestroctl, staged, record, stuck, --slug, "${inputs.slug}",
          "--text=The person wants its changes to the tests mended: ${steps.weigh.outputs.feedback}\n${steps.verify.outputs.doubts}"]
    next: end

  - id: gate
    label: The lead's gate
    execution: lead
    skill: staged-gate
    binds: tree
    writes: false
    instruction: |
      Judge whether the plan still holds after this Run, and answer its gate questions. Change nothing.

      - CONTINUE: go on. It needs a verification and a review that have passed.
      - REMEDIATE: the Run needs further tasks.
      - REPLAN: the plan is wrong from here on.
      - USER_DECISION: the person must choose something.

      ${inputs.brief}
    inputs:
      verification: ${steps.verify.status}. ${steps.verify.outputs.tests_summary:-}
      review: ${steps.review.outputs.verdict:-none}. ${steps.review.outputs.summary:-}
      its findings: ${steps.review.outputs.listed:-none}
    outputs:
      decision: {type: string, enum: [CONTINUE, REMEDIATE, REPLAN, USER_DECISION]}
      reason: {type: string, description: "why; for the person, unless you continue"}
      answers: {type: list, description: "a text for each gate question, in order"}
    check:
      run: [maestroctl, staged, reply, gate, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.gate.outputs}

policies:
  - {step: review, requires: verify}
