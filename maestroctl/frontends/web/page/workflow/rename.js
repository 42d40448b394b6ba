// Everything in a file that names a node.

import { nodeAt } from "../yaml/tree.js";
import { pairsOf, same } from "../yaml/values.js";
import { phrasesOfNode, phrasesOfTop, textsIn, withStepRenamed } from "./phrases.js";
import { FINALLY, TOP, edgesOf, itemsAt, nodesIn, scopesInside, startPath } from "./scopes.js";

// [path, text] for each text that changes when `node` of `scope` is called `newId`.
export function renamings(doc, scope, node, newId) {
  const { id } = node;
  const targets = nodesIn(doc, scope).flatMap((other) => edgesOf(doc, other).map((edge) => edge.path));
  const baselines = nodesSeeing(doc, scope, id).flatMap((other) => baselinePaths(doc, other));
  const places = [[...node.path, "id"], startPath(scope), ...targets, ...baselines];
  const names = places.filter((path) => path && doc.textAt(path) === id);
  const changes = [
    ...names.map((path) => [path, newId]),
    ...phrasesSeeing(doc, scope, id).map(([path, text]) => [path, withStepRenamed(text, id, newId)]),
    ...policyNames(doc).map(([path, text]) => [path, renamedPath(doc, text, node, newId)]),
  ].filter(([path, text]) => text !== doc.textAt(path));
  return [...changes, ...atHomeOfAnchors(doc, changes)];
}

// The templates and conditions in which `${steps.ID}` is looked up in `scope`.
export function phrasesSeeing(doc, scope, id) {
  return [...(same(scope, TOP) ? phrasesOfTop(doc) : []), ...nodesSeeing(doc, scope, id).flatMap(phrasesOfNode)];
}

// The nodes of `scope`, and of each scope inside it that has no step `id` of its own.
function nodesSeeing(doc, scope, id) {
  const hides = (inner) => nodesIn(doc, inner).some((node) => node.id === id);
  const own = nodesIn(doc, scope).flatMap((node) => [
    node,
    ...scopesInside(doc, node).flatMap((inner) => (hides(inner.scope) ? [] : nodesSeeing(doc, inner.scope, id))),
  ]);
  return same(scope, TOP) ? [...own, ...nodesSeeing(doc, FINALLY, id)] : own;
}

// Where a node or one of its checks may name a baseline.
function baselinePaths(doc, { path }) {
  const checks = itemsAt(doc, [...path, "check"]).map((check) => check.path);
  return [path, [...path, "check"], ...checks].map((own) => [...own, "tests", "baseline"]);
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
    const nodes = scope === TOP ? [TOP, FINALLY].flatMap((own) => nodesIn(doc, own)) : scope && nodesIn(doc, scope);
    const node = nodes?.find((found) => found.id === id);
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
