"""A run's git worktrees.

A `checkout` is one of them: `worktrees` makes it, `preparing` and `submodules` fill it, `setups` knows whether its
`setup` is due, `branches` keeps it on its branch, `merging` joins two, `afresh` sets it aside, and `cleaning` removes
it, where `litter` finds nothing of worth.

For a repository's commands, `choosing` says which they are, `commands` runs them, `passes` remembers where they have
passed, `checking` holds them to a worktree's commit, and `proving` tries them in a scratch one. `old_code`
tries new tests without the change.
"""
