"""What code decides in the staged pack: whether a plan is whole, and what may be committed.

The work is a row of units: each task, each Run's integration, and the finish. `progress` says which is next. A command
that succeeds prints entries, which the engine records with its step, so the `journal` is the ledger's own history. No
agent's reply can add to it, and a replan or a reset forgets nothing that was committed or reviewed.

A unit's work is named by a git `tree`. The verification records it, the review must name it, and the commit is made
from it.
"""
