// The controls for records, lists and maps, and the choice of a control for a shape. See `values.js` for the contract.
import { h, replace } from "../../app/dom.js";
import { icon } from "../../app/icons.js";
import { counted, iconButton, prose } from "../../app/widgets.js";
import { isMap } from "../../yaml/values.js";
import { addEntry, addItem, otherForm, removeMember, renameEntry } from "./changes.js";
import { arranged, isOutOfPlace } from "./layout.js";
import { blank, fitted, titled } from "./shapes.js";
import { entryOf, itemOf, itemsOf, keyOf } from "./slots.js";
import { choice, declared, name, text, yaml } from "./values.js";

const MAKERS = {
  ...{ text: textOrName, number: text, any: text, command: text, choice, target: choice, snippet: yaml },
  ...{ record: optionalRecord, list, map, steps },
};
export const INPUTS = "textarea, input, select";

function textOrName(form, slot, ...rest) {
  return (form.declares(slot) ? declared : text)(form, slot, ...rest);
}

// It changes only if the value takes another form, and never under a person who is typing YAML into it.
function control(form, slot, shape, label, makers = MAKERS) {
  const element = h(".control");
  let [kind, inner, asYaml] = [null, null, false];
  const swap = h("button.quiet.swap", { type: "button", onclick: change });
  function change() {
    if (shape.kind === "any") asYaml = !asYaml;
    else form.edit((doc) => slot.write(doc, otherForm(shape, slot.read(doc)).value));
    update();
    element.querySelector(INPUTS)?.focus();
  }
  function update() {
    const value = slot.read(form.doc);
    const found = asYaml ? { ...shape, kind: "snippet" } : fitted(shape, value);
    const hasFocus = inner?.element.contains(document.activeElement);
    if (found.kind !== kind && !(kind === "snippet" && hasFocus)) {
      [kind, inner] = [found.kind, makers[found.kind](form, slot, found, label)];
      replace(element, inner.element, (shape.asList || shape.kind === "any") && swap);
      if (hasFocus) queueMicrotask(() => element.querySelector(INPUTS)?.focus());
    }
    inner.update();
    const words = shape.kind === "any" ? yamlWords(kind, value) : otherForm(shape, value)?.words;
    Object.assign(swap, { hidden: !words, textContent: words ?? "" });
  }
  return { element, update };
}

function yamlWords(kind, value) {
  return kind !== "snippet" ? "As YAML" : typeof value !== "object" && "As text";
}

// A labelled key of a record, with its help and its problems.
export function field(form, parent, key, record) {
  const slot = keyOf(parent, key, record);
  const shape = { ...(record.keys[key] ?? { kind: "snippet" }), needed: record.required.includes(key) };
  if (key === record.short)
    Object.assign(shape, { fallback: record.inMap ? shape.fallback : undefined, needed: false });
  const inner = control(form, slot, shape, titled(key));
  const label = h(
    "span.label",
    { onclick: () => inner.element.querySelector(INPUTS)?.focus(), title: shape.help },
    titled(key),
  );
  const help = shape.help && h("p.help", prose(shape.help));
  const element = h(
    `.field.holds-${shape.kind}`,
    { "data-key": key },
    label,
    inner.element,
    help,
    form.problemsOf(slot),
  );
  return {
    element,
    update() {
      element.hidden = isOutOfPlace(key, parent.read(form.doc));
      inner.update();
    },
  };
}

// The main keys, then any that the schema does not know, then the rest in a fold. `except` are edited elsewhere.
export function record(form, slot, shape, except = []) {
  const make = (keys) => keys.filter((key) => !except.includes(key)).map((key) => field(form, slot, key, shape));
  const { main, folded } = arranged(shape);
  const [shown, hidden, strays, set] = [make(main), make(folded), new Map(), h("span.set")];
  const elements = (fields) => fields.map(({ element }) => element);
  const summary = h("summary", icon("chevron"), "More", set);
  const fold = h("details.more", { hidden: hidden.length === 0 }, summary, h(".fields", elements(hidden)));
  return {
    element: h(".fields", elements(shown), fold),
    update() {
      const value = slot.read(form.doc);
      const keys = isMap(value) ? Object.keys(value) : [];
      for (const key of keys.filter((one) => !Object.hasOwn(shape.keys, one) && !strays.has(one))) {
        if (key.startsWith("x-")) continue;
        strays.set(key, field(form, slot, key, { ...shape, keys: Object.create(null) }));
        fold.before(strays.get(key).element);
      }
      for (const one of [...shown, ...hidden, ...strays.values()]) one.update();
      for (const [key, { element }] of strays)
        element.hidden = !keys.includes(key) && !element.matches(":focus-within");
      const used = folded.filter((key) => keys.includes(key) && !except.includes(key));
      set.textContent = used.map((key) => key.replaceAll("_", " ")).join(", ");
    },
  };
}

