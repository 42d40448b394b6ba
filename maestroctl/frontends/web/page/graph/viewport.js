// Which part of the drawing is seen, and how large. The drawing's origin is at (x, y) in the element.
import { centre, clamp } from "./geometry.js";

const [LEAST, MOST] = [0.1, 2.5];
const LEGIBLE = 0.7;
const READING = 0.85;
const MARGIN = 28;
const FOOT = 20; // more at the bottom, where the buttons lie
const DOTS = 24;

export class Viewport {
  x = 0;
  y = 0;
  zoom = 1;
  size = { w: 0, h: 0 };

  constructor(element, scene, onChange) {
    Object.assign(this, { element, scene, onChange });
  }

  get seen() {
    const { x, y, zoom, size } = this;
    return { x: -x / zoom, y: -y / zoom, w: size.w / zoom, h: size.h / zoom };
  }

  // Where in the drawing a pointer is.
  pointOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: (clientX - left - this.x) / this.zoom, y: (clientY - top - this.y) / this.zoom };
  }

  // Returns whether there is anything to see through.
  measure() {
    const size = { w: this.element.clientWidth, h: this.element.clientHeight };
    if (!size.w || !size.h) return false;
    const grown = this.size.w ? size.w - this.size.w : 0;
    this.size = size;
    this.panBy(grown / 2, 0);
    return true;
  }

  panBy(dx, dy) {
    this.#set(this.x + dx, this.y + dy, this.zoom);
  }

  zoomBy(factor, about = centre(this.seen)) {
    const zoom = clamp(this.zoom * factor, Math.min(LEAST, this.#fitting()), MOST);
    this.#set(this.x + about.x * (this.zoom - zoom), this.y + about.y * (this.zoom - zoom), zoom);
  }

  centreOn({ x, y }, zoom = this.zoom) {
    this.#set(this.size.w / 2 - x * zoom, this.size.h / 2 - y * zoom, zoom);
  }

  fit() {
    const [{ x, y }, zoom] = [centre(this.scene.bounds), this.#fitting()];
    this.centreOn({ x, y: y + FOOT / 2 / zoom }, zoom);
  }

  // All of it if that can be read, and else its beginning.
  begin() {
    if (this.#fitting() >= LEGIBLE) return this.fit();
    const { bounds, drawing } = this.scene;
    const zoom = clamp((this.size.w - 2 * MARGIN) / bounds.w, READING, 1);
    const first = drawing.boxes.find((box) => box.role === "start") ?? drawing.boxes[0];
    const half = { w: (this.size.w / 2 - MARGIN) / zoom, h: (this.size.h / 2 - MARGIN) / zoom };
    const [spareX, spareY] = [Math.max(0, bounds.w / 2 - half.w), Math.max(0, bounds.h / 2 - half.h)];
    const middle = centre(bounds);
    const x = clamp(centre(first).x, middle.x - spareX, middle.x + spareX);
    return this.centreOn({ x, y: clamp(first.y + half.h, middle.y - spareY, middle.y + spareY) }, zoom);
  }

  // Pans no further than it takes to see a box; to one that is far off, until it is in the middle.
  reveal(box) {
    const { seen, zoom } = this;
    const need = (axis, size) => {
      const air = Math.min((2 * MARGIN) / zoom, (seen[size] - box[size]) / 2);
      const [early, late] = [box[axis] - seen[axis], box[axis] + box[size] - seen[axis] - seen[size]];
      if (early >= 0 && late <= 0) return 0;
      const least = early < 0 ? early - air : late + air;
      return Math.abs(least) > seen[size] / 2 ? (early + late) / 2 : least;
    };
    this.panBy(-need("x", "w") * zoom, -need("y", "h") * zoom);
  }

  #fitting() {
    const { w, h } = this.scene.bounds;
    return clamp(Math.min((this.size.w - 2 * MARGIN) / w, (this.size.h - 2 * MARGIN - FOOT) / h), 0.005, 1);
  }

  #set(x, y, zoom) {
    Object.assign(this, { x, y, zoom });
    const [left, top] = [Math.round(x), Math.round(y)];
    this.scene.element.style.transform = `translate(${left}px, ${top}px) scale(${zoom})`;
    const pitch = DOTS * zoom * 2 ** Math.max(0, Math.ceil(Math.log2(0.6 / zoom)));
    this.element.style.backgroundSize = `${pitch}px ${pitch}px`;
    this.element.style.backgroundPosition = `${left}px ${top}px`;
    this.onChange();
  }
}
