name: sdlc
version: 0.1.0
description: The feature pipeline, from a requirement to delivery.
default: true

x-parameters:
  feature: &feature {type: string, description: "The feature, whose folder is `.maestro/runs/FEATURE/`."}
  repo: &repo {type: string, description: The repository's name.}
  file: &file {type: string, description: "The file, from the root."}
  repos: &repos {type: string, description: "The config's `repos`, as JSON."}
  stage: &stage {type: string, enum: [impl, qa], default: impl, description: The stage. Only `qa` runs `e2e`.}
  on-feature: &on-feature {type: object, properties: {feature: *feature}, required: [feature]}
  with-request: &with-request
    type: object
    properties:
      feature: *feature
      request: {type: string, default: "", description: What is wanted. It is added to `requirement/request.md`.}
    required: [feature]
  on-lld: &on-lld
    type: object
    properties:
      feature: *feature
      run: {type: string, description: The run that writes it.}
      repo: {type: string, default: "", description: "The repository. Not needed if there is one, or in a child run."}
    required: [feature, run]
  with-results: &with-results
    type: object
    properties:
      feature: *feature
      results: {type: array, description: The `results` of the parallel step that ran `sdlc run`.}
    required: [feature, results]
  with-delivery: &with-delivery
    type: object
    properties:
      feature: *feature
      config: {type: string, description: "The config's `delivery`, as JSON."}
    required: [feature, config]

commands:
  # From a requirement to an approved design
  repos:
    description: List the repositories that a feature affects, with their commits, branches and stacks.
    parameters: *on-feature
    example: --feature cart
    run: [python, commands/main.py, design, repos]
  sync:
    description: Fetch each repository's base branch, pin its commit, and say which are behind.
    parameters:
      type: object
      properties:
        feature: *feature
        update: {type: boolean, default: false, description: "Fetch nothing, and fast-forward those that are behind."}
        timeout: {type: integer, minimum: 1, default: 20, description: Seconds to wait for a remote (20).}
      required: [feature]
    example: --feature cart
    run: [python, commands/main.py, design, sync]
  baseline:
    description: Say whether the feature already has a PRD and an HLD, and what they lack.
    parameters: *with-request
    example: --feature cart
    run: [python, commands/main.py, design, baseline]
  import:
    description: List the documents in the feature's `requirement/`.
    parameters: *with-request
    example: --feature cart --request 'Save carts'
    run: [python, commands/main.py, design, import_]
  survey:
    description: Gather what a design step reads, or say what is missing.
    parameters:
      type: object
      properties:
        feature: *feature
        for: {type: string, enum: [hld, tests, review], description: The step.}
      required: [feature, for]
    example: --feature cart --for hld
    run: [python, commands/main.py, design, survey]
  check:
    description: Check a design document's structure, and that it fits the others.
    parameters:
      type: object
      properties:
        feature: *feature
        document: {type: string, enum: [prd, hld, baseline, lld, contract, test-cases, review], description: Its kind.}
        file: {type: string, description: "An LLD's file, from the root."}
      required: [feature, document]
    example: --feature cart --document prd
    run: [python, commands/main.py, design, check]
  audit:
    description: Check the whole design, and name the first stage to redo.
    parameters: *on-feature
    example: --feature cart
    run: [python, commands/main.py, design, audit]

  # LLDs
  lld-brief:
    description: Say where a repository's LLD is drafted, and for which HLD.
    parameters: *on-lld
    example: --feature cart --run cart--lld--api
    run: [python, commands/main.py, llds, brief]
  lld-publish:
    description: Publish a child run's approved LLD, with its receipt.
    parameters: *on-lld
    example: --feature cart --run cart--lld--api
    run: [python, commands/main.py, llds, publish]
  lld-collect:
    description: Start the child runs that are needed, and say which LLDs are not approved yet.
    parameters:
      type: object
      properties:
        feature: *feature
        mode: {type: string, enum: [human, design, auto], default: human, description: The mode of new child runs (human).}
      required: [feature]
    may_call: [reset]
    example: --feature cart
    run: [python, commands/main.py, llds, collect]
  lld-reopen:
    description: Send LLDs back to their teams.
    parameters:
      type: object
      properties:
        feature: *feature
        request: {type: string, description: "What to change. It goes to the repositories that it names, else to all."}
      required: [feature, request]
    person: true
    also_a_step: true
    may_call: [reset, note]
    example: "--feature cart --request 'api: page the list'"
    run: [python, commands/main.py, llds, reopen]

  # Documents about the codebase
  maps:
    description: List the codebase maps to write or refresh, with what to read for each.
    run: [python, commands/main.py, design, maps]
  check-guide:
    description: Check that the files which a document about the codebase names exist.
    parameters:
      type: object
      properties:
        file: *file
        domains: {type: boolean, default: false, description: Also check and print its list of domains.}
      required: [file]
    example: --file docs/codebase-map.md
    run: [python, commands/main.py, design, check_guide]
  check-lessons:
    description: Check a file of lessons.
    parameters: {type: object, properties: {file: *file}, required: [file]}
    example: --file lessons.json
    run: [python, commands/main.py, design, check_lessons]

  # From an approved design to a delivered branch
  configured:
    description: See that some repository has a command that tests it.
    parameters: {type: object, properties: {config: *repos}, required: [config]}
    from_file: [config]
    example: --config-file repos.json
    run: [python, commands/main.py, build, configured]
  prove:
    description: Run each repository's commands on its pinned commit, in a scratch worktree.
    parameters: {type: object, properties: {feature: *feature, config: *repos}, required: [feature, config]}
    from_file: [config]
    example: --feature cart --config-file repos.json
    run: [python, commands/main.py, build, prove]
  ready:
    description: Say what `impl` or `qa` lacks, and whether the design is approved.
    parameters: {type: object, properties: {feature: *feature, config: *repos, for: *stage}, required: [feature, config]}
    from_file: [config]
    example: --feature cart --config-file repos.json
    run: [python, commands/main.py, build, ready]
  tasks:
    description: Check a repository's task graph, and print it.
    parameters: {type: object, properties: {feature: *feature, repo: *repo}, required: [feature, repo]}
    example: --feature cart --repo api
    run: [python, commands/main.py, build, check_tasks]
  commit:
    description: "In a worktree: see that the work is committed on its branch, and commit what is left of it."
    parameters:
      type: object
      properties:
        since: {type: string, description: The commit that the work started from.}
        message: {type: string, description: For a commit of what is left.}
        new: {type: boolean, default: false, description: Fail if the branch has no commit after that one.}
        feature: {type: string, description: "With --repo: also say whether the commit has been reviewed."}
        repo: {type: string, default: "", description: The repository's name.}
      required: [since, message]
    example: --since main --message 'Add totals'
    run: [python, commands/main.py, build, commit]
  run:
    description: "In a worktree: run the repository's commands on its commit."
    parameters:
      type: object
      properties:
        repo: *repo
        config: *repos
        for: *stage
        feature: {type: string, description: "Keep each test's result in this feature's folder, for QA."}
        baseline: {type: boolean, default: false, description: "Nothing is built yet, so a failure is put to a person."}
      required: [repo, config]
    from_file: [config]
    example: --repo api --config-file repos.json
    run: [python, commands/main.py, build, run]
  reviewed:
    description: "In a worktree: record a review, if the branch is still at the commit that it was of."
    parameters:
      type: object
      properties:
        feature: *feature
        repo: *repo
        commit: {type: string, description: The commit's whole hash.}
        review: {type: object, description: The reviewer's `blocking` and `findings`.}
      required: [feature, repo, commit, review]
    example: --feature cart --repo api --commit 1a2b --review -
    run: [python, commands/main.py, build, reviewed]
  tested:
    description: List the worktrees and commits on which the commands have passed.
    parameters: *with-results
    example: --feature cart --results -
    run: [python, commands/main.py, build, tested]
  evidence:
    description: Check QA's evidence against those commits, and list the repositories that have defects.
    parameters: *with-results
    example: --feature cart --results -
    run: [python, commands/main.py, build, evidence]
  verdict:
    description: Write the QA report, and fail unless QA has passed on the branches' very commits.
    parameters: *with-results
    example: --feature cart --results -
    run: [python, commands/main.py, build, verdict]
  amended:
    description: Check the amendments to the criteria and the test cases, and record the request that they answer.
    parameters:
      type: object
      properties:
        feature: *feature
        request: {type: string, description: What a person has asked for.}
      required: [feature, request]
    example: --feature cart --request 'Show the tax'
    run: [python, commands/main.py, build, amended]
  deliverable:
    description: Say whether QA has passed what the branches now hold.
    parameters: *with-delivery
    from_file: [config]
    example: --feature cart --config {}
    run: [python, commands/main.py, build, deliverable]
  pack:
    description: Write the review pack, and the release that a person is to approve.
    parameters: *with-delivery
    from_file: [config]
    example: --feature cart --config {}
    run: [python, commands/main.py, build, pack]
  deliver:
    description: Carry out an approved release. Repeating it is safe.
    parameters:
      type: object
      properties:
        feature: *feature
        dry_run:
          type: boolean
          default: false
          description: Only check that it is approved, and that no branch has moved.
      required: [feature]
    may_call: [forge open]  # only for the commits that a person has approved
    example: --feature cart
    run: [python, commands/main.py, build, deliver]

  # Afterwards
  archive:
    description: Publish a feature's documents, and keep any that someone has edited.
    parameters:
      type: object
      properties:
        feature: *feature
        folder: {type: string, description: "Where each feature gets a folder. If empty, nothing is published."}
      required: [feature, folder]
    example: --feature cart --folder docs/features
    run: [python, commands/main.py, build, publish]
  history:
    description: Write what a retrospective reads, and make the copies of maps and graph that it edits.
    parameters: *on-feature
    example: --feature cart
    run: [python, commands/main.py, retrospect, look_back]
  lessons:
    description: Check a retrospective's lessons, and offer them to `memory consolidate`.
    parameters: *on-feature
    example: --feature cart
    run: [python, commands/main.py, retrospect, offer_lessons]
  graph:
    description: Check a retrospective's copy of the knowledge graph, and make it the project's.
    parameters: *on-feature
    example: --feature cart
    run: [python, commands/main.py, retrospect, take_in_graph]
  draft-map:
    description: Set a refreshed map aside until its commit is merged.
    parameters:
      type: object
      properties:
        feature: *feature
        draft: {type: object, description: One of the `maps` that `sdlc history` printed.}
      required: [feature, draft]
    example: --feature cart --draft -
    run: [python, commands/main.py, retrospect, finish_map]
  adopt-maps:
    description: Put in place each map that was set aside, and whose commit has been merged.
    run: [python, commands/main.py, retrospect, adopt_maps]
