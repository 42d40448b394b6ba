// A drawing after some cards were put in places of their own. Their marks go with them. All other cards stay,
// but for one that would be covered, which steps aside.
import { Space, around, between, centre, distance, grown } from "./geometry.js";
import { Ground, nearestFree } from "./ground.js";
import { elbow } from "./router.js";

const FURTHEST = 100000;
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
  const wires = drawing.wires.map((wire) => {
    const isAdrift = ousted.has(wire.from) || ousted.has(wire.to);
    return isAdrift ? null : carried(wire, shifts[wire.from], shifts[wire.to]);
  });
  const ground = new Ground(boxes, solids);
  const span = (index) => distance(boxes[drawing.wires[index].from], boxes[drawing.wires[index].to]);
  const settled = [];
  let waiting = [...wires.keys()].sort((a, b) => span(a) - span(b));
  // The wires that need least change have the first claim to room.
  for (const settle of [
    (wire) => wire && !shifts[wire.from] && ground.kept(wire),
    (wire) => wire && ground.kept(wire),
    (wire) => wire && ground.bypassed(wire),
    (_, index) => ground.rerouted(drawing.wires[index]),
  ]) {
    for (const index of waiting) settled[index] = settle(wires[index], index);
    waiting = waiting.filter((index) => !settled[index]);
  }
  return { boxes, wires: settled };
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
