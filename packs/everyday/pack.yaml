name: everyday
version: 0.1.0
description: "A day's work: make a change, review one, ship it, or work through a backlog."
default: true
default_workflow: change

commands:
  review-prepare:
    description: Fix what a review is about, write its diff for the reviewers, and choose them.
    parameters:
      type: object
      properties:
        target: {type: string, default: "", description: "A branch, a commit, a range or a pull request."}
        repository: {type: string, default: "", description: "Which repository, if there are several."}
        max_lines: {type: number, minimum: 1, description: The most changed lines.}
        into: {type: string, description: The folder for the diff.}
      required: [max_lines, into]
    example: --target main..topic --max-lines 3000 --into scratch
    run: [python, commands/main.py, review, prepare]

  review-gather:
    description: Number the reviewers' findings for the second look.
    parameters:
      type: object
      properties:
        results: {type: array, description: Each reviewer's result.}
      required: [results]
    example: --results-file results.json
    run: [python, commands/main.py, review, gather]

  review-rulings:
    description: Refuse a second look that has not ruled on each finding once.
    parameters: &review-given
      type: object
      properties:
        given: {type: object, description: What the earlier steps have reported.}
      required: [given]
    example: --given-file given.json
    run: [python, commands/main.py, review, check_rulings]

  review-report:
    description: Write a review's ranked report.
    parameters: *review-given
    example: --given-file given.json
    run: [python, commands/main.py, review, report]

  ship-find:
    description: Find a finished run's approved commit, and where it is to go.
    parameters:
      type: object
      properties:
        run: {type: string, default: "", description: "A run, or a branch that one made. The latest that is not shipped."}
        remote: {type: string, default: "", description: The remote that gets the pull request.}
    example: --run add-json-flag
    run: [python, commands/main.py, ship_work, find]

  ship-publish:
    description: Push approved code with its proof, and open or update the pull request.
    parameters:
      type: object
      properties:
        work: &ship-work {type: object, description: The `work` that `ship-find` gave.}
        mend: {type: string, description: A later commit that this run has approved.}
        proved: &ship-proved {type: string, description: The commit that was last pushed with its proof.}
      required: [work]
    example: --work-file work.json
    person: true
    also_a_step: true
    may_call: [forge open]
    run: [python, commands/main.py, ship_publish, publish]

  ship-watch:
    description: Say what has become of a pull request, its checks and its comments. Exits with 1 while it is too early.
    parameters:
      type: object
      properties:
        work: *ship-work
        pull: {type: object, description: The first reply of `ship-publish`.}
        pushes: {type: array, default: [], description: Its later replies.}
        trust: {type: array, default: [], description: More logins whose comments count.}
        grace: {type: number, minimum: 0, default: 90, description: The seconds that CI may take to show up.}
      required: [work, pull]
    example: --work-file work.json --pull-file pull.json
    run: [python, commands/main.py, ship_watch, watch]

  ship-catch-up:
    description: Move the worktree to the pull request's head, with any commits that were never pushed.
    parameters:
      type: object
      properties:
        proved: *ship-proved
        commit: {type: string, description: The pull request's head.}
      required: [proved, commit]
    example: --proved 1a2b3c4 --commit 5d6e7f8
    run: [python, commands/main.py, ship_publish, catch_up]

  change:
    description: Do one of the scripts of `change`.
    parameters:
      type: object
      properties:
        name:
          type: string
          enum: [prepare, survey, trouble, answered, read-plan, hand-over, as-backlog, commit, without, checks, release]
          description: Which.
        given: {type: object, description: What the earlier steps have reported.}
      required: [name, given]
    positional: name
    example: prepare --given-file given.json
    run: [python, commands/main.py, change, step]

  backlog-read:
    description: Read a backlog's items, and leave out those that another run has dealt with.
    parameters: &backlog-given
      type: object
      properties:
        given: {type: object, description: What the run has been given or has found.}
      required: [given]
    example: --given-file given.json
    run: [python, commands/main.py, backlog, read]

  backlog-close:
    description: Say how to merge or ship the approved items of a backlog, and which of them conflict.
    parameters: *backlog-given
    example: --given-file given.json
    run: [python, commands/main.py, backlog, close]
