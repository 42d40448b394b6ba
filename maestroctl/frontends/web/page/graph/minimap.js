// The whole drawing in small, while part of it is out of sight. Pressing in it goes there.
import { h, replace, svg } from "../app/dom.js";
import { clamp, grown } from "./geometry.js";

const [WIDEST, TALLEST, NARROWEST] = [132, 132, 44];

export class Minimap {
  #scale = { x: 1, y: 1 };
  #whole = { x: 0, y: 0, w: 1, h: 1 };

  constructor(scene, viewport) {
    Object.assign(this, { scene, viewport });
    this.cards = svg("g");
    this.picture = svg("svg", this.cards);
    this.frame = h(".minimap-frame");
    const go = (event) => event.buttons === 1 && this.#go(event);
    const onpointerdown = (event) => {
      this.element.setPointerCapture(event.pointerId);
      go(event);
    };
    const attributes = { hidden: true, "aria-hidden": "true", onpointerdown, onpointermove: go };
    this.element = h(".minimap", attributes, this.picture, this.frame);
  }

  // A very long drawing is squeezed, or it would be a hair.
  draw() {
    const whole = (this.#whole = grown(this.scene.bounds, 60));
    const even = Math.min(WIDEST / whole.w, TALLEST / whole.h);
    const [width, height] = [whole.w, whole.h].map((length) => Math.max(NARROWEST, length * even));
    const scale = (this.#scale = { x: width / whole.w, y: height / whole.h });
    const outlines = new Map();
    for (const { box, node } of this.scene.cards.values()) {
      const [x, y] = [(box.x - whole.x) * scale.x, (box.y - whole.y) * scale.y];
      const outline = `M${x} ${y}h${box.w * scale.x}v${box.h * scale.y}H${x}z`;
      const look = node.status ? `is-${node.status}` : node.problem ? `is-${node.problem}` : `type-${node.type}`;
      outlines.set(look, (outlines.get(look) ?? "") + outline);
    }
    Object.assign(this.picture.style, { width: `${width}px`, height: `${height}px` });
    replace(
      this.cards,
      [...outlines].map(([look, d]) => svg("path", { d, class: look.replace(/\s/g, "-") })),
    );
    this.follow();
  }

  follow() {
    const [{ seen }, { bounds }, whole, scale] = [this.viewport, this.scene, this.#whole, this.#scale];
    const span = (axis, size) =>
      [seen[axis], seen[axis] + seen[size]].map((at) => clamp(at - whole[axis], 0, whole[size]) * scale[axis]);
    const covers = (axis, size) => seen[axis] <= bounds[axis] && seen[axis] + seen[size] >= bounds[axis] + bounds[size];
    const [[left, right], [top, bottom]] = [span("x", "w"), span("y", "h")];
    this.element.hidden = !this.scene.cards.size || (covers("x", "w") && covers("y", "h"));
    const style = { left, top, width: right - left, height: bottom - top };
    for (const [name, value] of Object.entries(style)) this.frame.style[name] = `${value}px`;
  }

  #go({ clientX, clientY }) {
    const { left, top, width, height } = this.picture.getBoundingClientRect();
    if (!width) return;
    const { x, y, w, h: tall } = this.#whole;
    this.viewport.centreOn({
      x: x + clamp((clientX - left) / width, 0, 1) * w,
      y: y + clamp((clientY - top) / height, 0, 1) * tall,
    });
  }
}
