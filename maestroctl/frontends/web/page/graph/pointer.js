// What a mouse, a trackpad or a finger does. A press becomes a gesture, {move, drop, cancel}, once it has moved a little.
import { cheapest, clamp } from "./geometry.js";
import { CARD } from "./wording.js";

export const GRID = 8;
const SLOP = 4;
const MAGNET = 7;
const RIM = 24; // a drag this near to the border pans
const TYPE = "application/x-maestro-type";

export class Pointer {
  #press = null;
  #fingers = new Map();

  constructor(view) {
    this.view = view;
    const listen = (name, handler) => view.surface.addEventListener(name, handler.bind(this), { passive: false });
    listen("pointerdown", this.#down);
    listen("pointermove", this.#move);
    listen("pointerup", this.#up);
    listen("pointercancel", this.#lost);
    listen("pointerover", (event) => this.#press || view.hover(this.#under(event.target)));
    listen("pointerleave", () => view.hover({}));
    listen("dblclick", this.#open);
    listen("wheel", this.#wheel);
    listen("dragover", (event) => view.editable && event.dataTransfer.types.includes(TYPE) && event.preventDefault());
    listen("drop", this.#dropType);
  }

  get isBusy() {
    return Boolean(this.#press?.gesture);
  }

  cancel() {
    const gesture = this.#press?.gesture;
    this.#press = null;
    this.view.element.classList.remove("dragging");
    gesture?.cancel?.();
    if (gesture) this.view.resume();
  }

  #under(element) {
    const { cards, edges } = this.view.scene;
    const find = (parts, id) => parts.get(id) ?? parts.get(Number(id));
    const edgeId = element?.closest(".edge")?.dataset.id ?? element?.closest(".terminal")?.dataset.edge;
    if (!this.view.element.contains(element)) return {};
    return { card: find(cards, element.closest(".node")?.dataset.id), edge: find(edges, edgeId) };
  }

  #down(event) {
    if (event.button > 1) return;
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, event);
    this.cancel();
    if (this.#fingers.size > 1) return;
    const pressed = event.button === 0 ? this.#under(event.target) : {};
    this.#press = { ...pressed, first: event, last: event, origin: this.view.viewport.pointOf(event) };
  }

  #move(event) {
    if (this.#fingers.size === 2 && this.#fingers.has(event.pointerId)) return this.#pinch(event);
    const press = this.#press;
    if (!press) return;
    if (!event.buttons) return this.#lost(event);
    this.#fingers.set(event.pointerId, event);
    if (!press.gesture) {
      if (apart(event, press.first) < SLOP) return;
      this.view.surface.setPointerCapture(event.pointerId);
      this.view.element.classList.add("dragging");
      press.gesture = this.#gesture(press);
      if (press.gesture.drop) this.#panAtTheRim(press);
    }
    press.gesture.move(event, press.last);
    press.last = event;
  }

  #up(event) {
    const press = this.#press;
    this.#fingers.delete(event.pointerId);
    this.#press = null;
    this.view.element.classList.remove("dragging");
    if (!press) return;
    if (!press.gesture) return event.button === 0 && this.#click(press);
    press.gesture.drop?.();
    this.view.resume();
  }

  #lost(event) {
    this.#fingers.delete(event.pointerId);
    this.cancel();
  }

  #click({ card, edge, first }) {
    const { view } = this;
    if (view.linking.from) view.linking.choose(card ? card.node.id : null);
    else if (edge) view.chooseEdge(edge.edge.id);
    else {
      view.choose(card ? card.node.id : null);
      if (card && first.target.closest(".node-opener")) view.on.onOpen?.(card.node.id);
    }
  }

  #open(event) {
    const { card } = this.#under(event.target);
    if (card && !event.target.closest(".node-opener")) this.view.on.onOpen?.(card.node.id);
  }

  #gesture({ card, edge, first, origin }) {
    const { view } = this;
    if (view.editable && card)
      return first.target.matches(".port") ? this.#link(first, card) : this.#carry(card, origin);
    if (view.editable && edge && first.target.matches(".edge-head, .terminal")) {
      return this.#link(first, view.scene.cards.get(edge.edge.from), edge);
    }
    return { move: (now, last) => view.viewport.panBy(now.clientX - last.clientX, now.clientY - last.clientY) };
  }

  #link(first, card, edge = null) {
    const { linking, viewport } = this.view;
    let hasLeft = Boolean(edge);
    linking.cancel();
    linking.begin(card, edge, "Drop on a step, or on");
    const move = (event) => {
      const element = document.elementFromPoint(event.clientX, event.clientY);
      const ending = ["end", "abort"].find((name) => element?.closest(`.terminal-${name}`));
      // A slip from the port onto its own card is no wish for a loop.
      const over = this.#under(element).card;
      hasLeft ||= over !== card && apart(event, first) > 6 * SLOP;
      linking.aim(ending ?? (over && (hasLeft || over !== card) ? over.node.id : null), viewport.pointOf(event));
    };

    return { move, drop: () => linking.finish(), cancel: () => linking.cancel() };
  }

  #carry(card, origin) {
    const { view } = this;
    const { box } = card;
    const draw = view.scene.loosen(card);
    const others = [...view.scene.cards.values()].map((other) => other.box);
    const lines = { x: others.map((other) => other.x), y: others.map((other) => other.y + (other.h - box.h) / 2) };
    let at = box;
    view.hover({ card });
    card.element.classList.add("carried");
    const move = (event) => {
      const point = view.viewport.pointOf(event);
      const [x, y] = ["x", "y"].map((axis) => snapped(box[axis] + point[axis] - origin[axis], lines[axis]));
      if (x !== at.x || y !== at.y) draw({ x: x - box.x, y: y - box.y });
      at = { x, y };
    };
    const cancel = () => {
      card.element.classList.remove("carried");
      draw(null);
    };
    const drop = () => {
      cancel();
      view.choose(card.node.id);
      if (at.x !== box.x || at.y !== box.y) view.on.onMove?.(card.node.id, at);
    };
    return { move, drop, cancel };
  }

