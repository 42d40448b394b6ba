// The YAML pane: a plain textarea with clear text, over a coloured copy of the lines that are in sight.
import { h, replace } from "../../app/dom.js";
import { worst } from "../checker.js";
import { startsWith } from "../paths.js";
import { boxAt, setText } from "./area.js";
import { blockLines, coloured } from "./highlight.js";
import { referencesAt } from "../../workflow/references.js";
import { put, suggestIn } from "./suggest.js";

const LINE = 19; // pixels, as in text.css
const SETTING = "maestro.yaml";

export class YamlPane {
  #area = h("textarea", { wrap: "off", spellcheck: "false", autocapitalize: "off", "aria-label": "YAML text" });
  #copy = h(".lines", { "aria-hidden": "true" });
  #gutter = h(".gutter", { "aria-hidden": "true" });
  #error = h("button.yaml-error.is-error", { hidden: true, onclick: () => this.#goToError() });
  #lines = [];
  #blocks = [];
  #first = 0;
  #marked = [0, 0]; // the selection's first and last line
  #draft = null;
  element = h(
    "section.yaml",
    { hidden: localStorage.getItem(SETTING) !== "shown", "aria-label": "YAML pane" },
    h(".code", this.#gutter, h(".sheet", this.#copy, this.#area)),
    this.#error,
  );

  constructor(editor, checker, project) {
    Object.assign(this, { editor, checker });
    const area = this.#area;
    area.addEventListener("input", () => {
      editor.type(area.value);
      this.#followCaret();
    });
    suggestIn(area, {
      references: () => referencesAt(editor.file, this.#pathAtCaret() ?? [], project ?? {}),
      caretBox: (offset) => this.#boxAt(offset),
    });
    area.addEventListener("keydown", (event) => this.#indent(event));
    area.addEventListener("keyup", ({ key }) => /^(Arrow|Page|Home|End)/.test(key) && this.#followCaret());
    area.addEventListener("click", () => this.#followCaret());
    area.addEventListener("scroll", () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(area);
  }

  get shown() {
    return !this.element.hidden;
  }

  toggle() {
    this.element.hidden = this.shown;
    this.editor.refresh("jump");
    localStorage.setItem(SETTING, this.shown ? "shown" : "hidden");
  }

  goTo(line, column) {
    if (!this.shown) this.toggle();
    const before = this.#lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    this.#area.setSelectionRange(before + column - 1, before + column - 1);
    this.#reveal(line, line);
    this.#followCaret();
  }

  update(cause) {
    const { draft } = this.editor;
    const { error, text } = draft.doc;
    if (error) this.element.hidden = false; // there is nowhere else to mend it
    if (!this.shown) return;
    setText(this.#area, text);
    if (this.#draft !== draft) this.#area.scrollTo(0, 0);
    this.#draft = draft;
    this.#lines = text.split("\n");
    this.#blocks = blockLines(this.#lines);
    this.#error.hidden = !error;
    this.#error.textContent = error ? `Line ${error.line}: ${error.message}` : "";
    this.#marked = this.#selectedLines();
    if (cause && cause !== "yaml" && (error || this.#marked[0])) {
      this.#reveal(...(error ? [error.line, error.line] : this.#marked));
    }
    this.#paint();
  }

  #goToError() {
    const { line, column } = this.editor.draft.doc.error;
    this.goTo(line, column);
    this.#area.focus();
  }

  #selectedLines() {
    const { draft, doc, node, edge } = this.editor;
    const path = node?.path ?? (["route", "option"].includes(edge?.kind) ? edge.path.slice(0, -1) : edge?.path);
    if (!path || draft.doc.error) return [0, 0];
    const first = doc.lineOf(path);
    let last = first;
    for (let line = first + 1; line <= this.#lines.length; line++) {
      const text = this.#lines[line - 1];
      if (/^\s*(#|$)/.test(text)) continue;
      if (!startsWith(doc.pathAt(line, text.search(/[^\s-]|$/) + 1) ?? [], path)) break;
      last = line;
    }
    return [first, last];
  }

  #reveal(first, last) {
    const { scrollTop, clientHeight } = this.#area;
    const inSight = (first - 1) * LINE >= scrollTop && (last + 1) * LINE <= scrollTop + clientHeight;
    if (!inSight) this.#area.scrollTo(0, (first - 4) * LINE);
  }

  #position(offset) {
    const before = this.#area.value.slice(0, offset).split("\n");
    return [before.length, before.at(-1).length + 1];
  }

  // In a line's indent, the caret counts as being at its first word.
  #pathAtCaret() {
    const [line, column] = this.#position(this.#area.selectionStart);
    return this.editor.doc.pathAt(line, Math.max(column, this.#lines[line - 1].search(/[^\s-]/) + 1));
  }

  // A blank line or a comment keeps the selection, so that it does not flicker while a key is being added.
  #followCaret() {
    const [line] = this.#position(this.#area.selectionStart);
    if (this.editor.draft.doc.error || /^\s*(#|$)/.test(this.#lines[line - 1])) return;
    this.editor.goTo(this.#pathAtCaret(), "yaml");
  }

  #boxAt(offset) {
    const [line, column] = this.#position(offset);
    return boxAt(this.#copy.children[line - 1 - this.#first] ?? this.#copy, column - 1);
  }

  #indent(event) {
    if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const area = this.#area;
    const { value, selectionStart: start, selectionEnd: end } = area;
    const from = value.slice(0, start).lastIndexOf("\n") + 1;
    if (event.key === "Enter") {
      put(area, start, end, `\n${" ".repeat(/^ *(?:- +)*/.exec(value.slice(from, start))[0].length)}`);
      area.scrollTo(0, Math.max(area.scrollTop, (this.#position(start)[0] + 3) * LINE - area.clientHeight));
    } else if (event.key === "Tab") {
      const to = value.indexOf("\n", Math.max(start, end - 1));
      const old = value.slice(from, to < 0 ? undefined : to);
      const text = event.shiftKey ? old.replace(/^ {1,2}/gm, "") : old.replace(/^/gm, "  ");
      put(area, from, from + old.length, text);
      const caret = Math.max(from, end + text.length - old.length);
      area.setSelectionRange(start === end ? caret : from, caret);
    } else return;
    event.preventDefault();
  }

  #paint() {
    const { scrollTop, scrollLeft, clientHeight } = this.#area;
    const first = (this.#first = Math.max(0, Math.floor(scrollTop / LINE) - 1));
    const own = this.checker.findings.filter(({ file }) => !file);
    const rows = this.#lines.slice(first, first + Math.ceil(clientHeight / LINE) + 2).map((text, place) => {
      const line = first + place + 1;
      const found = own.filter((finding) => finding.line === line);
      const marked = line >= this.#marked[0] && line <= this.#marked[1];
      const name = `.line.${marked ? "marked" : ""}.${found.length > 0 ? `flagged.is-${worst(found)}` : ""}`;
      const title = found.map(({ message }) => message).join("\n") || null;
      return [h(name, { title }, `${line}`), h(name, coloured(text, this.#blocks[line - 1]))];
    });
    [this.#gutter, this.#copy].forEach((column, side) => {
      replace(
        column,
        rows.map((row) => row[side]),
      );
      column.style.translate = `${side ? -scrollLeft : 0}px ${first * LINE - scrollTop}px`;
    });
    this.#copy.style.width = `${this.#area.scrollWidth}px`;
  }
}
