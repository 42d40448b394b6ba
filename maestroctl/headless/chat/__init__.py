"""The built-in agent, which the runtime `chat` runs.

`agent.Agent` takes turns: it sends its `conversation` to the `endpoint` as a `request`, reads the `reply` or one of the
`faults`, and answers each tool call in it. `asking` keeps the conversation within the model's `window`, by
`shortening`. A call's `arguments` are checked against its schema, it passes `approvals`, and its result is cut to
an `excerpt`. The tools that touch the machine are in `tools/`; those that need the agent itself are its own. All HTTP
goes through `http_client`.
"""
