name: build-knowledge
title: Write down what the codebase knows
description: >
  Write the codebase maps, docs/architecture.md, a page for each domain, the knowledge graph and first lessons. Run again,
  it brings them up to date. Nothing is committed.

defaults: {agent: analyst, brief: none}

nodes:
  - {id: maps, type: subworkflow, label: Maps, workflow: maps.yaml, next: survey}

  - {id: survey, type: script, label: List the repositories, run: [maestroctl, sdlc, maps], outputs: {repositories: string}, next: architecture}

  - id: architecture
    label: Architecture
    say: Describing the architecture.
    skill: sdlc-knowledge
    writes: false
    instruction: |
      Describe the system as it is today, for someone who must design a change to it: its parts, how they talk, who owns
      which data, what it needs from outside, and the rules that hold throughout. Start from the maps and the existing docs,
      and confirm each claim in the code. Write paths in backticks. If the page exists, keep its words where they are still
      true, and its domains' names. Change no other file.

      End with `## Domains`: the one to twelve areas of the product that deserve a page, each as
      `- order-history: what it covers`. A small project has one or two.
    inputs:
      repositories: ${steps.survey.outputs.repositories}
    artifact: docs/architecture.md
    check: {run: [maestroctl, sdlc, check-guide, --file, docs/architecture.md, --domains]}
    next: domains

  - id: domains
    type: parallel
    label: Domains
    for_each: ${steps.architecture.outputs.domains}
    max_parallel: 6
    on_branch_fail: ask
    steps:
      - id: write
        skill: sdlc-knowledge
        writes: false
        instruction: |
          Describe the domain ${item.id} (${item.what}) as the code has it today: its terms, its data, its main flows, the
          rules that must hold and where each is enforced, and its traps. Write paths in backticks, and repeat nothing
          from docs/architecture.md. If the page exists, keep what is still true. Change no other file.
        inputs:
          repositories: ${steps.survey.outputs.repositories}
        artifact: ${item.file}
        check: {run: [maestroctl, sdlc, check-guide, --file, "${item.file}"]}
    next: distil

  - id: distil
    type: parallel
    label: Graph and lessons
    on_branch_fail: ask
    branches:
      - id: graph
        steps:
          - id: write
            skill: sdlc-knowledge
            writes: false
            instruction: |
              Put what a designer must know into the knowledge graph, from docs/architecture.md, docs/domains/ and the code.
              Later steps are shown only the nodes that match their story, so each description must stand alone, in the words
              that a request would use. If the graph exists, keep its ids, and add nothing twice. Change no other file.

              ```dot
              digraph knowledge {
                orders [type=component, level=architecture, status=current, path="src/orders",
                        description="Takes, prices and stores customers' orders."];
                money_in_cents [type=rule, level=implementation, status=current, priority=critical,
                                description="Prices and totals are whole cents, never floats."];
                orders -> money_in_cents [relation=must_follow];
              }
              ```

              - type: pattern, rule, component, interface, abstraction, datastore, external
              - level: architecture, implementation
              - status: current, deprecated, future, legacy
              - priority, on every rule: critical, high, medium, low
              - relation, between declared nodes: calls, uses, implements, configured_with, must_follow, must_not_use,
                supersedes, superseded_by, coexists_with
            artifact: .maestro/knowledge.dot
            check: {run: [maestroctl, knowledge, validate]}
      - id: lessons
        steps:
          - id: write
            skill: sdlc-knowledge
            writes: false
            instruction: |
              Offer up to fifteen lessons: what a capable newcomer would get wrong here. Draw on the contributing guides, CI,
              lint settings, docs/domains/ and the fixes in `git log`. Give no general advice; none at all is fine.
              Where .maestro/memory/candidates/ has the same lesson, leave it out. Change no other file.

              ```json
              {"slug": "build-knowledge",
               "lessons": [{"domain": "implementation", "key": "generated-client", "authoritative": true,
                            "text": "Never edit src/client/; run `make client` (CONTRIBUTING.md)."}]}
              ```

              Keep that `slug`. A domain is requirements, design, implementation, review, qa, or a repository's name in lower
              case. Mark a lesson `authoritative` only if the project states or enforces it, and name where: it then goes into
              every later prompt of its domain.
            inputs:
              repositories: ${steps.survey.outputs.repositories}
            artifact: ${run.dir}/lessons.json
            check: {run: [maestroctl, sdlc, check-lessons, --file, "${run.dir}/lessons.json"]}
            next: offer
          - id: offer
            type: script
            run: mkdir -p .maestro/memory/incoming && cp ${run.dir}/lessons.json .maestro/memory/incoming/${inputs.slug}.json
            next: consolidate
          - {id: consolidate, type: script, run: [maestroctl, memory, consolidate]}

policies:
  - {step: architecture, requires: survey}

outputs:
  to_commit: docs/architecture.md, docs/domains/, each docs/codebase-map.md, and .maestro/
