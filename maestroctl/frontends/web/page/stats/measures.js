// What can be measured, over any list of the steps that the verb `stats` reports.
import { counted } from "../app/widgets.js";
import { duration, usage } from "../board/words.js";

const CONTAINERS = ["parallel", "subworkflow"];
const SUMMED = ["laps", "retries", "seconds", "waiting_seconds", "attempts", "unpriced_steps", "agents"];

// Each `read` takes figures, and gives an `amount`, which is null if it is unknown, and its `text`. `hollow` is the
// part of the amount that is drawn as an outline, and `isOpenEnded` says that the true amount may be more.
export const MEASURES = {
  laps: {
    name: "Laps",
    question: "Where the laps go",
    none: "no laps",
    nothing: "No step was done twice.",
    legend: "Filled: laps, where a step was entered again. Hollow: retries within a visit.",
    read: ({ laps, retries }) => ({
      amount: laps + retries,
      hollow: retries,
      text: [(laps || !retries) && counted(laps, "lap"), retries && counted(retries, "retry", "retries")]
        .filter(Boolean)
        .join(", "),
    }),
    say: (amount) => amount.toLocaleString("en", { maximumSignificantDigits: amount < 1 ? 2 : 3 }),
  },
  time: {
    name: "Time",
    question: "Where the time goes",
    none: "no time",
    nothing: "No step has taken a second yet.",
    legend: "From when a step was due until its result. Steps side by side each count.",
    read: ({ seconds }) => ({ amount: seconds, text: duration(seconds) }),
    say: duration,
  },
  waiting: {
    name: "Waiting for people",
    question: "Where work waits for people",
    none: "no waiting",
    nothing: "No answer has been waited for.",
    legend: "At gates, interviews and recovery gates. A wait counts once it has ended.",
    read: ({ waiting_seconds: seconds }) => ({ amount: seconds, text: duration(seconds) }),
    say: duration,
  },
  cost: {
    name: "Cost",
    question: "Where the money goes",
    nothing: "No agent has reported a cost above zero.",
    legend: "A dotted line stands for attempts that reported no cost. Shares are of the cost that is known.",
    read({ cost_usd: cost, attempts, unpriced_steps: unpriced, agents }) {
      if (!attempts) return { amount: 0, text: agents ? "no result yet" : "no agent work" };
      const text = cost === null ? "unknown" : `${unpriced ? "at least " : ""}${dollars(cost)}`;
      return { amount: cost, text, isOpenEnded: unpriced > 0 };
    },
    say: dollars,
  },
};

function dollars(amount) {
  return usage({ cost_usd: amount }).replace(/\B(?=(\d{3})+\.)/g, ",");
}

// Whether a step is the one at `path`, or inside that step or branch.
export function isWithin(step, path) {
  return path === "." || step === path || step.startsWith(`${path}/`) || step.startsWith(`${path}[`);
}

// A lap of a subworkflow shows in its steps, so it is not counted twice. Nor is a `wait` node's sleep work.
export function figuresOf(step) {
  if (CONTAINERS.includes(step.type)) return { ...step, laps: 0 };
  return step.type === "wait" ? { ...step, seconds: 0 } : { ...step, agents: Number(step.type === "agent") };
}

export function summed(rows) {
  const sum = (key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);
  const cost = rows.some((row) => row.cost_usd !== null) ? sum("cost_usd") : null;
  return { ...Object.fromEntries(SUMMED.map((key) => [key, sum(key)])), cost_usd: cost };
}

export function total(steps) {
  return summed(steps.map(figuresOf));
}

export function byModel(steps) {
  const named = ({ model, runtime }) => (model ?? "not named") + (runtime ? ` (${runtime})` : "");
  const rows = steps.flatMap((step) => step.models);
  return [...Map.groupBy(rows, named)].map(([name, own]) => ({ name, ...summed(own) }));
}

// Neither a little nor nearly all is rounded to none or all.
export function percent(part, whole) {
  if (!part || !whole) return "";
  const share = (100 * part) / whole;
  return share < 1 ? "<1%" : `${part < whole ? Math.min(Math.round(share), 99) : 100}%`;
}
