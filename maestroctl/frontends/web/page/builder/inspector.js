// The panel for what is selected: a step, an edge, or else the workflow or the branch that is shown.
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { iconButton, toast } from "../app/widgets.js";
import { changeType, lostKeys, setStart } from "../workflow/nodes.js";
import { TYPES, isFinally } from "../workflow/scopes.js";
import { same } from "../yaml/values.js";
import { otherParallel } from "./forms/changes.js";
import { INPUTS, field, record } from "./forms/controls.js";
import { Form } from "./forms/form.js";
import { WORKFLOW, nodeShape, titled } from "./forms/shapes.js";
import { slotAt } from "./forms/slots.js";
import { name } from "./forms/values.js";
import { nodesOn, ownerOf, startsWith } from "./paths.js";
import { wordsOf } from "./words.js";

export class Inspector {
  element = h("aside.inspector", { "aria-label": "Inspector" });
  #subject = null;
  #panel = null;

  constructor(editor, checker, { project, onOpen, canvas }) {
    Object.assign(this, { editor, checker, onOpen, canvas });
    this.form = new Form(editor, project);
  }

  focus(part = ".body") {
    const inputs = [...this.element.querySelectorAll(`${part} :is(${INPUTS})`)].filter((one) => one.offsetParent);
    inputs[0]?.focus();
    inputs[0]?.select?.();
  }

  update() {
    const { draft, node, edge, scope } = this.editor;
    const subject = [draft.id, scope, node?.path, node?.type, edge?.path, edge && this.#capped(edge)?.path];
    if (!same(subject, this.#subject)) {
      this.#subject = subject;
      this.#build(node ? this.#node(node) : edge ? this.#edge(edge) : this.#scope(scope));
    }
    this.element.inert = Boolean(draft.doc.error);
    const { parts, path, borrowed = [] } = this.#panel;
    for (const part of parts) part.update();
    const isOwn = (found) => startsWith(found, path) && nodesOn(found).length === nodesOn(path).length;
    this.form.showProblems(
      this.element,
      this.checker.findings.filter(
        (one) => one.path && (isOwn(one.path) || borrowed.some((key) => startsWith(one.path, key))),
      ),
    );
  }

  #build(panel) {
    const { head, body, path, tone = "" } = (this.#panel = panel);
    const focused = this.element.contains(document.activeElement) && document.activeElement.ariaLabel;
    const faults = this.form.problemsOf(slotAt(path));
    replace(this.element, h(`header.${tone}`, head), h(".body", faults, body));
    const again = () => [...this.element.querySelectorAll(INPUTS)].find((one) => one.ariaLabel === focused)?.focus();
    if (focused && document.activeElement === document.body) queueMicrotask(again);
  }

  #node({ path, type }) {
    const { editor, form } = this;
    const edit = (change) => editor.edit((doc) => change(doc, editor.scope, editor.node.id));
    const rename = (wanted) => editor.rename([...path, "id"], wanted, { node: wanted });
    const id = name("ID", () => editor.node?.id ?? "", rename);
    const fields = record(form, slotAt(path), nodeShape(type), ["id", "type"]);
    const onchange = ({ target }) => this.#retype(target.value);
    const types = TYPES.map((one) => h("option", { value: one }, titled(one)));
    const kind = h("select.kind", { "aria-label": "Type", onchange }, types);
    const start = iconButton("start", "Start here", () => edit(setStart));
    const remove = iconButton("trash", "Delete the step", () => this.canvas.remove({ node: editor.node.id }));
    const extra = this.#extra(type, path);
    const update = () => {
      kind.value = wordsOf(editor.node.data.type ?? type);
      start.disabled = editor.graph.start === editor.node.id;
      start.setAttribute("aria-pressed", start.disabled);
    };
    return {
      path,
      tone: `type-${type}`,
      head: [icon(type), id.element, kind, start, remove],
      body: [extra.element, fields.element],
      parts: [id, fields, extra, { update }],
    };
  }

  // A run of changes counts as one, so that to step through the list of types loses nothing.
  #retype(type) {
    const { scope, node } = this.editor;
    let lost = [];
    const change = (before) => {
      const after = changeType(before, scope, node.id, type);
      lost = lostKeys(before.get(node.path), after.get(node.path));
      return after;
    };
    if (!this.editor.edit(change, `type of ${node.path}`) || lost.length === 0) return;
    toast(`This type has no place for \`${lost.join("`, `")}\`. Undo brings back what was removed.`, "warning");
  }

