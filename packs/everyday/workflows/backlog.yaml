name: backlog
title: Work through a backlog
description: >
  Take each item of a list, a Markdown checklist or a label's issues through `change`, three at a time and each on its own
  branch. The approvals wait together.

inputs:
  items:
    required: true
    description: "a list (in lines, with semicolons or as JSON), issue numbers, a checklist's path, or label:NAME"
    words: '(?:(?:in|from|of) (?=\S+$))?(\S+|(?:label:|[-*\[#0-9]).*|[^;\n]*[;\n].*|.*\.(?:md|txt|json))'
    sentences: >-  # a bare list has no group, since it may be the points of one change
      (?x) (?: (?:work|go)\ through | (?:do|finish|implement|tackle) (?=[^\n]*\b(?:backlog|todos?|items|tasks|checklist)\b) )
      (?: \ (?:all|the|my|our|this|these|each|every|open|unchecked|following|backlog|to-?dos?|items?|tasks?|(?:check)?list|in|of|from|on) )*
      (?: \ (\S+\.(?:md|txt|json)) \.? | (?::?\ *\r?\n|:\ ) \s* (\S.*) | \.? )
      | (?: (?:[\w',]+\ ){0,6} (?:things|changes|fixes|bugs|tasks|items|jobs|requests|to-?dos) (?:,?\ (?:please|to\ do|to\ fix|for\ \w+))* [:.]? \s+ )?
      (?: (?:[-*+•]|\d+[.)]) \ [^\n]* \n (?:.*\n)? (?:[-*+•]|\d+[.)]) \ .* | 1[.)] \ [^\n]* \ 2[.)] \ .* )
  dollars: {default: none, description: "the budget of all items together, in US dollars"}
  steps: {default: none, description: "the same in agent steps, of which a small change takes two"}
  time: {default: none, description: "the same in working time, such as 6h"}
  base: {default: "", description: "the branch or commit that each item starts from"}
  repo: {default: "", description: "which repository to change, if the project has several"}
  again: {type: boolean, default: false, description: "also do the items that an earlier run has dealt with"}

budget:
  cost_usd: ${inputs.dollars}
  steps: ${inputs.steps}
  time: ${inputs.time}

nodes:
  - id: read
    type: script
    label: Read the list
    run: [maestroctl, everyday, backlog-read, --given, "-"]
    stdin: {items: "${inputs.items}", base: "${inputs.base:-}", again: "${inputs.again}", slug: "${inputs.slug}"}
    timeout: 900
    on_fail: abort
    next: items

  - id: items
    type: parallel
    label: The items
    for_each: ${steps.read.outputs.items}
    max_parallel: 3
    join: settled
    standalone: true
    summary: [size, findings]
    steps:
      - id: change
        type: subworkflow
        workflow: change
        inputs:
          request: ${item.request}
          branch: change/${inputs.slug}-${item.id}
          base: ${steps.read.outputs.base}
          repo: ${inputs.repo:-}
    next: close

  - id: close
    type: script
    label: Sum up
    run: [maestroctl, everyday, backlog-close, --given, "-"]
    stdin:
      items: ${inputs.items}
      results: ${steps.items.outputs.results}
      left_out: ${steps.read.outputs.left_out}

outputs:
  summary: ${steps.close.outputs.summary}
