// The graph of the scope that is shown, with the palette.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { counted } from "../app/widgets.js";
import { GraphView } from "../graph/view.js";
import { addNode, connect, disconnect, graphOf, place, removeNode, retarget } from "../workflow/nodes.js";
import { TYPES } from "../workflow/scopes.js";
import { same } from "../yaml/values.js";
import { worst } from "./checker.js";
import { settle } from "./editor.js";
import { nodeShape, titled } from "./forms/shapes.js";
import { nodesOn, scopesIn } from "./paths.js";
import { wordsOf } from "./words.js";

export class Canvas {
  #graph = h(".drawing");
  #shown = {};

  // `onOpen(node)` drills in. `onAdd()` is told of a new step, or of an edge that wants filling in.
  constructor(editor, checker, { onOpen, onAdd }) {
    Object.assign(this, { editor, checker, onAdd });
    // The click that ends a renaming may name the step as it was called.
    const node = (id) => editor.graph.nodes.find((one) => one.id === id);
    const edge = (id) => editor.graph.edges.find((one) => one.id === id);
    this.element = h(
      ".stage",
      this.#graph,
      h(".palette", { role: "toolbar", "aria-label": "Add a step" }, TYPES.map(this.#tool, this)),
    );
    this.view = new GraphView(this.#graph, {
      editable: true,
      onSelect: (id) => {
        settle();
        if (id === null || node(id)) editor.go({ node: id }, "canvas");
      },
      onSelectEdge: (id) => editor.go({ edge: id }, "canvas"),
      onOpen: (id) => node(id) && onOpen(node(id)),
      onMove: (id, at) => editor.edit((doc) => place(doc, editor.scope, id, at)),
      onConnect: (from, to) => this.#connect(from, to),
      onRetarget: (id, to) => editor.edit((doc) => retarget(doc, edge(id), to)),
      onDelete: (what) => this.remove(what),
      onDropType: (type, at) => TYPES.includes(type) && this.add(type, { at }),
    });
  }

  add(type, where = { after: this.editor.node?.id }) {
    const added = this.editor.edit((before) => {
      const { doc, id } = addNode(before, this.editor.scope, type, where);
      return { doc, node: id };
    });
    if (added) this.onAdd();
  }

  remove({ node, edge }) {
    const { scope, graph } = this.editor;
    const found = graph.edges.find(({ id }) => id === edge);
    this.editor.edit((doc) => ({ doc: found ? disconnect(doc, found) : removeNode(doc, scope, node), node: null }));
  }

  update(cause) {
    const { draft, graph, scope, node, edge } = this.editor;
    const { findings } = this.checker;
    this.element.classList.toggle("stale", Boolean(draft.doc.error));
    if (this.#shown.graph !== graph || !same(this.#shown.findings, findings)) {
      const nodes = graph.nodes.map((one) => card(this.editor.doc, one, findings));
      this.view.show({ key: `${draft.id} ${scope}`, start: graph.start, nodes, edges: graph.edges });
      this.#shown = { graph, findings };
    }
    if (edge) this.view.selectEdge(edge.id);
    else this.view.select(node?.id ?? null);
    if (node && cause && cause !== "canvas") this.view.reveal(node.id);
  }

  #connect(from, to) {
    const { scope } = this.editor;
    const connected = this.editor.edit((before) => {
      const { doc, path } = connect(before, scope, from, to);
      return { doc, edge: graphOf(doc, scope).edges.find((edge) => same(edge.path, path))?.id };
    });
    if (connected && ["route", "option"].includes(this.editor.edge?.kind)) this.onAdd();
  }

  #tool(type, position) {
    const attributes = {
      draggable: "true",
      title: `${nodeShape(type).help} Click or press ${position + 1} to add it after the selected step, or drag it.`,
      onclick: () => this.add(type),
      ondragstart: (event) => event.dataTransfer.setData("application/x-maestro-type", type),
    };
    return h(`button.quiet.type-${type}`, attributes, icon(type), h("span", titled(type)));
  }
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
