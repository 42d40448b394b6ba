name: impl-repo
title: Build one repository's part
description: A part of `impl`, run in the feature's worktree. Plan the tasks, do and merge them, and have the whole reviewed.

inputs:
  feature: {required: true}
  repo: {required: true, description: the repository's name}
  skill: {default: "", description: its stack's skill}
  reviewer: {default: reviewer, description: its stack's reviewer}
  story: {default: "${inputs.feature}", description: words to search the knowledge graph with}
  map: {default: "", description: its codebase map}

defaults: {brief: none}

nodes:
  - id: baseline  # a failure goes to the person, and the tests' results are kept to compare with
    type: script
    label: Run the commands before any change
    run:
      [maestroctl, sdlc, run, --baseline, --repo, "${inputs.repo}", --config, "${config.repos:-{}}", --feature,
       "${inputs.feature}"]
    exclusive: sdlc-commands
    timeout: 86400  # each command has its own
    next: plan

  - id: plan
    label: Plan the tasks
    say: Planning the tasks in ${inputs.repo}.
    agent: planner
    skill: sdlc-tasks
    knowledge: &knowledge ${inputs.story}
    writes: false
    instruction: |
      Split the LLD into the fewest tasks that are each one sitting's work; one is fine. Change no code.

      A fresh implementer does each task, with its tests, in a worktree of its own. Tasks run at once unless `depends_on`
      orders them, so those that share a file must be ordered. Each test case of ${inputs.repo} must be in some task's `cases`.
      Plan only what `git log ${worktree.base}..HEAD` has not done already. Write:

      {"tasks": [{"id": "cart-total", "what": "What to build, and how to tell that it is done.",
                  "files": ["src/cart.py", "tests/test_cart.py"], "cases": ["TC-01"], "depends_on": []}]}

      The run of the commands before any change is ${steps.baseline.status}. If it is skipped, one of them fails, and a
      person has chosen to go on: read .maestro/local/logs/commands/${worktree.branch}/, and have some task make it pass.
      If no commit could, as with a missing tool, say so and give no JSON.
    inputs:
      LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
      test cases: .maestro/runs/${inputs.feature}/test-cases.md
      the design review, if any, whose findings to heed where the LLD allows: .maestro/runs/${inputs.feature}/reviews/architecture.md
      codebase map, from the project's root: ${inputs.map:-none}
      commands: ${config.repos.${inputs.repo}.commands:-the usual ones, which its manifests give}
      lessons: ${memory.knowledge.implementation:-none}
      lessons of this repository: ${memory.knowledge.${inputs.repo}:-none}
    outputs:  # the check adds `tasks`
      summary: {type: string, description: "the plan, in ten words at most"}
    artifact: .maestro/runs/${inputs.feature}/impl/${inputs.repo}/tasks.json
    fresh: false
    check:
      run: [maestroctl, sdlc, tasks, --feature, "${inputs.feature}", --repo, "${inputs.repo}"]
    next: tasks

  - id: tasks
    type: parallel
    label: Do the tasks
    for_each: ${steps.plan.outputs.tasks}
    max_parallel: 4
    isolate: worktree
    steps:
      - id: code
        label: Implement
        say: Implementing ${item.id} in ${inputs.repo}.
        agent: implementer
        skill: sdlc-implement
        knowledge: *knowledge
        instruction: |
          ${item.what}

          Follow the LLD, and write a test for each of your test cases that can have one. Other tasks are under way, so
          keep to your files where you can. Run the tests that bear on your work, and commit it, leaving `git status` clean.
        inputs:
          your files: ${item.files}
          your test cases: ${item.cases}
          LLD: .maestro/runs/${inputs.feature}/lld/${inputs.repo}.md
          test cases: .maestro/runs/${inputs.feature}/test-cases.md
          commands: ${config.repos.${inputs.repo}.commands:-the usual ones, which its manifests give}
          the stack's skill: ${inputs.skill:-none}
          lessons: ${memory.knowledge.implementation:-none}
          lessons of this repository: ${memory.knowledge.${inputs.repo}:-none}
        check:
          run: [maestroctl, sdlc, commit, --since, "${worktree.base}", --new, --message, "Implement ${item.id}"]
        next: merge
      - {id: merge, type: subworkflow, workflow: merge.yaml}
    next: review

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

policies:
  - {step: review, requires: tasks}

outputs:
  commit: ${steps.review.outputs.commit}
