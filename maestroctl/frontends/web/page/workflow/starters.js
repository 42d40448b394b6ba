// What a new workflow and a new node begin as, and which keys each type of node has.

const INSTRUCTION = "Say what to do.";

export function starterStep(id) {
  return { id, instruction: INSTRUCTION };
}

export function freeName(stem, taken, joint = "-") {
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = stem + joint + count;
  return name;
}

// Without `id`, `type` and the way on, which is `to` for a gate.
export function starterOf(type, to, rejected = "abort") {
  return {
    agent: { instruction: INSTRUCTION },
    script: { run: "" },
    gate: {
      prompt: "Do you approve?",
      options: [
        { id: "approve", to },
        { id: "reject", to: rejected },
      ],
    },
    interview: { sections: [{ id: "goal", prompt: "What should the result be?" }] },
    parallel: { branches: ["first", "second"].map((id) => ({ id, steps: [starterStep("work")] })) },
    subworkflow: { workflow: "" },
    wait: { for: "10m" },
  }[type];
}

export const STARTER = `description: Say what this workflow is for.

nodes:
  - id: work
    instruction: ${INSTRUCTION}
`;

const NODE = "id type label say max_visits on_exhausted ui";
const ROUTED = `${NODE} next routes on_fail`;
const WORK = `${ROUTED} outputs artifact retries retry_delay isolate binds timeout`;
const KEYS = {
  agent: `${WORK} instruction inputs skill agent model effort runtime execution fresh writes check brief knowledge`,
  script: `${WORK} run stdin env cwd once publishes exclusive tests`,
  gate: `${NODE} prompt shows options binds auto timeout on_timeout`,
  interview: `${ROUTED} artifact sections questions_artifact batch_size presentation context skill discuss auto`,
  parallel: `${ROUTED} branches for_each steps max_parallel summary standalone join on_branch_fail isolate`,
  subworkflow: `${ROUTED} workflow inputs isolate`,
  wait: `${ROUTED} outputs for until signal runs timeout on_timeout`,
};

export function keysOf(type) {
  return KEYS[type].split(" ");
}
