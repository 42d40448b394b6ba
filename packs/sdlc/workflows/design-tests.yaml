name: design-tests
title: Write the contract and the test cases
description: Write openapi.yaml, if the HLD lists HTTP operations, and test cases that cover every criterion.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: survey
    type: script
    label: Check the design
    run: [maestroctl, sdlc, survey, --feature, "${inputs.feature}", --for, tests]
    outputs: {documents: string, repositories: string, api: boolean}
    routes:
      - {when: "${steps.survey.outputs.api}", to: contract}
      - to: cases

  - id: contract
    label: Write the contract
    say: Writing the API contract.
    agent: planner
    skill: sdlc-contract
    brief: none
    writes: false
    instruction: |
      Write the contract, in OpenAPI 3.1, for each HTTP operation under the HLD's `API`, and for no other. Both sides will
      be built from it. Take names, types and errors from the LLDs, and conventions from the existing API. Give each
      operation its parameters, body, security and every response, with an example. Keep each `$ref` inside the file.

      Where the documents disagree, follow the HLD, and say so in that operation's `description`. If the contract exists,
      change only what the documents or a finding call for. Change no other file.
    inputs: &design
      documents: ${steps.survey.outputs.documents}
      the design review, if there has been one: .maestro/runs/${inputs.feature}/reviews/architecture.md
      repositories: ${steps.survey.outputs.repositories}
    artifact: .maestro/runs/${inputs.feature}/openapi.yaml
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, contract]}
    next: cases

  - id: cases
    label: Write the test cases
    say: Writing the test cases.
    agent: analyst
    skill: sdlc-test-cases
    brief: none
    writes: false
    instruction: |
      Write the test cases by which the feature will be accepted. Cover every criterion of the PRD, with its failures and
      limits. Each case becomes an automated test in one repository, run without the others, so give it real values and one
      outcome that a wrong build would miss. If cases exist, change only what the documents or a finding call for, and keep
      their ids. Change no other file.

      ```markdown
      ## TC-01: An empty cart cannot be saved
      - Covers: AC-02, AC-03
      - Repository: NAME
      - Steps: Sign in with an empty cart, and send POST /carts.
      - Expect: 422 with the code `empty_cart`. Nothing is stored.
      ```
    inputs:
      <<: *design
      contract, if there is one: .maestro/runs/${inputs.feature}/openapi.yaml
      lessons: ${memory.knowledge.qa:-none yet}
    artifact: .maestro/runs/${inputs.feature}/test-cases.md
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, test-cases]}

policies:
  - {step: cases, requires: survey}

outputs:
  test_cases: .maestro/runs/${inputs.feature}/test-cases.md
