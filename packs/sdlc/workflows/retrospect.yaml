name: retrospect
title: Learn from a feature
description: >
  Draw lessons from the feature's history, add its parts to the knowledge graph, and refresh the codebase maps. No failure
  here fails the run or asks a person; the outputs say what was done.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose documents lie in .maestro/runs/<feature>/

defaults: {agent: analyst, brief: none}

nodes:
  - id: history
    type: script
    label: Gather the history
    run: [maestroctl, sdlc, history, --feature, "${inputs.feature}"]
    outputs: {domains: string, diffs: string, status: string, graphs: list, maps: list}
    next: learn
    on_fail: end

  - id: learn
    type: parallel
    label: Learn
    on_branch_fail: continue
    branches:
      - id: lessons
        steps:
          - id: draw
            label: Draw the lessons
            say: Drawing the lessons.
            skill: sdlc-retrospect
            instruction: |
              Read the feature's history, and write what would have spared its rework: a few lessons that hold for other
              features too, or none. Where a known lesson says the same, use its domain and key.

              {"lessons": [{"domain": "review", "key": "short-name", "text": "One instruction, with its reason."}]}
            inputs:
              history: .maestro/runs/${inputs.feature}/retrospect/history.md
              the change: ${steps.history.outputs.diffs}
              domains: ${steps.history.outputs.domains}
            artifact: .maestro/runs/${inputs.feature}/retrospect/lessons.json
            fresh: false
            check:
              run: [maestroctl, sdlc, lessons, --feature, "${inputs.feature}"]
            next: consolidate
            on_fail: abort
          - {id: consolidate, type: script, run: [maestroctl, memory, consolidate], on_fail: abort}

      - id: graph
        steps:
          - id: graphs  # none, if the project has no graph
            type: parallel
            for_each: ${steps.history.outputs.graphs}
            on_fail: abort
            steps:
              - id: extend
                label: Extend the knowledge graph
                say: Adding the feature to the knowledge graph.
                instruction: |
                  Edit ${item.copy}, a copy of the knowledge graph, and no other file. Add the
                  components, interfaces, datastores and patterns that the feature brings and that a later design must
                  know of, with their edges. That is often one node, or none. Remove nothing.

                  A new node has `type` (pattern, component, interface, abstraction, datastore or external), `level`
                  (architecture or implementation), `status=${steps.history.outputs.status}`, `description`, and the `path` of its code. An edge has
                  a `relation`, such as calls, uses or implements. Where the code of an older `future` node is now in the
                  checkout, make it `current`.
                inputs:
                  HLD: .maestro/runs/${inputs.feature}/hld.md
                  the change: ${steps.history.outputs.diffs}
                check:
                  run: [maestroctl, sdlc, graph, --feature, "${inputs.feature}"]
                on_fail: abort

      - id: maps
        steps:
          - id: drafts
            type: parallel
            for_each: ${steps.history.outputs.maps}
            on_branch_fail: continue
            next: adopt
            on_fail: abort
            steps:
              - id: refresh
                label: Refresh the map
                say: Refreshing the map of ${item.name}.
                instruction: |
                  The file to write is a copy of the codebase map of ${item.name}. Mend only what the change makes wrong or
                  leaves out, and keep the map's form. The checkout may lack the new code: read it with `git show`, and
                  change no other file.
                inputs:
                  the change: git -C ${item.path} diff ${item.since} ${item.commit}
                artifact: ${item.draft}
                fresh: false
                check:
                  run: [maestroctl, sdlc, draft-map, --feature, "${inputs.feature}", --draft, "${item}"]
                on_fail: abort
          - {id: adopt, type: script, run: [maestroctl, sdlc, adopt-maps], on_fail: abort}
    on_fail: end

outputs:
  history: ${steps.history.status}
  lessons: ${steps.learn.branches.lessons.status:-skipped}
  graph: ${steps.learn.branches.graph.status:-skipped}
  maps: ${steps.learn.branches.maps.status:-skipped}
