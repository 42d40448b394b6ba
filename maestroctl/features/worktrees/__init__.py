"""The git repositories that a project works on, and what is known of them.

`repositories` lists them. A `checkout` is one of a run's worktrees: `worktrees` makes it, `preparing` and `submodules`
fill it, `setups` knows whether its `setup` is due, `branches` keeps it on its branch, `merging` joins two, `afresh`
sets it aside, and `cleaning` removes it, where `litter` finds nothing of worth.
`maps` says whether a codebase map is current, and `stacks/` what a repository is written in.
"""
