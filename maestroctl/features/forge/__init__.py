"""Issues, pull requests and CI on GitHub, through `gh api`.

`remotes` finds the repository, `addresses` reads how people and git name one, and `github` makes the calls.
On those stand `issues`, `pulls`, `checks`, `comments` and `posts`.
Text comes in through `quoting`, and goes out through `outgoing`.
"""
