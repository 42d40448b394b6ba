// Markdown as elements. It loads nothing: an image is a link, and only the web's addresses can be followed.
import { h } from "../app/dom.js";
import { blocksOf } from "./blocks.js";
import { spansOf } from "./spans.js";

const UNSEEN = /((?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029])/u;

// `atLine(element, line)` is called with each element that holds text, in the order of the lines.
export function markdown(text, atLine = () => {}) {
  const placed = (element, line) => (atLine(element, line), element);
  const row = ({ line, cells }, tag, aligns) =>
    placed(
      h(
        "tr",
        cells.map((cell, place) => h(`${tag}.${aligns[place] || ""}`, inline(cell))),
      ),
      line,
    );
  const item = ({ done, blocks }) =>
    done === null
      ? h("li", all(blocks))
      : h("li.task", h("input", { type: "checkbox", disabled: true, checked: done }), all(blocks));
  const kinds = {
    heading: ({ level, text, line }) =>
      placed(h(`.heading.level-${level}`, { role: "heading", "aria-level": level + 2 }, inline(text)), line),
    paragraph: ({ text, line }) => placed(h("p", inline(text)), line),
    code: ({ lines, first, info }) =>
      h(
        ".fenced",
        { "data-info": info },
        lines.map((line, place) => placed(h("div", visible(line)), first + place)),
      ),
    rule: () => h("hr"),
    quote: ({ blocks }) => h("blockquote", all(blocks)),
    list: ({ start, items }) => h(start === null ? "ul" : "ol", { start }, items.map(item)),
    table: ({ head, rows, aligns }) =>
      h(
        ".table",
        h(
          "table",
          h("thead", row(head, "th", aligns)),
          h(
            "tbody",
            rows.map((each) => row(each, "td", aligns)),
          ),
        ),
      ),
  };
  const all = (blocks) => blocks.map((block) => kinds[block.kind](block));
  return all(blocksOf(text));
}

// Text in which a character that has no shape, or that turns the text round, shows as its number.
export function visible(text) {
  const number = (letter) => `U+${letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(UNSEEN).map((piece, place) => (place % 2 ? h("span.unseen", number(piece)) : piece));
}

function inline(text) {
  return spansOf(text).map(element);
}

function element(span) {
  if (typeof span === "string") return visible(span);
  const { tag, target, children } = span;
  if (tag !== "a") return h(tag, children.map(element));
  if (!/^https?:\/\//i.test(target)) return [children.map(element), " ", h("span.muted", "(", visible(target), ")")];
  return h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" }, children.map(element));
}
