"""Packs that a project adds from a git URL or a folder.

`sources` fetches one, `parts` checks it, `planning` lays it down with the installer's planner, and `locks`
keeps what was laid down. `starter` is the pack that `pack new` writes. `own_files` lists all that
any install has laid down.
"""
