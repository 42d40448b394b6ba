"""The verbs. A handler takes a `context` and its parameters and returns JSON; it never prints or exits.

Each group's `__init__.py` declares its verbs and names their handlers, and `registry` lists the groups. To follow one
call, read `drive.answer.complete` and then these:

    session                 one call's dealings with one run: load it, and build the reply
    session.write           lock, load, apply, save
    session.pinning         the slow path, which compiles a workflow and notices edits
    session.project_files   what the core asks of the features
    drive.serve             how each verb ends that prints an action; `session.scripts` is `--exec`

`drive.agenda` is the driver's view of a run.
"""
