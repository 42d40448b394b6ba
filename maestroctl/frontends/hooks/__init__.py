"""The hooks that Claude Code, Codex and Cursor call: `stop` at a turn's end, `guard` and `subagent` before a tool.

Each is a new process that someone waits for, and most calls are about no run at all. So each imports next to nothing
until it knows that it has work to do.
"""
