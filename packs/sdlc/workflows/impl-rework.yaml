name: impl-rework
title: Change a branch that was built
description: A part of `qa` and `delivery`, run in the feature's worktree. A new commit is checked and reviewed again.

inputs:
  feature: {required: true}
  repo: {required: true, description: the repository's name}
  request: {required: true, description: what is to change}
  skill: {default: "", description: its stack's skill}
  reviewer: {default: reviewer, description: its stack's reviewer}
  story: {default: "${inputs.feature}", description: words to search the knowledge graph with}

defaults: {brief: none}

nodes:
  - id: change
    label: Change
    say: Reworking ${inputs.repo}.
    agent: implementer
    skill: sdlc-fix
    instruction: |
      The feature is built, and this is asked of it:

      ${inputs.request}

      Do the part that lies in this repository, ${inputs.repo}, if any does, and give each change a test. Run the tests that
      bear on your change. Commit, leaving `git status` clean.
    inputs:
      the feature so far: git diff ${worktree.base}...HEAD
      LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
      test cases: .maestro/runs/${inputs.feature}/test-cases.md
      amendments, if any, which overrule those: .maestro/runs/${inputs.feature}/amendments.md
      commands: ${config.repos.${inputs.repo}.commands:-the usual ones, which its manifests give}
      the stack's skill: ${inputs.skill:-none}
    outputs:
      summary: {type: string, description: "what you changed, or why nothing needs to"}
    check:
      run:
        [maestroctl, sdlc, commit, --since, "${worktree.base}", --message, "Rework ${inputs.feature}", --feature,
         "${inputs.feature}", --repo, "${inputs.repo}"]
    routes:
      - {when: "${steps.change.outputs.reviewed} == true", to: end}
      - to: review

  - id: review
    type: subworkflow
    label: Check and review
    workflow: impl-review.yaml
    inputs:
      feature: ${inputs.feature}
      repo: ${inputs.repo}
      skill: ${inputs.skill}
      reviewer: ${inputs.reviewer}
      story: ${inputs.story}
      focus: "the latest commits, which overrule the design where they answer this: ${inputs.request}"

outputs:
  answer: ${steps.change.outputs.summary}
