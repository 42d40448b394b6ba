// Everything that takes room is a piece: a box, the stub that holds a wire's label, or a lane for long wires.
// Pieces that stand straight above each other form a column, which has one x. The first column is the main path.
//
// A link joins two columns in a channel. Channel n is the gap below row n.
import { downward } from "./ranks.js";

const SHORT_LOOP = 4; // rows
const LONG_LOOP = 12;

export function columnsOf(boxes, wires) {
  for (const box of boxes) Object.assign(box, { top: box.row, bottom: box.row, trunks: [] });
  const down = boxes.flatMap(downward);
  const up = wires.filter((wire) => wire.way === "up");
  const pieces = [...boxes, ...down.map(addStub), ...addLanes(down), ...addTrunks(up)];
  straighten(down);
  const heads = pieces.filter((piece) => !piece.above).sort((a, b) => precedence(a) - precedence(b));
  const columns = heads.map(columnFrom);
  return { pieces, columns, links: [...down.flatMap(linksDown), ...up.flatMap(linksUp)] };
}

function precedence(piece) {
  return piece.role === "start" && !piece.isApart ? -Infinity : piece.top - (piece.reach ?? 0) / 1e7;
}

function addStub(wire) {
  const row = wire.from.row + 1;
  wire.stub = { role: "stub", top: row, bottom: row, w: wire.label?.w ?? 0, h: wire.label?.h ?? 0 };
  return wire.stub;
}

// The long wires into one box share a lane, but for the one that comes straight.
function addLanes(down) {
  const lanes = new Set();
  for (const wire of down.filter(({ from, to }) => to.row - from.row > 2)) {
    const fresh = { role: "lane", top: Infinity, bottom: wire.to.row - 1, w: 0, h: 0 };
    wire.lane = wire.from.main === wire ? fresh : (wire.to.lane ??= fresh);
    wire.lane.top = Math.min(wire.lane.top, wire.from.row + 2);
    lanes.add(wire.lane);
  }
  return lanes;
}

// The wires back to one box share a trunk. If that is long, it may lie far out, so the short loops get another.
// A wire with no label may leave from under a box that has no other way out.
function addTrunks(up) {
  const span = (wire) => wire.from.row - wire.to.row;
  const distant = new Set(up.filter((wire) => span(wire) >= LONG_LOOP).map((wire) => wire.to));
  for (const wire of up) {
    const { from, to, cap } = wire;
    const isNear = distant.has(to) && span(wire) <= SHORT_LOOP;
    wire.trunk = to.trunks.find((trunk) => trunk.isNear === isNear);
    if (!wire.trunk) to.trunks.push((wire.trunk = { role: "trunk", top: to.row, bottom: 0, w: 0, h: 0, isNear, cap }));
    wire.trunk.bottom = Math.max(wire.trunk.bottom, from.row);
    wire.under = !wire.label && from.out.every((other) => other === wire || other.way === "aside");
  }
  return new Set(up.map((wire) => wire.trunk));
}

function hops(wire) {
  const pieces = [wire.from, wire.stub, wire.lane, wire.to].filter(Boolean);
  return pieces.slice(1).map((lower, place) => [pieces[place], lower]);
}

function straighten(down) {
  const main = down.filter((wire) => wire.from.main === wire);
  const fromLabels = down.flatMap((wire) => hops(wire).slice(1));
  const toLabels = down.toSorted((a, b) => Boolean(a.mishap) - Boolean(b.mishap)).map((wire) => hops(wire)[0]);
  for (const [upper, lower] of [...main.flatMap(hops), ...fromLabels, ...toLabels]) {
    if (upper.below || lower.above || upper.bottom + 1 !== lower.top) continue;
    upper.below = lower;
    lower.above = upper;
  }
}

function columnFrom(head, index) {
  const column = { index, top: head.top, isTrunk: head.role === "trunk", isApart: head.isApart, hasBox: false, x: 0 };
  for (let piece = head; piece; piece = piece.below) {
    piece.column = column;
    column.bottom = piece.bottom;
    column.hasBox ||= piece.row !== undefined;
  }
  return column;
}

function linksDown(wire) {
  const bent = hops(wire).filter(([upper, lower]) => upper.column !== lower.column);
  return bent.map(([upper, lower]) => ({ channel: upper.bottom, upper: upper.column, lower: lower.column }));
}

function linksUp({ from, to, under, trunk: { column: trunk } }) {
  return [
    { channel: to.row, upper: to.column, lower: trunk },
    under
      ? { channel: from.row, upper: from.column, lower: trunk }
      : { channel: from.row - 1, upper: trunk, lower: from.column },
  ];
}
