// A graph as elements. Showing it again touches only what has changed.
import { h, svg } from "../app/dom.js";
import { hull } from "./geometry.js";
import { layout } from "./layout.js";
import { pinned, shifted, stretched } from "./pins.js";
import { isMishap, isWorkflow } from "./ranks.js";
import { fillCard, fillMark, fillWire, put } from "./shapes.js";
import { Wording } from "./wording.js";

let cardsMade = 0;

export class Scene {
  graph = { nodes: [], edges: [] };
  drawing = { boxes: [], wires: [] };
  bounds = hull([]);
  cards = new Map(); // by id: {node, box, index, element, wires}
  edges = new Map(); // by id: {edge, wire, element}
  #parts = new Map();
  #boxes = [];
  #stressed = [];
  #automatic;
  #shape;
  #places;

  constructor(editable) {
    this.editable = editable;
    this.wording = new Wording(measurer());
    // Where wires meet, the later layer shows. Stressed ones have an SVG to themselves, which a drag repaints.
    const calm = { mishap: svg("g"), plain: svg("g"), detour: svg("g"), taken: svg("g") };
    const stressed = svg("svg.graph-wires.stressed");
    this.layers = { ...calm, stressed };
    this.boxLayer = h(".graph-boxes");
    this.element = h(".graph-world", svg("svg.graph-wires", Object.values(calm)), stressed, this.boxLayer);
  }

  // Returns whether anything has moved.
  show(graph) {
    const before = this.drawing;
    this.graph = graph;
    this.#arrange();
    const old = this.#parts;
    [this.#parts, this.cards, this.edges] = [new Map(), new Map(), new Map()];
    this.stress([]);
    this.#boxes = this.drawing.boxes.map((box, index) => this.#showBox(box, index, old));
    for (const wire of this.drawing.wires) this.#showWire(wire, old);
    for (const [key, part] of old) if (!this.#parts.has(key)) part.element.remove();
    return before !== this.drawing;
  }

  // Draws these edges above the others.
  stress(parts) {
    const wanted = new Set(parts);
    for (const part of this.#stressed)
      if (!wanted.has(part) && part.element.isConnected) part.layer.append(part.element);
    for (const { element } of wanted)
      if (element.parentNode !== this.layers.stressed) this.layers.stressed.append(element);
    this.#stressed = [...wanted];
  }

  // Returns a function that draws a card, with its marks and its wires, away from its place by a shift.
  loosen(card) {
    const moving = this.#boxes.filter(({ box, index }) => index === card.index || box.owner === card.index);
    const indexes = new Set(moving.map((part) => part.index));
    return (shift) => {
      const of = (index) => (indexes.has(index) ? shift : null);
      for (const { element, box } of moving) put(element, shifted(box, shift));
      for (const part of card.wires) {
        const { wire } = part;
        fillWire(part.element, stretched(wire, this.drawing.boxes, of(wire.from), of(wire.to)), part.edge, part.texts);
      }
    };
  }

  #arrange() {
    const { graph, wording } = this;
    const size = (measured) => measured && [measured.w, measured.h];
    const shape = JSON.stringify([
      graph.start,
      graph.nodes.map((node) => [node.id, size(wording.card(node)), size(wording.cap(node))]),
      graph.edges.map((edge) => [edge.from, edge.to, isMishap(edge), size(wording.label(edge))]),
    ]);
    const places = graph.nodes.map((node) => node.at);
    if (shape !== this.#shape) this.#automatic = layout(graph, wording);
    else if (JSON.stringify(places) === this.#places) return;
    [this.#shape, this.#places] = [shape, JSON.stringify(places)];
    this.drawing = pinned(this.#automatic, places);
    const ofWires = this.drawing.wires.flatMap((wire) => [...wire.points, wire.label, wire.cap]);
    this.bounds = hull([...this.drawing.boxes, ...ofWires.filter(Boolean)]);
  }

  // The part of this name from the last showing, or a new one. `fill` is called if its `looks` differ.
  #part(name, old, make, looks, fill) {
    let key = name;
    for (let twin = 1; this.#parts.has(key); twin++) key = `${twin} ${name}`;
    const part = old.get(key) ?? { element: make() };
    const now = JSON.stringify(looks);
    if (part.looks !== now) fill(part.element);
    this.#parts.set(key, part);
    return Object.assign(part, { looks: now });
  }

  #showBox(box, index, old) {
    const part = box.role === "card" ? this.#showCard(box, old) : this.#showMark(box, index, old);
    if (part.box !== box) put(part.element, box);
    if (!part.element.parentNode) this.boxLayer.append(part.element);
    return Object.assign(part, { box, index, wires: [] });
  }

  #showCard(box, old) {
    const node = this.graph.nodes[box.place];
    const { id, type, title, subtitle, badges, status, problem, opens, icon, tone, meter } = node;
    const part = this.#part(
      `card ${id}`,
      old,
      () => h("div", { id: `graph-card-${cardsMade++}`, role: "option" }),
      [type, title, subtitle, badges, status, problem, opens, icon, tone, meter],
      (element) => fillCard(element, node, this.wording.card(node), this.editable),
    );
    part.node = node;
    // Of two nodes with one id, the first in the file has the edges.
    if (!(this.cards.get(id)?.box.place < box.place)) this.cards.set(id, part);
    return part;
  }

  #showMark(box, index, old) {
    const fill = (element) => fillMark(element, box, this.wording.mark(box.text));
    return this.#part(`mark ${index}`, old, () => h("div"), [box.role, box.text], fill);
  }

  #showWire(wire, old) {
    const edge = this.graph.edges[wire.place];
    const target = this.#boxes[wire.to].node;
    const isFlow = isWorkflow(this.graph);
    const texts = { label: edge && this.wording.label(edge), target, isFlow, editable: this.editable };
    const looks = [wire.points, wire.label, wire.cap, wire.back, isFlow, target?.cap];
    if (edge) looks.push(edge.from, edge.to, edge.kind, edge.label, edge.taken, edge.times, edge.weight, edge.returns);
    const fill = (element) => fillWire(element, wire, edge, texts);
    const part = this.#part(edge ? `edge ${edge.id}` : "start", old, () => svg("g"), looks, fill);
    const layer = this.layers[layerOf(wire, edge ?? {})];
    if (part.element.parentNode !== layer) layer.append(part.element);
    Object.assign(part, { edge, wire, texts, layer, mark: target ? null : this.#boxes[wire.to].element });
    if (part.mark && edge) part.mark.dataset.edge = edge.id;
    for (const end of new Set([wire.from, wire.to])) this.#boxes[end].wires.push(part);
    if (edge) this.edges.set(edge.id, part);
  }
}

function layerOf(wire, edge) {
  if (edge.taken) return "taken";
  if (wire.isDetour) return "detour";
  return isMishap(edge) ? "mishap" : "plain";
}

function measurer() {
  const pen = h("canvas").getContext("2d");
  const family = getComputedStyle(document.documentElement).getPropertyValue("--sans");
  let current;
  return (text, font) => {
    if (font !== current) pen.font = `${(current = font)} ${family}`;
    return pen.measureText(text).width;
  };
}
