// The graph of the scope that is shown, with the palette. The top level and its clean-ups are drawn together.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { counted, toast } from "../app/widgets.js";
import { GraphView } from "../graph/view.js";
import { connect, disconnect, retarget } from "../workflow/arrows.js";
import { addNode, graphOf, place, removeNode, unplace } from "../workflow/nodes.js";
import { FINALLY, TOP, TYPES, scopesAround } from "../workflow/scopes.js";
import { Ways, cutOff } from "../workflow/ways.js";
import { same } from "../yaml/values.js";
import { worst } from "./checker.js";
import { settle } from "./editor.js";
import { nodeShape, titled } from "./forms/shapes.js";
import { nodesOn, ownerOf, scopesIn } from "./paths.js";
import { quoted, wordsOf } from "./words.js";

export class Canvas {
  #graph = h(".drawing");
  #shown = {};

  // `onOpen(node)` drills in. `onAdd()` is told of a new step, or of an edge that wants filling in.
  constructor(editor, checker, { onOpen, onAdd }) {
    Object.assign(this, { editor, checker, onAdd });
    // The click that ends a renaming may name the step as it was called.
    const node = (id) => this.#shown.graph.nodes.find((one) => one.id === id);
    const edge = (id) => this.#shown.graph.edges.find((one) => one.id === id);
    this.element = h(
      ".stage",
      this.#graph,
      h(".palette", { role: "toolbar", "aria-label": "Add a step" }, TYPES.map(this.#tool, this)),
    );
    this.view = new GraphView(this.#graph, {
      editable: true,
      onSelect: (id) => {
        settle();
        if (id === null) editor.go({ scope: this.scopes[0] }, "canvas");
        else if (node(id)) editor.go({ scope: scopeOf(node(id)), node: id }, "canvas");
      },
      onSelectEdge: (id) => editor.go({ scope: scopeOf(edge(id)), edge: id }, "canvas"),
      onOpen: (id) => node(id) && onOpen(node(id)),
      onMove: (id, at) => editor.edit((doc) => place(doc, scopeOf(node(id)), id, at)),
      onConnect: (from, to) => this.#draw((doc) => connect(doc, scopeOf(node(from)), from, to)),
      onRetarget: (id, to) => this.#draw((doc) => retarget(doc, edge(id), to), edge(id)),
      onDelete: (what) => this.remove(what),
      onDropType: (type, at) => TYPES.includes(type) && this.add(type, { at }, this.scopes[0]),
    });
    new ResizeObserver(() => editor.graph && this.#reveal()).observe(this.#graph);
  }

  // Those that are drawn.
  get scopes() {
    return ownerOf(this.editor.scope) ? [this.editor.scope] : [TOP, FINALLY];
  }

  goesBack(edge) {
    return this.view.scene.edges.get(edge.id)?.wire.back ?? false;
  }

  add(type, where = { on: this.editor.edge, after: this.editor.node?.id }, scope = this.editor.scope) {
    const added = this.editor.edit((before) => {
      const { doc, id } = addNode(before, scope, type, where);
      return { doc, scope, node: id };
    });
    if (added) this.onAdd();
  }

  // The selection goes to the step before, so that the keys carry on from there.
  remove({ node, edge }) {
    const { scope, graph } = this.editor;
    const found = graph.edges.find(({ id }) => id === edge);
    const { doc: whole } = this.editor;
    this.editor.edit((before) => {
      if (found) return { doc: disconnect(before, found), node: found.from };
      const doc = removeNode(before, scope, node);
      return { doc, node: new Ways(before, scope).reachable().get(node) ?? graphOf(doc, scope).start };
    });
    const lost = cutOff(whole, this.editor.doc, scope);
    if (lost.length > 0) toast(`Nothing leads to ${quoted(lost)} now. Draw an arrow there, or undo.`, "warning");
  }

  tidy() {
    if (this.editor.edit((doc) => this.scopes.reduce(unplace, doc))) this.view.fit();
  }

  update(cause) {
    const { doc, draft, node, edge } = this.editor;
    const { findings } = this.checker;
    const [scope, cleanups] = this.scopes;
    const key = `${draft.id} ${scope}`;
    this.element.classList.toggle("stale", Boolean(draft.doc.error));
    if (this.#shown.doc !== doc || this.#shown.key !== key || !same(this.#shown.findings, findings)) {
      const own = same(scope, this.editor.scope) ? this.editor.graph : graphOf(doc, scope);
      const graph = cleanups ? joined(own, graphOf(doc, cleanups)) : own;
      const nodes = graph.nodes.map((one) => card(doc, one, findings));
      this.view.show({ ...graph, key, nodes, edges: graph.edges.map((one) => labelled(doc, one)) });
      this.#shown = { doc, key, graph, findings };
    }
    if (edge) this.view.selectEdge(edge.id);
    else this.view.select(node?.id ?? null);
    if (cause && cause !== "canvas") this.#reveal();
  }

  #reveal() {
    const { node, edge } = this.editor;
    if (node || edge) this.view.reveal(node?.id ?? edge.from);
  }

  // `change` gives `{doc, path}`. A route or an option that is new wants its condition or its name.
  #draw(change, old = null) {
    const drawn = this.editor.edit((before) => {
      const { doc, path } = change(before);
      const scope = scopeOf({ path });
      return { doc, scope, edge: graphOf(doc, scope).edges.find((edge) => same(edge.path, path))?.id };
    });
    const { edge } = this.editor;
    if (drawn && ["route", "option"].includes(edge?.kind) && edge.id !== old?.id) this.onAdd();
  }

