// Writes values that the text did not have.

import { WIDTH, blockScalar, fitsBlock, inlineScalar } from "./scalars.js";
import { isCollection, isMap } from "./values.js";

// How a document is written: `step` and `listStep` indent a mapping and a list under a key, `quote` is for text that
// needs any, `json` quotes all text, `blocks` allows block scalars, and `tight` lets blank lines give way to them.
// `recall(value, column)` may give the text that a collection had elsewhere.
const USUAL_STYLE = { step: 2, listStep: 2, quote: '"', json: false, blocks: true };

export function writeKey(name, style, flow) {
  return inlineScalar(name, { flow, quote: style.json ? '"' : "", fallback: style.quote });
}

// A value on one line.
export function writeInline(value, style, flow) {
  if (!isCollection(value)) return inlineScalar(value, { flow, quote: style.json ? '"' : "", fallback: style.quote });
  if (Array.isArray(value)) return `[${value.map((item) => writeInline(item, style, true)).join(", ")}]`;
  const pair = ([name, item]) => `${writeKey(name, style, true)}: ${writeInline(item, style, true)}`;
  return `{${Object.entries(value).map(pair).join(", ")}}`;
}

// What follows `key:` (which is `keyed`) or `-` at `column`, from the space or the line break on.
// `like` is a node whose style to follow, and `anchor` a name to give the value.
export function writeAfter(value, style, { column, keyed, like, anchor }) {
  const mark = anchor ? ` &${anchor}` : "";
  if (style.blocks && fitsBlock(value) && value.includes("\n")) {
    return `${mark} ${blockScalar(value, { parent: column, indent: column + (keyed ? style.step : 2) })}`;
  }
  const inner = column + (keyed ? (isMap(value) ? style.step : style.listStep) : 2);
  const recalled = isCollection(value) && style.recall?.(value, inner);
  if (!recalled && (!isCollection(value) || suitsBrackets(value, style, { column, keyed, like }))) {
    return `${mark} ${writeInline(value, style, false)}`;
  }
  return mark + (keyed || anchor ? "\n" + " ".repeat(inner) : " ") + (recalled || writeBlock(value, style, inner));
}

// A collection whose first line starts at `column`.
function writeBlock(value, style, column) {
  const rows = Array.isArray(value)
    ? value.map((item) => "-" + writeAfter(item, style, { column, keyed: false }))
    : Object.entries(value).map(
        ([name, item]) => `${writeKey(name, style, false)}:${writeAfter(item, style, { column, keyed: true })}`,
      );
  return rows.join("\n" + " ".repeat(column));
}

export function writeDocument(value, style = USUAL_STYLE) {
  if (isCollection(value) && Object.keys(value).length) return writeBlock(value, style, 0);
  return writeAfter(value, style, { column: 0, keyed: true }).slice(1);
}

// Brackets are for short rows: a list of words, a point, or a list's item that holds no prose.
function suitsBrackets(value, style, { column, keyed, like }) {
  const parts = Object.values(value);
  if (!parts.length) return true;
  if (hasLines(value) || column + writeInline(value, style, true).length > WIDTH - 12) return false;
  if (like?.kind === (isMap(value) ? "map" : "list") && like.entries.length) return like.flow;
  if (parts.some((part) => isCollection(part) || /\s.*[.?!]$/.test(part))) return false;
  return !keyed || Array.isArray(value) || parts.every((part) => typeof part === "number");
}

function hasLines(value) {
  return isCollection(value) ? Object.values(value).some(hasLines) : String(value).includes("\n");
}

// The style that most of a document has.
export function styleOf(root, text) {
  const found = { step: [], listStep: [], quote: [] };
  const column = (node) => node.start - text.lastIndexOf("\n", node.start) - 1;
  const visit = (node) => {
    if (node.style === "'" || node.style === '"') found.quote.push(node.style);
    for (const { key, value } of node.entries?.slice(0, 20) ?? []) {
      if (key && value.entries && !value.flow) {
        found[value.kind === "map" ? "step" : "listStep"].push(column(value) - column(node));
      }
      visit(value);
    }
  };
  visit(root);
  const step = commonest(found.step) ?? (commonest(found.listStep) || 2);
  const json = Boolean(root.flow) && root.entries[0]?.key?.style === '"';
  return {
    step,
    listStep: commonest(found.listStep) ?? step,
    quote: commonest(found.quote) ?? '"',
    json,
    blocks: true,
  };
}

function commonest(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}
