import assert from "node:assert/strict";
import test from "node:test";
import { blocksOf } from "../../../maestroctl/frontends/web/page/decision/blocks.js";
import { spansOf } from "../../../maestroctl/frontends/web/page/decision/spans.js";

function spelled(spans) {
  const spell = (span) =>
    span.tag ? `${span.tag}${span.target ? `:${span.target}` : ""}{${spelled(span.children)}}` : span;
  return spans.map(spell).join("");
}

function outline(blocks) {
  const item = ({ done, blocks }) => `(${done === null ? "" : `${done} `}${outline(blocks)})`;
  const inside = ({ text, lines, blocks, items, head, rows }) =>
    text ??
    lines?.join("/") ??
    items?.map(item).join("") ??
    (head ? [head, ...rows].map((row) => `${row.line}:${row.cells}`).join("/") : outline(blocks ?? []));
  return blocks.map((block) => `${block.kind}${block.level ?? ""}@${block.line}[${inside(block)}]`).join(" ");
}

const BLOCKS = {
  "# One #\n\ntwo\nthree\n\nFour\n---\n***": "heading1@1[One] paragraph@3[two\nthree] heading2@6[Four] rule@8[]",
  "- [x] a\n  - b\nlazy\n\n- [ ] c\n1. d":
    "list@1[(true paragraph@1[a] list@2[(paragraph@2[b\nlazy])])(false paragraph@5[c])] list@6[(paragraph@6[d])]",
  "1. a\n   ```sh\n   # b\n\n   ```\n2. c": "list@1[(paragraph@1[a] code@2[# b/])(paragraph@6[c])]",
  "-\ta\n\t- b": "list@1[(paragraph@1[a] list@2[(paragraph@2[b])])]",
  "so\n| a | b |\n|---|--:|\n| `c\\|d` | e | f |\n\ng": "paragraph@1[so] table@2[2:a,b/4:`c|d`,e,f] paragraph@6[g]",
  "> # a\n> b\nc\n\n    d": "quote@1[heading1@1[a] paragraph@2[b\nc]] code@5[d]",
  "````\n```\nnever closed": "code@1[```/never closed]",
  "---\nid: 7\n---\n<!-- said -->\n#5 in\n1984. so": "code@1[id: 7] paragraph@4[<!-- said -->\n#5 in\n1984. so]",
};
const SPANS = {
  "**a *b* c** ***d*** ~~e~~": "strong{a em{b} c} em{strong{d}} del{e}",
  "snake_case_name, 2 * 3 * 4, *open, \\*no\\*": "snake_case_name, 2 * 3 * 4, *open, *no*",
  "`*a*` `` b`c `` `d": "code{*a*} code{b`c} `d",
  "[a **b**](https://x.test/a_(b)) ![c](d.png) [e]": "a:https://x.test/a_(b){a strong{b}} a:d.png{Image: c} [e]",
  "see https://x.test/a_b_c. <b>x</b> &lt;": "see a:https://x.test/a_b_c{https://x.test/a_b_c}. <b>x</b> <",
};

test("blocks have their lines, with any line end", () => {
  for (const [text, expected] of Object.entries(BLOCKS)) {
    for (const end of ["\n", "\r\n", "\r"]) assert.equal(outline(blocksOf(text.replaceAll("\n", end))), expected);
  }
});

test("spans", () => {
  for (const [text, expected] of Object.entries(SPANS)) assert.equal(spelled(spansOf(text)), expected);
});

test("no word of any text is lost", () => {
  const marks = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "\t",
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "`",
    "|",
    "\n|-|-|\n",
    "---",
    "*",
    "**",
    "_",
    "[",
    "](",
    ")",
    "<",
    "\\",
    "[x] ",
  ];
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  for (let round = 0; round < 2000; round++) {
    const pieces = Array.from({ length: 24 }, (_, place) => (random(3) ? marks[random(marks.length)] : `w${place}w`));
    const spanned = (key, value) =>
      key === "text" ? spansOf(value) : key === "cells" ? value.map((cell) => spansOf(cell)) : value;
    const shown = JSON.stringify(blocksOf(pieces.join("")), spanned);
    for (const word of pieces.filter((piece) => piece[0] === "w"))
      assert.ok(shown.includes(word), JSON.stringify(pieces.join("")));
  }
});

test("endless nesting ends", () => {
  assert.ok(JSON.stringify(blocksOf(`${"> - ".repeat(5000)}deep`)).includes("deep"));
  assert.ok(spelled(spansOf(`${"*a _b ".repeat(5000)}deep${" b_ a*".repeat(5000)}`)).includes("deep"));
});
