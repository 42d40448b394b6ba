"""`ui`: the builder and the board.

`server` takes requests and guards them. The modules in its `_ANSWERING` answer them.
`page/` has the sources of the one page, which `features.install.bundle` assembles. Start at `app/main.js`.
"""
