// The automatic drawing of a graph, from top to bottom. It is pure: `sizes` says how large each text is.
//
//   ranks.js      rows, loops and the main path      wings.js      what leaves a box sideways
//   columns.js    what stands in a straight line     spacing.js    x
//   order.js      fewer crossings                    channels.js   y
//
// A drawing is {boxes, wires}. A box is a rectangle with a `role`: a "card" has the `place` of its node in the
// graph; a mark ("start", "end", "abort", "unknown") has a `text`, and the index of the box that is its `owner`.
// A wire has the `place` of its edge, the indexes `from` and `to`, `back`, `points`, and rectangles `label` and `cap`.
import { Channels } from "./channels.js";
import { columnsOf } from "./columns.js";
import { around, corners } from "./geometry.js";
import { order } from "./order.js";
import { ranked } from "./ranks.js";
import { space } from "./spacing.js";
import { LEAD, spreadWings } from "./wings.js";

export function layout(graph, sizes) {
  const { boxes, marks, wires } = ranked(graph, sizes);
  const { pieces, columns, links } = columnsOf(boxes, wires);
  const sorted = order(columns, links);
  boxes.forEach(spreadWings);
  const rows = space(sorted, pieces, links);
  const channels = new Channels(rows);
  const plan = new Plan(rows, channels);
  const stops = wires.map((wire) => plan[wire.way](wire));
  channels.stack();

  const middle = (piece) => ({ x: piece.column.x, y: channels.rows[piece.top].y });
  for (const box of boxes) Object.assign(box, around(middle(box), box));
  for (const { from, to, exit } of wires.filter((wire) => wire.way === "aside")) {
    Object.assign(to, around(inSlot(from, exit, exit.length + to.w / 2), to));
  }
  const all = [...boxes, ...marks].sort((a, b) => a.y + a.h / 2 - b.y - b.h / 2 || a.x - b.x);
  const index = new Map(all.map((box, number) => [box, number]));
  return {
    boxes: all.map(({ role, place, text, owner, x, y, w, h }) => {
      return { role, place, text, owner: index.get(owner), x, y, w, h };
    }),
    wires: wires.map((wire, number) => ({
      place: wire.place,
      from: index.get(wire.from),
      to: index.get(wire.to),
      back: wire.way === "up" || wire.way === "self",
      points: corners(stops[number].map(([x, level, dy = 0]) => ({ x, y: level.y + dy }))),
      label: wire.stub ? wire.label && around(middle(wire.stub), wire.label) : labelIn(wire.from, wire.exit),
      cap: labelIn(wire.to, (wire.trunk ?? wire).entry),
    })),
  };
}

function inSlot(box, slot, out) {
  return { x: box.column.x + slot.side * (box.w / 2 + out), y: box.y + box.h / 2 + slot.dy };
}

function labelIn(box, slot) {
  return slot?.label ? around(inSlot(box, slot, LEAD + slot.label.w / 2), slot.label) : null;
}

// For each way of a wire, its stops as [x, level, distance below the level].
class Plan {
  constructor(rows, channels) {
    this.channels = channels;
    this.gaps = new Map(); // for each box and side: the lanes up to the next box, and the wires that cross them
    for (const row of rows.filter((_, number) => number % 2 === 0)) {
      let gap = { lanes: new Set(), crossing: [] };
      for (const piece of row) {
        if (piece.row === undefined) gap.lanes.add(piece);
        else this.gaps.set(piece, { [-1]: gap, 1: (gap = { lanes: new Set(), crossing: [] }) });
      }
    }
  }

  down({ from, stub, lane, to }) {
    const stops = [[from.column.x, this.channels.rows[from.row], from.h / 2]];
    const pieces = [from, stub, lane, to].filter(Boolean);
    for (const [place, lower] of pieces.slice(1).entries()) {
      const upper = pieces[place];
      const [a, b] = [upper.column.x, lower.column.x];
      if (a === b) continue;
      const track = this.channels.track(upper.bottom, upper === from ? from : lower, [a], [b]);
      stops.push([a, track], [b, track]);
    }
    return [...stops, [to.column.x, this.channels.rows[to.row], -to.h / 2]];
  }

  aside({ from, exit }) {
    return [this.#slot(from, exit, 0), this.#slot(from, exit, exit.length)];
  }

  self(wire) {
    return [...this.aside(wire), ...this.aside({ from: wire.from, exit: wire.entry }).reverse()];
  }

  up({ from, to, exit, under, trunk }) {
    const { entry } = trunk;
    const leaving = this.#straight(from, exit, trunk) ?? (under ? this.#under(from, trunk) : this.#over(from, exit));
    entry.stops ??= this.#straight(to, entry, trunk) ?? this.#entering(to, entry, trunk);
    return [...leaving, ...entry.stops.toReversed()];
  }

  #slot(box, slot, out) {
    return [box.column.x + slot.side * (box.w / 2 + out), this.channels.rows[box.row], slot.dy];
  }

  // From a slot to a trunk in one line, unless a box is in the way, or a wire from the other side.
  #straight(box, slot, trunk) {
    const { lanes, crossing } = this.gaps.get(box)[slot.side];
    const x = trunk.column.x;
    const clashes = (other) =>
      other.side !== slot.side && Math.abs(other.dy - slot.dy) < 8 && (x - other.x) * slot.side > 0;
    if (!lanes.has(trunk) || crossing.some(clashes)) return null;
    crossing.push({ side: slot.side, dy: slot.dy, x });
    return [this.#slot(box, slot, 0), [x, this.channels.rows[box.row], slot.dy]];
  }

  #over(box, slot) {
    const [start, turn] = this.aside({ from: box, exit: slot });
    const x = slot.trunk.column.x;
    const track = this.channels.track(box.row - 1, slot.trunk, [x], [turn[0]]);
    return [start, turn, [turn[0], track], [x, track]];
  }

  #under(box, trunk) {
    const [a, b] = [box.column.x, trunk.column.x];
    const track = this.channels.track(box.row, trunk, [a, b], []);
    return [
      [a, this.channels.rows[box.row], box.h / 2],
      [a, track],
      [b, track],
    ];
  }

  #entering(box, slot, trunk) {
    const [end, turn] = this.aside({ from: box, exit: slot });
    const track = this.channels.track(box.row, trunk, [turn[0]], [trunk.column.x]);
    return [end, turn, [turn[0], track], [trunk.column.x, track]];
  }
}
