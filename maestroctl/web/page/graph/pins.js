// A drawing after some cards were put in places of their own. Their marks go with them. All other cards stay,
// but for one that would be covered, which steps aside.
import { Space, around, between, centre, distance, grown, segments } from "./geometry.js";
import { elbow, route } from "./router.js";
import { Traffic } from "./traffic.js";

const FURTHEST = 100000;
const STEPS = 250000; // of search in one drawing. Beyond them wires go the plainest way, so that no graph hangs the page.
const AIR = 6;
const ELBOW_ROOM = 48;
const STRIDE = 8;

// `places[n]` is where the top left corner of the graph's node n goes, if anywhere.
export function pinned(drawing, places) {
  const ofCards = shiftsOfCards(drawing.boxes, places);
  const shifts = drawing.boxes.map((box, index) => ofCards[box.role === "card" ? index : box.owner] ?? null);
  if (!shifts.some(Boolean)) return drawing;
  const boxes = drawing.boxes.map((box, index) => shifted(box, shifts[index]));
  const solids = new Space(boxes.filter((box) => box.role === "card"));
  const ousted = makeRoomForMarks(boxes, shifts, solids);
  const traffic = new Traffic();
  const claim = (wire) => {
    traffic.add(wire);
    if (wire.label) solids.add(wire.label);
    if (wire.cap && !solids.has(wire.cap, (solid) => isSameCap(solid, wire)))
      solids.add({ ...wire.cap, capOf: wire.to });
  };
  const wires = drawing.wires.map((wire) => carried(wire, shifts[wire.from], shifts[wire.to]));
  const hasMoved = (index) => Boolean(shifts[drawing.wires[index].from]);
  const broken = [];
  for (const index of [...wires.keys()].sort((a, b) => hasMoved(a) - hasMoved(b))) {
    const wire = wires[index];
    if (wire && !ousted.has(wire.from) && !ousted.has(wire.to) && isClear(wire, solids, traffic)) claim(wire);
    else broken.push(index);
  }
  const budget = { steps: STEPS };
  const span = (index) => distance(boxes[drawing.wires[index].from], boxes[drawing.wires[index].to]);
  for (const index of broken.sort((a, b) => span(a) - span(b))) {
    wires[index] = rerouted(drawing.wires[index], boxes, { solids, traffic, budget });
    claim(wires[index]);
  }
  return { boxes, wires };
}

// A wire while one of its boxes is being dragged: quick, and blind to all others.
export function stretched(wire, boxes, fromShift, toShift) {
  const whole = carried(wire, fromShift, toShift);
  if (whole) return whole;
  const points = elbow(shifted(boxes[wire.from], fromShift), shifted(boxes[wire.to], toShift));
  const middle = (points.length - 1) >> 1;
  const label = wire.label && around(centre(between(points[middle], points[middle + 1])), wire.label);
  return { ...wire, points, label, cap: null };
}

export function shifted(thing, shift) {
  return thing && shift ? { ...thing, x: thing.x + shift.x, y: thing.y + shift.y } : thing;
}

function shiftsOfCards(boxes, places) {
  const isSound = (at) => at && Math.abs(at.x) <= FURTHEST && Math.abs(at.y) <= FURTHEST;
  const isPinned = (box) => isSound(places[box.place]);
  const now = boxes.map((box) => (isPinned(box) ? { ...box, x: places[box.place].x, y: places[box.place].y } : box));
  const pins = new Space(now.filter(isPinned));
  const covered = new Set(now.filter((box) => box.role === "card" && !isPinned(box) && pins.has(box)));
  const cards = new Space(covered.size ? now.filter((box) => box.role === "card" && !covered.has(box)) : []);
  return now.map((box, index) => {
    const at = covered.has(box) ? stepAside(box, cards) : box;
    const shift = { x: at.x - boxes[index].x, y: at.y - boxes[index].y };
    return shift.x || shift.y ? shift : null;
  });
}

function stepAside(card, cards) {
  for (let x = STRIDE; ; x = x > 0 ? -x : STRIDE - x) {
    const there = shifted(card, { x, y: 0 });
    if (cards.has({ ...there, x: there.x - ELBOW_ROOM, w: there.w + 2 * ELBOW_ROOM })) continue;
    cards.add(there);
    return there;
  }
}

// The wire as it was, if both its ends have moved alike.
function carried(wire, shift, other) {
  if (shift?.x !== other?.x || shift?.y !== other?.y) return null;
  if (!shift) return wire;
  const points = wire.points.map((point) => shifted(point, shift));
  return { ...wire, points, label: shifted(wire.label, shift), cap: shifted(wire.cap, shift) };
}

// Returns the indexes of the marks that had to give way.
function makeRoomForMarks(boxes, shifts, solids) {
  const marks = [...boxes.keys()].filter((index) => boxes[index].role !== "card");
  const ousted = new Set();
  for (const index of marks.sort((a, b) => Boolean(shifts[a]) - Boolean(shifts[b]))) {
    const mark = boxes[index];
    if (solids.has(grown(mark, 1))) {
      boxes[index] = { ...mark, ...nearestFree(centre(mark), mark, (rect) => !solids.has(grown(rect, 28))) };
      ousted.add(index);
    }
    solids.add(boxes[index]);
  }
  return ousted;
}

function isSameCap(solid, wire) {
  return solid.capOf === wire.to && distance(solid, wire.cap) === 0;
}

function isClear(wire, solids, traffic) {
  if (segments(wire.points).some((segment) => solids.has(segment, (solid) => solid.capOf !== wire.to))) return false;
  if (wire.label && (solids.has(wire.label) || traffic.has(wire.label))) return false;
  return !wire.cap || !solids.has(wire.cap, (solid) => !isSameCap(solid, wire));
}

function rerouted(wire, boxes, { solids, traffic, budget }) {
  const [from, to] = [boxes[wire.from], boxes[wire.to]];
  const scene = {
    solids,
    budget,
    blocks: (solid) => !wire.back || solid.capOf !== wire.to,
    kin: traffic.kin(wire),
    toll: (segment) => traffic.toll(wire, segment),
  };
  const points = from === to ? loop(from, scene) : (route(from, to, wire.back, scene) ?? elbow(from, to));
  const label = wire.label && spotOn(points, wire.label, (rect) => !solids.has(grown(rect, AIR)), traffic);
  const taken = new Space(label ? [label] : []);
  const isFree = (rect) => !solids.has(grown(rect, AIR)) && !taken.has(grown(rect, AIR));
  const shared = segments(points).flatMap((segment) => solids.within(segment));
  const cap =
    wire.cap &&
    (shared.find((solid) => solid.capOf === wire.to) ?? spotOn(points.toReversed(), wire.cap, isFree, traffic));
  return { ...wire, points, label, cap, isDetour: true };
}

// From a box to itself, on the first side that has room.
function loop(box, { solids }) {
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

function nearestFree(middle, size, isFree) {
  for (let radius = STRIDE; ; radius += STRIDE) {
    for (let turn = 0; turn < 16; turn++) {
      const [x, y] = [Math.cos, Math.sin].map((part) => Math.round(radius * part((turn * Math.PI) / 8)));
      const rect = around({ x: middle.x + x, y: middle.y + y }, size);
      if (isFree(rect)) return rect;
    }
  }
}
