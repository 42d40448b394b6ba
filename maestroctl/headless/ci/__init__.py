"""A run on a CI's runners, which share nothing but the git remote. Nothing here knows which CI it is.

Three jobs hand it on, so that the one with the workers needs no right to push:

    take   pushes the lock                                    `taking`
    work   drives the run, and packs its commits in a bundle  `working`
    save   pushes those, and deletes the lock                 `saving`

The lock never expires. A runner that is lost may have run a script that must run only once, and no ledger says so.
`remote` has the branches and the lock.
"""
