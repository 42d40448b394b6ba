// A scope is the path of a list of nodes: ["nodes"], ["finally"], [..., "steps"] or [..., "branches", i, "steps"].
// Everything here copes with data of any shape, since the user may be halfway through typing it.

import { isMap, member } from "../yaml/values.js";
import { EditError } from "./edit.js";

export const TOP = ["nodes"];
export const FINALLY = ["finally"];
export const TYPES = ["agent", "script", "gate", "interview", "parallel", "subworkflow", "wait"];
export const END = "end";
export const ABORT = "abort";
const ASK = "ask";
const SKIP = "skip";
export const RESERVED = [END, ABORT, ASK, SKIP];

// [{item, path}] for the mappings in the list at a path.
export function itemsAt(doc, path) {
  const list = doc.get(path);
  return Array.isArray(list) ? list.flatMap((item, i) => (isMap(item) ? [{ item, path: [...path, i] }] : [])) : [];
}

// [{id, type, path, data}], for those that have an id.
export function nodesIn(doc, scope) {
  return itemsAt(doc, scope).flatMap(({ item, path }) => {
    const id = doc.textAt([...path, "id"]);
    return id ? [{ id, type: TYPES.includes(item.type) ? item.type : "agent", path, data: item }] : [];
  });
}

export function findNode(doc, scope, id) {
  const node = nodesIn(doc, scope).find((found) => found.id === id);
  if (!node) throw new EditError(`There is no node \`${id}\` here.`);
  return node;
}

// The scopes directly inside a node, each with the id of its `branch` if it is one.
export function scopesInside(doc, node) {
  const branches = itemsAt(doc, [...node.path, "branches"]);
  return [
    ...branches.map(({ path }) => ({ scope: [...path, "steps"], branch: doc.textAt([...path, "id"]) })),
    ...(member(node.data, "steps") ? [{ scope: [...node.path, "steps"] }] : []),
  ];
}

export function isFinally(scope) {
  return scope.length === 1 && scope[0] === FINALLY[0];
}

export function allScopes(doc) {
  const from = (scope) => {
    const inner = nodesIn(doc, scope).flatMap((node) => scopesInside(doc, node));
    return [scope, ...inner.flatMap((found) => from(found.scope))];
  };
  return [TOP, ...(Array.isArray(doc.get(FINALLY)) ? [FINALLY] : [])].flatMap(from);
}

// The scopes that a path lies in, innermost first. A clean-up can read the top level, as a branch can.
export function scopesAround(path) {
  const scopes = path[0] === FINALLY[0] ? [FINALLY, TOP] : [TOP];
  for (let at = 2; [...TOP, ...FINALLY].includes(path[0]); at++) {
    if (path[at] === "branches") at += 2;
    if (path[at] !== "steps") break;
    scopes.unshift(path.slice(0, ++at));
  }
  return scopes;
}

// The parts of a node's path as the engine spells it: ["a"], ["each", "a"] or ["par[branch]", "a"].
export function stepPath(doc, path) {
  const id = (own) => doc.textAt([...own, "id"]);
  const outer = scopesAround(path).filter((scope) => scope.length > 1 && scope.length < path.length);
  const part = (scope) =>
    scope.at(-3) === "branches" ? `${id(scope.slice(0, -3))}[${id(scope.slice(0, -1))}]` : id(scope.slice(0, -1));
  return [...outer.reverse().map(part), id(path)];
}

// Where a scope's `start` is written. Clean-ups and the steps of a `for_each` have none: they begin with the first.
export function startPath(scope) {
  if (isFinally(scope)) return null;
  return scope.length === 1 || scope.at(-3) === "branches" ? [...scope.slice(0, -1), "start"] : null;
}

export function startOf(doc, scope) {
  return (startPath(scope) && doc.textAt(startPath(scope))) || (nodesIn(doc, scope)[0]?.id ?? null);
}

// Where the node before this position leads if it has no `next`.
export function unwritten(doc, scope, position) {
  return (isFinally(scope) && doc.textAt([...scope, position, "id"])) || END;
}

// A node's ways out. `path` is the key that holds, or would hold, the target.
export function edgesOf(doc, { id, type, path }) {
  const edges = [];
  const add = (kind, keys, label = "", to = doc.textAt([...path, ...keys])) => {
    if (to)
      edges.push({ id: [id, ...keys.slice(0, 2)].join(":"), from: id, to, kind, label, path: [...path, ...keys] });
  };
  const listed = (kind, key, labelKey) => {
    for (const item of itemsAt(doc, [...path, key])) {
      add(kind, [key, item.path.at(-1), "to"], doc.textAt([...item.path, labelKey]));
    }
  };
  const unlessAsk = (key) => doc.textAt([...path, key]) === ASK || add(key, [key]);
  const scope = path.slice(0, -1);
  const skips = doc.textAt([...path, "on_fail"]) === SKIP && !doc.get(scope).some((node) => node?.id === SKIP);
  const following = unwritten(doc, scope, path.at(-1) + 1);
  if (type === "gate") listed("option", "options", "id");
  else {
    listed("route", "routes", "when");
    const hasRoutes = itemsAt(doc, [...path, "routes"]).length > 0;
    add("next", ["next"], "", doc.textAt([...path, "next"]) || (hasRoutes ? "" : following));
    if (!skips) unlessAsk("on_fail");
  }
  add("on_timeout", ["on_timeout"]);
  unlessAsk("on_exhausted");
  return edges;
}
