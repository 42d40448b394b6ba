// Markdown's blocks, as a tree. Each has the `line` at which it begins, so that a comment can name its place.
// Nothing that is written is dropped: HTML, comments and the definitions of links stay in paragraphs, as text.

const MAX_DEPTH = 20;
const FENCE = /^( {0,3})(`{3,}(?!.*`)|~{3,})(.*)$/;
const HEADING = /^ {0,3}(#{1,6})(?: +(.*))?$/;
const UNDERLINE = /^ {0,3}(=+|-+) *$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,3}(?:([-*+])|(\d{1,9})([.)])))( {1,4}(?! )| |$)/;
const TASK = /^\[([ xX])\] +/;

// A file's lines as an editor numbers them.
export function linesOf(text) {
  return text.replace(/\r?\n$|\r$/, "").split(/\r\n?|\n/);
}

export function blocksOf(text) {
  const lines = linesOf(text).map((line) => line.replace(/^[ \t]+/, spaced).replace(/^( *\S{1,10})\t/, afterMarker));
  const end = lines[0] === "---" && /^[\w-]+:/.test(lines[1]) ? lines.indexOf("---", 1) + 1 : 0;
  const matter = end ? [{ kind: "code", line: 1, first: 2, lines: lines.slice(1, end - 1) }] : [];
  return [...matter, ...parse(lines.slice(end), end + 1, 0)];
}

function spaced(indent) {
  return [...indent].reduce((done, each) => done + (each === " " ? " " : " ".repeat(4 - (done.length % 4))), "");
}

function afterMarker(all, word) {
  return ITEM.test(word) || HEADING.test(word) ? `${word} ` : all;
}

// Each reader gives a block and the place after it, or nothing.
function parse(lines, first, depth) {
  const readers = [indented, fenced, heading, rule, ...(depth < MAX_DEPTH ? [quote, list] : []), table, paragraph];
  const blocks = [];
  for (let at = 0; at < lines.length;) {
    let found = isBlank(lines[at]) && [null, at + 1];
    for (const reader of readers) found ||= reader(lines, at, first, depth);
    if (found[0]) blocks.push({ line: first + at, ...found[0] });
    at = found[1];
  }
  return blocks;
}

function isBlank(line) {
  return !line.trim();
}

function indentOf(line) {
  return /^ */.exec(line)[0].length;
}

function until(lines, from, stops) {
  let at = from;
  while (at < lines.length && !stops(lines[at], at)) at++;
  return at;
}

function interrupts(line) {
  const item = ITEM.exec(line);
  const opensList = item && !isBlank(line.slice(item[0].length)) && (item[2] || item[3] === "1");
  return isBlank(line) || opensList || [FENCE, HEADING, RULE, QUOTE].some((start) => start.test(line));
}

function indented(lines, at, first) {
  if (indentOf(lines[at]) < 4) return null;
  let end = until(lines, at, (line) => !isBlank(line) && indentOf(line) < 4);
  while (isBlank(lines[end - 1])) end--;
  return [{ kind: "code", first: first + at, lines: lines.slice(at, end).map((line) => line.slice(4)) }, end];
}

function fenced(lines, at, first) {
  const [, indent, fence, info] = FENCE.exec(lines[at]) ?? [];
  if (!fence) return null;
  const closing = new RegExp(`^ {0,3}${fence}+ *$`);
  const end = until(lines, at + 1, (line) => closing.test(line));
  const inner = lines.slice(at + 1, end).map((line) => line.slice(Math.min(indent.length, indentOf(line))));
  return [{ kind: "code", info: info.trim(), first: first + at + 1, lines: inner }, end + 1];
}

function heading(lines, at) {
  const [, marks, text = ""] = HEADING.exec(lines[at].trimEnd()) ?? [];
  return marks && [{ kind: "heading", level: marks.length, text: text.replace(/(^| )#+$/, "").trimEnd() }, at + 1];
}

function rule(lines, at) {
  return RULE.test(lines[at]) && [{ kind: "rule" }, at + 1];
}

// Whether a line without its container's mark goes on with the paragraph before it.
function isLazy(line, before) {
  return (
    !interrupts(line) &&
    !ITEM.test(line) &&
    ![FENCE, HEADING, RULE].some((each) => each.test(before)) &&
    !isBlank(before)
  );
}

function quote(lines, at, first, depth) {
  if (!QUOTE.test(lines[at])) return null;
  const end = until(
    lines,
    at,
    (line, place) => !QUOTE.test(line) && !isLazy(line, lines[place - 1].replace(QUOTE, "")),
  );
  const inner = lines.slice(at, end).map((line) => line.replace(QUOTE, ""));
  return [{ kind: "quote", blocks: parse(inner, first + at, depth + 1) }, end];
}

function list(lines, from, first, depth) {
  const opening = ITEM.exec(lines[from]);
  if (!opening) return null;
  const items = [];
  let at = from;
  for (let mark = opening; mark && (mark[2] ?? mark[4]) === (opening[2] ?? opening[4]);) {
    const width = Math.max(mark[0].length, mark[1].length + 1);
    const inner = [lines[at].slice(width)];
    const line = first + at;
    for (at++; at < lines.length; at++) {
      if (isBlank(lines[at]) || indentOf(lines[at]) >= width) inner.push(lines[at].slice(width));
      else if (isLazy(lines[at], inner.at(-1))) inner.push(lines[at]);
      else break;
    }
    const task = TASK.exec(inner[0]);
    inner[0] = inner[0].replace(TASK, "");
    items.push({ line, done: task && task[1] !== " ", blocks: parse(inner, line, depth + 1) });
    mark = at < lines.length && !RULE.test(lines[at]) && ITEM.exec(lines[at]);
  }
  return [{ kind: "list", start: opening[2] ? null : Number(opening[3]), items }, at];
}

function cellsOf(line) {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function opensTable(lines, at) {
  if (!lines[at + 1]?.includes("|")) return false;
  const marks = cellsOf(lines[at + 1]);
  return marks.every((cell) => /^:?-+:?$/.test(cell)) && marks.length === cellsOf(lines[at]).length;
}

function table(lines, at, first) {
  if (!opensTable(lines, at)) return null;
  const end = until(lines, at + 2, interrupts);
  const aligns = cellsOf(lines[at + 1]).map((cell) => cell.endsWith(":") && (cell[0] === ":" ? "center" : "right"));
  const rows = lines.slice(at, end).map((line, place) => ({ line: first + at + place, cells: cellsOf(line) }));
  return [{ kind: "table", aligns, head: rows[0], rows: rows.slice(2) }, end];
}

function paragraph(lines, at) {
  const end = until(
    lines,
    at + 1,
    (line, place) => interrupts(line) || UNDERLINE.test(line) || opensTable(lines, place),
  );
  const text = lines
    .slice(at, end)
    .map((line) => line.trimStart())
    .join("\n")
    .trimEnd();
  const [, marks] = UNDERLINE.exec(lines[end] ?? "") ?? [];
  return marks
    ? [{ kind: "heading", level: marks[0] === "=" ? 1 : 2, text }, end + 1]
    : [{ kind: "paragraph", text }, end];
}
