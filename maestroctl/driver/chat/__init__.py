"""The built-in agent, which the runtime `chat` runs.

`agent.Agent` takes turns: it sends its `conversation` to the `endpoint`, reads the `reply`, and answers each tool call
in it. A call's `arguments` are checked against a `json_schema`, it passes `approvals`, and its result is cut to an
`excerpt`. The tools that touch the machine are in `tools/`; those that need the agent itself are its own. All HTTP
goes over a `line`.
"""
