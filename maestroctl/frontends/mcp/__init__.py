"""`maestroctl mcp`: the verbs as the tools of a Model Context Protocol server on stdin and stdout.

`server` speaks the protocol, `tools` describes the verbs, `calls` runs one, and `pages` cuts a long reply.
`elicitation` is the one tool that has the host ask the person.
"""
