// Statuses, times and amounts, as the board says them.
import { h } from "../app/dom.js";
import { counted, statusChip } from "../app/widgets.js";

const LOOKS = {
  paused: "waiting",
  halted: "warning",
  unreadable: "error",
  completed: "done",
  queued: "pending",
  held: "pending",
  served: "running",
  open: "running",
  due: "start",
  sleeping: "wait",
};
const WORDS = { served: "served to a lead", due: "waits for its lead", held: "held back" };
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

// The icon and colour of a run's, a task's or a step's status.
export function lookOf(status) {
  return LOOKS[status] ?? status;
}

export function wordOf(status) {
  return WORDS[status] ?? status;
}

// For a card, or a count.
export function briefWordOf(status) {
  return status === "due" ? "idle" : status;
}

export function chip(status) {
  return statusChip(lookOf(status), status === "waiting" ? "waiting on a person" : wordOf(status));
}

export function duration(seconds, parts = 2) {
  const first = UNITS.findIndex(([, size]) => seconds >= size);
  if (first < 0) return "0s";
  const amount = (place) => Math.floor((place ? seconds % UNITS[place - 1][1] : seconds) / UNITS[place][1]);
  return UNITS.map(([unit], place) => amount(place) + unit)
    .slice(first, first + parts)
    .join(" ");
}

function secondsSince(start, end) {
  return ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000;
}

const CLOCKS = {
  age: (at) => (secondsSince(at) < 60 ? "now" : duration(secondsSince(at), 1)),
  ago: (at) => (secondsSince(at) < 60 ? "just now" : `${duration(secondsSince(at), 1)} ago`),
  elapsed: (at) => duration(secondsSince(at)),
};

function ticking(clock, at) {
  return h("time", { datetime: at, title: moment(at), "data-clock": clock }, CLOCKS[clock](at));
}

export function tick(element) {
  for (const time of element.querySelectorAll("[data-clock]")) {
    const text = CLOCKS[time.dataset.clock](time.dateTime);
    if (time.textContent !== text) time.textContent = text;
  }
}

export function age(at) {
  return at && ticking("age", at);
}

export function ago(at) {
  return at && ticking("ago", at);
}

// With no end, it goes on counting.
export function span(start, end) {
  return start && (end ? duration(secondsSince(start, end)) : ticking("elapsed", start));
}

export function moment(at) {
  return at && new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

// The engine's sentences have their times in UTC.
export function inLocalTime(text) {
  return text.replaceAll(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, moment);
}

export function timeOfDay(at) {
  return h("time", { datetime: at, title: moment(at) }, new Date(at).toLocaleTimeString([], { hourCycle: "h23" }));
}

export function usage({ cost_usd: cost, input_tokens: read = 0, output_tokens: written = 0, unpriced_steps: unknown }) {
  const money = typeof cost === "number" && `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
  const lacking = unknown && `not counting ${counted(unknown, "step")} of unknown cost`;
  return [money, lacking, read + written > 0 && counted(read + written, "token")].filter(Boolean).join(", ");
}

export function bytes(size) {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KB` : `${(size / 2 ** 20).toFixed(1)} MB`;
}

// "2 done, 1 running"
export function tally(counts) {
  return Object.entries(counts)
    .sort()
    .map(([status, count]) => `${count.toLocaleString("en")} ${briefWordOf(status)}`)
    .join(", ");
}

export function workflowName(file) {
  return (file ?? "").replace(/^.*[/:]|\.ya?ml$/g, "");
}
