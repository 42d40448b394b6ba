// The gaps between rows, where wires run sideways. Wires that share a source or a target there form a net,
// which has one track. A level is {y}; it gets its value once every net is known.
import { most } from "./geometry.js";

const TRACK_GAP = 12;
const BELOW_A_ROW = 18;
const ABOVE_A_LABEL = 14;
const ABOVE_A_BOX = 22;
const TOO_CLOSE = 6;
const MOST_TO_SORT = 60;

export class Channels {
  constructor(rows) {
    this.rows = rows.map((pieces) => ({ y: 0, h: most(pieces, (piece) => piece.h), nets: new Map() }));
  }

  // The level on which the net of `owner` runs below a row. Its wires come down at `tops`, and go on at `bottoms`.
  track(row, owner, tops, bottoms) {
    const { nets } = this.rows[row];
    if (!nets.has(owner)) nets.set(owner, { y: 0, tops: new Set(), bottoms: new Set() });
    const net = nets.get(owner);
    for (const x of tops) net.tops.add(x);
    for (const x of bottoms) net.bottoms.add(x);
    return net;
  }

  // Gives each track its y, and each row the y of its middle.
  stack() {
    let y = 0;
    for (const [number, row] of this.rows.entries()) {
      const nets = untangled([...row.nets.values()]);
      row.y = y + row.h / 2;
      y += row.h;
      const lead = number % 2 && !row.h ? TRACK_GAP : BELOW_A_ROW;
      for (const net of nets) net.y = y + lead + net.track * TRACK_GAP;
      if (nets.length) y += lead + most(nets, (net) => net.track) * TRACK_GAP;
      if (number % 2) y += ABOVE_A_BOX;
      else if (!nets.length) y += BELOW_A_ROW;
      else if (this.rows[number + 1]?.h) y += ABOVE_A_LABEL;
    }
  }
}

function untangled(nets) {
  const sorted = [];
  for (const net of nets) {
    const xs = [...net.tops, ...net.bottoms];
    Object.assign(net, { low: -most(xs, (x) => -x, -Infinity), high: most(xs, (x) => x, -Infinity) });
    sorted.splice(nets.length > MOST_TO_SORT ? sorted.length : bestPlace(net, sorted), 0, net);
  }
  for (const [place, net] of sorted.entries()) {
    const above = sorted.slice(0, place).filter((other) => meet(net, other));
    net.track = most(above, (other) => other.track + 1);
  }
  return sorted;
}

function meet(a, b) {
  return a.low < b.high + TRACK_GAP && b.low < a.high + TRACK_GAP;
}

function bestPlace(net, sorted) {
  let [cost, least, best] = [0, 0, 0];
  for (const [place, other] of sorted.entries()) {
    if (meet(net, other)) cost += tangle(other, net) - tangle(net, other);
    if (cost <= least) [least, best] = [cost, place + 1];
  }
  return best;
}

// Crossings, if one net is above the other. Two wires that would run in one line count for many.
function tangle(upper, lower) {
  const [falling, arriving] = [[...upper.bottoms], [...lower.tops]];
  const within = (xs, net) => xs.filter((x) => net.low < x && x < net.high).length;
  const merges = falling.some((x) => arriving.some((other) => Math.abs(x - other) < TOO_CLOSE));
  return within(falling, lower) + within(arriving, upper) + (merges ? 100 : 0);
}
