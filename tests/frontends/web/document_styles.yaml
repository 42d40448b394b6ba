# The head of the file.
%YAML 1.2
---
title:    'Every way to write it'   # aligned
description: >-
    Folded text that runs over
    more than one line.

    A second paragraph.
      A line that keeps its break.
x-shared: &shared
    agent: reviewer # the role
    inputs: &given {a: 1, "b": [x, y]}
x-more: &more {model: &name small, agent: other}
inputs:
    "quoted key": {default: "3.10"}
    __proto__: {type: list, default: [a, b, ]}
    empty:
    wrapped:
        description: plain text that is
            wrapped over two lines
        default: "quoted text that is
            wrapped as well"
nodes:
# ---- The first part ----

# About a.
- id: a   # beside a
  <<: [*shared, *more]
  instruction: |+
    Kept.

  # About the outputs.
  outputs: [
      one,  # beside one
      # Above two.
      two,

      # Set apart.

      three
  ]
  next: b
      # Below next.

# Between a and b.

-   &b
    id: b
    type: script
    run:
    - sh
    -
    - - nested
      - *name
    - |2-
        indented # not a comment
      text
    env: {A: x, B: , C: 'it''s',
          D: "#no"}
    cwd:
        # Above the value.
        here
    label: # before the value
        "later"
- {<<: *b, id: c, inputs: *given, routes: [to: end]}
- { id: d, instruction: *name, inputs: {}, artifact: [] }
# The foot.
...
