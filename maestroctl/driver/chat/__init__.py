"""The built-in agent, which the runtime `chat` runs."""
