"""Background tasks. A task is a conversation with one agent, and a local run of the shipped workflow `task`.

All that is known of a task is in its `journal`, whose events add up to its `state`. `control` is what a person can
do to one. It starts the task's `process`, which drives the run until there is nothing to do but wait, and exits. The
driver knows nothing of tasks: `runtime_adapter` stands between the chosen runtime and the journal.
"""
