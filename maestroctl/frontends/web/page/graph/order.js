// The order of the columns from left to right, as their `key`. Each in turn moves to where it crosses least.

const ROUNDS = 8;
const WORK_PER_COLUMN = 4000; // pairs of links; it bounds the time on a dense graph
const PASSING_A_BOX = 0.12; // of a crossing, so that wires stay short
const PASSING_A_LANE = 0.01;

export function order(columns, links) {
  const channels = channelsOf(columns, links);
  const own = new Map(columns.map((column) => [column, []]));
  for (const link of [...channels.values()].flat().filter((one) => !one.isFoot)) {
    for (const column of new Set([link.upper, link.lower])) own.get(column).push(link);
  }
  for (const column of columns) column.key = firstGuess(column, columns.length);
  let work = WORK_PER_COLUMN * (columns.length + 100);
  for (let round = 0, moved = true; moved && round < ROUNDS; round++) {
    renumber(columns);
    moved = false;
    for (const column of columns) {
      if (work < 0) break;
      const steps = new Map();
      for (const link of own.get(column)) work -= weigh(column, link, channels.get(link.channel), steps);
      moved = settle(column, steps) || moved;
    }
  }
  return renumber(columns);
}

// Loops and bypasses on the left, and branches on the right, the short ones nearest. Clean-ups are beyond them all.
function firstGuess(column, count) {
  if (column.isApart) return Infinity;
  const far = column.bottom - column.top + 1 + column.index / count;
  return column.index === 0 ? 0 : column.hasBox ? far : -far;
}

function renumber(columns) {
  const sorted = columns.toSorted((a, b) => a.key - b.key);
  for (const [key, column] of sorted.entries()) column.key = key;
  return sorted;
}

// The links of each channel that has any, each once, and a straight one for each column that runs through it.
// The foot of a column crosses nothing, but a wire that passes it is longer.
function channelsOf(columns, links) {
  const distinct = new Map(links.map((link) => [`${link.channel} ${link.upper.index} ${link.lower.index}`, link]));
  const channels = new Map();
  for (const link of distinct.values()) channels.get(link.channel)?.push(link) ?? channels.set(link.channel, [link]);
  for (const column of columns) {
    if (column.hasBox) channels.get(column.bottom)?.push({ upper: column, lower: column, isFoot: true });
    const inset = column.isTrunk ? 1 : 0;
    for (let channel = column.top + inset; channel < column.bottom - inset; channel++) {
      channels.get(channel)?.push({ channel, upper: column, lower: column });
    }
  }
  return channels;
}

// Adds to `steps` how the cost of one link changes as its column passes each other one, going right.
function weigh(column, link, others, steps) {
  const step = (passed, change) => steps.set(passed, (steps.get(passed) ?? 0) + change);
  const [near, far] = link.upper === column ? ["upper", "lower"] : ["lower", "upper"];
  const anchor = link[far];
  for (const other of others) {
    if (other.upper === column || other.lower === column) continue;
    if (anchor === column) {
      const slant = Math.sign(other.lower.key - other.upper.key);
      if (slant) step(other.upper, slant);
      if (slant) step(other.lower, -slant);
    } else {
      const passed = other[near];
      const length = Math.sign(passed.key - anchor.key) * (passed.hasBox ? PASSING_A_BOX : PASSING_A_LANE);
      step(passed, length + (other.isFoot ? 0 : Math.sign(other[far].key - anchor.key)));
    }
  }
  return others.length;
}

function settle(column, steps) {
  const passed = [...steps.keys()].sort((a, b) => a.key - b.key);
  let [cost, now, least, best] = [0, 0, 0, -1];
  for (const [place, other] of passed.entries()) {
    cost += steps.get(other);
    if (other.key < column.key) now = cost;
    if (cost < least - 1e-6) [least, best] = [cost, place];
  }
  if (least > now - 1e-6) return false;
  const [left, right] = [passed[best]?.key, passed[best + 1]?.key];
  column.key = ((left ?? right - 1) + (right ?? left + 1)) / 2;
  return true;
}
