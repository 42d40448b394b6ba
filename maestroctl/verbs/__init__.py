"""The verbs. A handler takes a `context` and its parameters and returns JSON; it never prints or exits.

`table/` declares each verb, and names its handler. To follow one call, read `answer.complete` and then these:

    session    one call's dealings with one run: load it, and build the reply
    write      lock, load, apply, save
    serve      how each verb ends that prints an action; `scripts` is `--exec`
    pinning    the slow path, which compiles a workflow and notices edits
    oracle     what the core asks of the features
    unwritten  recovery gates that `next` has served and no ledger has yet

`agenda` is the driver's view of a run. Most other modules are the handlers of the verb that they are named after.
"""
