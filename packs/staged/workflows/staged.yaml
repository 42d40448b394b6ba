name: staged
title: Design with the lead, and hand over only bounded work
description: >
  Brainstorm, spec and a full plan with the lead agent. Then fresh workers build each task, which is verified, reviewed and
  committed on the current branch, and the lead judges each Run. What the plan leaves open comes back to the lead.
state: local

inputs:
  goal:
    required: true
    description: what is wanted, in your own words

defaults: {brief: none}

nodes:
  - id: brainstorm  # with no `writes`, since this is when the person commits or moves their own changes
    label: Brainstorm
    execution: lead
    skill: staged-spec
    knowledge: {text: "${inputs.goal}", level: architecture}
    instruction: |
      Work out with the person what is to be built. Read the code first, and ask only what it cannot tell you. Offer the
      approaches that are really open, and say which you would take. If no person can answer, choose, and mark it as assumed.
      Write down what was decided, what was turned down, and why. Change no code.
    inputs: {goal: "${inputs.goal}"}
    artifact: ${run.dir}/brainstorm.md
    next: spec

  - id: spec
    label: Write the spec
    execution: lead
    skill: staged-spec
    writes: false
    instruction: |
      Write the spec, so that it needs nothing from this conversation: the goal, what is out of scope, the design and its
      reasons, and the acceptance criteria. Write each criterion as `- AC-01: text`, one behaviour that can be observed.
      If the spec exists, change only what must change, and keep its ids. Change no code.
    inputs:
      goal: ${inputs.goal}
      decisions: ${run.dir}/brainstorm.md
    artifact: &spec ${run.dir}/spec.md
    outputs:
      summary: {type: string, description: "for the person who approves it: the scope, or what you changed"}
    check: {run: [maestroctl, staged, check, spec, --slug, "${inputs.slug}"]}
    next: spec-approval

  - id: spec-approval
    type: gate
    label: Approve the spec
    prompt: |
      Do you approve the spec, ${run.dir}/spec.md?
      ${steps.spec.outputs.summary}

      ${steps.spec.outputs.overview:-}
    options:
      - {id: approve, label: Approve, to: plan, approves: *spec}
      - {id: revise, label: Ask for changes, input: feedback, to: spec}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

  - id: plan
    label: Write the plan
    execution: lead
    skill: staged-plan
    writes: false
    knowledge: ${inputs.goal}
    instruction: |
      Write the whole plan for the spec. Each task goes to a fresh worker who may design nothing, so read the code, and
      settle every choice here. A task is one commit that passes its own verification, and may touch only its
      `target_files`. A Run is the tasks after which something works; every criterion belongs to one. Change no code.

      Write each item of a verification plan as the bare command, which exits with 0 only if all is well. The person approves
      it with the plan. For an item in words, the work stops later to ask them about its command. Have a task's commands name
      its new tests, so that it cannot pass without them.

      If the plan exists, change only what must change. Tasks that are committed stay exactly as they are: add new ones.

      ```json
      {"schema_version": 2, "runs": [{
        "run_id": "R001", "title": "", "goal": "", "acceptance_criteria": ["AC-01"],
        "architectural_invariants": [], "non_goals": [],
        "integration_verification_plan": ["an exact shell command"], "main_gate_questions": [""],
        "tasks": [{
          "id": "T001", "title": "the commit's subject", "objective": "", "depends_on": [], "acceptance_criteria": ["AC-01"],
          "target_files": ["src/a.py", "tests/folder/"], "implementation_steps": [""], "design_decisions": [""],
          "verification_plan": ["an exact shell command"], "review_focus": [""], "expected_evidence": [""],
          "open_questions": []}]}]}
      ```
    inputs:
      spec: *spec
      where the work stands: ${steps.next.outputs.title:-not begun}. ${steps.next.outputs.text:-}
      what you made of that: ${steps.gap.outputs.reason:-nothing}
    artifact: &plan ${run.dir}/plan.json
    outputs:
      summary: {type: string, description: "for the person who approves it: the approach, or what you changed"}
    check: {run: [maestroctl, staged, check, plan, --slug, "${inputs.slug}"]}
    next: plan-approval

  - id: plan-approval
    type: gate
    label: Approve the plan
    prompt: |
      Do you approve the plan, ${run.dir}/plan.json?
      ${steps.plan.outputs.summary}

      ${steps.plan.outputs.overview:-}

      Each task is committed on the current branch (now: ${steps.plan.outputs.branch:-none}), and starts on a clean tree.
      These may run as they are written, with your rights and outside any worker's sandbox. You are asked about any other command.
      A task's commands also run once before its work.

      ${steps.plan.outputs.verification:-}
    options:
      - {id: approve, label: Approve, to: approved, approves: [*spec, *plan]}
      - {id: revise, label: Ask for changes, input: feedback, to: plan}
      - {id: revise-spec, label: Change the spec, input: feedback, to: spec}
      - {id: reject, label: Reject, description: Ends the run., to: abort}

  - id: approved  # the person may have edited it while they read it
    type: script
    label: Check what was approved
    run: [maestroctl, staged, check, approved, --slug, "${inputs.slug}"]
    on_fail: plan
    routes:
      - {when: "${steps.approved.visits} == 1", to: handover}
      - to: next

  - id: handover
    type: gate
    label: Hand over
    prompt: From here on only the spec and the plan are read, so this is a good moment to compact the conversation.
    auto: {option: go}
    options:
      - {id: go, label: Start the work, to: next}
      - {id: compact, label: Pause, description: "Compact the conversation (/compact), and then resume this run.", pause: true}

  - &next
    id: next
    type: script
    label: Take up what is next
    run: [maestroctl, staged, next, --slug, "${inputs.slug}"]
    outputs:
      phase: {type: string, enum: [task, run, finish, gap, spent, gate, done]}
      title: string
      text: string
      to_fix: string
      targets: list
      after: {type: string, description: the kind of the journal's last entry}
      progress: string
    max_visits: &many 10000
    routes:
      - {when: "${steps.next.outputs.phase} == task", to: task}
      - {when: "${steps.next.outputs.phase} == run", to: run}
      - {when: "${steps.next.outputs.phase} == finish", to: finish}
      - {when: "${steps.next.outputs.phase} == gap", to: gap}
      - {when: "${steps.next.outputs.phase} == spent", to: spent}
      - {when: "${steps.next.outputs.phase} == gate", to: judged}
      - to: delivered

  - id: task
    type: subworkflow
    label: Build the tasks (${steps.next.outputs.progress:-not begun})
    workflow: staged-task.yaml
    inputs:
      title: ${steps.next.outputs.title}
      brief: ${steps.next.outputs.text}
      to_fix: ${steps.next.outputs.to_fix}
      targets: ${steps.next.outputs.targets}
    max_visits: *many
    next: next

  - id: run
    type: subworkflow
    label: Integrate each Run
    workflow: staged-run.yaml
    inputs: {title: "${steps.next.outputs.title}", brief: "${steps.next.outputs.text}"}
    max_visits: *many
    next: integrated

  # Going back to `next` resets all that came after it. So the way from the last Run to the end does not, and the results
  # that are bound to the delivered code stand.
  - <<: *next
    id: integrated
    routes:
      - {when: "${steps.integrated.outputs.phase} == finish and ${steps.integrated.outputs.after} == closed", to: finish}
      - to: next

  - id: finish
    type: subworkflow
    label: Check the branch against the spec
    workflow: staged-finish.yaml
    inputs: {brief: "${steps.integrated.outputs.text:-${steps.next.outputs.text}}"}
    next: delivered

  - <<: *next
    id: delivered
    label: Report what is delivered
    binds: tree
    routes:
      - {when: "${steps.delivered.outputs.phase} == done", to: end}
      - to: next

  - id: gap
    label: Weigh what has stopped the work
    execution: lead
    skill: staged-run
    writes: false
    instruction: |
      The work on ${steps.next.outputs.title} has stopped. Its changes so far are still in the working tree.

      ${steps.next.outputs.text}

      Look at the evidence, and change nothing. Choose REPLAN if the spec settles it and the plan must say so. Choose ASK if
      the person must decide, or must do something first.
    inputs: {spec: *spec, plan: *plan}
    outputs:
      decision: {type: string, enum: [REPLAN, ASK]}
      reason: {type: string, description: "what the plan must say; or the question, with the answer that you propose"}
    routes:
      - {when: "${steps.gap.outputs.decision} == REPLAN", to: plan}
      - to: question

  - id: question
    type: gate
    label: A decision is needed
    prompt: |
      The work on ${steps.next.outputs.title} has stopped.
      ${steps.next.outputs.text}

      ${steps.gap.outputs.reason:-}
    options:
      - {id: answer, label: Decide, description: The work goes on with your words., input: decision, to: decided}
      - &replan {id: replan, label: Change the plan, input: feedback, to: plan}
      - &respec {id: revise-spec, label: Change the spec, input: feedback, to: spec}
      - &later {id: later, label: Decide later, pause: true}
      - &stop {id: stop, label: Stop, description: Commits and changes stay as they are., to: abort}

  - id: decided
    type: script
    run: [maestroctl, staged, record, decision, --slug, "${inputs.slug}", "--text=${steps.question.outputs.decision}"]
    next: next

  - id: spent
    type: gate
    label: The reviews are spent
    prompt: |
      ${steps.next.outputs.title} is not committed, and its changes are still in the working tree.
      ${steps.next.outputs.text}
    options: [*replan, *respec, *later, *stop]

  - id: judged
    type: gate
    label: The gate is not passed
    prompt: |
      ${steps.next.outputs.title} has not passed its gate.
      ${steps.next.outputs.text}
    options:
      - {id: remediate, label: Add tasks that mend it, description: You approve them first., to: plan}
      - *replan
      - *respec
      - {id: again, label: Verify and judge it again, description: Say what has changed or is decided., input: decision, to: again}
      - {id: waive, label: Let it pass as it is, input: reason, to: waived}
      - *later
      - *stop

  - id: again
    type: script
    run: [maestroctl, staged, record, decision, --slug, "${inputs.slug}", "--text=${steps.judged.outputs.decision}"]
    next: next

  - id: waived
    type: script
    run: [maestroctl, staged, record, waiver, --slug, "${inputs.slug}", "--text=${steps.judged.outputs.reason}"]
    next: next

policies:
  - {step: plan, requires: spec-approval.approve}
  - {step: next, requires: [plan-approval.approve, approved]}
  - {step: task, requires: next}
  - {step: waived, requires: judged.waive}

outputs:
  summary: ${steps.delivered.outputs.text}
  report: ${run.dir}/report.md
