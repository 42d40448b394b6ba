name: design-review
title: Review the design
description: Have a feature's whole design reviewed against the code, the knowledge graph and earlier lessons.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: survey
    type: script
    label: Check the design
    run: [maestroctl, sdlc, survey, --feature, "${inputs.feature}", --for, review]
    outputs: {documents: string, repositories: string, story: string}
    next: review

  - id: review
    label: Review the design
    say: Reviewing the design.
    agent: analyst
    skill: sdlc-design-review
    knowledge: ${steps.survey.outputs.story}
    brief: none
    writes: false
    instruction: |
      Review this design, which others wrote, before anything is built. Check its claims against the code. Look for a
      criterion that it would not meet, documents that disagree, a public interface that the HLD's `API` leaves out, a
      broken rule of the project, a risk to security, data or existing users, and test cases that a wrong build would
      pass. Change no file but the review.

      Write `## Summary`, and `## Findings` with `None.` or each finding in this form:

      ```markdown
      ### F-01: Two saves at once lose one
      - Severity: blocking
      - Document: hld.md
      - Problem: What goes wrong, with the evidence.
      - Cure: The smallest change that mends it.
      ```

      Severity is `blocking` only if building this would give a wrong or unsafe result, else `advisory`. Document is the one
      file to change, from .maestro/runs/${inputs.feature}/. If a review exists, keep its ids, and give each finding that
      has been mended `Severity: settled`.
    inputs:
      documents: ${steps.survey.outputs.documents}
      repositories: ${steps.survey.outputs.repositories}
      lessons on design: ${memory.knowledge.design:-none yet}
      lessons from reviews: ${memory.knowledge.review:-none yet}
    artifact: .maestro/runs/${inputs.feature}/reviews/architecture.md
    outputs:  # the check adds `findings` and `mendable`
      summary: {type: string, description: "your judgement, in ten words at most"}
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, review]}

policies:
  - {step: review, requires: survey}

outputs:
  review: .maestro/runs/${inputs.feature}/reviews/architecture.md
  findings: ${steps.review.outputs.findings:-}
  mendable: ${steps.review.outputs.mendable:-false}
