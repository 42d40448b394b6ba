// A line of right angles from one box to another, round whatever is in the way: A* on the lines beside the obstacles.
import { between, centre, clamp, corners, distance, grown, hull } from "./geometry.js";

const LEAD = 16; // straight out of a box, and into one
const ROOMY = { lead: LEAD, margin: 120, clearance: 5, beside: [12, 28] };
const TIGHT = { lead: 4, margin: 600, clearance: 0, beside: [2] };
const PITCH = 8; // between two lines
const BEND = 60;
const JOINED = 0.3; // of the length that is run in a bundle
const HASTE = 1.3; // a slightly longer line is found much sooner
const MOST_STEPS = 8000;
const WAYS = [
  { x: 0, y: 1 },
  { x: 1, y: 0 },
  { x: 0, y: -1 },
  { x: -1, y: 0 },
];
// What it costs to use the bottom, right, top and left of a box.
const SIDES = {
  on: { leave: [0, 50, 160, 50], enter: [160, 50, 0, 50] },
  back: { leave: [90, 0, 90, 0], enter: [90, 0, 90, 0] },
};

// `scene` has `solids`, a Space; `blocks(solid)`; `toll(segment)`, what other wires add to its cost; `kin`, the lines
// that it may join; and `budget.steps`, which is drawn on. Returns null if there is no way, or the budget is spent.
export function route(from, to, back, scene) {
  // Where it is tight, a wire may graze boxes, cross labels and run along other wires.
  const tight = { ...scene, blocks: (solid) => solid.role !== undefined, toll: () => 0, kin: [] };
  const sides = SIDES[back ? "back" : "on"];
  return attempt(from, to, sides, scene, ROOMY) ?? attempt(from, to, sides, tight, TIGHT);
}

function attempt(from, to, { leave, enter }, scene, { lead, margin, clearance, beside }) {
  if (scene.budget.steps <= 0) return null;
  const isFree = (a, b) => !scene.solids.has(grown(between(a, b), clearance), scene.blocks);
  const open = (box, costs) => doors(box, costs, lead, scene).filter((door) => isFree(door.step, door.step));
  const [starts, goals] = [open(from, leave), [...open(to, enter), ...junctions(from, scene)]];
  if (!starts.length || !goals.length) return null;
  const near = scene.solids.within(grown(hull([from, to]), margin)).filter(scene.blocks);
  scene.budget.steps -= near.length;
  const lines = (axis, size) => {
    const found = new Set([...starts, ...goals].map((door) => door.step[axis]));
    for (const solid of [from, to, ...near]) {
      for (const by of solid.role === "card" ? beside : beside.slice(0, 1)) {
        found.add(Math.floor((solid[axis] - by) / PITCH) * PITCH);
        found.add(Math.ceil((solid[axis] + solid[size] + by) / PITCH) * PITCH);
      }
    }
    return [...found].sort((a, b) => a - b);
  };
  return search(starts, goals, lines("x", "w"), lines("y", "h"), isFree, scene);
}

// The plainest line between two boxes, whatever it crosses.
export function elbow(from, to) {
  const [a, b] = [centre(from), centre(to)];
  const [below, above] = [from.y + from.h, to.y];
  if (above - below >= LEAD) {
    const y = (below + above) / 2;
    return corners([
      { x: a.x, y: below },
      { x: a.x, y },
      { x: b.x, y },
      { x: b.x, y: above },
    ]);
  }
  const side = b.x > a.x ? 1 : -1;
  const isApart = Math.abs(a.x - b.x) >= (from.w + to.w) / 2 + LEAD;
  const [out, into] = [a.x + (side * from.w) / 2, b.x + ((isApart ? -side : side) * to.w) / 2];
  const x = isApart ? (out + into) / 2 : side * (Math.max(side * out, side * into) + 2 * LEAD);
  return corners([
    { x: out, y: a.y },
    { x, y: a.y },
    { x, y: b.y },
    { x: into, y: b.y },
  ]);
}

