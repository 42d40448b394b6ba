"""The driver plays the lead agent. It decides nothing: it asks what is due, and answers with the lead's verbs.

`loop.Driver` starts an activity for each thing that is due, in a thread of its own: an `agent_attempt` for an agent
step, and from `activities` one for the scripts and one for a question. An activity records its own result. The loop
then reads the ledger again, so it also follows what other processes record, and it holds nothing that a kill would
lose.

A runtime is how an agent step gets done. `contract` says what one must do, and `headless.runtimes` has them all. Every
process of a worker belongs to a `ProcessTree`, and ends with it.
"""
