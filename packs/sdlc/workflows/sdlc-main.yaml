name: sdlc-main
title: Take a feature from a requirement to reviewed branches
description: >
  PRD, design, implementation, QA and delivery, in one repository or several. Each stage is a workflow that also runs
  alone, and they talk through the files in the run's folder.
upgrade: restart

inputs:
  requirement:
    default: ""
    description: what is wanted, in your own words; or drop documents in .maestro/runs/<slug>/requirement/

nodes:
  - id: config  # nobody should learn only after the design that nothing can be built
    type: script
    label: Check the config
    run: [maestroctl, sdlc, configured, --config, "${config.repos:-{}}"]
    next: sync
  - {id: sync, type: subworkflow, label: Sync the workspace, workflow: workspace-sync.yaml, next: prove}
  - id: prove  # or that the commands fail in a new worktree
    type: script
    label: Prove the commands
    run: [maestroctl, sdlc, prove, --feature, "${inputs.slug}", --config, "${config.repos:-{}}"]
    exclusive: sdlc-commands
    timeout: 86400  # each command has its own
    next: design
  - id: design
    type: subworkflow
    label: Design
    workflow: design.yaml
    inputs: {requirement: "${inputs.requirement}"}
    next: impl
  - {id: impl, type: subworkflow, label: Build, workflow: impl.yaml, next: qa}
  - {id: qa, type: subworkflow, label: QA, workflow: qa.yaml, next: delivery}
  - {id: delivery, type: subworkflow, label: Deliver, workflow: delivery.yaml, next: archive}
  - {id: archive, type: subworkflow, label: Archive, workflow: archive.yaml, next: retrospect}
  - {id: retrospect, type: subworkflow, label: Retrospect, workflow: retrospect.yaml}

policies:
  - {step: impl, requires: design/approval.approve}
  - {step: delivery/deliver, requires: [qa/verdict, delivery/release.approve]}
  - {step: archive, requires: delivery/deliver}

outputs:
  review_pack: ${steps.delivery.outputs.pack}
  summary: ${steps.delivery.outputs.summary}
  documents: ${steps.archive.outputs.summary:-Nothing was published.}
  to_commit: What `git status` lists here, which is the run's folder, the lessons, the graph, the maps and the archive.
