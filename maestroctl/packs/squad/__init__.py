"""The squad: a team that `maestro.yaml` describes, and the ordinary workflow that has it reach one objective.

    model, reading      `maestro.yaml`, and all that can be wrong with it
    starter             the file that `squad init` writes
    workflow            from that file to a run's own workflow. `workflow.yaml` has the steps and their prompts.
    runs                which run a command means, and what its ledger holds
    plan, gate, triage  what code decides: whether a plan is sound, what failed, and whether each failure has an owner
    reports             the four reports
    handlers, steps     the verbs for people, and those that the workflow calls

Agents only propose. Every result that steers a run has passed through `steps`.
"""
