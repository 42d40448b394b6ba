// Where wires already run. Those with one target and one direction are a bundle, and may share their way.
import { Space, grown, segments } from "./geometry.js";

const ALONG = 3; // times the length that is run beside a stranger
const ACROSS = 40;
const BESIDE = 7;
const MOST_KIN = 6;

export class Traffic {
  #space = new Space();
  #lines = new Map(); // by bundle
  #stretches = new Map(); // of each bundle on each straight line, so that a trunk is held once

  add(wire) {
    const bundle = bundleOf(wire);
    this.#lines.get(bundle)?.push(wire.points) ?? this.#lines.set(bundle, [wire.points]);
    for (const segment of segments(wire.points)) {
      const [along, length, across] = segment.w ? ["x", "w", "y"] : ["y", "h", "x"];
      const key = `${bundle} ${across} ${segment[across]}`;
      const [low, high] = [segment[along], segment[along] + segment[length]];
      const known = this.#stretches.get(key);
      const [from, to] = known && known[0] <= high && low <= known[1] ? known : [low, low];
      if (low < from) this.#space.add({ ...segment, [length]: from - low, bundle });
      if (to < high) this.#space.add({ ...segment, [along]: to, [length]: high - to, bundle });
      this.#stretches.set(key, [Math.min(low, from), Math.max(high, to)]);
    }
  }

  has(rect) {
    return this.#space.has(rect);
  }

  // Some lines that this wire may join.
  kin(wire) {
    return this.#lines.get(bundleOf(wire))?.slice(0, MOST_KIN) ?? [];
  }

  // What strangers add to the cost of a segment of this wire.
  toll(wire, segment) {
    const bundle = bundleOf(wire);
    const stranger = (isParallel) => (other) => other.bundle !== bundle && (!other.w === !segment.w) === isParallel;
    if (this.#space.has(grown(segment, BESIDE), stranger(true))) return ALONG * (segment.w + segment.h);
    return this.#space.has(segment, stranger(false)) ? ACROSS : 0;
  }
}

function bundleOf({ to, back }) {
  return back ? -to - 1 : to;
}
