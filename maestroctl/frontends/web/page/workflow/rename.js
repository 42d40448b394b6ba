// Everything in a file that names a node.

import { nodeAt } from "../yaml/tree.js";
import { pairsOf, same } from "../yaml/values.js";
import { phrasesOfNode, phrasesOfTop, textsIn, withStepRenamed } from "./phrases.js";
import { TOP, edgesOf, itemsAt, nodesIn, scopesInside, startPath } from "./scopes.js";

// [path, text] for each text that changes when `node` of `scope` is called `newId`.
export function renamings(doc, scope, node, newId) {
  const { id } = node;
  const targets = nodesIn(doc, scope).flatMap((other) => edgesOf(doc, other).map((edge) => edge.path));
  const names = [[...node.path, "id"], startPath(scope), ...targets].filter((path) => path && doc.textAt(path) === id);
  const changes = [
    ...names.map((path) => [path, newId]),
    ...phrasesSeeing(doc, scope, id).map(([path, text]) => [path, withStepRenamed(text, id, newId)]),
    ...policyNames(doc).map(([path, text]) => [path, renamedPath(doc, text, node, newId)]),
  ].filter(([path, text]) => text !== doc.textAt(path));
  return [...changes, ...atHomeOfAnchors(doc, changes)];
}

// The templates and conditions in which `${steps.ID}` is looked up in `scope`.
export function phrasesSeeing(doc, scope, id) {
  const hides = (inner) => nodesIn(doc, inner).some((node) => node.id === id);
  const within = (own) =>
    nodesIn(doc, own).flatMap((node) => [
      ...phrasesOfNode(node),
      ...scopesInside(doc, node).flatMap((inner) => (hides(inner.scope) ? [] : within(inner.scope))),
    ]);
  return [...(same(scope, TOP) ? phrasesOfTop(doc) : []), ...within(scope)];
}

function policyNames(doc) {
  return itemsAt(doc, ["policies"]).flatMap(({ item, path }) => {
    const requires = Array.isArray(item.requires) ? item.requires.map((_, i) => ["requires", i]) : [["requires"]];
    const paths = [["step"], ...requires].map((keys) => [...path, ...keys]);
    return paths.map((own) => [own, doc.textAt(own)]).filter(([, text]) => text);
  });
}

// A policy's `a`, `gate.option`, `sub/a`, `par[branch]/a` or `each/a`.
function renamedPath(doc, text, renamed, newId) {
  let scope = TOP;
  const parts = text.split("/").map((part) => {
    const [, id, branch] = part.match(/^([^.[]*)(?:\[(.*)\])?/);
    const node = scope && nodesIn(doc, scope).find((found) => found.id === id);
    scope = node && scopesInside(doc, node).find((inner) => [branch, undefined].includes(inner.branch))?.scope;
    return node && same(node.path, renamed.path) ? newId + part.slice(id.length) : part;
  });
  return parts.join("/");
}

// Text under an `x-` key changes along with the places that use it, so that their aliases can stay.
function atHomeOfAnchors(doc, changes) {
  const changed = new Map(changes.map(([path, text]) => [nodeAt(doc.tree, path), text]));
  const homes = pairsOf(doc.data).filter(([key]) => String(key).startsWith("x-"));
  const paths = homes.flatMap(([key, value]) => textsIn(value, [key])).map(([path]) => path);
  return paths.map((path) => [path, changed.get(nodeAt(doc.tree, path))]).filter(([, text]) => text !== undefined);
}
