inputs: {owner: {required: true}}
nodes:
  - id: few
    type: gate
    options:
      - {id: approve, to: handles, approvers: [owner@example.com, Owner@Example.com], quorum: 2}
      - {id: urgent, to: handles}
  - id: handles
    type: gate
    options:
      - {id: approve, to: given, approvers: ["@release-team", "owner@example.com, security@example.com"]}
  - id: given
    type: gate
    options:
      - {id: approve, to: nobody, approvers: "${inputs.owner}"}
  - id: nobody
    type: gate
    options:
      - {id: approve, to: automatic, approvers: "${config.no.such.list:-}"}
  - id: automatic
    type: gate
    auto: {option: approve}
    options:
      - {id: approve, to: end, via: board}
