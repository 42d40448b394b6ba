"""The verbs. A handler takes a context and its parameters and returns JSON; it never prints or exits."""
