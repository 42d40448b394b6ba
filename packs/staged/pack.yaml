name: staged
version: 0.1.0
description: A change that you design yourself, built as small verified commits.

routes:
  roles: [coordinator, implementer, reviewer]
  skill: staged-doctor

x-slug: &slug {type: string, description: The run's name.}
x-on-a-run: &on-a-run
  type: object
  properties: {slug: *slug}
  required: [slug]
x-running: &running
  type: object
  properties:
    slug: *slug
    timeout: {type: integer, minimum: 1, default: 900, description: Seconds for each command or hook (900).}
  required: [slug]

commands:
  check-plan:
    description: Report every fault of a plan with its JSON path. Exits with 1 if there is one.
    parameters:
      type: object
      properties:
        file: {type: string, description: The plan.}
        spec: {type: string, description: "The spec whose criteria it must meet: spec.md beside it, if there is one."}
      required: [file]
    positional: file
    example: plan.json
    public: true
    run: [python, commands/main.py, check-plan]

  check:
    description: Check a run's spec, or its plan. A plan must keep the tasks that are committed.
    parameters:
      type: object
      properties:
        slug: *slug
        document: {type: string, enum: [spec, plan, approved], description: "`approved` checks the plan, and opens it for work."}
      required: [slug, document]
    positional: document
    example: spec --slug cart
    run: [python, commands/main.py, check]

  next:
    description: Say what has halted the work, or take up the next task, Run or finish.
    parameters: *on-a-run
    example: --slug cart
    run: [python, commands/main.py, next]

  reply:
    description: Check an agent's reply by the rules of its step.
    parameters:
      type: object
      properties:
        slug: *slug
        step: {type: string, enum: [prepare, implement, review, rule, gate, finish], description: What it answers.}
        outputs: {type: object, description: "The reply, as JSON."}
      required: [slug, step, outputs]
    positional: step
    example: review --slug cart --outputs-file review.json
    run: [python, commands/main.py, reply]

  evidence:
    description: Say what an implementer that did not reply has left behind.
    parameters: *on-a-run
    example: --slug cart
    run: [python, commands/main.py, evidence]

  baseline:
    description: Run a task's commands before its work, and keep their tests' results.
    parameters: *running
    example: --slug cart
    run: [python, commands/main.py, baseline]

  verify:
    description: Run the verification on the candidate tree.
    parameters: *running
    example: --slug cart
    run: [python, commands/main.py, verify]

  commit:
    description: Commit the tree that was verified and reviewed.
    parameters: *running
    example: --slug cart
    run: [python, commands/main.py, commit]

  conclude:
    description: Close the finish, or halt it if a criterion is unmet or the review blocks.
    parameters: *on-a-run
    example: --slug cart
    run: [python, commands/main.py, conclude]

  record:
    description: Record that the work is stuck, a person's decision on it, or that they let a gate pass.
    parameters:
      type: object
      properties:
        slug: *slug
        what: {type: string, enum: [stuck, decision, waiver], description: Which of the three.}
        text: {type: string, description: The words.}
      required: [slug, what, text]
    positional: what
    from_file: [text]
    example: decision --slug cart --text 'Use UTC'
    run: [python, commands/main.py, record]
