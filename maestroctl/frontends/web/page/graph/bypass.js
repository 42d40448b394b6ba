// A wire that a card has come to cover keeps its course, and only goes round the card.
import { between, corners, distance, overlap, segments } from "./geometry.js";
import { route } from "./router.js";

const BERTH = 28; // before and after what is in the way
const KEPT = 12; // at each end of the wire

// Returns the new points, or null if too little of the course is left. `found` holds the ways round that this
// wire's bundle has taken.
export function bypass(wire, scene, found) {
  const [first, last, length] = blockedPart(wire.points, scene);
  if (first - BERTH < KEPT || last + BERTH > length - KEPT || first > last) return null;
  const [head] = split(wire.points, first - BERTH);
  const [, tail] = split(wire.points, last + BERTH);
  const [from, to] = [head.at(-1), tail[0]].map((point) => between(point, point));
  const key = JSON.stringify([wire.to, wire.back, from, to]);
  if (!found.has(key)) found.set(key, route(from, to, wire.back, { ...scene, kin: [] }));
  if (!found.get(key)) return null;
  const points = corners([...head, ...found.get(key), ...tail]);
  const isOnIt = (text) => !text || segments(points).some((segment) => overlap(segment, text));
  return isOnIt(wire.label) && isOnIt(wire.cap) ? points : null;
}

// How far along the line it first and last meets something, and its length.
function blockedPart(points, { solids, blocks }) {
  let [first, last, gone] = [Infinity, -Infinity, 0];
  for (const [place, segment] of segments(points).entries()) {
    const [axis, size] = segment.w ? ["x", "w"] : ["y", "h"];
    for (const solid of solids.within(segment).filter(blocks)) {
      const low = Math.max(solid[axis], segment[axis]);
      const high = Math.min(solid[axis] + solid[size], segment[axis] + segment[size]);
      const reached = [low, high].map((at) => gone + Math.abs(at - points[place][axis]));
      [first, last] = [Math.min(first, ...reached), Math.max(last, ...reached)];
    }
    gone += segment[size];
  }
  return [first, last, gone];
}

function split(points, length) {
  let [place, left] = [0, length];
  for (; left > distance(points[place], points[place + 1]); place++) left -= distance(points[place], points[place + 1]);
  const [a, b] = [points[place], points[place + 1]];
  const cut = { x: a.x + Math.sign(b.x - a.x) * left, y: a.y + Math.sign(b.y - a.y) * left };
  return [
    [...points.slice(0, place + 1), cut],
    [cut, ...points.slice(place + 1)],
  ];
}
