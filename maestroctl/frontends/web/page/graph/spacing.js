// The x of each column. The main path is at 0, and the others are as near to what they link to as there is room.
import { clamp, most } from "./geometry.js";

const BETWEEN_BOXES = 28;
const BESIDE_A_LANE = 16;
const PASSES = 4;

// Returns the pieces of each row, from left to right.
export function space(sorted, pieces, links) {
  const rows = Array.from({ length: most(pieces, (piece) => piece.bottom + 1) }, () => []);
  for (const piece of pieces.toSorted((a, b) => a.column.key - b.column.key)) {
    for (let row = piece.top; row <= piece.bottom; row++) rows[row].push(piece);
  }
  for (const column of sorted) Object.assign(column, { before: new Map(), after: new Map(), linked: [] });
  for (const row of rows) row.slice(1).forEach((piece, place) => keepApart(row[place], piece));
  for (const { upper, lower } of links) {
    if (!lower.isTrunk || !upper.hasBox) upper.linked.push(lower);
    if (!upper.isTrunk || !lower.hasBox) lower.linked.push(upper);
  }
  const main = sorted.findIndex((column) => column.index === 0);
  const [left, right] = [sorted.slice(0, main).reverse(), sorted.slice(main + 1)];
  for (const column of left) column.x = Math.min(0, highest(column));
  for (const column of right) column.x = Math.max(0, lowest(column));
  for (let pass = 0; pass < PASSES; pass++) [...left, ...right].forEach(approach);
  return rows;
}

function keepApart(a, b) {
  const gap = a.row !== undefined && b.row !== undefined ? BETWEEN_BOXES : BESIDE_A_LANE;
  const needed = Math.ceil((a.right ?? a.w / 2) + gap + (b.left ?? b.w / 2));
  if (needed <= a.column.after.get(b.column)) return;
  a.column.after.set(b.column, needed);
  b.column.before.set(a.column, needed);
}

function lowest(column) {
  return most([...column.before], ([other, gap]) => other.x + gap, -Infinity);
}

function highest(column) {
  return -most([...column.after], ([other, gap]) => gap - other.x, -Infinity);
}

function approach(column) {
  const xs = column.linked.map((other) => other.x).sort((a, b) => a - b);
  const wanted = xs.length ? clamp(column.x, xs[(xs.length - 1) >> 1], xs[xs.length >> 1]) : column.x;
  column.x = clamp(wanted, lowest(column), highest(column));
}
