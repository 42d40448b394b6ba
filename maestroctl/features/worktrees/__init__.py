"""A run's git worktrees.

A `checkout` is one of them: `worktrees` makes it, `preparing` and `submodules` fill it, `setups` knows whether its
`setup` is due, `branches` keeps it on its branch, `merging` joins two, `afresh` sets it aside, and `cleaning` removes
it, where `litter` finds nothing of worth.
"""
