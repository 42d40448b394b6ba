"""The command line. `main` reads the `flags`, calls the verb's handler, and prints JSON or one of the `views`.

`headless/` and `demo/` are the verbs that talk to the `terminal` while they work.
"""
