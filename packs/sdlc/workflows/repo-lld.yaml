name: repo-lld
title: Write one repository's LLD
description: >
  From the HLD to an approved low-level design for one repository. With several repositories this is the child run
  <feature>--lld--<repo>, which needs no inputs, and its approval publishes the LLD and a receipt for the parent.
upgrade: restart

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/
  repo:
    default: ""
    description: the repository, if the feature affects several

nodes:
  - id: brief
    type: script
    label: Check the HLD
    run: [maestroctl, sdlc, lld-brief, --feature, "${inputs.feature}", --run, "${inputs.slug}", --repo, "${inputs.repo:-}"]
    outputs: {feature: string, repo: object, team: boolean, draft: string, hld: string, story: string}
    next: write

  - id: write
    label: Write the LLD
    say: Writing the low-level design.
    agent: planner
    skill: sdlc-lld
    knowledge: ${steps.brief.outputs.story}
    brief: full  # on a second pass, the gates' decisions say what has changed
    writes: false
    instruction: |
      Write the low-level design for the repository ${steps.brief.outputs.repo.name}, in ${steps.brief.outputs.repo.path}/:
      enough that someone can build its part of the HLD with no design decision left. Read the code first, follow its
      conventions, and name real files. If a draft exists, the HLD may have changed since: keep what still fits.
      Change no code.

      Others build against the HLD, so do not depart from it. If it is wrong, say so in your summary.

      Its `##` sections:
      - Scope: the criteria that this repository serves, by id, and what it leaves to others.
      - Changes: each file to add or change, and what changes in it.
      - Interfaces: exact signatures, requests and responses, schemas and migrations.
      - Failures: bad input, errors, limits and concurrency, and what happens for each.
      - Tests: what is tested at which level, and in which files.
    inputs:
      PRD: .maestro/runs/${steps.brief.outputs.feature}/requirement/prd.md
      HLD: .maestro/runs/${steps.brief.outputs.feature}/hld.md
      other LLDs, if any: .maestro/runs/${steps.brief.outputs.feature}/lld/
      the design review, if there has been one: .maestro/runs/${steps.brief.outputs.feature}/reviews/architecture.md
      map, if there is one: ${steps.brief.outputs.repo.map}
      skill for its stack: ${steps.brief.outputs.repo.skill:-none}
      lessons on design: ${memory.knowledge.design:-none yet}
      lessons on this repository: ${memory.knowledge.${steps.brief.outputs.repo.name}:-none yet}
    artifact: ${steps.brief.outputs.draft}
    outputs:
      summary: {type: string, description: "for the approver, in three sentences: the approach, or what you changed, and the main risk"}
    check:
      run: [maestroctl, sdlc, check, --feature, "${steps.brief.outputs.feature}", --document, lld,
            --file, "${steps.brief.outputs.draft}"]
    next: approval

  - id: approval
    type: gate
    label: Approve the LLD
    prompt: |
      Do you approve the low-level design for ${steps.brief.outputs.repo.name}, ${steps.brief.outputs.draft}?
      ${steps.write.outputs.summary}
    auto: {option: approve, when: "not ${steps.brief.outputs.team}"}  # a receipt stands for a team's own word
    options:
      - id: approve
        label: Approve
        to: publish
        approves: ["${steps.brief.outputs.draft}", ".maestro/runs/${steps.brief.outputs.feature}/hld.md"]
      - {id: revise, label: Ask for changes, input: feedback, to: write}
      - {id: revise-hld, label: Change the HLD, description: The LLD is then gone over again., input: feedback, to: end}
      - {id: reject, label: Reject, description: Ends this run., input: reason, to: abort}

  - id: publish
    type: script
    label: Publish
    run: [maestroctl, sdlc, lld-publish, --feature, "${inputs.feature}", --run, "${inputs.slug}", --repo, "${inputs.repo:-}"]
    outputs: {lld: string, share: string}
    on_fail: brief  # the HLD has changed meanwhile

policies:
  - {step: write, requires: brief}

outputs:
  lld: ${steps.publish.outputs.lld:-}
  share: ${steps.publish.outputs.share:-}
  choice: ${steps.approval.outputs.choice:-none}
