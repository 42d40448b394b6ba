name: maps
title: Map the codebase
description: Write or refresh each repository's docs/codebase-map.md. A current map costs nothing. Nothing is committed.

nodes:
  - id: adopt  # without it, a map is only refreshed at more cost
    type: script
    label: Take the maps of merged features
    run: [maestroctl, sdlc, adopt-maps]
    next: plan
    on_fail: plan

  - id: plan
    type: script
    label: Find stale maps
    run: [maestroctl, sdlc, maps]
    outputs: {repos: list}
    next: each

  - id: each
    type: parallel
    label: Map
    for_each: ${steps.plan.outputs.repos}
    max_parallel: 6
    on_branch_fail: ask
    steps:
      - id: write
        label: Write the map
        agent: analyst
        skill: sdlc-map
        brief: none
        writes: false
        instruction: |
          Write or refresh the map of the repository ${item.name}, in ${item.path}/. ${item.read}.

          The map lets a newcomer find where a change belongs without reading everything. In under 200 lines, say what
          the repository is for, what each main folder holds, where execution starts, where data is kept, what it offers
          to and needs from others, its conventions (each with a file that shows it), and how it is built and tested.
          Write paths from the repository's top, in backticks. If a map exists, keep what is still true.
          Change no other file.
        artifact: ${item.map}
        check: {run: [maestroctl, sdlc, check-guide, --file, "${item.map}"]}
        next: record
      - id: record
        type: script
        run: [maestroctl, map, record, --repo, "${item.path}"]

policies:
  - {step: each, requires: plan}
