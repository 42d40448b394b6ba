name: design-hld
title: Write the HLD
description: From the PRD to an approved high-level design, which names the repositories that change.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: survey
    type: script
    label: Check the PRD
    run: [maestroctl, sdlc, survey, --feature, "${inputs.feature}", --for, hld]
    outputs: {repositories: string, story: string, revising: boolean}
    routes:
      - {when: "${steps.survey.outputs.revising}", to: write}
      - to: questions

  - id: questions
    label: Find the open choices
    say: Reading the code for the design's open choices.
    agent: planner
    skill: sdlc-interview
    knowledge: {text: "${steps.survey.outputs.story}", level: architecture}
    brief: none
    writes: false
    instruction: |
      A high-level design is about to be written. Read the PRD, the maps and the code that the feature touches. Then queue
      the technical choices that a person should make: those with more than one sound answer that are costly to undo,
      such as who owns data, a public interface, a new dependency, a migration or a security boundary.

      Ask nothing that the PRD, the code's conventions or an earlier answer settle; list the weightier of those under
      `settled`. Ask at most six questions, each with the answer that you propose. After earlier answers, ask only what
      they newly opened, under new ids. No questions is a good result.

      ```json
      {"schema_version": 2,
       "questions": [{"id": "store", "title": "Storage", "question": "Where do carts live?", "why": "It decides ...",
                      "proposal": "In the orders database.", "alternatives": [{"label": "Redis", "tradeoff": "..."}]}],
       "settled": [{"topic": "auth", "title": "Sign-in", "decision": "The existing sessions", "source": "src/auth.py"}]}
      ```
    inputs:
      PRD: .maestro/runs/${inputs.feature}/requirement/prd.md
      a first look at the code, if any: .maestro/runs/${inputs.feature}/requirement/findings.md
      earlier answers, if any: .maestro/runs/${inputs.feature}/interviews/hld.json
      repositories: ${steps.survey.outputs.repositories}
      lessons: ${memory.knowledge.design:-none yet}
    artifact: .maestro/runs/${inputs.feature}/interviews/hld-questions.json
    next: interview

  - id: interview
    type: interview
    label: Design choices
    questions_artifact: .maestro/runs/${inputs.feature}/interviews/hld-questions.json
    artifact: .maestro/runs/${inputs.feature}/interviews/hld.json
    batch_size: 6
    discuss: {inputs: {PRD: ".maestro/runs/${inputs.feature}/requirement/prd.md"}}
    auto: {}
    on_fail: questions
    routes:  # an answer in the person's own words may open further questions
      - when: ${run.mode} == human and not ${steps.interview.outputs.all_accepted} and ${steps.interview.visits} < 3
        to: questions
      - to: write

  - id: write
    label: Write the HLD
    say: Writing the high-level design.
    agent: planner
    skill: sdlc-hld
    knowledge: {text: "${steps.survey.outputs.story}", level: architecture}
    brief: full  # on a second pass, the gates' decisions say what has changed
    writes: false
    instruction: |
      Write the high-level design: the smallest change to the real code that meets the PRD and follows the person's
      answers. Each repository will be designed and built from it separately, so fix all that passes between them, and
      leave their insides to them. If the HLD exists, the PRD may have changed since: bring it in line, and change only
      what must change. Change no code.

      Its `##` sections:
      - Overview
      - Repositories: only those that change, each as `- name: what changes there`.
      - Design: the parts, their data, and the flow through them, failures included.
      - API: each public interface that is added, changed or removed, on a line of its own, and whether that breaks its
        users. That is all that others can call or read: a library's functions and types, commands and flags, HTTP
        operations, messages, file formats and settings. Write `None.` only if no user of any of these would notice. As in:
        - `save(cart, *, replace=False) -> CartId`: what it does
        - `shop export --json`: what it does
        - POST /carts/{id}: what it does
      - Decisions: each with its reason and what was turned down. Mark those that were assumed or deferred.
      - Risks: security, migration, compatibility, and the order of release.
      - Traceability: every criterion by its id, with the part that meets it.
    inputs:
      PRD: .maestro/runs/${inputs.feature}/requirement/prd.md
      a first look at the code, if any: .maestro/runs/${inputs.feature}/requirement/findings.md
      answers, if any: .maestro/runs/${inputs.feature}/interviews/hld.json
      the design review, if there has been one: .maestro/runs/${inputs.feature}/reviews/architecture.md
      repositories: ${steps.survey.outputs.repositories}
      lessons: ${memory.knowledge.design:-none yet}
    artifact: .maestro/runs/${inputs.feature}/hld.md
    outputs:
      summary: {type: string, description: "for the approver, in three sentences: the approach, or what you changed, and the main risk"}
    check: {run: [maestroctl, sdlc, check, --feature, "${inputs.feature}", --document, hld]}
    next: approval

  - id: approval
    type: gate
    label: Approve the HLD
    prompt: |
      Do you approve the high-level design, .maestro/runs/${inputs.feature}/hld.md? It changes: ${steps.write.outputs.affected:-}.
      ${steps.write.outputs.summary}${steps.write.outputs.unconfirmed:-}
    auto: {option: approve, when: "${steps.interview.outputs.deferred_count:-0} == 0"}
    options:
      - {id: approve, label: Approve, to: end, approves: ".maestro/runs/${inputs.feature}/hld.md"}
      - {id: revise, label: Ask for changes, input: feedback, to: write}
      - {id: revise-prd, label: Change the PRD, description: The HLD is then gone over again., input: feedback, to: end}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

policies:
  - {step: write, requires: survey}

outputs:
  hld: .maestro/runs/${inputs.feature}/hld.md
  choice: ${steps.approval.outputs.choice:-none}
