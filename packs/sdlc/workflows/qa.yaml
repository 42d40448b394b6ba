name: qa
title: Test a built feature
description: >
  Run every command on each repository's feature branch, trace each test case to a test, and write qa/report.md for those
  exact commits. Nothing is merged. A defect is fixed in a new commit, and all is checked again.

inputs:
  feature:
    default: ${inputs.slug}
    description: the feature, whose design lies in .maestro/runs/<feature>/
  changes: {default: "", description: what a person has asked for since the design}
  amended: {default: false, type: boolean, description: whether the criteria have been amended for that already}

defaults: {brief: none}

nodes:
  - id: ready
    type: script
    label: Find the branches
    run: [maestroctl, sdlc, ready, --for, qa, --feature, "${inputs.feature}", --config, "${config.repos:-{}}"]
    outputs: {repos: list, story: string}
    routes:
      - {when: "${inputs.changes} and not ${inputs.amended}", to: amend}
      - to: repos

  - id: amend
    type: subworkflow
    label: Amend the criteria
    workflow: amend.yaml
    inputs: {feature: "${inputs.feature}", request: "${inputs.changes}"}
    next: repos

  - id: repos
    type: parallel
    label: Run the commands
    for_each: ${steps.ready.outputs.repos}
    isolate: &worktree {repo: "${item.path}", branch: "${item.branch}", base: "${item.commit}"}
    steps:
      - id: checks
        type: subworkflow
        workflow: impl-checks.yaml
        inputs: {feature: "${inputs.feature}", repo: "${item.name}", skill: "${item.skill}", stage: qa}
    next: worktrees

  - id: worktrees
    type: script
    label: List what was tested
    run: [maestroctl, sdlc, tested, --feature, "${inputs.feature}", --results, "${steps.repos.outputs.results}"]
    outputs: {listing: string}
    next: assess

  - id: assess
    label: Assess
    say: Tracing each test case to its test.
    agent: qa
    skill: sdlc-qa
    binds: {of: worktrees}
    writes: false
    instruction: |
      Judge whether the feature meets the PRD. Its code is only in these worktrees, where the commands have just passed:

      ${steps.worktrees.outputs.listing}

      Change nothing in them. For every test case, find its test, and read it: it counts only if it ran and passed, which
      the engine checks, and it would fail were the behaviour wrong. Then use the feature as its users would, and check that the
      repositories agree with each other. Write a summary, and one entry for each test case, in one of these forms:

      {"summary": "For whoever releases it: what you tried by hand, and what you found, in a few sentences.",
       "cases": [{"id": "TC-01", "status": "tested", "repo": "NAME", "file": "tests/test_cart.py", "test": "test_total"},
                 {"id": "TC-02", "status": "failed", "repo": "NAME", "note": "What is wrong, or which test is lacking."},
                 {"id": "TC-03", "status": "manual", "note": "Why no test can show it, and what a person should do."}],
       "defects": [{"repo": "NAME", "note": "A fault that no test case covers, and how to see it."}]}

      `file` is from the worktree, and `test` is the test's name as that file spells it. What fails goes back to an
      implementer, so leave out matters of taste. If the file exists, it is of older commits: judge each case anew. It
      will be committed, so put no secret and no command's output in it.
    inputs:
      PRD: .maestro/runs/${inputs.feature}/requirement/prd.md
      test cases: .maestro/runs/${inputs.feature}/test-cases.md
      amendments, if any, which overrule those: .maestro/runs/${inputs.feature}/amendments.md
      HLD: .maestro/runs/${inputs.feature}/hld.md
      API contract, if there is one: .maestro/runs/${inputs.feature}/openapi.yaml
      the latest change that a person has asked for: ${inputs.changes:-none}
      the implementers' answers to an earlier round: ${steps.mend.outputs.results:-none}
      lessons: ${memory.knowledge.qa:-none}
    outputs:  # the check adds `faulty` and `failures`
      summary: {type: string, description: "the result, in ten words at most"}
    artifact: .maestro/runs/${inputs.feature}/qa/evidence.json
    fresh: false
    check:
      run: [maestroctl, sdlc, evidence, --feature, "${inputs.feature}", --results, "${steps.repos.outputs.results}"]
    next: verdict

  - id: verdict
    type: script
    label: Verdict
    run: [maestroctl, sdlc, verdict, --feature, "${inputs.feature}", --results, "${steps.repos.outputs.results}"]
    artifact: [".maestro/runs/${inputs.feature}/qa/report.md", ".maestro/runs/${inputs.feature}/qa/verdict.json"]
    outputs: {summary: string}
    on_fail: mend

  - id: mend
    type: parallel
    label: Mend the defects
    for_each: ${steps.assess.outputs.faulty}
    isolate: *worktree
    max_visits: 3
    on_exhausted: stuck
    steps:
      - id: rework
        type: subworkflow
        workflow: impl-rework.yaml
        inputs:
          feature: ${inputs.feature}
          repo: ${item.name}
          request: ${item.request}
          skill: ${item.skill}
          reviewer: ${item.reviewer}
          story: ${steps.ready.outputs.story}
    next: repos

  - id: stuck
    type: gate
    label: QA still fails
    prompt: |
      QA of ${inputs.feature} still fails. .maestro/runs/${inputs.feature}/qa/report.md says why, and names the worktrees.
    shows: {What failed: "${steps.assess.outputs.failures}"}
    options:
      - {id: guide, label: Tell the implementers what to do, to: mend, input: guidance}
      - {id: recheck, label: Tell QA something and run it again, description: Commit your own changes first., to: repos, input: remark}
      - {id: abort, label: Give up, description: The work stays on its branches., to: abort}

policies:
  - {step: verdict, requires: [repos/checks/run, assess]}

outputs:
  report: .maestro/runs/${inputs.feature}/qa/report.md
  summary: ${steps.verdict.outputs.summary}
