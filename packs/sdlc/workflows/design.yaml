name: design
title: Design a feature
description: >
  From a requirement to an approved design: the PRD, the HLD, an LLD for each repository, the contract, the test cases and
  a review. A feature that already has a PRD and an HLD keeps them, behind one approval.
upgrade: restart

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/
  requirement:
    default: ""
    description: what is wanted, in your own words; or drop documents in the feature's requirement/ folder

nodes:
  # Every way back to the PRD leads through `existing`, and to the HLD through `premise`. So it ends the baseline's
  # approval too, although the stages themselves never ran.
  - id: existing
    type: script
    label: Look for a design
    run: &look [maestroctl, sdlc, baseline, --feature, "${inputs.feature}", --request, "${inputs.requirement:-}"]
    outputs: {kept: boolean}
    routes:
      - {when: "${steps.existing.outputs.kept} and ${steps.existing.visits} == 1", to: premise}
      - to: prd

  - id: prd
    type: subworkflow
    label: PRD
    workflow: design-prd.yaml
    inputs: {feature: "${inputs.feature}", requirement: "${inputs.requirement}"}
    next: maps

  - {id: maps, type: subworkflow, label: Maps, workflow: maps.yaml, next: premise}

  - id: premise
    type: script
    label: Check the documents so far
    run: *look
    outputs: {faults: string}
    routes:
      - {when: "${steps.prd.visits} > 0 or ${steps.baseline.visits} > 0", to: hld}
      - {when: "${steps.premise.outputs.faults}", to: conform}
      - to: baseline

  - id: conform
    label: Fit the kept documents
    say: Adding what the later stages need to the existing PRD and HLD.
    agent: analyst
    brief: none
    writes: false
    instruction: |
      This feature's PRD and HLD were written earlier, and are kept. Later stages cannot read them yet:
      ${steps.premise.outputs.faults}

      Mend only that, from what the documents already say. Add no scope, drop nothing, and keep their wording.
    artifact: &kept
      - .maestro/runs/${inputs.feature}/requirement/prd.md
      - .maestro/runs/${inputs.feature}/hld.md
    outputs:
      summary: {type: string, description: "what you changed, in a sentence or two"}
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, baseline]}
    next: baseline

  - id: baseline
    type: gate
    label: Approve the baseline
    prompt: |
      .maestro/runs/${inputs.feature}/ already holds requirement/prd.md and hld.md. Do you approve them as the baseline?
      ${steps.conform.outputs.summary:-They are as they were.} Any LLD there is a draft until it is approved.
    options:
      - {id: approve, label: Approve both, to: lld, approves: *kept}
      - {id: revise, label: Go over them again, input: feedback, to: existing}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

  - id: hld
    type: subworkflow
    label: HLD
    workflow: design-hld.yaml
    inputs: &feature {feature: "${inputs.feature}"}
    routes:
      - {when: "${steps.hld.outputs.choice} == revise-prd", to: existing}
      - to: lld

  - id: lld
    type: subworkflow
    label: LLDs
    workflow: design-lld.yaml
    inputs: *feature
    routes:
      - {when: "${steps.lld.outputs.choice} == revise-hld", to: premise}
      - to: tests

  - {id: tests, type: subworkflow, label: Contract and test cases, workflow: design-tests.yaml, inputs: *feature, next: review}

  - id: review
    type: subworkflow
    label: Design review
    workflow: design-review.yaml
    inputs: *feature
    routes:  # a finding against what a person has approved is theirs to rule on
      - {when: "${steps.review.outputs.mendable} and ${steps.review.visits} < 3", to: tests}
      - to: audit

  - id: audit
    type: script
    label: Check the whole design
    run: &audit [maestroctl, sdlc, audit, --feature, "${inputs.feature}"]
    outputs: &audited
      redo: {type: string, enum: [nothing, prd, hld, lld, tests]}
      faults: string
      documents: list
      summary: string
    routes:
      - {when: "${steps.audit.outputs.redo} == prd", to: existing}
      - {when: "${steps.audit.outputs.redo} == hld", to: premise}
      - {when: "${steps.audit.outputs.redo} == lld", to: lld}
      - {when: "${steps.audit.outputs.redo} == tests", to: tests}
      - to: approval

  - id: approval
    type: gate
    label: Approve the design
    prompt: |
      Do you approve the design of ${inputs.feature}? Building starts from it.
      ${steps.audit.outputs.summary}
    options:
      - {id: approve, label: Approve, to: seal, approves: "${steps.audit.outputs.documents}"}
      - {id: revise-prd, label: Change the PRD, input: feedback, to: existing}
      - {id: revise-hld, label: Change the HLD, input: feedback, to: premise}
      - {id: revise-lld, label: Change an LLD, description: "Name the repositories, or all are reopened.", input: feedback, to: reopen}
      - {id: revise-tests, label: Change the contract or the test cases, input: feedback, to: tests}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

  - id: reopen
    type: script
    label: Reopen the LLDs
    run: [maestroctl, sdlc, lld-reopen, --feature, "${inputs.feature}", --request, "${steps.approval.outputs.feedback:-}"]
    next: lld

  - id: seal  # the documents may have been edited while the person read them
    type: script
    label: Check what was approved
    run: *audit
    outputs: *audited
    routes:
      - {when: "${steps.seal.outputs.redo} == nothing", to: end}
      - to: audit

policies:
  - {step: approval, requires: [review, audit]}
  - {step: seal, requires: approval.approve}

outputs:
  documents: ${steps.audit.outputs.documents}
