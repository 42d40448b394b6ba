// The pieces of a view that is read and not edited: the board, and the knowledge graph.
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { act } from "./redraw.js";
import { described, iconButton, prose, toast } from "./widgets.js";

// Nothing, if it has nothing to show.
export function section(title, ...children) {
  const shown = children.flat().filter(Boolean);
  return shown.length > 0 && h("section.part", { "data-key": title }, h("h3", title), shown);
}

// Pairs of a name and a value. One without a value is left out.
export function facts(pairs) {
  const rows = pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]);
  return rows.length > 0 && h("dl.facts", rows);
}

// Its view must offer `copy` as an action.
export function command(text) {
  const words = text.split(/( +)/).map((word, place) => (place % 2 ? word : h("span", word))); // or `--flag` would break
  return h(".command", h("code", words), iconButton("copy", "Copy the command", act("copy", text)));
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    toast("The browser does not allow copying. Select the text instead.", "warning");
  }
}

export function banner(level, title, ...children) {
  const text = h(".grow", h("strong", title), children);
  return h(`.banner.is-${level}`, { role: "alert", "data-key": title }, icon(level), text);
}

export function lostBanner(failure) {
  return banner("error", "Not live", h("p", prose(described(failure)), " What you see may be out of date."));
}

// A hint, with each command that it names set apart, to copy. One that begins a sentence is put at its end.
export function advice(hint) {
  const turned = hint.replace(/(?<=^|\. )(`[^`\n]+ [^`\n]+`)(,? [^.`]+)\.(?= |$)/g, "This$2: $1.");
  const pieces = turned.split(/`([^`\n]+ [^`\n]+)`[.,]?/);
  return pieces
    .map((piece, place) => (place % 2 ? command(piece) : piece.trim() && h("p", prose(piece))))
    .filter(Boolean);
}

export function sentence(message) {
  return h("p", prose(described({ message })));
}

// In place of what could not be read.
export function trouble(title, failure) {
  return h(".trouble", icon("error"), h("h2", title), sentence(failure.message), advice(failure.hint));
}