  #tool(type, position) {
    const attributes = {
      draggable: "true",
      title: `${nodeShape(type).help} Click or press ${position + 1} to add it after the selected step or on the selected arrow, or drag it.`,
      onclick: () => this.add(type),
      ondragstart: (event) => event.dataTransfer.setData("application/x-maestro-type", type),
    };
    return h(`button.quiet.type-${type}`, attributes, icon(type), h("span", titled(type)));
  }
}

function scopeOf({ path }) {
  return scopesAround(path)[0];
}

// A clean-up that has the id of a step is left out, as any second node of one id is.
function joined(work, cleanups) {
  const ids = new Set(work.nodes.map(({ id }) => id));
  const nodes = cleanups.nodes.filter(({ id }) => !ids.has(id));
  return {
    start: work.start,
    cleanup: nodes[0]?.id,
    nodes: [...work.nodes, ...nodes],
    edges: [...work.edges, ...cleanups.edges.filter(({ from }) => !ids.has(from))],
  };
}

// The drawing would call a route without a condition "else".
function labelled(doc, edge) {
  const isBlank = edge.kind === "route" && doc.get([...edge.path.slice(0, -1), "when"]) === "";
  return isBlank ? { ...edge, label: "when?" } : edge;
}

function card(doc, node, findings) {
  const { id, type, at, cap, path, data } = node;
  const title = firstLine(data.label) || id;
  const own = findings.filter((one) => one.path && nodesOn(one.path).some((holder) => same(holder, path)));
  const badges = [firstLine(data.skill), data.check && "checked", data.isolate && "worktree", data.auto && "auto"];
  return {
    ...{ id, type, at, cap, title },
    subtitle: summary(type, data),
    badges: badges.filter(Boolean),
    problem: worst(own),
    opens: type === "subworkflow" || scopesIn(doc, node).length > 0,
  };
}

function summary(type, data) {
  if (Array.isArray(data.branches))
    return wordsOf(
      data.branches.map((branch) => branch?.id),
      " · ",
    );
  if (Array.isArray(data.sections)) return counted(data.sections.length, "question");
  if (type === "parallel") return `for each ${firstLine(data.for_each)}`;
  return firstLine(data.instruction ?? data.run ?? data.prompt ?? data.workflow ?? data.questions_artifact);
}

// A card has no room for the whole way to an output.
function firstLine(value) {
  const [line] = wordsOf(value).trim().split("\n");
  return line.replace(/\$\{steps\.[\w-]+\.outputs\.([\w.-]+)(?::-[^{}]*)?\}/g, "${$1}");
}
