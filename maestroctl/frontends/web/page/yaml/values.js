// Plain values. They are never changed, so that a new one can share most of an old one.

export function isMap(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isCollection(value) {
  return typeof value === "object" && value !== null;
}

// Only a value's own keys count, so `constructor` and `length` are keys like any other.
export function member(value, key) {
  if (Array.isArray(value)) return Number.isInteger(key) ? value[key] : undefined;
  return isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function valueAt(value, path) {
  return path.reduce(member, value);
}

// [key, value] for a mapping, [position, value] for a list, and none for anything else.
export function pairsOf(value) {
  if (Array.isArray(value)) return [...value.entries()];
  return isMap(value) ? Object.entries(value) : [];
}

// The order of keys does not count.
export function same(a, b) {
  if (a === b || Object.is(a, b)) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}
