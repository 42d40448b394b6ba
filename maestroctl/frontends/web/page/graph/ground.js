// The room between boxes that were moved, given out to wires and their texts one by one.
import { bypass } from "./bypass.js";
import { around, between, centre, distance, grown, overlap, segments } from "./geometry.js";
import { elbow, route } from "./router.js";
import { Traffic } from "./traffic.js";

const STEPS = 250000; // of search in one drawing. Beyond them wires go the plainest way, so that no graph hangs the page.
const NOWHERE = Infinity; // a target that no other wire has
const AIR = 6;
const STRIDE = 8;

// Each public method returns the wire as it then lies, or null if it cannot lie so.
export class Ground {
  #traffic = new Traffic();
  #bypasses = new Map();
  #budget = { steps: STEPS };

  constructor(boxes, solids) {
    Object.assign(this, { boxes, solids });
  }

  kept(wire) {
    return !this.#isBlocked(wire) && this.#hasRoomForTexts(wire) ? this.#claim(wire) : null;
  }

  bypassed(wire) {
    const points = this.#hasRoomForTexts(wire) && bypass(wire, this.#scene(wire), this.#bypasses);
    return points ? this.#claim({ ...wire, points }) : null;
  }

  rerouted(wire) {
    const { solids } = this;
    const isFree = (rect) => !solids.has(grown(rect, AIR));
    const laid = (scene) => {
      const points = this.#line(wire, scene);
      const label = wire.label && spotOn(points, wire.label, isFree, this.#traffic);
      return { points, label, isCrowded: label && this.#traffic.has(label) };
    };
    // On a bundle, a label would seem to speak for all its wires. This one may do better by itself.
    const joined = laid(this.#scene(wire));
    const alone = joined.isCrowded && laid(this.#scene({ ...wire, to: NOWHERE }));
    const { points, label } = alone && !alone.isCrowded && !this.#isBlocked({ ...wire, ...alone }) ? alone : joined;
    const fitsCap = (rect) => isFree(rect) && !(label && overlap(label, grown(rect, AIR)));
    const passed = () =>
      segments(points)
        .flatMap((line) => solids.within(line))
        .find((solid) => solid.capOf === wire.to);
    const cap = wire.cap && (passed() ?? spotOn(points.toReversed(), wire.cap, fitsCap, this.#traffic));
    return this.#claim({ ...wire, points, label, cap, isDetour: true });
  }

  #line(wire, scene) {
    const [from, to] = [this.boxes[wire.from], this.boxes[wire.to]];
    return from === to ? loop(from, this.solids) : (route(from, to, wire.back, scene) ?? elbow(from, to));
  }

  #scene(wire) {
    return {
      solids: this.solids,
      budget: this.#budget,
      blocks: (solid) => !wire.back || solid.capOf !== wire.to,
      kin: this.#traffic.kin(wire),
      toll: (segment) => this.#traffic.toll(wire, segment),
    };
  }

  #isBlocked({ points, to }) {
    return segments(points).some((line) => this.solids.has(line, (solid) => solid.capOf !== to));
  }

  #hasRoomForTexts(wire) {
    if (wire.label && (this.solids.has(wire.label) || this.#traffic.has(wire.label))) return false;
    return !wire.cap || !this.solids.has(wire.cap, (solid) => !isCapOf(wire, solid));
  }

  #claim(wire) {
    const { solids } = this;
    this.#traffic.add(wire);
    if (wire.label) solids.add(wire.label);
    if (wire.cap && !solids.has(wire.cap, (solid) => isCapOf(wire, solid))) solids.add({ ...wire.cap, capOf: wire.to });
    return wire;
  }
}

function isCapOf(wire, solid) {
  return solid.capOf === wire.to && distance(solid, wire.cap) === 0;
}

// From a box to itself, on the first side that has room.
function loop(box, solids) {
  const { x, y } = centre(box);
  const shapes = [64, 24, 8].flatMap((reach) => [
    ...[1, -1].map((side) => bracket(x + (side * box.w) / 2, side * reach, y, (out, along) => ({ x: out, y: along }))),
    ...[1, -1].map((side) =>
      bracket(y + (side * box.h) / 2, side * reach, x + 70, (out, along) => ({ x: along, y: out })),
    ),
  ]);
  return shapes.find((points) => !segments(points).some((segment) => solids.has(segment))) ?? shapes[0];
}

function bracket(side, reach, middle, point) {
  return [
    point(side, middle - 14),
    point(side + reach, middle - 14),
    point(side + reach, middle + 14),
    point(side, middle + 14),
  ];
}

// The first free place for a text along a line, if possible where no other wire runs. Else the nearest beside it.
function spotOn(points, size, isFree, traffic) {
  let crowded = null;
  for (const [place, end] of points.slice(1).entries()) {
    const start = points[place];
    const [dx, dy] = [Math.sign(end.x - start.x), Math.sign(end.y - start.y)];
    for (let gone = 0; gone <= distance(start, end); gone += STRIDE) {
      const rect = around({ x: start.x + dx * gone, y: start.y + dy * gone }, size);
      if (!isFree(grown(rect, 4))) continue;
      if (!traffic.has(grown(rect, 4))) return rect;
      crowded ??= rect;
    }
  }
  return crowded ?? nearestFree(centre(between(points[0], points[1] ?? points[0])), size, isFree);
}

export function nearestFree(middle, size, isFree) {
  for (let radius = STRIDE; ; radius += STRIDE) {
    for (let turn = 0; turn < 16; turn++) {
      const [x, y] = [Math.cos, Math.sin].map((part) => Math.round(radius * part((turn * Math.PI) / 8)));
      const rect = around({ x: middle.x + x, y: middle.y + y }, size);
      if (isFree(rect)) return rect;
    }
  }
}
