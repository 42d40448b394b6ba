"""How a run moves. Pure: no file, clock, process or random source.

    apply(flow, state, event)        -> state, trace      `engine`
    next_action(flow, state, facts)  -> action            `serving`

A run is a tree of *sequences*: the top level, each subworkflow, each branch. A sequence has one cursor, and its
stored side is a *frame*. A *step* is a node at a path in that tree. Entering a step begins a *visit*, and a visit
makes one or more *attempts*. A *claim* names one attempt.

An *event* answers one open attempt or question. `apply` then makes every move that needs nobody (routing, entering
and leaving containers, resets, caps) until each running sequence rests on an attempt or a question again. Moves wait
on an agenda and do not call each other, so no chain of them recurses.

    transitions/    the moves
        results       what an agent's, a script's or a check's result does
        choices       what a person's choice does
        autopilot     what the engine may answer itself
        moves         enter, succeed, fail, route, and close a sequence
        prepare       an attempt's command, paths and settings
        branches      which branches start, and when a join is decided
        rewind        cancel, reset and clear steps
        winding_up    what waits for clean-ups, and what they wait for
        reopen        go back to a step by a person's wish
        rebase        move a state onto an edited workflow; `renames` reads its map
        worktrees     which git worktree a step works in; `setups` runs its `setup` before the first work there
        code          what `binds` and `writes` add to the moves
    node_types/     the types that bring their own moves. For `interview`, `questions` reads a queue, and `decisions`
                    keeps the answers
    serving/        actions, prompts and the stage checklist
    ledger/         the text of `state.yaml`, and what can be told from it; `outputs` stores large outputs beside it
    claims          which attempt or question an event answers
    holds           the `missing`, `changed` and `stale` gates, which stop the whole run
    bindings        which code a result stands for, and who relies on it
    writes          what an agent may change, and what it has
    policies        what a step requires
    skipping        what may not be skipped
    cleanups        which steps of `finally` are due, owed or failed
    feedback        what the next agent is told of failures and typed text
    lookup          what a reference means at one place
"""
