// What the schema cannot say: which keys matter most. A key that is named nowhere here is folded under "More".
import { member } from "../../yaml/values.js";

const WAYS_ON = ["next", "routes"];
const MAIN = {
  Workflow: ["name", "title", "description", "inputs", "outputs", "defaults", "policies", "finally"],
  Agent: ["instruction", "label", "skill", "outputs", ...WAYS_ON, "max_visits"],
  Script: ["run", "label", "outputs", ...WAYS_ON, "on_fail"],
  Gate: ["prompt", "label", "options"],
  Interview: ["sections", "questions_artifact", "label", ...WAYS_ON],
  Parallel: ["branches", "for_each", "steps", "label", "max_parallel", "join", ...WAYS_ON],
  Subworkflow: ["workflow", "label", "inputs", ...WAYS_ON],
  Wait: ["for", "until", "signal", "runs", "label", "timeout", "on_timeout", ...WAYS_ON],
  Poll: ["run", "every"],
  RetryDelay: ["first"],
  Budget: ["cost_usd", "steps", "time"],
  Option: ["id", "label", "to", "input"],
  Section: ["id", "prompt"],
  Branch: ["id", "steps"],
  Check: ["run"],
  Input: ["type", "required", "default"],
  Output: ["type"],
  Artifact: ["path"],
  Isolation: ["kind"],
  Knowledge: ["text"],
};

// A key that is unset is not offered beside the key that it cannot go with.
const RIVALS = {
  next: ["routes"],
  branches: ["for_each", "steps"],
  for_each: ["branches"],
  steps: ["branches"],
  questions_artifact: ["sections"],
  for: ["until", "signal", "runs"],
  until: ["for", "signal", "runs"],
  signal: ["for", "until", "runs"],
  runs: ["for", "until", "signal"],
};

export const LONG = ["instruction", "prompt", "description", "proposal", "context", "run", "text"];
export const CODE = ["run", "when", "for_each"];

export function arranged({ name, keys }) {
  const all = Object.keys(keys).filter((key) => key !== "ui");
  const main = MAIN[name]?.filter((key) => key in keys) ?? all;
  return { main, folded: all.filter((key) => !main.includes(key)) };
}

export function isOutOfPlace(key, record) {
  return record?.[key] === undefined && (member(RIVALS, key) ?? []).some((rival) => record?.[rival] !== undefined);
}
