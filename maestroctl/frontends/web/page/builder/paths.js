// Paths into a document, and the steps that they lead to.
import { TOP, allScopes, nodesIn, scopesAround, scopesInside } from "../workflow/scopes.js";

export function startsWith(path, head) {
  return head.every((part, place) => path[place] === part);
}

// The scopes just inside a node that can be shown.
export function scopesIn(doc, node) {
  return scopesInside(doc, node).filter(({ scope }) => Array.isArray(doc.get(scope)));
}

// The path of the node that holds a scope, or null for the top one.
export function ownerOf(scope) {
  return scope.length === TOP.length ? null : scope.slice(0, scope.at(-3) === "branches" ? -3 : -1);
}

// The paths of the nodes that a path lies in, from the outermost.
export function nodesOn(path) {
  const holds = (scope) => startsWith(path, scope) && Number.isInteger(path[scope.length]);
  return scopesAround(path)
    .filter(holds)
    .map((scope) => path.slice(0, scope.length + 1))
    .reverse();
}

// What the engine puts before the id of a step in this scope: "", "each/" or "par[branch]/".
export function prefixOf(doc, scope) {
  const owner = ownerOf(scope);
  if (!owner) return "";
  const branch = scope.at(-3) === "branches" ? `[${doc.textAt([...scope.slice(0, -1), "id"])}]` : "";
  return `${prefixOf(doc, owner.slice(0, -1))}${doc.textAt([...owner, "id"])}${branch}/`;
}

// The nodes of all scopes, each with its `scope` and that scope's `prefix`.
export function allSteps(doc) {
  return allScopes(doc).flatMap((scope) => {
    const prefix = prefixOf(doc, scope);
    return nodesIn(doc, scope).map((node) => ({ ...node, scope, prefix }));
  });
}
