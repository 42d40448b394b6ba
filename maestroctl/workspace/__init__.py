"""The git repositories that a project works on, and what is known of them.

`repositories` lists them. `worktrees` makes a run's worktrees, `merging` joins them, and `cleaning` removes them.
`maps` says whether a codebase map is current, and `stacks/` what a repository is written in.
"""
