// The controls for single values. Each is `{element, update()}`, is made once, and is then only updated.
// It is written to only when the document's value is not the one that it last showed or sent, so typing is left alone.
import { h, replace } from "../../app/dom.js";
import { toast } from "../../app/widgets.js";
import { readSnippet, snippet } from "../../workflow/document.js";
import { same } from "../../yaml/values.js";
import { TextArea } from "../text/area.js";
import { suggestIn } from "../text/suggest.js";
import { CODE, LONG } from "./layout.js";

const NOTHING_YET = { unlike: "any value" };

function bound(form, slot, element, show) {
  let shown = NOTHING_YET;
  return {
    element,
    update() {
      const value = slot.read(form.doc);
      if (!same(value, shown)) show((shown = value));
    },
    // `valueFor(old)` is given the value from before the typing began.
    send(valueFor) {
      form.edit((doc) => slot.write(doc, (shown = valueFor(slot.read(doc)))), slot);
    },
  };
}

// See `settle` in editor.js.
function onLeaving(input, listener) {
  for (const event of ["change", "settle"]) input.addEventListener(event, () => input.isConnected && listener());
}

function areaFor(form, slot, shape, label) {
  const references = () => (shape.language ? form.references(slot) : null);
  const attributes = { "aria-label": label, placeholder: form.placeholder(slot, shape) };
  return new TextArea(attributes, { references, choices: () => form.choices(slot) });
}

// Text, a number, or any scalar. The line end that closes a block scalar is kept, but not shown.
export function text(form, slot, shape, label) {
  const area = areaFor(form, slot, shape, label);
  const { input, element } = area;
  element.classList.toggle("mono", CODE.includes(slot.key));
  element.classList.toggle("offers", form.choices(slot).length > 0);
  const control = bound(form, slot, element, (value) => {
    const spelled = typeof value === "string" ? value : form.doc.textAt(slot.path(form.doc));
    area.set(`${spelled ?? value ?? ""}`.replace(/\n$/, ""));
  });
  input.addEventListener("input", () => control.send((old) => valueOf(input.value, old, shape)));
  input.addEventListener("keydown", (event) => {
    const isLong = LONG.includes(slot.key) || input.value.includes("\n");
    if (event.key === "Enter" && !event.shiftKey && !isLong) event.preventDefault();
  });
  return control;
}

function valueOf(typed, old, { kind }) {
  if (typed === "") return old === "" || old === null ? old : undefined;
  if (typeof old === "string" && old.endsWith("\n")) return `${typed}\n`;
  if (typed === `${old}` && old !== undefined && old !== null) return old;
  if (kind === "number") return /^\s*-?\d+\.?\d*\s*$/.test(typed) ? Number(typed) : typed;
  const literal = typed === "true" || typed === "false" || (Number.isFinite(+typed) && `${+typed}` === typed);
  return kind === "any" && literal ? JSON.parse(typed) : typed;
}

export function yaml(form, slot, shape, label) {
  const area = areaFor(form, slot, shape, label);
  const fault = h("p.problem.is-error", { role: "alert" });
  area.element.classList.add("mono");
  const control = bound(form, slot, h(".snippet", area.element, fault), (value) => {
    area.set(value === undefined ? "" : snippet(value).replace(/\n$/, ""));
    fault.textContent = "";
  });
  area.input.addEventListener("input", () => {
    let value;
    try {
      value = area.input.value.trim() ? readSnippet(`${area.input.value}\n`) : undefined;
    } catch (error) {
      fault.textContent = `Not applied yet. Line ${error.line}: ${error.message}`;
      return;
    }
    fault.textContent = "";
    control.send(() => value);
  });
  // Only what is in the document outlasts the form.
  onLeaving(area.input, () => {
    if (!fault.textContent) return;
    fault.textContent = "";
    toast(`${label} is not valid YAML, so it is kept as text.`, "warning");
    control.send(() => area.input.value);
  });
  return control;
}

// One of some words, or of the steps in scope. A value that is none of them is shown all the same.
export function choice(form, slot, shape, label) {
  let words = [];
  const onchange = () => form.edit((doc) => slot.write(doc, words[select.selectedIndex]));
  const select = h("select", { "aria-label": label, onchange });
  const wording = (word) => (word === undefined ? form.placeholder(slot, shape) || "Not set" : `${word}`);
  return {
    element: select,
    update() {
      const value = slot.read(form.doc) ?? undefined;
      const unset = shape.needed && value !== undefined ? [] : [undefined];
      const offered = [...new Set([...unset, ...(shape.words ?? form.targets(slot, shape)), value ?? unset[0]])];
      if (!same(offered, words))
        replace(
          select,
          offered.map((word) => h("option", { value: `${word ?? ""}` }, wording(word))),
        );
      words = offered;
      select.selectedIndex = words.indexOf(value);
      select.classList.toggle("unset", value === undefined);
    },
  };
}

// A name that others refer to. It takes effect when the field is left, since half a name could be another's.
export function name(label, read, rename, choices) {
  const input = h("input.name", { "aria-label": label, spellcheck: "false", autocomplete: "off" });
  if (choices) suggestIn(input, { references: () => null, choices });
  let [shown, known] = [null, null]; // the text that was last dealt with, and the name that was last read
  const commit = () => {
    if (input.value === shown) return;
    const wanted = input.value.trim();
    shown = input.value;
    rename(wanted);
    input.value = shown = read();
  };
  onLeaving(input, commit);
  return {
    element: input,
    update() {
      if (read() !== known) input.value = shown = known = read();
    },
  };
}

// The same, as a field of a form. One that may be left out is cleared by emptying it.
export function declared(form, slot, shape, label) {
  const read = () => form.doc.textAt(slot.path(form.doc)) ?? "";
  const rename = (to) => (to || shape.needed ? form.rename(slot, to) : form.edit((doc) => slot.write(doc, undefined)));
  const control = name(label, read, rename);
  control.element.className = "mono";
  return control;
}
