// What the panels of a run, a step and a task have in common.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { command, facts, section } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { prose, statusChip } from "../app/widgets.js";
import { ago, duration, inLocalTime, lookOf, timeOfDay, wordOf } from "./words.js";

const SPEAKERS = { "task:output": "reply", "task:waiting": "question", text: "agent" };

// Inputs or outputs.
export function values(named) {
  const entries = Object.entries(named ?? {}).map(([name, value]) => [name, shown(value)]);
  const isShort = ([, text]) => text.length <= 60 && !text.includes("\n");
  const short = entries.filter(isShort).map(([name, text]) => [name, text || h("span.muted", "empty")]);
  const long = entries.filter((entry) => !isShort(entry));
  return [
    facts(short),
    ...long.map(([name, text]) => h(".value", { "data-key": name }, h("span.muted", name), scrolling(text))),
  ];
}

function shown(value) {
  if (typeof value === "string") return value;
  const line = JSON.stringify(value);
  return line.length <= 60 ? line : JSON.stringify(value, null, 2);
}

export function scrolling(text) {
  return h("pre.scrolling", { tabindex: 0 }, text);
}

export function stepLink(path) {
  return h("button.link", act("step", path), breakable(path));
}

export function breakable(path) {
  return path.split(/(?<=\/)/).map((part) => [part, h("wbr")]);
}

// What is going on at an open step. What it asks is answered on that need's own page.
export function cursor({ step, status, text, since, question, need }, slug, isOwn = false) {
  return h(
    `.cursor.${question ? "asking" : ""}`,
    { "data-key": step },
    !isOwn && h(".row", h("span.grow", stepLink(step)), statusChip(lookOf(status), wordOf(status))),
    since && h("p", "It was served to a lead ", ago(since), "."),
    !need && h("p.muted", prose(inLocalTime(text))),
    question && h("p.question.as-typed", need?.kind === "recovery" ? prose(question) : question),
    need && h("div", needLink(slug, need, need.kind === "parked" ? "See what to do" : "Read and answer")),
  );
}

export function needLink(slug, need, label) {
  return h("a.to-need", { href: linkTo("inbox", { slug, need: need.id }) }, label, icon("chevron"));
}

// The commands that move a run which no driver has.
export function waysOn(ways) {
  const commands = ways?.commands.map(([label, text]) => h(".answer", label && h("small.muted", label), command(text)));
  return section(ways?.is_idle ? "To go on" : "If nobody leads it", commands);
}

export function notes(list) {
  return list.map((note) =>
    h(
      ".note",
      h("p.as-typed", note.text),
      h(
        "small.muted",
        timeOfDay(note.at),
        note.step && [" on ", stepLink(note.step)],
        note.by_worker && ", by a worker",
      ),
    ),
  );
}

export function eventRow({ seq, at, step, what, seconds, then }, withStep) {
  const label = `Show the run as it was after event ${seq}`;
  return h(
    "li",
    { "data-key": seq },
    h("button.link.when", { ...act("seq", seq), title: label }, timeOfDay(at)),
    h(
      "div",
      h(
        "p",
        withStep && step && [stepLink(step), h("br")],
        what,
        seconds > 0 && h("span.muted", ` after ${duration(seconds)}`),
      ),
      then.slice(0, 5).map((text) => h("p.muted", prose(inLocalTime(text)))),
    ),
  );
}

// A transcript, or a task's conversation.
export function turns(list) {
  return list.map(({ at, kind, text }) =>
    h(
      ".turn",
      { "data-kind": SPEAKERS[kind] ?? kind },
      h("small.muted", h("strong", SPEAKERS[kind] ?? kind), timeOfDay(at)),
      h("pre", text),
    ),
  );
}
