name: design-prd
title: Write the PRD
description: >
  Turn a request, and the documents dropped in the feature's requirement/ folder, into an approved PRD. The person is
  asked only what those leave open.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/
  requirement:
    default: ""
    description: what is wanted, in your own words

nodes:
  - id: import
    type: script
    label: Import the documents
    run: [maestroctl, sdlc, import, --feature, "${inputs.feature}",
          --request, "${steps.idea.outputs.text:-${inputs.requirement:-}}"]
    outputs: {count: number, sources: string, story: string, repositories: string, revising: boolean}
    routes:
      - {when: "${steps.import.outputs.count} == 0", to: idea}
      - {when: "${steps.import.outputs.revising}", to: write}
      - to: questions

  - id: idea
    type: gate
    label: The requirement
    prompt: What should be built? Describe it, or put documents in .maestro/runs/${inputs.feature}/requirement/.
    options:
      - {id: describe, label: Describe it, input: text, to: import}
      - {id: dropped, label: The documents are there now, to: import}
      - {id: stop, label: Stop, to: abort}

  - id: questions
    label: Find the open questions
    say: Reading the requirement for what it leaves open.
    agent: analyst
    skill: sdlc-interview
    knowledge: {text: "${steps.import.outputs.story}", level: architecture}
    brief: none
    writes: false
    instruction: |
      A PRD is about to be written. Read every source, and enough of the code to know what the product does today.
      Then queue what only the person can decide: who it is for, what is in and out of scope, how it behaves at the edges,
      and what counts as done. Leave technical design for later.

      Ask nothing that the sources, the code or an earlier answer settle; list the weightier of those under `settled`.
      Do ask where sources disagree, or one cannot be read. Ask at most six questions, each with the answer that you
      propose. After earlier answers, ask only what they newly opened, under new ids. No questions is a good result.

      ```json
      {"schema_version": 2,
       "questions": [{"id": "guests", "title": "Guests", "question": "Can guests save a cart?", "why": "It decides ...",
                      "proposal": "No, only signed-in users.", "alternatives": [{"label": "Yes", "tradeoff": "..."}]}],
       "settled": [{"topic": "expiry", "title": "Expiry", "decision": "30 days", "source": "brief.md"}]}
      ```
    inputs:
      sources: ${steps.import.outputs.sources}
      earlier answers, if any: .maestro/runs/${inputs.feature}/interviews/prd.json
      repositories: ${steps.import.outputs.repositories}
      lessons: ${memory.knowledge.requirements:-none yet}
    artifact: .maestro/runs/${inputs.feature}/interviews/prd-questions.json
    next: interview

  - id: interview
    type: interview
    label: Intake
    questions_artifact: .maestro/runs/${inputs.feature}/interviews/prd-questions.json
    artifact: .maestro/runs/${inputs.feature}/interviews/prd.json
    batch_size: 6
    discuss: {inputs: {sources: "${steps.import.outputs.sources}"}}
    auto: {}
    on_fail: questions
    routes:  # an answer in the person's own words may open further questions
      - when: ${run.mode} == human and not ${steps.interview.outputs.all_accepted} and ${steps.interview.visits} < 3
        to: questions
      - to: write

  - id: write
    label: Write the PRD
    say: Writing the PRD.
    agent: analyst
    skill: sdlc-prd
    brief: none
    writes: false
    instruction: |
      Write the PRD: what is to be built and why, but not how. Use the sources and the person's answers, which win where
      they differ. Add no scope: what a source reports of today's code is background, and asks for nothing. If the PRD
      exists, change only what must change, and keep its ids.

      Its `##` sections are Problem, Goals, Non-goals, Requirements, Acceptance criteria and Assumptions.
      - Write each criterion as `- AC-01: text`: one behaviour that a test can observe, with real values. Cover failures
        and limits too. Only what has a criterion will be built and tested.
      - Under Assumptions, list each answer whose `source` is `assumption` or `deferred`, and whatever you had to assume.
    inputs:
      sources: ${steps.import.outputs.sources}
      answers, if any: .maestro/runs/${inputs.feature}/interviews/prd.json
      the design review, if there has been one: .maestro/runs/${inputs.feature}/reviews/architecture.md
      lessons: ${memory.knowledge.requirements:-none yet}
    artifact: .maestro/runs/${inputs.feature}/requirement/prd.md
    outputs:
      summary: {type: string, description: "for the approver, in three sentences: the scope, or what you changed"}
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, prd]}
    next: approval

  - id: approval
    type: gate
    label: Approve the PRD
    prompt: |
      Do you approve the PRD, .maestro/runs/${inputs.feature}/requirement/prd.md?
      ${steps.write.outputs.summary}${steps.write.outputs.unconfirmed:-}
    auto: {option: approve, when: "${steps.interview.outputs.deferred_count:-0} == 0"}
    options:
      - {id: approve, label: Approve, to: end, approves: ".maestro/runs/${inputs.feature}/requirement/prd.md"}
      - {id: revise, label: Ask for changes, input: feedback, to: write}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

policies:
  - {step: write, requires: import}

outputs:
  prd: .maestro/runs/${inputs.feature}/requirement/prd.md
