workflow: build-knowledge.yaml

cases:
  - name: each domain gets a page, and then come the graph and the lessons
    answers:
      maps/plan: {outputs: {repos: []}}
      architecture: {outputs: {domains: [{id: carts, what: what shoppers gather, file: docs/domains/carts.md}]}}
    expect:
      path: [maps, survey, architecture, domains, distil]
      status: done
      prompts: {"domains[carts]/write": what shoppers gather, "distil[lessons]/consolidate": memory consolidate}
