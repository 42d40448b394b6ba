name: design-lld
title: Gather the LLDs
description: >
  Get an approved low-level design for each affected repository. With one, it is written here. With several, each is a
  child run, and this one waits until every receipt matches.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: collect
    type: script
    label: Check the receipts
    run: [maestroctl, sdlc, lld-collect, --feature, "${inputs.feature}", --mode, "${run.mode}"]
    outputs: {teams: number, awaited: number, summary: string}
    routes:
      - {when: "${steps.collect.outputs.teams} == 0", to: single}
      - {when: "${steps.collect.outputs.awaited} > 0", to: teams}
      - to: end

  - id: single
    type: subworkflow
    label: LLD
    workflow: repo-lld.yaml
    inputs: {feature: "${inputs.feature}"}

  - id: teams
    type: gate
    label: Wait for the teams
    prompt: |
      Each repository's LLD is a run of its own. When last checked, ${steps.collect.outputs.awaited} of ${steps.collect.outputs.teams} had no approval:
      ${steps.collect.outputs.summary}

      Working alone, pause, take those runs in turn, and resume this one.
      For teams on other clones, commit and push .maestro/runs/, and pull their approvals before you check again.
    options:
      - {id: check, label: Check again, to: collect}
      - {id: wait, label: Pause, description: Resume this run when the LLDs are approved., pause: true}
      - {id: revise-hld, label: Change the HLD, description: A new HLD voids every LLD's approval., input: feedback, to: end}
      - {id: stop, label: Stop, description: Ends this run., to: abort}

policies:
  - {step: teams, requires: collect}

outputs:
  choice: ${steps.teams.outputs.choice:-${steps.single.outputs.choice:-none}}
