// A file that is up for approval. Markdown is rendered, and its source is a click away.
import { h } from "../app/dom.js";
import { linesOf } from "./blocks.js";
import { lineRow } from "./diff.js";
import { markdown } from "./markdown.js";
import { Sheet } from "./sheet.js";

// `since` is its diff from the last look, if it has one. Then its new lines are marked.
export function paperSheet(desk, { path, hash, text }, since, marks) {
  const lines = linesOf(text ?? "");
  const added = since?.status === "modified" ? since.hunks.flatMap((hunk) => hunk.lines).filter(([old]) => !old) : [];
  const fresh = new Set(added.map(([, line]) => line));
  const isMarkdown = Boolean(text?.trim()) && /\.(md|markdown)$/i.test(path);
  const toggle = isMarkdown && h("button.quiet", { type: "button", "aria-pressed": "false", onclick: turn }, "Source");
  const sheet = new Sheet(desk, { file: path, version: hash, facts: marks, tools: toggle });

  function place(element, line, last = line) {
    const own = lines.slice(line - 1, last);
    element.classList.toggle(
      "fresh",
      own.some((each, after) => each.trim() && fresh.has(line + after)),
    );
    return sheet.place(element, { side: "new", line, last, quote: own[0] });
  }

  function source() {
    if (text === undefined) return h(".instead", "It is not shown here: open it yourself.");
    if (!text) return h(".instead", "The file is empty.");
    const rows = lines.map((each, before) => ({ line: before + 1, text: each }));
    return sheet.chunked(rows, (row) => place(lineRow(row, true), row.line));
  }

  function rendered() {
    const blocks = [];
    const element = h(
      ".markdown",
      markdown(text, (block, line) => blocks.push([block, line])),
    );
    blocks.forEach(([block, line], before) => place(block, line, (blocks[before + 1]?.[1] ?? lines.length + 1) - 1));
    return element;
  }

  function turn() {
    const toSource = toggle.getAttribute("aria-pressed") === "false";
    toggle.setAttribute("aria-pressed", toSource);
    sheet.element.open = true;
    sheet.show(toSource ? source : rendered);
  }

  sheet.show(isMarkdown ? rendered : source);
  return sheet;
}
