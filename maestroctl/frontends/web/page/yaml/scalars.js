// Writes scalars, so that readers of YAML 1.1 and 1.2 agree on them.

import { isFoldable } from "./literal.js";
import { OLD_BREAKS, QUOTED_ONLY, hexCode } from "./source.js";
import { numberText, plainValue } from "./tree.js";

export const WIDTH = 120;

const UNSEEN = `${QUOTED_ONLY}${OLD_BREAKS}\\ufeff`;
const NEEDS_ESCAPE = new RegExp(`[\\x00-\\x08\\x0b-\\x1f${UNSEEN}]`);
const LEFT_BY_JSON = new RegExp(`[${UNSEEN}]`, "g");
const NOT_PLAIN =
  /^[\s\u200b,[\]{}#&*!|>'"%@`]|^[-?:](?:\s|$)|^(?:---|\.\.\.|>{7}|<{7}|={7})|\s$|:(?:[\s\u200b]|$)|\s#|[\t\n]|^-\u200b/;
const LOOKS_MISTYPED = /^[\u2018-\u201e]|\u200b(?:#|$)/; // the engine takes these for an editor's slips
const NOT_PLAIN_IN_FLOW = /[,[\]{}?]|^:/;
const TYPED_IN_1_1 =
  /^(?:yes|no|on|off|=|<<|[-+]?(?:0[bx][\da-f_]+|\.?\d[\d_:.]*(?:e[-+]?\d+)?)|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$/i;

// A scalar on one line. It is in the `quote` that is asked for if that can hold it, and in `fallback` if it needs any.
export function inlineScalar(value, { flow = false, quote = "", fallback = '"' } = {}) {
  if (typeof value === "number") return numberText(value);
  if (typeof value !== "string") return String(value);
  if (!quote && isPlain(value, flow)) return value;
  const single = (quote || (/["\\]/.test(value) && !value.includes("'") ? "'" : fallback)) === "'";
  if (single && !NEEDS_ESCAPE.test(value) && !/[\t\n]/.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return JSON.stringify(value).replace(LEFT_BY_JSON, (char) => `\\u${hexCode(char)}`);
}

function isPlain(text, flow) {
  if ([NOT_PLAIN, NEEDS_ESCAPE, TYPED_IN_1_1, LOOKS_MISTYPED].some((pattern) => pattern.test(text))) return false;
  return plainValue(text) === text && !(flow && NOT_PLAIN_IN_FLOW.test(text));
}

export function fitsBlock(value) {
  return typeof value === "string" && /[^ \t\n]/.test(value) && !NEEDS_ESCAPE.test(value);
}

// A block scalar whose lines stand at `indent`, in a collection at `parent`. Folded text breaks as `oldLines` did.
export function blockScalar(text, { style = "|", parent, indent, oldLines = [] }) {
  const lines = text.split("\n");
  const breaks = lines.length - 1 - lines.findLastIndex(Boolean);
  if (breaks) lines.pop();
  const digit = /^\n*[ \t]/.test(text) ? indent - Math.max(parent, 0) : "";
  const rows = style === ">" ? unfolded(lines, oldLines, WIDTH - indent) : lines;
  const header = style + digit + (["-", ""][breaks] ?? "+");
  return [header, ...rows.map((row) => row && " ".repeat(indent) + row)].join("\n");
}

function unfolded(lines, oldLines, width) {
  let afterProse = false;
  return lines.flatMap((line) => {
    if (!line) return [line];
    const rows = isFoldable(line) ? [...(afterProse ? [""] : []), ...wrapped(line, oldLines, width)] : [line];
    afterProse = isFoldable(line);
    return rows;
  });
}

// Breaks a line at single spaces: where `oldLines` broke, so that a small change stays small, and else at `width`.
export function wrapped(line, oldLines, width) {
  const known = oldLines.filter(Boolean);
  const limit = known.length > 1 ? Math.max(width / 2, ...known.map((old) => old.length)) : width;
  const words = line.split(/(?<=\S) (?=\S)/);
  const rows = [];
  let [row, at, kept] = ["", 0, 0];
  for (const word of words) {
    if (at >= kept) {
      const old = known.find((text) => text.includes(" ") && `${line} `.startsWith(`${text} `, at));
      if (row && (old || at === kept || row.length + word.length >= limit)) row = (rows.push(row), "");
      if (old) kept = at + old.length + 1;
    }
    row += (row && " ") + word;
    at += word.length + 1;
  }
  return [...rows, row];
}
