name: impl-checks
title: Make a repository's commands pass
description: A part of `impl` and `qa`, run in the feature's worktree. It ends only on a commit where every command passes.

inputs:
  feature: {required: true}
  repo: {required: true, description: the repository's name}
  skill: {default: "", description: its stack's skill}
  stage: {default: impl, enum: [impl, qa], description: "`qa` adds the `e2e` command"}

defaults: {brief: none}

nodes:
  - id: run
    type: script
    label: Run the commands
    say: Building and testing ${inputs.repo}.
    run:
      [maestroctl, sdlc, run, --for, "${inputs.stage}", --repo, "${inputs.repo}", --config, "${config.repos:-{}}",
       --feature, "${inputs.feature}"]
    tests: pass
    binds: {anew: true}  # every round of work is judged from here
    exclusive: sdlc-commands  # repositories may share ports and databases, and `e2e` uses the other worktrees
    timeout: 86400  # each command has its own
    outputs: {result: object}
    on_fail: fix

  - id: fix
    label: Fix
    say: Fixing what fails in ${inputs.repo}.
    agent: implementer
    skill: sdlc-fix
    max_visits: 3
    on_exhausted: stuck
    instruction: |
      This repository's commands fail. Read the log that the feedback names, and mend the cause. Do not weaken, skip or
      delete a test, or loosen a rule, to get past it. Run the command again, and commit, leaving `git status` clean.

      If no commit could mend it, as with a missing tool or a service that is down, say so and give no JSON.
    inputs:
      the feature so far: git diff ${worktree.base}...HEAD
      LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
      commands: ${config.repos.${inputs.repo}.commands:-the usual ones, which its manifests give}
      the stack's skill: ${inputs.skill:-none}
      lessons of this repository: ${memory.knowledge.${inputs.repo}:-none}
    check:
      run: [maestroctl, sdlc, commit, --since, "${worktree.base}", --message, Fix the failing checks]
    next: run

  - id: stuck
    type: gate
    label: The commands still fail
    prompt: |
      The commands of ${inputs.repo} still fail, and the agent has not mended it.
      The work is on ${worktree.branch}, in ${worktree.path}.
      Their output is in .maestro/local/logs/commands/${worktree.branch}/.
    shows: {Failing tests: "${steps.run.outputs.failed_tests}"}
    options:
      - {id: guide, label: Tell the agent what to do, to: fix, input: guidance}
      - {id: rerun, label: Run them again, description: Commit your own changes first., to: run}
      - {id: abort, label: Give up, description: The work stays on its branch., to: abort}

outputs:
  commit: ${steps.run.outputs.result.commit}
  result: ${steps.run.outputs.result}
