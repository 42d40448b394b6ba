"""The squad: a team that `maestro.yaml` describes, and the ordinary workflow that has it reach one objective.

    model, reading      `maestro.yaml`, and all that can be wrong with it
    starter             the file that `squad init` writes
    workflow            from that file to a run's own workflow. `steps.yaml` has the steps and their prompts.
    runs, launch        what a run's ledger holds, and which run a command means
    replies, gate       what code decides: whether a plan is sound, what failed, and whether each failure has an owner
    reports             the four reports
    handlers, steps     the commands for people, and those that the workflow calls
    status, views       where a run stands, and the text that people read

Agents only propose. Every result that steers a run has passed through `steps`.
"""
