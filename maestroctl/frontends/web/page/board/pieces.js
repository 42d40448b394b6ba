// What the panels of a run, a step and a task have in common.
import { h } from "../app/dom.js";
import { command, facts } from "../app/reading.js";
import { act } from "../app/redraw.js";
import { prose } from "../app/widgets.js";
import { duration, timeOfDay } from "./words.js";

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

function stepLink(path) {
  return h("button.link", act("step", path), breakable(path));
}

export function breakable(path) {
  return path.split(/(?<=\/)/).map((part) => [part, h("wbr")]);
}

// Whom a step waits on. Commands of the past would be refused, so they are left out.
export function cursor({ step, on, question, options = [] }, isLive, isOwn = false) {
  const answers = options.map((option) => h(".answer", h("strong", option.label), isLive && command(option.command)));
  const readsInput = isLive && options.some((option) => option.command.endsWith(" -"));
  return h(
    `.cursor.${question ? "asking" : ""}`,
    { "data-key": step },
    h("p", !isOwn && stepLink(step), h("span.muted", `${isOwn ? "It" : ""} waits on ${on}`)),
    question && h("p.question.as-typed", question),
    answers,
    readsInput && h("small.muted", "A command that ends in - reads your text: type it, then Ctrl-D."),
  );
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
      then.slice(0, 5).map((text) => h("p.muted", prose(text))),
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
