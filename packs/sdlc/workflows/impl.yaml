name: impl
title: Build a designed feature
description: >
  Build an approved design in each repository that it affects, on the branch feature/<feature>-<repo>, in a worktree of
  its own. Your checkouts are not touched.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose design lies in .maestro/runs/<feature>/

nodes:
  - id: ready
    type: script
    label: Check the design and the commands
    run: [maestroctl, sdlc, ready, --for, impl, --feature, "${inputs.feature}", --config, "${config.repos:-{}}"]
    outputs: {repos: list, story: string, documents: list, approved: boolean, doubt: string}
    routes:
      - {when: "${steps.ready.outputs.approved}", to: repos}
      - to: unapproved

  - id: unapproved
    type: gate
    label: Approve the design
    prompt: |
      The design of ${inputs.feature} is not approved: ${steps.ready.outputs.doubt}.
      Its documents are in .maestro/runs/${inputs.feature}/. Build it as it stands?
    options:
      - {id: approve, label: Approve and build, to: repos, approves: "${steps.ready.outputs.documents}"}
      - {id: reject, label: Do not build, to: abort}

  - id: repos
    type: parallel
    label: Build
    for_each: ${steps.ready.outputs.repos}
    isolate: {repo: "${item.path}", branch: "${item.branch}", base: "${item.commit}"}
    steps:
      - id: build
        type: subworkflow
        workflow: impl-repo.yaml
        inputs:
          feature: ${inputs.feature}
          repo: ${item.name}
          skill: ${item.skill}
          reviewer: ${item.reviewer}
          story: ${steps.ready.outputs.story}
          map: ${item.map}

policies:
  - {step: repos, requires: ready}

outputs:
  repos: ${steps.repos.outputs.results}
