name: amend
title: Amend the criteria
description: >
  A part of `delivery` and `qa`. A change that is asked for after the design goes into the criteria and the test cases
  before it goes into the code. The approved documents stay as they are, and amendments.md overrules them.

inputs:
  feature: {required: true}
  request: {required: true, description: what a person has asked for}

nodes:
  - id: write
    label: Amend the criteria
    say: Amending the criteria and the test cases.
    agent: analyst
    skill: sdlc-test-cases
    brief: none
    writes: false
    instruction: |
      The feature is built, and a person now asks for this:

      ${inputs.request}

      Write what that changes in the acceptance criteria and the test cases, and nothing else. Give each one that changes
      in full, under its old id, and each new one under a new id. A criterion that the request contradicts must be
      rewritten or withdrawn, and so must every test case that covers it. If the file exists, add to it. If the request
      changes no behaviour, say so in a line. Leave the PRD and the test cases' own file as they were approved.

      ```markdown
      ## Acceptance criteria
      - AC-02: An empty cart can be saved, and totals 0.

      ## Withdrawn
      - TC-04: It expected the error that is now gone.

      ## TC-01: An empty cart is saved
      - Covers: AC-02
      - Repository: NAME
      - Steps: Sign in with an empty cart, and send POST /carts.
      - Expect: 201, with a total of 0.
      ```
    inputs:
      PRD: .maestro/runs/${inputs.feature}/requirement/prd.md
      test cases: .maestro/runs/${inputs.feature}/test-cases.md
    artifact: .maestro/runs/${inputs.feature}/amendments.md
    fresh: false
    check:
      run: [maestroctl, sdlc, amended, --feature, "${inputs.feature}", --request, "${inputs.request}"]

outputs:
  done: true
