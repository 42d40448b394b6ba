"""What a repository is written in, and the commands that build and test it.

`folders` walks the repository. Each kind of manifest has a reader, which turns a folder into a `Part` or into nothing.
`proposal` joins the parts. Nothing here runs a project's code.
"""
