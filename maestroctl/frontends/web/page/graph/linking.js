// A wire that is being drawn, or whose head is being moved, by pointer or by keys.
import { h, replace, svg } from "../app/dom.js";
import { Space } from "./geometry.js";
import { elbow, route } from "./router.js";
import { arrow, path } from "./shapes.js";

const STEPS = 1500; // of search, for each move of the pointer

export class Linking {
  #solids;
  from = null; // a card, while it lasts
  edge = null;
  target = null; // an id, "end" or "abort"

  constructor(view) {
    this.view = view;
    this.draft = svg("svg.graph-wires.graph-draft");
    const drop = (name) =>
      h(`.terminal.terminal-${name}.graph-drop`, { "data-target": name, onclick: () => this.choose(name) }, name);
    this.drops = [drop("end"), drop("abort")];
    this.hint = h("span.muted");
    this.dock = h(".graph-dock", { hidden: true }, this.hint, this.drops);
  }

  begin(from, edge, hint) {
    Object.assign(this, { from, edge });
    this.#solids = new Space(this.view.scene.drawing.boxes);
    replace(this.hint, hint);
    this.dock.hidden = false;
    this.view.element.classList.add("linking");
    edge?.element.classList.add("lifted");
    this.view.say(hint);
  }

  // At a target, or with none at a point.
  aim(target, point) {
    const { cards } = this.view.scene;
    cards.get(this.target)?.element.classList.remove("aimed");
    cards.get(target)?.element.classList.add("aimed");
    for (const drop of this.drops) drop.classList.toggle("aimed", drop.dataset.target === target);
    this.target = target;
    const box = target === this.from.node.id ? null : (cards.get(target)?.box ?? (point && { ...point, w: 0, h: 0 }));
    const points = box ? this.#line(box) : [];
    replace(
      this.draft,
      points.length > 1 && [svg("path.edge-line", { d: path(points) }), svg("path.edge-arrow", { d: arrow(points) })],
    );
  }

  finish() {
    const { from, edge, target } = this;
    this.cancel();
    if (!from || target === null) return;
    if (!edge) this.view.on.onConnect?.(from.node.id, target);
    else if (edge.edge.to !== target) this.view.on.onRetarget?.(edge.edge.id, target);
  }

  cancel() {
    if (!this.from) return;
    this.aim(null);
    this.edge?.element.classList.remove("lifted");
    this.from = this.edge = null;
    this.dock.hidden = true;
    this.view.element.classList.remove("linking");
  }

  choose(target) {
    this.aim(target);
    this.finish();
  }

  #line(to) {
    const scene = { solids: this.#solids, budget: { steps: STEPS }, blocks: () => true, toll: () => 0, kin: [] };
    return route(this.from.box, to, false, scene) ?? elbow(this.from.box, to);
  }
}
