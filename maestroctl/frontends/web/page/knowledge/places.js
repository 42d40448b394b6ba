// Where knowledge nodes stand. Layers suit a workflow, but a hub's neighbours would make one row many screens wide.
import { CARD } from "../graph/wording.js";

const ROW = CARD.h + 54;
const ROUNDS = 8;

// The first in the middle, and the others in a column on each side. Returns a Map from id to {x, y}.
export function star([middle, ...others]) {
  const left = others.slice(0, others.length >> 1);
  const column = (ids, side) =>
    ids.map((id, row) => [id, { x: side * (CARD.w + 64), y: (row - (ids.length - 1) / 2) * (CARD.h + 28) }]);
  return new Map([[middle, { x: 0, y: 0 }], ...column(left, -1), ...column(others.slice(left.length), 1)]);
}

// In rows. Two change places for as long as that shortens their edges.
export function grid(ids, edges, columns) {
  const cell = (place) => ({ x: (place % columns) * (CARD.w + 56), y: Math.floor(place / columns) * ROW });
  const places = new Map(ids.map((id, place) => [id, cell(place)]));
  const length = (a, b) => Math.abs(a.x - b.x) / 2 + Math.abs(a.y - b.y);
  const total = () => edges.reduce((sum, { from, to }) => sum + length(places.get(from), places.get(to)), 0);
  const swap = (a, b, kept = places.get(a)) => places.set(a, places.get(b)).set(b, kept);
  const pairs = ids.flatMap((a, place) => ids.slice(place + 1).map((b) => [a, b]));
  let least = total();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [a, b] of pairs) {
      swap(a, b);
      if (total() < least) least = total();
      else swap(a, b);
    }
  }
  return places;
}
