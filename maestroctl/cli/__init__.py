"""The command line: read the flags, call a verb, show the answer."""
