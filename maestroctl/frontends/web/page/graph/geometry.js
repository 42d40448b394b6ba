// A rectangle is {x, y, w, h} from its top left corner, and a point is {x, y}.

const CELL = 128;

export function centre({ x, y, w, h }) {
  return { x: x + w / 2, y: y + h / 2 };
}

export function around({ x, y }, { w, h }) {
  return { x: x - w / 2, y: y - h / 2, w, h };
}

export function grown({ x, y, w, h }, by) {
  return { x: x - by, y: y - by, w: w + 2 * by, h: h + 2 * by };
}

export function between(a, b) {
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), w: Math.abs(a.x - b.x), h: Math.abs(a.y - b.y) };
}

export function overlap(a, b) {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

export function distance(a, b) {
  return Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

export function most(items, measure, floor = 0) {
  return items.reduce((best, item) => Math.max(best, measure(item)), floor);
}

// The first of the items that cost least.
export function cheapest(items, cost) {
  return items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);
}

export function hull(rects) {
  if (!rects.length) return { x: 0, y: 0, w: 0, h: 0 };
  const far = (measure) => most(rects, measure, -Infinity);
  return between(
    { x: -far((rect) => -rect.x), y: -far((rect) => -rect.y) },
    { x: far((rect) => rect.x + (rect.w ?? 0)), y: far((rect) => rect.y + (rect.h ?? 0)) },
  );
}

export function segments(points) {
  return points.slice(1).map((point, place) => between(points[place], point));
}

// The same line of right angles, with only its ends and its corners.
export function corners(points) {
  const kept = [];
  for (const point of points) {
    const [a, b] = [kept.at(-2), kept.at(-1)];
    if (a && ((a.x === b.x && b.x === point.x) || (a.y === b.y && b.y === point.y))) kept.pop();
    if (!kept.length || distance(kept.at(-1), point) > 0) kept.push(point);
  }
  return kept;
}

// Rectangles, found by where they are.
export class Space {
  #cells = new Map();

  constructor(rects = []) {
    for (const rect of rects) this.add(rect);
  }

  add(rect) {
    someCell(rect, (key) => void (this.#cells.get(key)?.push(rect) ?? this.#cells.set(key, [rect])));
  }

  // Whether something that passes the test overlaps this rectangle.
  has(rect, test = () => true) {
    return someCell(rect, (key) => this.#cells.get(key)?.some((other) => overlap(rect, other) && test(other)));
  }

  within(rect) {
    const found = new Set();
    this.has(rect, (other) => void found.add(other));
    return [...found];
  }
}

function someCell({ x, y, w, h }, test) {
  for (let column = Math.floor(x / CELL); column * CELL <= x + w; column++) {
    for (let row = Math.floor(y / CELL); row * CELL <= y + h; row++) if (test(column * 65536 + row)) return true;
  }
  return false;
}