  #panAtTheRim(press) {
    const { left, right, top, bottom } = this.view.surface.getBoundingClientRect();
    const push = (at, low, high) => clamp(clamp(at, low + RIM, high - RIM) - at, -RIM, RIM) / 2;
    const frame = () => {
      if (this.#press !== press) return;
      const [dx, dy] = [push(press.last.clientX, left, right), push(press.last.clientY, top, bottom)];
      if (dx || dy) {
        this.view.viewport.panBy(dx, dy);
        press.gesture.move(press.last);
      }
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  #pinch(event) {
    const { viewport } = this.view;
    const last = this.#fingers.get(event.pointerId);
    const other = [...this.#fingers.values()].find((finger) => finger !== last);
    this.#fingers.set(event.pointerId, event);
    viewport.zoomBy(Math.max(1, apart(event, other)) / Math.max(1, apart(last, other)), viewport.pointOf(other));
  }

  // A trackpad's pinch arrives as a wheel with Ctrl.
  #wheel(event) {
    event.preventDefault();
    const { viewport } = this.view;
    const unit = event.deltaMode ? 16 : 1;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) viewport.zoomBy(Math.exp(-clamp(dy, -20, 20) / 100), viewport.pointOf(event));
    else if (event.shiftKey && !dx) viewport.panBy(-dy, 0);
    else viewport.panBy(-dx, -dy);
  }

  #dropType(event) {
    const type = event.dataTransfer.getData(TYPE);
    if (!type || !this.view.editable) return;
    event.preventDefault();
    const { x, y } = this.view.viewport.pointOf(event);
    this.view.on.onDropType?.(type, { x: snapped(x - CARD.w / 2, []), y: snapped(y - CARD.h / 2, []) });
  }
}

function apart(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

// In line with a card if one is near, and else on the grid.
function snapped(value, lines) {
  const nearest = cheapest(lines, (line) => Math.abs(line - value));
  return Math.abs(nearest - value) <= MAGNET ? nearest : Math.round(value / GRID) * GRID || 0;
}
