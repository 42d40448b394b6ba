// Reads block scalars: literal (`|`) and folded (`>`).

import {
  OLD_BREAKS,
  QUOTED_ONLY,
  YamlError,
  atMarker,
  characterError,
  lineEnd,
  lineStart,
  matchAt,
  skip,
  skipIndent,
  tabError,
} from "./source.js";
import { scalar } from "./tree.js";

const HEADER = /[|>]([1-9][+-]?|[+-][1-9]?|)(?:[ \t]+#[^\n]*|[ \t]*)(?:\n|$)/y;
const REFUSED = new RegExp(`[${QUOTED_ONLY}${OLD_BREAKS}]`);
const EMPTY_LINES = /[ \n]+/y;

// The scalar, and the start of the first line after it. It ends with the last line that adds to its content.
export function readLiteral(text, start, parent) {
  const header = matchAt(HEADER, text, start);
  if (!header) {
    const cure = "start the text on the next line, or put the value in quotes";
    throw new YamlError(text, start, `'${text[start]}' opens a block of text and must end its line; ${cure}`);
  }
  const [flags, body] = [header[1], start + header[0].length];
  const digit = flags.replace(/[+-]/, "");
  const indent = digit ? Math.max(parent, 0) + Number(digit) : detectIndent(text, body, parent);
  const { lines, ends, pos } = readLines(text, body, indent);
  const refused = text.slice(body, pos).search(REFUSED);
  if (refused >= 0) throw characterError(text, body + refused);

  const filled = lines.slice(0, lines.findLastIndex(Boolean) + 1);
  const unbroken = pos === text.length && skipIndent(text, lineStart(text, pos)) < pos;
  const breaks = unbroken ? 0 : lines.length - Math.max(filled.length - 1, 0);
  let content = text[start] === ">" ? fold(filled) : filled.join("\n");
  if (flags.includes("+")) content += "\n".repeat(breaks);
  else if (!flags.includes("-") && content && breaks) content += "\n";
  const end = ends[(flags.includes("+") ? lines : filled).length - 1] ?? lineEnd(text, start);
  return [Object.assign(scalar(content, text[start], start, end), { indent, lines: filled }), pos];
}

function detectIndent(text, body, parent) {
  const first = skip(EMPTY_LINES, text, body);
  const widths = text
    .slice(body, first)
    .split("\n")
    .map((line) => line.length);
  const lead = widths.pop();
  const widest = widths.reduce((a, b) => Math.max(a, b), 0);
  if (first === text.length || lead <= parent || atMarker(text, first)) return Math.max(widest, lead, parent + 1);
  if (widest > lead) {
    throw new YamlError(text, first, "a blank line above has more indentation than this first line; remove its spaces");
  }
  return lead;
}

function readLines(text, pos, indent) {
  const [lines, ends] = [[], []];
  while (pos < text.length && !atMarker(text, pos)) {
    const [lead, end] = [skipIndent(text, pos), lineEnd(text, pos)];
    if (lead - pos < indent && lead < end) {
      if (text[lead] === "\t") throw tabError(text, lead);
      break;
    }
    lines.push(text.slice(pos + indent, end));
    ends.push(end);
    pos = Math.min(end + 1, text.length);
  }
  return { lines, ends, pos };
}

// Only the breaks between two such lines are folded.
export function isFoldable(line) {
  return /^[^ \t]/.test(line);
}

function fold(lines) {
  let [content, breaks, afterProse] = ["", 0, false];
  for (const line of lines) {
    if (line) {
      const prose = isFoldable(line);
      content += (prose && afterProse ? "\n".repeat(breaks - 1) || " " : "\n".repeat(breaks)) + line;
      [breaks, afterProse] = [0, prose];
    }
    breaks++;
  }
  return content;
}
