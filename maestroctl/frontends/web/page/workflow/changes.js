// Many changes as one edit that keeps a file's aliases. Each is `{path, value}`, or `{path, key}` for another key.

import { entryOf, nodeAt } from "../yaml/tree.js";
import { pairsOf } from "../yaml/values.js";

// Keys change last, and from the inside out, since the paths go by the old ones.
export function changed(doc, changes) {
  const all = [...changes, ...atHomeOfAnchors(doc, changes)];
  const keys = all.filter(({ key }) => key).sort((one, other) => other.path.length - one.path.length);
  return doc.edit((edit) => {
    for (const { path, key, value } of all) if (!key) edit.set(path, value);
    for (const { path, key } of keys) edit.rekey(path, key);
  });
}

// What lies under an `x-` key changes if all the places that use it change alike.
function atHomeOfAnchors(doc, changes) {
  const isHome = ([key]) => String(key).startsWith("x-");
  if (changes.length === 0 || !pairsOf(doc.data).some(isHome)) return [];
  const places = placesOf(doc);
  const spelled = ({ path, key, value }) => JSON.stringify([path, key, value]);
  const made = new Set(changes.map(spelled));
  const [found, tried] = [new Map(), new Set()];
  for (const change of changes) {
    change.path.forEach((_, depth) => {
      const [above, rest] = [change.path.slice(0, depth + 1), change.path.slice(depth + 1)];
      const at = (path) => ({ ...change, path: [...path, ...rest] });
      const [entry, value] = writtenAt(doc, above);
      for (const paths of (change.key && !rest.length ? [entry] : [entry, value]).map((one) => places.get(one))) {
        const question = paths && `${paths.length} ${spelled(at(paths[0]))}`;
        if (!paths || tried.has(question) || !tried.add(question)) continue;
        if (!paths.every((path) => isHome(path) || made.has(spelled(at(path))))) continue;
        for (const own of paths.filter(isHome).map(at)) found.set(spelled(own), own);
      }
    });
  }
  return [...found.values()];
}

// The entry of a path in the tree, which a merge may share, and its value, which an alias may.
function writtenAt(doc, path) {
  return [entryOf(nodeAt(doc.tree, path.slice(0, -1)), path.at(-1)), nodeAt(doc.tree, path)];
}

// For each of those, all the paths that lead to it.
function placesOf(doc) {
  const places = new Map();
  const visit = (above, value) => {
    for (const [key, inner] of pairsOf(value)) {
      const path = [...above, key];
      for (const one of writtenAt(doc, path)) (places.get(one) ?? places.set(one, []).get(one)).push(path);
      visit(path, inner);
    }
  };
  visit([], doc.data);
  return places;
}
