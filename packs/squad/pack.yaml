name: squad
version: 0.1.0
description: Specialists that research and build an objective side by side.
begin: start
do: run

x-json: &json {type: boolean, description: Print JSON.}
x-on-objective: &on-objective
  positional: objective
  from_file: [objective]
  no_secrets: [objective]
  person_flags: [reload]
  resumes: true
  may_call: [repair]  # which brings back a workflow that `git clean` has removed
  public: true
x-which-run: &which-run
  objective: {type: string, description: "What to achieve. Left out, the latest run goes on."}
  slug: {type: string, description: "The run's name. The date and the objective's title, if left out."}
  reload: {type: boolean, description: Take maestro.yaml as it is now into a run that is under way.}
x-mode: &mode {type: string, enum: [human, design, auto], description: How much autopilot may answer (human).}
x-step: &step
  example: --slug wishlist
  parameters:
    type: object
    properties:
      slug: {type: string, description: The run's name.}
    required: [slug]

commands:
  init:
    description: Write maestro.yaml, unless there is one, and install the squad's roles for its tools.
    run: [python, commands/main.py, init]
    parameters:
      type: object
      properties:
        hosts:
          type: array
          items: {type: string, enum: [claude-code, codex, cursor, opencode]}
          description: claude-code, codex, cursor, opencode. Detected, if left out.
        json: *json
    positional: hosts
    example: opencode
    prints: text
    public: true
  run:
    <<: *on-objective
    description: Have the squad reach an objective, or go on with it. Exits with 0 if done, 1 if failed, 5 if parked.
    run: [python, commands/main.py, run]
    parameters:
      type: object
      properties:  # all but the first three go on to `maestroctl run`
        <<: *which-run
        runtime:
          type: string
          enum: [claude, codex, opencode, chat, command]
          description: "Who does the agent steps: claude, codex, opencode, chat, command."
        command: {type: string, description: "For the runtime `command`: a shell command that reads stdin."}
        model: {type: string, description: The model for steps that name none.}
        allow:
          type: array
          items: {type: string}
          description: A tool that needs no approval, such as `exec`. Also `a,b`, or `all`.
        host_arg: {type: array, items: {type: string}, description: One more argument for the host's program.}
        jobs: {type: integer, minimum: 1, description: How many workers may run at once (4).}
        max_cost: {type: number, minimum: 0, description: Park after so many US dollars.}
        max_time: {type: string, description: "Park after so long: seconds, or such as 20m or 2h."}
        max_steps: {type: integer, minimum: 0, description: Park after so many agent steps.}
        max_sleep: {type: string, description: Park a run that would sleep for longer (30m). 0 never sleeps.}
        mode: *mode
        json: {type: boolean, description: Print each event as a line of JSON.}
    example: "'Add a wishlist' --allow exec"
    prints: text
  start:
    <<: *on-objective
    description: "The same for a lead agent: start or resume the run, and print its next action as `init` does."
    run: [python, commands/main.py, start]
    parameters:
      type: object
      properties:  # all but the first three go on to `maestroctl init`
        <<: *which-run
        mode: *mode
        exec: {type: boolean, description: "Run each script that is due here, until something else is."}
        jobs: {type: integer, minimum: 1, description: How many scripts may run at once.}
        serial: {type: boolean, description: Serve only the first pending worker.}
        terse: {type: boolean, description: "Put workers' prompts in files, and print only what a lead acts on."}
    example: "'Add a wishlist' --exec"
  status:
    description: Show a squad run's phases, milestones and reports, and what to type next.
    run: [python, commands/main.py, status]
    parameters:
      type: object
      properties:
        slug: {type: string, description: "The run's name. The latest, if left out."}
        json: *json
    prints: text
    public: true
  show:
    description: Check maestro.yaml, and print the workflow that a new run would have.
    run: [python, commands/main.py, show]
    prints: text
    public: true

prefixes:
  squad-step:
    description: The squad's helpers
    commands:
      discovered:
        <<: *step
        description: Write the discovery report.
        run: [python, commands/main.py, step, discovered]
      plan:
        <<: *step
        description: Check the orchestrator's plan, and write the synthesis report.
        run: [python, commands/main.py, step, plan]
      built:
        <<: *step
        description: Write the build report.
        run: [python, commands/main.py, step, built]
      notes:
        <<: *step
        description: Gather the builders' summaries, which may name tests that they have removed.
        run: [python, commands/main.py, step, notes]
      tested:
        <<: *step
        description: Sum up the commands' results for the quality agents.
        run: [python, commands/main.py, step, tested]
      compare:
        <<: *step
        description: For a run of format 1, say whether the commands must run again.
        run: [python, commands/main.py, step, compare]
      verdict:
        <<: *step
        description: List the round's failures, and write the quality gate report.
        run: [python, commands/main.py, step, verdict]
      triage:
        <<: *step
        description: Check that each failure has a builder, and print each builder's orders.
        run: [python, commands/main.py, step, triage]
      fixed:
        <<: *step
        description: Add the builders' fixes to the build report.
        run: [python, commands/main.py, step, fixed]
      finish:
        <<: *step
        description: Put the outcome into the quality gate report.
        run: [python, commands/main.py, step, finish]
