"""The built-in tools that touch the machine or the network."""
