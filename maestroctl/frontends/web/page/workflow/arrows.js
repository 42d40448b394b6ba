// The edits that draw, turn and remove arrows.

import { member, same } from "../yaml/values.js";
import { EditError } from "./edit.js";
import { ABORT, END, edgesOf, findNode, isFinally, itemsAt, nodesIn, scopesAround } from "./scopes.js";
import { freeName } from "./starters.js";
import { Ways } from "./ways.js";

// `path` is the key that holds the new target. A new route's condition is empty, for the user to fill in.
export function connect(doc, scope, from, to) {
  const node = findNode(doc, scope, from);
  checkTarget(doc, scope, from, to);
  const ways = new Ways(doc, scope);
  const next = ways.from(from).find(({ kind }) => kind === "next");
  if (!next || (next.to !== to && !(next.to === END && mayReplaceEnd(ways, from, to)))) return fork(doc, node, to);
  return { doc: doc.set(next.path, to), path: next.path };
}

// An arrow that comes round again cannot be a node's only way, and nor can the main line lose its way to `end`.
function mayReplaceEnd(ways, from, to) {
  const line = ways.line(to);
  return !line.includes(from) && (line.at(-1) === END || !ways.line().includes(from));
}

// One more way, beside those that the node has.
export function fork(doc, node, to) {
  const add = (key, index, item, first = (edit) => edit) => ({
    doc: doc.edit((edit) => first(edit).insert([...node.path, key], index, item)),
    path: [...node.path, key, index, "to"],
  });
  if (node.type === "gate") {
    const taken = itemsAt(doc, [...node.path, "options"]).map(({ path }) => doc.textAt([...path, "id"]));
    const loops = new Ways(doc, node.path.slice(0, -1)).line(to).includes(node.id);
    return add("options", taken.length, { id: freeName(loops ? "revise" : to, taken), to });
  }
  const last = itemsAt(doc, [...node.path, "routes"]).at(-1);
  if (last?.item.when !== undefined) return add("routes", last.path.at(-1) + 1, { to });
  if (last) return add("routes", last.path.at(-1), { when: "", to });
  const next = edgesOf(doc, node).find(({ kind }) => kind === "next");
  const asRoute = (edit) => edit.remove(next.path).set([...node.path, "routes"], [{ to: next.to }]);
  return add("routes", 0, { when: "", to }, asRoute);
}

// Gives `{doc, path}`. To lead a node's only way from `end` to a step is the same as to draw that arrow.
export function retarget(doc, edge, to) {
  const scope = scopeOf(doc, edge);
  if (edge.kind === "next" && edge.to === END && to !== ABORT) return connect(doc, scope, edge.from, to);
  checkTarget(doc, scope, edge.from, to);
  return { doc: doc.set(edge.path, to), path: edge.path };
}

// An option or a route goes with its edge. A node's last way on cannot go, and leads to `end`.
export function disconnect(doc, edge) {
  scopeOf(doc, edge);
  const { kind, path } = edge;
  const toEnd = () => {
    if (edge.to !== END) return doc.set(path, END);
    throw new EditError("A step needs a way on. Lead this arrow elsewhere, or delete one of the others.");
  };
  if (kind === "next" && doc.get(path) === undefined) return toEnd();
  if (kind !== "option" && kind !== "route") return doc.remove(path);
  const [item, list, node] = [-1, -2, -3].map((end) => path.slice(0, end));
  const { length } = doc.get(list);
  if (kind === "option") return length > 1 ? doc.remove(item) : toEnd();
  const isDefault = length > 1 && item.at(-1) === length - 1 && doc.get([...item, "when"]) === undefined;
  const before = [...list, length - 2, "when"];
  if (isDefault && doc.get(before) !== "") return toEnd();
  return doc.edit((edit) => {
    if (isDefault) edit.remove(before); // the route that has no condition yet now needs none
    const [only, ...others] = edit.remove(item).get(list);
    if (others.length || member(only, "when") !== undefined) return;
    edit.remove(list);
    if (member(only, "to") && (only.to !== END || isFinally(node.slice(0, -1)))) edit.set([...node, "next"], only.to);
  });
}

function scopeOf(doc, edge) {
  const scope = scopesAround(edge.path)[0];
  if (edgesOf(doc, findNode(doc, scope, edge.from)).some(({ path, to }) => same(path, edge.path) && to === edge.to)) {
    return scope;
  }
  throw new EditError("That arrow is no longer there.");
}

function checkTarget(doc, scope, from, to) {
  const ids = nodesIn(doc, scope).map(({ id }) => id);
  if (isFinally(scope) && to !== END && ids.indexOf(to) <= ids.indexOf(from)) {
    throw new EditError("A clean-up can lead only to a later one, or to `end`.");
  }
  if (![...ids, END, ABORT].includes(to)) {
    throw new EditError("Clean-ups run by themselves when the work ends, so no arrow leads to one.");
  }
}
