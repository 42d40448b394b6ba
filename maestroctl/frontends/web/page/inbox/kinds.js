// How each kind of need is named and drawn. The kinds are those of verbs/inspect/needs.py.
import { capitalised } from "../app/widgets.js";

const KINDS = {
  gate: { word: "Gate", icon: "gate", look: "type-gate" },
  votes: { word: "Votes", icon: "gate", look: "type-gate" },
  recovery: { word: "Recovery", icon: "warning", look: "is-error" },
  interview: { word: "Interview", icon: "interview", look: "type-interview" },
  task: { word: "Task", icon: "agent", look: "type-agent" },
  paused: { word: "Paused", icon: "waiting", look: "type-wait" },
  parked: { word: "Parked", icon: "waiting", look: "type-wait" },
  halted: { word: "Halted", icon: "error", look: "is-error" },
  damaged: { word: "Damaged", icon: "error", look: "is-error" },
  deleted: { word: "Deleted", icon: "trash", look: "is-error" },
};

export function kindOf(need) {
  return KINDS[need.kind] ?? { ...KINDS.gate, word: need.kind };
}

// What is asked, on one line. An item's title stands for the way to its steps.
export function headline(need) {
  const way = need.item && /^.*\]\//.exec(need.step)?.[0];
  const lines = (way ? need.why.replaceAll(way, "") : need.why).split("\n").filter((line) => line.trim());
  return capitalised(lines.join(need.kind === "interview" ? ": " : " ").slice(0, 300));
}

export function owner(need) {
  return need.slug ?? `task ${need.task}`;
}

export function titleOf(need) {
  return `${kindOf(need).word}: ${owner(need)}`;
}
