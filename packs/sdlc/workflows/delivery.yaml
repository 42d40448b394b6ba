name: delivery
title: Deliver a tested feature
description: >
  Write the review pack, and ask a person to release the commits that QA passed. They then stay as verified branches, or
  with `delivery.mode: pull-request` are pushed and become pull requests.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  # Every lap begins here, and none comes back after its QA, since that would reset the proof of the code to be released.
  - id: ready
    type: script
    label: Check the QA verdict
    run: &deliverable [maestroctl, sdlc, deliverable, --feature, "${inputs.feature}", --config, "${config.delivery:-{}}"]
    outputs: &verdict {repos: list, story: string, tested: boolean, doubt: string}
    routes:
      - {when: "${steps.release.outputs.choice} == revise", to: amend}
      - {when: "${steps.ready.outputs.tested}", to: branches}
      - to: untested

  - id: untested
    type: gate
    label: QA is wanting
    prompt: "${inputs.feature} cannot be delivered yet: ${steps.ready.outputs.doubt}."
    auto: {option: test}
    max_visits: 3
    options:
      - {id: test, label: Run QA now, to: qa}
      - {id: abort, label: Do not deliver, to: abort}

  - id: qa
    type: subworkflow
    label: QA
    workflow: qa.yaml
    inputs:
      feature: ${inputs.feature}
      changes: ${steps.release.outputs.changes:-}
      amended: ${steps.amend.outputs.done:-false}
    next: branches

  - id: branches  # so that the release is about their code, also when this stage runs alone
    type: parallel
    label: Look at the branches
    for_each: ${steps.ready.outputs.repos}
    isolate: &worktree {repo: "${item.path}", branch: "${item.branch}", base: "${item.commit}"}
    steps:
      - {id: look, type: script, run: [maestroctl, worktree, show], binds: tree}
    next: current

  - id: current
    type: script
    label: See that they hold what QA passed
    run: *deliverable
    outputs: *verdict
    routes:
      - {when: "${steps.current.outputs.tested}", to: pack}
      - to: ready

  - id: pack
    type: script
    label: Write the review pack
    run: [maestroctl, sdlc, pack, --feature, "${inputs.feature}", --config, "${config.delivery:-{}}"]
    artifact: &pack
      - .maestro/runs/${inputs.feature}/delivery/review-pack.md
      - .maestro/runs/${inputs.feature}/delivery/release.json
    outputs: {summary: string}
    next: release

  - id: release
    type: gate
    label: Release
    binds: tree
    prompt: |
      Release ${inputs.feature}? The review pack is .maestro/runs/${inputs.feature}/delivery/review-pack.md.

      ${steps.pack.outputs.summary}
    options:
      - {id: approve, label: Release, to: unmoved, approves: *pack}
      - {id: revise, label: Ask for changes, description: "They amend the criteria, and are reviewed and tested.", to: ready, input: changes}
      - {id: later, label: Decide later, pause: true}
      - {id: reject, label: Reject, description: Nothing is pushed. The work stays on its branches., to: abort}

  - id: amend
    type: subworkflow
    label: Amend the criteria
    workflow: amend.yaml
    inputs: {feature: "${inputs.feature}", request: "${steps.release.outputs.changes}"}
    next: rework

  - id: rework
    type: parallel
    label: Make the changes
    for_each: ${steps.ready.outputs.repos}
    isolate: *worktree
    steps:
      - id: rework
        type: subworkflow
        workflow: impl-rework.yaml
        inputs:
          feature: ${inputs.feature}
          repo: ${item.name}
          request: ${steps.release.outputs.changes}
          skill: ${item.skill}
          reviewer: ${item.reviewer}
          story: ${steps.ready.outputs.story}
    next: qa

  - id: unmoved  # the release names commits, and the same code may have become another
    type: script
    label: See that no branch has moved meanwhile
    run: [maestroctl, sdlc, deliver, --feature, "${inputs.feature}", --dry-run]
    next: deliver
    on_fail: ready

  - id: deliver
    type: script
    label: Deliver
    run: [maestroctl, sdlc, deliver, --feature, "${inputs.feature}"]
    timeout: 1800  # a push may run hooks
    artifact: .maestro/runs/${inputs.feature}/delivery/delivered.json
    outputs: {summary: string}

policies:
  - {step: release, requires: pack}
  - {step: deliver, requires: release.approve}

outputs:
  pack: .maestro/runs/${inputs.feature}/delivery/review-pack.md
  summary: ${steps.deliver.outputs.summary}