  // What a type has besides its keys.
  #extra(type, path) {
    const { editor } = this;
    if (type === "subworkflow") {
      const onclick = () => this.onOpen(editor.node);
      return { element: h("button", { onclick }, "Open the subworkflow", icon("chevron")), update() {} };
    }
    if (type !== "parallel") return { element: null, update() {} };
    const isFixed = () => Array.isArray(editor.doc.get([...path, "branches"]));
    const mode = (words, fixed) =>
      h(
        "button.quiet",
        { onclick: () => isFixed() !== fixed && editor.edit((doc) => otherParallel(doc, path)) },
        words,
      );
    const modes = [mode("Fixed branches", true), mode("For each item", false)];
    const update = () => modes.forEach((one, place) => one.setAttribute("aria-pressed", isFixed() === (place === 0)));
    return { element: h(".fan-out", modes), update };
  }

  // The cap of a loop is that of the step which its arrow goes back to.
  #capped(edge) {
    return this.canvas.goesBack(edge) ? this.editor.graph.nodes.find(({ id }) => id === edge.to) : null;
  }

  // Keys of a step, in the form of an arrow.
  #borrow(title, { path, type }, keys) {
    const shape = nodeShape(type);
    const own = keys.filter((key) => key in shape.keys);
    const parts = own.map((key) => field(this.form, slotAt(path), key, shape));
    const elements = parts.map(({ element }) => element);
    const element = own.length > 0 && h("section.fields.borrowed", h("h3", title), elements);
    return { element, parts, paths: own.map((key) => [...path, key]) };
  }

  #edge(edge) {
    const { path, from, kind } = edge;
    const { editor, form } = this;
    const source = editor.graph.nodes.find(({ id }) => id === from);
    const shape = nodeShape(source.type);
    const key = path[source.path.length];
    const item = shape.keys[key]?.item;
    const own = item ? path.slice(0, source.path.length + 2) : path;
    const fields = item ? record(form, slotAt(own), item) : field(form, slotAt(source.path), key, shape);
    const ends = h("span.muted.grow.ends");
    const remove = iconButton("trash", "Delete the edge", () => this.canvas.remove({ edge: editor.edge.id }));
    const back = h("button", { onclick: () => editor.go({ node: from }) }, `Edit ${from}`);
    const update = () => (ends.textContent = `${from} → ${editor.edge.to}`);
    const capped = this.#capped(edge);
    const lent = [
      kind === "route" && this.#borrow(`What ${from} reports`, source, ["outputs"]),
      capped && this.#borrow(`The cap on ${capped.id}`, capped, ["max_visits", "on_exhausted"]),
    ].filter(Boolean);
    return {
      path: own,
      borrowed: lent.flatMap(({ paths }) => paths),
      head: [h("h2", titled(kind)), ends, remove],
      body: [fields.element, lent.map(({ element }) => element), back],
      parts: [fields, ...lent.flatMap(({ parts }) => parts), { update }],
    };
  }

  #scope(scope) {
    const owner = ownerOf(scope);
    const path = scope.slice(0, -1);
    const parallel = nodeShape("parallel");
    const isBranch = owner && !same(owner, path);
    const shape = !owner ? WORKFLOW : isBranch ? parallel.keys.branches.item : parallel;
    const fields =
      owner && !isBranch
        ? field(this.form, slotAt(path), "for_each", shape)
        : record(this.form, slotAt(path), shape, [scope.at(-1)]);
    const back = owner && h("button", { onclick: () => this.editor.goTo(owner) }, "Edit the parallel node");
    const title = !owner ? (isFinally(scope) ? "Clean-ups" : "Workflow") : isBranch ? "Branch" : "For each item";
    return { path, head: h("h2", title), body: [fields.element, back], parts: [fields] };
  }
}
