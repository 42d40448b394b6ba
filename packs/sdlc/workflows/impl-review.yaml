name: impl-review
title: Check and review a repository's branch
description: A part of `impl`, run in the feature's worktree. It records the commit that passed the commands and the review.

inputs:
  feature: {required: true}
  repo: {required: true, description: the repository's name}
  skill: {default: "", description: its stack's skill}
  reviewer: {default: reviewer, description: its stack's reviewer}
  story: {default: "${inputs.feature}", description: words to search the knowledge graph with}
  focus: {default: "", description: what has changed since an earlier review}

defaults: {brief: none}

nodes:
  - id: checks
    type: subworkflow
    label: Run the commands
    workflow: impl-checks.yaml
    inputs: {feature: "${inputs.feature}", repo: "${inputs.repo}", skill: "${inputs.skill}"}
    next: review

  - id: review
    label: Review
    say: Reviewing ${inputs.repo}.
    agent: ${inputs.reviewer}
    skill: sdlc-code-review
    knowledge: ${inputs.story}
    binds: tree
    writes: false
    instruction: |
      Review `git diff ${worktree.base}...HEAD` against the design.
      Change nothing. The repository's commands have just passed on this commit, so do not run them again.

      Block only for what must be mended before a merge: a wrong result, a security fault, a part of the LLD left out, a
      contract broken, a test that is missing, weakened or unable to fail, or a file that should not be committed. Of
      earlier findings, keep those that still stand. Quote no secret and no command's output.
    inputs:
      PRD: .maestro/runs/${inputs.feature}/requirement/prd.md
      HLD, whose `API` is the public interface: .maestro/runs/${inputs.feature}/hld.md
      LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
      test cases: .maestro/runs/${inputs.feature}/test-cases.md
      amendments, if any, which overrule those: .maestro/runs/${inputs.feature}/amendments.md
      API contract, if there is one: .maestro/runs/${inputs.feature}/openapi.yaml
      what the engine saw of the tests: ${steps.checks.outputs.result.account:-nothing}
      look above all at: ${inputs.focus:-all of it}
      earlier findings: ${steps.review.outputs.findings:-none}
      the author's answer: ${steps.revise.outputs.answer:-none}
      the stack's skill: ${inputs.skill:-none}
      lessons: ${memory.knowledge.review:-none}
      lessons of this repository: ${memory.knowledge.${inputs.repo}:-none}
    outputs:
      blocking: {type: boolean, description: whether anything must be mended first}
      findings:
        type: string
        description: "a line for each, as `blocking: A short title. file:line, the fault, the cure`, or with `minor`; empty if none"
    routes:
      - {when: "${steps.review.outputs.blocking}", to: revise}
      - to: record

  - id: revise
    label: Settle the findings
    say: Settling the review's findings in ${inputs.repo}.
    agent: implementer
    skill: sdlc-fix
    max_visits: 2
    on_exhausted: disputed
    instruction: |
      Settle each blocking finding of the review: mend it, with a test where it is a bug, or show why it is wrong. Run
      the tests that bear on your change, and commit, leaving `git status` clean.
    inputs:
      findings: ${steps.review.outputs.findings}
      the feature so far: git diff ${worktree.base}...HEAD
      LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
      commands: ${config.repos.${inputs.repo}.commands:-the usual ones, which its manifests give}
      the stack's skill: ${inputs.skill:-none}
    outputs:
      answer: {type: string, description: "a line for each finding: what you did, or why it is wrong"}
    check:
      run: [maestroctl, sdlc, commit, --since, "${worktree.base}", --message, Settle the review's findings]
    next: checks

  - id: disputed
    type: gate
    label: The review still blocks
    prompt: |
      The commands of ${inputs.repo} pass, but its review still blocks:

      ${steps.review.outputs.findings}

      The work is on ${worktree.branch}, in ${worktree.path}.
    options:
      - {id: guide, label: Tell the agent what to do, to: revise, input: guidance}
      - {id: recheck, label: Check and review it again, description: Commit your own changes first., to: checks}
      - {id: overrule, label: Go on as it is, description: The review pack will show the findings., to: record}
      - {id: abort, label: Give up, description: The work stays on its branch., to: abort}

  - id: record
    type: script
    label: Record the review
    run:
      [maestroctl, sdlc, reviewed, --feature, "${inputs.feature}", --repo, "${inputs.repo}", --commit,
       "${steps.checks.outputs.commit}", --review, "${steps.review.outputs}"]
    artifact: .maestro/runs/${inputs.feature}/impl/${inputs.repo}/review.json
    max_visits: 3
    on_fail: checks  # the same code is now another commit

policies:
  - {step: record, requires: [checks/run, review]}

outputs:
  commit: ${steps.checks.outputs.commit}
