"""The built-in agent, which the runtime `chat` runs.

`agent.Agent` takes turns: it sends its `conversation` to the `endpoint`, reads the `reply` or one of the `faults`, and
answers each tool call in it. `asking` keeps the conversation within the model's context, by `shortening`. A call's
`arguments` are checked against the schema of its `tool`, and the `toolbox` has it approved. The tools that touch the
machine are in `tools/`; those that need the agent itself are its own. All HTTP goes through `http_client`.
"""
