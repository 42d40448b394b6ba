"""The ways in: the command line, the MCP server, the browser, the shell and the hosts' hooks."""
