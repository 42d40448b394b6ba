name: staged-finish
title: Finish a staged plan
description: A part of `staged`. The lead's check against the spec, and on risk a review of the whole branch.

inputs:
  brief: {required: true}

defaults: {brief: none}

nodes:
  - id: check
    label: The lead's check
    execution: lead
    skill: staged-finish
    binds: tree
    writes: false
    instruction: |
      Every Run is through its gate. Read the spec again, and check each of its criteria against the code and the tests as
      they are now, not against the plan. Change nothing.

      ${inputs.brief}
    outputs:
      criteria: {type: object, description: 'every one, as `{"AC-01": {"met": true, "evidence": "the test or code"}}`'}
      risks: {type: list, description: "those of security, data_loss, migration and public_api that the branch touches"}
    check:
      run: [maestroctl, staged, reply, finish, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.check.outputs}
    routes:
      - {when: "${steps.check.outputs.way} == review", to: review}
      - to: conclude

  - id: review
    agent: reviewer
    binds: tree
    writes: false
    model: ${config.staged.routes.reviewer.model:-}
    effort: ${config.staged.routes.reviewer.effort:-}
    say: Reviewing the whole branch.
    instruction: |
      Each task and each Run has been reviewed. Review the whole branch against the spec, above all for the risks that are
      named here, and for what only shows across Runs. Change no file.

      ${steps.check.outputs.brief}

      ${inputs.brief}
    outputs:
      tree: {type: string, description: the tree's full hash}
      verdict: {type: string, enum: [PASS, CHANGES_REQUESTED, ESCALATE], description: ESCALATE if the spec itself is wrong}
      summary: string
      findings:
        type: list
        description: >
          each with `id`, `severity` (critical, major or minor), `category`, `location`, `summary`, `evidence` and
          `required_change`. Critical and major ones block; at most five may
    check:
      run: [maestroctl, staged, reply, review, --slug, "${inputs.slug}", --outputs, "-"]
      stdin: ${steps.review.outputs}
    next: conclude

  - id: conclude
    type: script
    run: [maestroctl, staged, conclude, --slug, "${inputs.slug}"]
    binds: tree

policies:
  - {step: conclude, requires: check}
