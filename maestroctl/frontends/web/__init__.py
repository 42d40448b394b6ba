"""`ui`: the builder and the board.

`server` takes requests and guards them. `workflows`, `runs` and `knowledge` answer them, and only `workflows` writes.
`page/` has the sources of the one page, which `features.install.bundle` assembles. Start at `app/main.js`.
"""
