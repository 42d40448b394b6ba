// A text field that grows with its text. Behind it lies a copy, which gives it its size and tints its references.
import { h, replace } from "../../app/dom.js";
import { suggestIn } from "./suggest.js";

const REFERENCE = /((?<!\$)\$\{(?:[^{}\n]|\{[^{}\n]*\})*\})/;

export class TextArea {
  #copy = h(".copy", { "aria-hidden": "true" });

  // `sources` are those of `suggestIn`.
  constructor(attributes, sources) {
    this.input = h("textarea", { rows: 1, spellcheck: "false", ...attributes, oninput: () => this.#paint() });
    this.element = h(".area", this.#copy, this.input);
    suggestIn(this.input, { ...sources, caretBox: (offset) => boxAt(this.#copy, offset) });
  }

  set(text) {
    setText(this.input, text);
    this.#paint();
  }

  #paint() {
    replace(this.#copy, withReferences(`${this.input.value} `, "mark"));
  }
}

export function withReferences(text, name = "span.reference") {
  return text.split(REFERENCE).map((piece, place) => (place % 2 ? h(name, piece) : piece));
}

// The caret stays with the text around it.
export function setText(input, text) {
  const old = input.value;
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (tail < most - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const moved = (at) => (at < head ? at : Math.max(at + text.length - old.length, text.length - tail));
  const [start, end] = [moved(input.selectionStart), moved(input.selectionEnd)];
  input.value = text;
  if (input === document.activeElement) input.setSelectionRange(start, end);
}

// Where the character at an offset into an element's text is.
export function boxAt(element, offset) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let rest = offset; texts.nextNode(); rest -= texts.currentNode.length) {
    if (rest > texts.currentNode.length) continue;
    const range = new Range();
    range.setStart(texts.currentNode, rest);
    range.collapse(true);
    return range.getBoundingClientRect();
  }
  return element.getBoundingClientRect();
}