// Where a wire can meet a box: `at` its side, and one `step` outside.
function doors(box, costs, lead, scene) {
  const middle = centre(box);
  return WAYS.flatMap(({ x, y }, way) => {
    const shifts = box.role !== "card" ? [0] : x ? [0, -14, 14] : [0, -40, 40, -80, 80];
    return shifts.map((shift) => {
      const at = { x: middle.x + (x ? (x * box.w) / 2 : shift), y: middle.y + (y ? (y * box.h) / 2 : shift) };
      const step = { x: at.x + x * lead, y: at.y + y * lead };
      const cost = costs[way] + (shift ? 40 + Math.abs(shift) : 0) + 4 * scene.toll(between(at, step));
      return { at, step, way, cost };
    });
  }).filter(({ at, step }) => !scene.solids.has(between(at, step), scene.blocks));
}

// Where a wire from this box can join one that has the same target, and the `rest` of the way from there.
function junctions(from, { kin, solids, blocks }) {
  const middle = centre(from);
  return kin.flatMap((points) => {
    const found = [];
    let cost = 0;
    for (let place = points.length - 2; place > 0; place--) {
      const line = between(points[place], points[place + 1]);
      const step = { x: clamp(middle.x, line.x, line.x + line.w), y: clamp(middle.y, line.y, line.y + line.h) };
      if (solids.has(between(step, points[place + 1]), blocks)) break;
      const rest = points.slice(place + 1);
      if (distance(step, points.at(-1)) >= LEAD)
        found.push({ step, rest, cost: cost + JOINED * distance(step, rest[0]) });
      if (solids.has(line, blocks)) break;
      cost += JOINED * (line.w + line.h);
    }
    return found;
  });
}

function search(starts, goals, xs, ys, isFree, scene) {
  const cell = (column, row) => column * ys.length + row;
  const placed = (door) => ({ ...door, column: xs.indexOf(door.step.x), row: ys.indexOf(door.step.y) });
  const ends = new Map(goals.map(placed).map((door) => [cell(door.column, door.row), door]));
  const [queue, done] = [new Queue(), new Set()];
  const guess = (point) =>
    goals.reduce((least, { step, cost }) => Math.min(least, HASTE * distance(point, step) + cost), Infinity);
  for (const { column, row, way, cost, at, step } of starts.map(placed)) {
    queue.add(cost + guess(step), { column, row, way, cost, point: step, before: { point: at } });
  }
  while (queue.size && done.size < MOST_STEPS && scene.budget.steps > 0) {
    const state = queue.take();
    if (state.rest) return corners([...trail(state.before), ...state.rest]);
    const key = cell(state.column, state.row) * 4 + state.way;
    if (done.has(key)) continue;
    done.add(key);
    scene.budget.steps--;
    const end = ends.get(cell(state.column, state.row));
    if (end && end.way !== state.way) {
      const cost = state.cost + end.cost + (end.way % 2 === state.way % 2 ? 0 : BEND);
      queue.add(cost, { rest: end.rest ?? [end.at], before: state });
    }
    for (const [way, { x, y }] of WAYS.entries()) {
      const [column, row] = [state.column + x, state.row + y];
      const point = { x: xs[column], y: ys[row] };
      if (point.x === undefined || point.y === undefined || way === (state.way + 2) % 4) continue;
      if (done.has(cell(column, row) * 4 + way) || !isFree(state.point, point)) continue;
      const length = distance(state.point, point) + scene.toll(between(state.point, point));
      const cost = state.cost + length + (way === state.way ? 0 : BEND);
      queue.add(cost + guess(point), { column, row, way, cost, point, before: state });
    }
  }
  return null;
}

function trail(last) {
  const points = [];
  for (let state = last; state; state = state.before) points.push(state.point);
  return points.reverse();
}

// A binary heap: the cheapest is taken first.
class Queue {
  #heap = [];

  get size() {
    return this.#heap.length;
  }

  add(cost, item) {
    const heap = this.#heap;
    let place = heap.length;
    for (; place && heap[(place - 1) >> 1].cost > cost; place = (place - 1) >> 1) heap[place] = heap[(place - 1) >> 1];
    heap[place] = { cost, item };
  }

  take() {
    const heap = this.#heap;
    const [first, last] = [heap[0], heap.pop()];
    let place = 0;
    for (let child = 1; child < heap.length; place = child, child = 2 * child + 1) {
      if (heap[child + 1]?.cost < heap[child].cost) child++;
      if (heap[child].cost >= last.cost) break;
      heap[place] = heap[child];
    }
    if (heap.length) heap[place] = last;
    return first.item;
  }
}
