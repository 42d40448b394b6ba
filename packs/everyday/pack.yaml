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
      required: [max_lines]
    example: --target main..topic --max-lines 3000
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
