name: workspace-sync
title: Pin the repositories
description: >
  Fetch each repository's base branch, and pin the commit that the feature is built on. A person is asked only if one
  is behind its remote. Nothing but a fast-forward that they choose ever changes a checkout.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

nodes:
  - id: fetch
    type: script
    label: Fetch and pin
    run: [maestroctl, sdlc, sync, --feature, "${inputs.feature}"]
    artifact: .maestro/runs/${inputs.feature}/workspace.json
    outputs: &pins {behind: boolean, summary: string}
    routes:
      - {when: "${steps.fetch.outputs.behind}", to: behind}
      - to: end

  - id: behind
    type: gate
    label: Behind the remote
    prompt: |
      Not every repository is up to date. What should the feature be built on?
      ${steps.update.outputs.summary:-${steps.fetch.outputs.summary}}
    auto: {option: keep}
    options:
      - {id: update, label: Update, description: "Fast-forward where git can, with no merge, stash or reset.", to: update}
      - {id: keep, label: Build on these commits, to: end}
      - {id: again, label: Look again, description: You have merged or pulled yourself., to: fetch}
      - {id: stop, label: Stop, to: abort}

  - id: update
    type: script
    label: Fast-forward
    run: [maestroctl, sdlc, sync, --feature, "${inputs.feature}", --update]
    artifact: .maestro/runs/${inputs.feature}/workspace.json
    outputs: *pins
    routes:
      - {when: "${steps.update.outputs.behind}", to: behind}
      - to: end

policies:
  - {step: behind, requires: fetch}

outputs:
  pins: ${steps.update.outputs.summary:-${steps.fetch.outputs.summary:-}}
