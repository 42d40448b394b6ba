// Find a step, in any scope of the file.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { same } from "../yaml/values.js";
import { Listbox, matching } from "./listbox.js";
import { allSteps } from "./paths.js";
import { wordsOf } from "./words.js";

const SEARCHED = ["instruction", "prompt", "run", "workflow"];

export class Search {
  #input = h("input", { placeholder: "Find by id, label or instruction", "aria-label": "Find a step" });
  #list = new Listbox("Steps", ({ scope, id }) => {
    this.view.focus();
    this.editor.go({ scope, node: id });
  });
  #steps = [];
  element = h(".search", { hidden: true }, h("label.filter-box", icon("search"), this.#input), this.#list.element);

  constructor(editor, canvas) {
    const { view } = canvas;
    Object.assign(this, { editor, canvas, view });
    this.#list.serve(this.#input);
    this.#input.addEventListener("input", () => this.#find());
    this.#input.addEventListener("blur", () => this.#close());
    this.#input.addEventListener("keydown", (event) => {
      if (/^[yz]$/i.test(event.key)) event.stopPropagation(); // undo is this field's own here
      if (event.key !== "Escape") return this.#list.handle(event);
      event.preventDefault();
      return view.focus();
    });
  }

  open() {
    this.#steps = allSteps(this.editor.doc).map(({ id, type, data, scope, prefix }) => {
      const more = wordsOf(SEARCHED.flatMap((key) => data[key]));
      return { id, type, scope, more, text: prefix + id, detail: wordsOf(data.label) || more.slice(0, 80) };
    });
    this.element.hidden = false;
    this.#input.focus();
    this.#input.select();
    this.#find();
  }

  #find() {
    const typed = this.#input.value.trim();
    const found = matching(this.#steps, typed);
    const rank = (step) => (step.id === typed ? 0 : 2 - matching([{ ...step, more: "" }], typed).length);
    found.sort((one, other) => rank(one) - rank(other));
    this.#list.show(found, "No step has that.");
    const isDrawn = ({ scope }) => this.canvas.scopes.some((one) => same(one, scope));
    this.view.highlight(typed ? found.filter(isDrawn).map(({ id }) => id) : null);
  }

  #close() {
    this.element.hidden = true;
    this.view.highlight(null);
  }
}