// A record that may be left out. One with a shorthand is there as soon as that key is filled in.
function optionalRecord(form, slot, shape, label) {
  const inner = record(form, slot, shape);
  const toggle = h("button.quiet.add", { type: "button", onclick: flip });
  const isSet = () => (slot.read(form.doc) ?? null) !== null;
  const card = h(".card", inner.element);
  function flip() {
    if (form.edit((doc) => slot.write(doc, isSet() ? undefined : blank(shape)))) card.querySelector(INPUTS)?.focus();
  }
  return {
    element: h(".members", card, toggle),
    update() {
      card.hidden = !isSet() && !shape.short;
      toggle.hidden = Boolean(shape.short) && !isMap(slot.read(form.doc));
      toggle.setAttribute("aria-label", `${isSet() ? "Remove" : "Add"} ${label}`);
      if (toggle.textContent !== (isSet() ? "Remove" : "Add")) {
        replace(toggle, isSet() ? [icon("minus"), "Remove"] : [icon("plus"), "Add"]);
      }
      inner.update();
    },
  };
}

// The value of an item or an entry. A record there is never left out.
function member(form, slot, shape, label) {
  return control(form, slot, shape, label, { ...MAKERS, record: () => record(form, slot, shape) });
}

// Rows that stand for positions. When one moves or goes, the values shift and the rows stay.
function rows(form, label, { count, make, add }) {
  const [made, holder] = [[], h(".rows")];
  const onclick = () => {
    let added;
    if (!form.edit((doc) => (added = add(doc)).doc)) return;
    const input = made[added.index]?.element.querySelector(INPUTS);
    input?.focus();
    input?.select?.();
  };
  const button = h(
    "button.quiet.add",
    { type: "button", "aria-label": `Add to ${label}`, onclick },
    icon("plus"),
    "Add",
  );
  return {
    element: h(".members", holder, button),
    update() {
      while (made.length > count()) {
        const { element } = made.pop();
        if (element.contains(document.activeElement)) button.focus();
        element.remove();
      }
      while (made.length < count()) {
        made.push(make(made.length, made));
        holder.append(made.at(-1).element);
      }
      for (const row of made) row.update();
    },
  };
}

function list(form, slot, shape, label) {
  const count = () => itemsOf(slot.read(form.doc)).length;
  const make = (index, made) => {
    const [item, title] = [itemOf(slot, index), `${label} ${index + 1}`];
    const inner = member(form, item, { ...shape.item, needed: true }, title);
    const mover = (way, step) =>
      iconButton(way, `Move ${title} ${way}`, () => {
        if (!form.edit((doc) => doc.move(slot.path(doc), index, index + step))) return;
        const { up, down } = made[index + step];
        ((step < 0 && !up.disabled) || down.disabled ? up : down).focus();
      });
    const [up, down] = [mover("up", -1), mover("down", 1)];
    const remove = iconButton("close", `Remove ${title}`, () => form.edit((doc) => removeMember(doc, slot, item)));
    const parts = [inner.element, h(".tools", up, down, remove), form.problemsOf(item)];
    const update = () => {
      [up.disabled, down.disabled] = [index === 0, index === count() - 1];
      inner.update();
    };
    const element = h(
      `.item.${shape.item.kind === "record" ? "card" : ""}`,
      { role: "group", "aria-label": title },
      parts,
    );
    return { element, update, up, down };
  };
  return rows(form, label, { count, make, add: (doc) => addItem(doc, slot, shape) });
}

function map(form, slot, shape, label) {
  const isRecord = shape.item.kind === "record";
  const make = (index) => {
    const [entry, title] = [entryOf(slot, index, isRecord ? null : ""), `${label} ${index + 1}`];
    const rename = (to) =>
      form.declares(entry, true)
        ? form.rename(entry, to)
        : form.edit((doc) => renameEntry(doc, slot, entry.name(doc), to));
    const key = name(
      `Name of ${title}`,
      () => entry.name(form.doc),
      rename,
      () => form.unsetInputs(slot),
    );
    const inner = member(form, entry, { ...shape.item, inMap: true }, title);
    const remove = iconButton("close", `Remove ${title}`, () => form.edit((doc) => removeMember(doc, slot, entry)));
    const parts = [key.element, inner.element, h(".tools", remove), form.problemsOf(entry)];
    return {
      element: h(".entry.card", { role: "group", "aria-label": title }, parts),
      update: () => [key, inner].forEach((one) => one.update()),
    };
  };
  const count = () => Object.keys(slot.read(form.doc) ?? {}).length;
  return rows(form, label, { count, make, add: (doc) => addEntry(doc, slot, shape, form.unsetInputs(slot)[0]?.text) });
}

// Nodes are edited on the canvas.
function steps(form, slot, shape) {
  const onclick = () => {
    if (slot.read(form.doc) || form.edit((doc) => slot.write(doc, blank(shape)))) form.enter(slot.path(form.doc));
  };
  const words = h("span");
  return {
    element: h("button", { type: "button", onclick }, words, icon("chevron")),
    update() {
      const found = slot.read(form.doc);
      words.textContent = found ? `Open ${counted(found.length, "step")}` : "Add steps";
    },
  };
}
