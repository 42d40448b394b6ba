"""How a run moves. Pure: no file, clock, process or random source.

    apply(flow, state, event)        -> state, trace      `engine`
    next_action(flow, state, facts)  -> action            `serve`

A run is a tree of *sequences*: the top level, each subworkflow, each branch. A sequence has one cursor, and its
stored side is a *frame*. A *step* is a node at a path in that tree. Entering a step begins a *visit*, and a visit
makes one or more *attempts*. A *claim* names one attempt.

An *event* answers one open attempt or question. `apply` then makes every move that needs nobody (routing, entering
and leaving containers, resets, caps) until each running sequence rests on an attempt or a question again. Moves wait
on an agenda and do not call each other, so no chain of them recurses.

    claims      which attempt or question an event answers
    results     what an agent's, a script's or a check's result does
    choices     what a person's choice does
    interviews  a round of questions; `questions` reads a queue, and `decisions` keeps the answers
    autopilot   what the engine may answer itself
    moves       enter, succeed, fail, route, and close a sequence
    branches    which branches start, and when a join is decided
    rewind      cancel, reset and clear steps
    reopen      go back to a step by a person's wish
    holds       the `missing` and `changed` gates, which stop the whole run
    policies    what a step requires, and what may not be skipped
    rebase      move a state onto an edited workflow; `renames` reads its map
    feedback    what the next agent is told of failures and typed text
    lookup      what a reference means at one place
    worktrees   which git worktree a step works in
    setups      a worktree's `setup`, which comes before the first work there
    lineage     how two versions of a ledger are related
    outputs     large outputs, which are stored beside the ledger
    prepare     an attempt's command, paths and settings
"""
