// A scope is the path of a list of nodes: ["nodes"], [..., "steps"] or [..., "branches", i, "steps"].
// Everything here copes with data of any shape, since the user may be halfway through typing it.

import { isMap, member } from "../yaml/values.js";

export const TOP = ["nodes"];
export const TYPES = ["agent", "script", "gate", "interview", "parallel", "subworkflow", "wait"];
export const END = "end";
export const ABORT = "abort";
const ASK = "ask";
export const RESERVED = [END, ABORT, ASK];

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

// The scopes directly inside a node, each with the id of its `branch` if it is one.
export function scopesInside(doc, node) {
  const branches = itemsAt(doc, [...node.path, "branches"]);
  return [
    ...branches.map(({ path }) => ({ scope: [...path, "steps"], branch: doc.textAt([...path, "id"]) })),
    ...(member(node.data, "steps") ? [{ scope: [...node.path, "steps"] }] : []),
  ];
}

export function allScopes(doc, scope = TOP) {
  const inner = nodesIn(doc, scope).flatMap((node) => scopesInside(doc, node));
  return [scope, ...inner.flatMap((found) => allScopes(doc, found.scope))];
}

// The scopes that a path lies in, innermost first.
export function scopesAround(path) {
  const scopes = [TOP];
  for (let at = 2; path[0] === "nodes"; at++) {
    if (path[at] === "branches") at += 2;
    if (path[at] !== "steps") break;
    scopes.unshift(path.slice(0, ++at));
  }
  return scopes;
}

// Where a scope's `start` is written. The steps of a `for_each` have none: they begin with the first.
export function startPath(scope) {
  return scope.length === 1 || scope.at(-3) === "branches" ? [...scope.slice(0, -1), "start"] : null;
}

export function startOf(doc, scope) {
  return (startPath(scope) && doc.textAt(startPath(scope))) || (nodesIn(doc, scope)[0]?.id ?? null);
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
  if (type === "gate") listed("option", "options", "id");
  else {
    listed("route", "routes", "when");
    add("next", ["next"], "", doc.textAt([...path, "next"]) || (itemsAt(doc, [...path, "routes"]).length ? "" : END));
    unlessAsk("on_fail");
  }
  add("on_timeout", ["on_timeout"]);
  unlessAsk("on_exhausted");
  return edges;
}
