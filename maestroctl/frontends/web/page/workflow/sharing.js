// An edit changes only the place that it names, also where an alias or a merge shared that value with others.
import { isCollection, same } from "../yaml/values.js";

// `{path, others, joined}` if the edit has parted a shared value. `joined()` is the edit, made in all those places.
export function parting(before, after) {
  const path = narrowest(before.data, after.data);
  const others = before.sharedWith(path);
  const value = after.get(path);
  if (others.every((other) => same(after.get(other), value))) return null;
  const joined = () => before.edit((edit) => [path, ...others].forEach((each) => edit.set(each, value)));
  return { path, others, joined };
}

// The longest path that holds all that differs.
function narrowest(old, now) {
  if (!isCollection(old) || !isCollection(now) || !same(Object.keys(old), Object.keys(now))) return [];
  const [key, ...more] = Object.keys(old).filter((name) => !same(old[name], now[name]));
  if (key === undefined || more.length > 0) return [];
  return [Array.isArray(old) ? Number(key) : key, ...narrowest(old[key], now[key])];
}
