// What each edge is to the drawing, and the row of each box. Boxes take the even rows, and labels the odd ones.
//
// A wire's `way` is "down", "up" (it closes a loop), "self", or "aside" (to a small mark beside its source).
import { cheapest, most } from "./geometry.js";

const REACHES_THE_END = 1e6;

export function isMishap(edge) {
  return ["on_fail", "on_timeout", "on_exhausted"].includes(edge.kind);
}

export function isWorkflow({ start }) {
  return start !== undefined && start !== null;
}

export function ranked(graph, sizes) {
  const { boxes, wires } = wired(graph, sizes);
  const sorted = withoutLoops(boxes);
  for (const box of [...sorted]) sorted.push(...endBelow(box));
  assignRows(sorted);
  chooseMainWays(sorted);
  const marks = wires.filter((wire) => wire.way === "aside").map((wire) => wire.to);
  return { boxes: sorted, marks, wires };
}

function newBox(role, size, more) {
  return { role, w: size.w, h: size.h, out: [], into: [], row: 0, ...more };
}

function wired({ start, cleanup, nodes, edges }, sizes) {
  const boxes = nodes.map((node, place) => newBox("card", sizes.card(node), { id: node.id, place }));
  const cards = new Map(boxes.toReversed().map((box) => [box.id, box]));
  const isFlow = isWorkflow({ start });
  const wires = [];
  const join = (from, name, more) => {
    const role = isFlow && (name === "end" || name === "abort") ? name : "unknown";
    const to = cards.get(name) ?? newBox(role, sizes.mark(String(name)), { text: String(name), owner: from });
    const way = to === from ? "self" : to.owner ? "aside" : "down";
    wires.push({ from, to, way, ...more });
    from.out.push(wires.at(-1));
  };
  const begin = (text, first, isApart) => {
    boxes.unshift(newBox("start", sizes.mark(text), { text, isApart, owner: cards.get(first) }));
    join(boxes[0], first, { place: -1 });
  };
  if (isFlow && cleanup) begin("finally", cleanup, true);
  if (isFlow && nodes.length) begin("start", start, false);
  for (const [place, edge] of edges.entries()) {
    if (!cards.has(edge.from)) continue;
    const cap = isFlow && cards.has(edge.to) ? sizes.cap(nodes[cards.get(edge.to).place]) : null;
    join(cards.get(edge.from), edge.to, { place, mishap: isMishap(edge), label: sizes.label(edge), cap });
  }
  return { boxes, wires };
}

// Turns the wires that close a loop "up", and returns the boxes so that all others lead to a later one.
function withoutLoops(boxes) {
  const entered = new Set(boxes.flatMap((box) => box.out.map((wire) => wire.to)));
  const [seen, open, finished] = [new Set(), new Set(), []];
  const enter = (box) => {
    seen.add(box);
    open.add(box);
    const ways = downward(box).sort((a, b) => a.mishap - b.mishap);
    return { box, ways: ways.values() };
  };
  for (const root of [...boxes.filter((box) => !entered.has(box)), ...boxes]) {
    const stack = seen.has(root) ? [] : [enter(root)];
    while (stack.length) {
      const wire = stack.at(-1).ways.next().value;
      if (!wire) {
        finished.push(stack.pop().box);
        open.delete(finished.at(-1));
      } else if (open.has(wire.to)) wire.way = "up";
      else if (!seen.has(wire.to)) stack.push(enter(wire.to));
    }
  }
  return finished.reverse();
}

export function downward(box) {
  return box.out.filter((wire) => wire.way === "down");
}

// Where nothing else follows a box, its `end` stands below it.
function endBelow(box) {
  const last = box.out.find((wire) => wire.to.role === "end" && !wire.mishap);
  if (!last || downward(box).some((wire) => !wire.mishap)) return [];
  last.way = "down";
  return [last.to];
}

function assignRows(sorted) {
  for (const box of sorted) {
    for (const wire of downward(box)) {
      wire.to.row = Math.max(wire.to.row, box.row + 2);
      wire.to.into.push(wire);
    }
  }
  const roots = sorted.filter((box) => box.role === "card" && !box.into.length).sort((a, b) => a.place - b.place);
  const loose = roots.filter((box) => !downward(box).length);
  const [columns, first] = [Math.ceil(Math.sqrt(loose.length / 3)), sorted.some((box) => box.role === "start") ? 1 : 0];
  for (const [place, box] of loose.entries()) box.row = 2 * (first + Math.floor(place / columns));
  for (const box of roots.filter((root) => downward(root).length)) {
    box.row = -most(downward(box), (wire) => -wire.to.row, -Infinity) - 2;
  }
}

// A box's `main` wire is drawn straight. It is the ordinary way that goes furthest, to an end if there is one.
function chooseMainWays(sorted) {
  const ordinary = (box) => downward(box).filter((wire) => !wire.mishap);
  for (const box of sorted.toReversed()) {
    box.reach = box.role === "end" ? REACHES_THE_END : most(ordinary(box), (wire) => wire.to.reach + 1);
  }
  const taken = new Set();
  const first = sorted.filter((box) => box.role === "start");
  for (let box of [...first, ...sorted.toSorted((a, b) => b.reach - a.reach)]) {
    while (box && !box.main) {
      const free = ordinary(box).filter((wire) => !taken.has(wire.to));
      box.main = cheapest(free, (wire) => -wire.to.reach);
      box = box.main?.to;
      taken.add(box);
    }
  }
}
