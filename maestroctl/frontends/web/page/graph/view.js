// A graph to look at, and to edit. It changes nothing itself: it tells its owner, who shows it the result.
//
// A graph is {key, start, nodes, edges}. With no `start` it is no workflow, and has no marks or dashed loops.
// It may have `cleanup`, the id of the node at which its `finally` begins.
// A node is {id, type, title, subtitle, badges, status, problem, opens, at, cap, icon, tone}, and an edge
// {id, from, to, kind, label, taken}. For figures, a node has a `meter`, {share, isOpenEnded}, and an edge has `times`
// and a `weight` from 0 to 1, which widens it if it is drawn as a loop or `returns`.
import { h, replace } from "../app/dom.js";
import { iconButton } from "../app/widgets.js";
import { KEYS, ZOOM_STEP, onKey } from "./keys.js";
import { Linking } from "./linking.js";
import { Minimap } from "./minimap.js";
import { Pointer } from "./pointer.js";
import { Scene } from "./scene.js";
import { Viewport } from "./viewport.js";
import { edgeText } from "./wording.js";

export class GraphView {
  #selection = {};
  #hovered = {};
  #highlighted = null;
  #marked = [];
  #waiting = null; // a graph that came during a drag
  #owed = []; // what the viewport is to do once it has a size
  #key = Symbol("none yet");

  // `on` has onSelect(id | null), onSelectEdge(id), onOpen(id), onMove(id, {x, y}), onConnect(from, to),
  // onRetarget(edgeId, to), onDelete({node} | {edge}) and onDropType(type, {x, y}). Only a person's acts call them.
  constructor(element, { editable = false, ...on } = {}) {
    Object.assign(this, { editable, on });
    this.scene = new Scene(editable);
    const keys = KEYS.filter(([, , edits]) => editable || !edits);
    this.surface = h(".graph-surface", {
      tabindex: 0,
      role: "listbox",
      "aria-label": "Graph",
      "aria-description": keys.map(([key, does]) => `${key}: ${does}.`).join(" "),
      onkeydown: (event) => onKey(this, event),
    });
    this.viewport = new Viewport(this.surface, this.scene, () => this.#moved());
    this.minimap = new Minimap(this.scene, this.viewport);
    this.linking = new Linking(this);
    this.pointer = new Pointer(this);
    this.voice = h(".graph-voice", { "aria-live": "polite" });
    this.surface.append(this.scene.element);
    this.scene.element.append(this.linking.draft);
    const corner = h(".graph-corner", this.minimap.element, this.#buttons(keys));
    this.element = h(".graph", this.surface, corner, this.linking.dock, this.voice);
    element.append(this.element);
    new ResizeObserver(() => this.#look()).observe(this.surface);
  }

  get selected() {
    return { card: this.scene.cards.get(this.#selection.node), edge: this.scene.edges.get(this.#selection.edge) };
  }

  show(graph) {
    if (graph.key !== this.#key) this.pointer.cancel();
    this.#waiting = this.pointer.isBusy ? graph : null;
    if (this.#waiting) return;
    if (this.scene.show(graph) || graph.key !== this.#key) this.linking.cancel();
    if (graph.key !== this.#key) {
      // An empty graph has no beginning to look at, so the next one counts as new.
      this.#key = graph.nodes.length ? graph.key : Symbol("none yet");
      this.#hovered = {};
      this.#owed = [];
      this.#look(() => this.viewport.begin());
    }
    this.element.classList.toggle(
      "has-taken",
      graph.edges.some((edge) => edge.taken),
    );
    this.minimap.draw();
    this.#mark();
    this.#dim();
  }

  select(node) {
    this.#selection = { node };
    this.#mark();
  }

  selectEdge(edge) {
    this.#selection = { edge };
    this.#mark();
  }

  reveal(id) {
    this.#look(() => this.scene.cards.has(id) && this.viewport.reveal(this.scene.cards.get(id).box));
  }

  fit() {
    this.#look(() => this.viewport.fit());
  }

  focus() {
    this.surface.focus({ preventScroll: true });
  }

  highlight(ids) {
    this.#highlighted = ids ? new Set(ids) : null;
    this.#dim();
  }

  // The rest is for pointer.js, keys.js and linking.js.

  choose(id) {
    this.select(id);
    this.on.onSelect?.(id);
  }

  chooseEdge(id) {
    this.selectEdge(id);
    const { edge } = this.selected.edge;
    this.say(`Arrow from ${edge.from} to ${edge.to}. ${edgeText(edge)}`);
    this.on.onSelectEdge?.(id);
  }

  hover({ card, edge }) {
    this.#hovered = { node: card?.node.id, edge: edge?.edge?.id };
    this.#mark();
  }

  say(text) {
    replace(this.voice, text);
  }

  resume() {
    if (this.#waiting) this.show(this.#waiting);
  }

  #buttons(keys) {
    const zoomBy = (factor) => () => this.viewport.zoomBy(factor);
    const onclick = () => this.viewport.zoomBy(1 / this.viewport.zoom);
    this.percent = h("button.quiet.graph-percent", { type: "button", title: "Actual size", onclick });
    const list = h(
      "dl.graph-keys",
      { hidden: true },
      keys.map(([key, does]) => [h("dt", key), h("dd", does)]),
    );
    const help = iconButton("keyboard", "Keys", () => (list.hidden = !list.hidden));
    help.addEventListener("blur", () => (list.hidden = true));
    return h(
      ".graph-buttons",
      iconButton("minus", "Zoom out", zoomBy(1 / ZOOM_STEP)),
      this.percent,
      iconButton("plus", "Zoom in", zoomBy(ZOOM_STEP)),
      iconButton("fit", "Fit", () => this.fit()),
      help,
      list,
    );
  }

  #look(move) {
    if (move) this.#owed.push(move);
    if (this.viewport.measure()) for (const owed of this.#owed.splice(0)) owed();
  }

  #moved() {
    const percent = `${Math.round(this.viewport.zoom * 100)}%`;
    if (this.percent.textContent !== percent) replace(this.percent, percent);
    this.minimap.follow();
  }

  #mark() {
    const { cards, edges } = this.scene;
    const { card, edge } = this.selected;
    for (const element of this.#marked) {
      element.classList.remove("selected");
      element.removeAttribute("aria-selected");
    }
    this.#marked = [card?.element, edge?.element, edge?.mark].filter(Boolean);
    for (const element of this.#marked) element.classList.add("selected");
    card?.element.setAttribute("aria-selected", "true");
    this.surface.setAttribute("aria-activedescendant", card?.element.id ?? "");
    const near = [card, cards.get(this.#hovered.node)].flatMap((part) => part?.wires ?? []);
    this.scene.stress([...near, edges.get(this.#hovered.edge), edge].filter(Boolean));
  }

  #dim() {
    const isOut = (id) => this.#highlighted !== null && !this.#highlighted.has(id);
    const { cards, edges } = this.scene;
    for (const [id, { element }] of cards) {
      element.classList.toggle("dimmed", isOut(id));
      element.classList.toggle("found", this.#highlighted?.has(id) ?? false);
    }
    for (const { edge, element, mark } of edges.values()) {
      const isDim = isOut(edge.from) || isOut(edge.to);
      element.classList.toggle("dimmed", isDim);
      mark?.classList.toggle("dimmed", isDim);
    }
  }
}
