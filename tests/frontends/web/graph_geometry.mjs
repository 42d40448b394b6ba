// What is wrong with a drawing, by brute force and with none of the layout's own geometry.

const same = (a, b) => a.x === b.x && a.y === b.y;
const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
const touches = (point, box) => overlap({ x: point.x - 0.01, y: point.y - 0.01, w: 0.02, h: 0.02 }, box);

function lines({ points }) {
  return points.slice(1).map((b, place) => {
    const a = points[place];
    return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), w: Math.abs(a.x - b.x), h: Math.abs(a.y - b.y) };
  });
}

function* pairs(items) {
  for (const [place, a] of items.entries()) for (const b of items.slice(place + 1)) yield [a, b];
}

// These hold wherever the cards are, so long as they are apart.
export function* faults(graph, { boxes, wires }) {
  const name = (box) => graph.nodes[box.place]?.id ?? box.text;
  if (boxes.filter((box) => box.role === "card").length !== graph.nodes.length) yield "a card is missing";
  if (wires.filter((wire) => wire.place >= 0).length !== graph.edges.length) yield "a wire is missing";
  const texts = wires.flatMap((wire) => [wire.label, wire.cap && { ...wire.cap, capOf: wire.to }]).filter(Boolean);
  for (const [a, b] of pairs([...boxes, ...texts])) {
    const isOneCap = a.capOf !== undefined && a.capOf === b.capOf && same(a, b);
    if (overlap(a, b) && !isOneCap) yield `${name(a) ?? "a label"} overlaps ${name(b) ?? "a label"}`;
  }
  for (const wire of wires) {
    const [from, to] = [boxes[wire.from], boxes[wire.to]];
    const edge = graph.edges[wire.place] ?? { from: "start", to: graph.start };
    const title = `${edge.from} to ${edge.to}`;
    if (name(from) !== edge.from || name(to) !== edge.to) yield `${title} joins other boxes`;
    if (!touches(wire.points[0], from) || !touches(wire.points.at(-1), to)) yield `${title} has a loose end`;
    if (edge.label && !wire.label) yield `${title} has lost its label`;
    for (const line of lines(wire)) {
      if (!(line.w === 0 || line.h === 0)) yield `${title} is askew`;
      for (const box of boxes) if (overlap(line, box)) yield `${title} runs through ${name(box)}`;
    }
  }
}

// These hold too where no card was moved.
export function* blemishes({ wires }) {
  const all = wires.map((wire) => ({ ...wire, lines: lines(wire) }));
  const crosses = (wire, rect) => rect && wire.lines.some((line) => overlap(line, rect));
  for (const wire of all) {
    for (const text of [wire.label, wire.cap])
      if (text && !crosses(wire, text)) yield `a text is off wire ${wire.place}`;
  }
  for (const [a, b] of pairs(all)) {
    if (crosses(a, b.label) || crosses(b, a.label)) yield `wires ${a.place} and ${b.place} meet in a label`;
    if (a.to === b.to) continue;
    if (crosses(a, b.cap) || crosses(b, a.cap)) yield `wires ${a.place} and ${b.place} meet in a cap`;
    const along = (line, other) => !line.w === !other.w && overlap(thick(line), thick(other));
    const merge = a.from !== b.from && a.lines.some((line) => b.lines.some((other) => along(line, other)));
    if (merge) yield `wires ${a.place} and ${b.place} run in one line`;
  }
}

function thick({ x, y, w, h }) {
  return w ? { x, y: y - 1, w, h: 2 } : { x: x - 1, y, w: 2, h };
}

export function crossings({ wires }) {
  const places = new Set();
  for (const [a, b] of pairs(wires)) {
    if (a.to === b.to || a.from === b.from) continue;
    for (const one of lines(a)) {
      for (const other of lines(b).filter((line) => overlap(one, line))) {
        places.add(`${Math.max(one.x, other.x)} ${Math.max(one.y, other.y)}`);
      }
    }
  }
  return places.size;
}
