// Which comments belong to which entry, and how entries are put together again when some come, go or move.
//
// An entry owns the comment lines right above it, the comment at the end of its last line, and in block style those
// below it that are indented further. A comment that a blank line sets apart, a rule such as `# ----`, and the head of
// the file belong to no entry: they stay where they are.

import { lineEnd, lineStart, matchAt, skipGap, skipSpaces, skipWhite } from "./source.js";

const RULE = /#\s*([-=#*~_─━═])\1\1/y;
const KEEPS_BREAKS = / [|>]\d?\+/;
const COMMENT = /(\n?)(?:[ \t]+|(?<=\n))#[^\n]*/g;
const COMMENT_AFTER = /[ \t]*,?([ \t]+#[^\n]*)/y;

export function columnOf(text, pos) {
  return pos - lineStart(text, pos);
}

function startsLine(text, pos) {
  return skipSpaces(text, lineStart(text, pos)) === pos;
}

// Moves all lines but the first to the right, or to the left.
export function shifted(text, by) {
  return text.replace(/\n( *)(?=[^\n])/g, (_, indent) => "\n" + " ".repeat(Math.max(indent.length + by, 0)));
}

// Where an entry in block style ends, with its comments.
function blockEnd(text, entry) {
  const column = columnOf(text, entry.start);
  let end = lineEnd(text, entry.end);
  for (let next; text[(next = skipWhite(text, end))] === "#" && columnOf(text, next) > column;) {
    end = lineEnd(text, next);
  }
  return end;
}

// Where an entry starts, with its comments. `floor` is where the one before it ends.
function leadStart(text, entry, floor) {
  let start = entry.start;
  while (startsLine(text, start) && lineStart(text, start) > floor) {
    const above = skipSpaces(text, lineStart(text, lineStart(text, start) - 1));
    if (above < floor || text[above] !== "#" || columnOf(text, above) !== columnOf(text, entry.start)) break;
    if (matchAt(RULE, text, above)) return entry.start;
    start = above;
  }
  return start;
}

// The comments of an entry in block style whose value is replaced: the one `beside` its first line, with its spaces, and
// those `below`. Those in the spans that are `gone` do not count.
export function commentsOf(text, entry, end, gone) {
  const found = [];
  let pos = entry.after;
  for (const content of [...contentOf(text, entry.value), { start: end }]) {
    for (const comment of text.slice(pos, content.start).matchAll(COMMENT)) {
      const last = pos + comment.index + comment[0].length;
      if (!gone.some((span) => span.start < last && last <= span.end)) found.push(comment);
    }
    pos = content.end;
  }
  const beside = found[0]?.[1] === "" ? found.shift()[0] : "";
  return { beside, below: found.map(([comment]) => comment.trimStart()) };
}

// The spans of a node in which a `#` starts no comment.
function contentOf(text, node) {
  if (node.entries) return node.entries.flatMap(({ key, value }) => [key ?? [], contentOf(text, value)].flat());
  return [node.lines ? { start: lineEnd(text, node.start), end: node.end } : node];
}

// A collection's text is cut into `parts`, one for each entry, and the `gaps` before, between and after them.
// Rows are {from, text}: the position of the entry that each was, if any, and its new text without comments above.
export class BlockLayout {
  constructor(text, node, floor) {
    this.text = text;
    this.parts = node.entries.map((entry) => {
      const part = { entry, start: leadStart(text, entry, floor), end: blockEnd(text, entry) };
      floor = part.end;
      return part;
    });
    [this.start, this.end] = [this.parts[0].start, floor];
    this.gaps = ["", ...this.parts.slice(1).map((part, i) => text.slice(this.parts[i].end, part.start)), ""];
    this.newline = "\n" + " ".repeat(columnOf(text, node.start));
  }

  // `airy` sets entries apart with a blank line, where the collection is too short to show its habit.
  // `tight` leaves out blank lines below a `|+` scalar, which would become part of it.
  join(rows, airy, tight) {
    const inner = this.gaps.slice(1, -1);
    const spaced = inner.length ? inner.filter((gap) => /\n\s*\n/.test(gap)).length * 2 > inner.length : airy;
    const gaps = gapsFor(rows, this.gaps, (spaced ? "\n" : "") + this.newline);
    for (const [i, row] of tight ? rows.entries() : []) {
      if (KEEPS_BREAKS.test(row.text)) gaps[i + 1] = gaps[i + 1].replace(/^\s*\n/, "\n");
    }
    gaps[0] = gaps[0].trimStart();
    gaps.push(gaps.pop().trimEnd());
    const lead = (part) => (part ? this.text.slice(part.start, part.entry.start) : "");
    return rows.map((row, i) => gaps[i] + lead(this.parts[row.from]) + row.text).join("") + gaps.at(-1);
  }
}

export class FlowLayout {
  constructor(text, node) {
    const { entries } = node;
    this.gaps = [];
    let before = "";
    let floor = node.start + 1;
    this.parts = entries.map((entry) => {
      const start = leadStart(text, entry, floor);
      this.gaps.push(before + text.slice(floor, start));
      const own = startsLine(text, entry.start) && matchAt(COMMENT_AFTER, text, entry.end);
      floor = entry.end + (own ? own[0].length : 0);
      const comma = skipGap(text, floor);
      this.lastComma = text[skipGap(text, entry.end)] === ",";
      before = text[comma] === "," ? text.slice(floor, comma).replace(/^[ \t]+$/, "") : "";
      if (text[comma] === ",") floor = comma + 1;
      return { lead: text.slice(start, entry.start), comment: own ? own[1] : "" };
    });
    this.gaps.push(before + text.slice(floor, node.end - 1));
    const last = entries.at(-1) ?? node;
    this.newline = "\n" + " ".repeat(columnOf(text, last.start));
    const tall = entries.length && entries.slice(entries.length > 1).every((entry) => startsLine(text, entry.start));
    this.separator = tall ? this.newline : this.gaps[1] === "" && entries.length > 1 ? "" : " ";
  }

  // The text between the brackets.
  join(rows) {
    const gaps = gapsFor(rows, this.gaps, this.separator);
    if (!rows.length) return hasComment(gaps[0]) ? gaps[0] : "";
    const texts = rows.map((row, i) => {
      const { lead = "", comment = "" } = this.parts[row.from] ?? {};
      const next = gaps[i + 1];
      const gap = comment && !next.startsWith("\n") ? this.newline + next.trimStart() : next;
      const comma = i < rows.length - 1 || this.lastComma ? "," : "";
      return (lead && !gaps[i] ? " " : "") + lead + row.text + comma + comment + gap;
    });
    return gaps[0] + texts.join("");
  }
}

// The gaps before, between and after the rows. Old gaps keep their order, whatever moves; a new row brings a `usual`.
function gapsFor(rows, old, usual) {
  const kept = rows.flatMap(({ from }) => from ?? []).sort((a, b) => a - b);
  const bounds = [-1, ...kept, old.length - 1];
  const left = bounds.slice(1).map((bound, i) => {
    const run = old.slice(bounds[i] + 1, bound + 1);
    return merged(run, i === 0 ? run[0] : i === kept.length ? run.at(-1) : null);
  });
  if (!kept.length && rows.length) left.push(hasComment(old.at(-1)) ? usual : old.at(-1));
  const [first, last] = [left.shift(), left.pop()];
  // A gap stays above the old row that it was above, so a new row comes before a comment that is set apart.
  // Between two rows that no blank line parts, it brings none.
  let seen = rows[0]?.from !== undefined;
  const between = rows.slice(1).map(({ from }) => {
    const snug = seen && left[0]?.length < usual.length && left[0].includes("\n");
    const gap = from !== undefined && seen ? left.shift() : snug ? left[0] : usual;
    seen ||= from !== undefined;
    return gap;
  });
  return rows.length ? [first, ...between, last] : [first];
}

// One gap in the place of several: all their comments, or else the one at the `edge`, or else the widest.
function merged(gaps, edge) {
  const commented = gaps.filter(hasComment);
  if (commented.length) return commented.reduce((above, below) => above.trimEnd() + below);
  return edge ?? gaps.reduce((a, b) => (b.length > a.length ? b : a));
}

function hasComment(gap) {
  return gap.includes("#");
}
