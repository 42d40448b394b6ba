"""Reasoning about every run of a workflow at once, for the lint rules and the prover. Start at `trails`."""
