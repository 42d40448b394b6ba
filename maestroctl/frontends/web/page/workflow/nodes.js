// A list of nodes seen as a graph, and the edits of its nodes.

import { nodeAt, sourcesOf } from "../yaml/tree.js";
import { isMap, member, same } from "../yaml/values.js";
import { fork } from "./arrows.js";
import { EditError } from "./edit.js";
import {
  ABORT,
  END,
  TYPES,
  allScopes,
  edgesOf,
  findNode,
  isFinally,
  nodesIn,
  startOf,
  startPath,
  unwritten,
} from "./scopes.js";
import { freeName, keysOf, starterOf } from "./starters.js";
import { Ways, isOrdinary } from "./ways.js";

export const BUILT_IN_CAP = 10;

// Of several nodes with one id, only the first is drawn.
export function graphOf(doc, scope) {
  const ids = new Set();
  const nodes = nodesIn(doc, scope).filter(({ id }) => !ids.has(id) && ids.add(id));
  const capOf = ({ data }) =>
    [data.max_visits, doc.get(["defaults", "max_visits"]), BUILT_IN_CAP].find(Number.isInteger);
  return {
    start: startOf(doc, scope),
    nodes: nodes.map((node) => ({ ...node, cap: capOf(node), at: placeOf(node) })),
    edges: nodes.flatMap((node) => edgesOf(doc, node)),
  };
}

function placeOf({ data }) {
  const [x, y] = [member(data.ui, "x"), member(data.ui, "y")];
  return Number.isFinite(x) && Number.isFinite(y) ? { x, y } : null;
}

function rounded({ x, y }) {
  return { x: Math.round(x), y: Math.round(y) };
}

function checkType(type) {
  if (!TYPES.includes(type)) throw new EditError(`\`${type}\` is not a type of node.`);
}

// It goes into the arrow `on`, or the way forward from the node `after`. With neither it goes to the end of the main
// line, unless it has a place `at`: then it is not joined.
export function addNode(doc, scope, type, { on, after, at } = {}) {
  checkType(type);
  // An id that is new to the whole file hides no step from any reference.
  const taken = allScopes(doc).flatMap((own) => nodesIn(doc, own).map((node) => node.id));
  const id = freeName(type, taken);
  const ways = new Ways(doc, scope);
  const from = on?.from ?? after ?? (at ? null : ways.line().findLast((one) => ways.from(one).length > 0));
  const before = from && findNode(doc, scope, from);
  const way = on ?? ways.forward(from);
  const to = way?.to ?? END;
  const index = before ? before.path.at(-1) + 1 : (doc.get(scope)?.length ?? 0);
  const node = {
    id,
    type: type === "agent" ? undefined : type,
    ...starterOf(type, to, isFinally(scope) ? END : ABORT),
    next: type === "gate" || to === unwritten(doc, scope, index) ? undefined : to,
    ui: at ? rounded(at) : undefined,
  };
  const joined = before && !way ? fork(doc, before, id).doc : doc;
  const edited = joined.edit((edit) => {
    if (way) edit.set(way.path, way.kind === "next" && isFinally(scope) ? undefined : id);
    edit.insert(scope, index, node);
  });
  return { doc: edited, id };
}

// Ways into the node go on to where it led forward. What only its other ways reached is forked from the node before it.
export function removeNode(doc, scope, id) {
  const node = findNode(doc, scope, id);
  const others = nodesIn(doc, scope).filter((other) => !same(other.path, node.path));
  if (others.some((other) => other.id === id)) return doc.remove(node.path);
  if (isFinally(scope) && doc.get(scope).length === 1) return doc.remove(scope);
  const ways = new Ways(doc, scope);
  const onward = [ways.forward(id), ...ways.from(id)].flatMap((way) => (way && way.to !== id ? [way.to] : []));
  const bridge = onward[0] ?? END;
  const named = (to) => others.find((other) => other.id === to);
  const heir = ways.start === id && (onward.map(named).find(Boolean) ?? others[0]);
  let edited = doc.edit((edit) => {
    for (const edge of ways.into(id)) {
      // A failure must never come to lead where success does: without its handler, it asks.
      if (!isOrdinary(edge)) edit.remove(edge.path);
      else if (edge.kind !== "next") edit.set(edge.path, bridge);
      else {
        const following = edge.path.at(-2) + 1;
        const place = following === node.path.at(-1) ? following + 1 : following;
        edit.set(edge.path, bridge === unwritten(doc, scope, place) ? undefined : bridge);
      }
    }
    edit.remove(node.path);
    if (heir) begin(edit, scope, heir);
    else if (ways.start === id && startPath(scope)) edit.remove(startPath(scope));
  });
  const reached = ways.reachable();
  const holder = heir ? heir.id : ways.into(id).find((way) => isOrdinary(way) && way.from === reached.get(id))?.from;
  for (const to of holder ? onward.filter((one) => one === END || named(one)) : []) {
    if (!new Ways(edited, scope).reachable().has(to)) edited = fork(edited, findNode(edited, scope, holder), to).doc;
  }
  return edited;
}

// Keeps the keys that the new type has too, and the way on. An instruction and a prompt become each other.
export function changeType(doc, scope, id, type) {
  checkType(type);
  const node = findNode(doc, scope, id);
  const { data, path } = node;
  if (type === node.type && (data.type ?? "agent") === type) return doc;
  const to = new Ways(doc, scope).forward(id)?.to ?? END;
  const timesOut = (kind) => kind === "gate" || kind === "wait"; // elsewhere, `timeout` limits one attempt
  const fits = (key) =>
    key !== "auto" &&
    !(key === "timeout" && timesOut(type) !== timesOut(node.type)) &&
    !(key === "artifact" && type === "interview" && typeof data[key] === "object");
  return doc.edit((edit) => {
    for (const key of Object.keys(data)) if (!keysOf(type).includes(key) || !fits(key)) edit.remove([...path, key]);
    edit.set([...path, "type"], type === "agent" ? undefined : type);
    const filled = type === "parallel" && data.steps;
    for (const [key, value] of Object.entries(filled ? {} : starterOf(type, to, isFinally(scope) ? END : ABORT))) {
      const prose = key === "instruction" || key === "prompt" ? (data.instruction ?? data.prompt) : undefined;
      edit.set([...path, key], data[key] ?? prose ?? value);
    }
    if (node.type === "gate" && to !== END) edit.set([...path, "next"], to);
  });
}

// Of a node whose type has changed, the keys whose values were the author's and are gone.
export function lostKeys(old, now) {
  const kept = [...Object.values(now), ...Object.values(starterOf(old.type ?? "agent", now.next ?? END) ?? {})];
  const isGone = (key) => !Object.hasOwn(now, key) && !kept.some((value) => same(value, old[key]));
  return Object.keys(old).filter((key) => key !== "type" && key !== "next" && isGone(key));
}

export function setStart(doc, scope, id) {
  const node = findNode(doc, scope, id);
  return doc.edit((edit) => begin(edit, scope, node));
}

function begin(edit, scope, node) {
  const [path, index] = [startPath(scope), edit.get(scope).findIndex((item) => same(item?.id, node.data.id))];
  if (!path) edit.move(scope, index, 0);
  else if (index || edit.get(path) !== undefined) edit.set(path, node.id);
}

// A mere place never costs an alias or a merge: a node that is shared moves everywhere, and its heirs get an empty `ui`.
export function place(doc, scope, id, at) {
  const { path, data } = findNode(doc, scope, id);
  const ui = { ...(isMap(data.ui) ? data.ui : {}), ...rounded(at) };
  const node = nodeAt(doc.tree, path);
  const all = node.anchor ? allScopes(doc).flatMap((own) => nodesIn(doc, own)) : [];
  return doc.edit((edit) => {
    for (const own of [path, ...doc.sharedWith(path)]) edit.set([...own, "ui"], ui);
    for (const heir of all.filter((other) => sourcesOf(nodeAt(doc.tree, other.path)).includes(node))) {
      edit.set([...heir.path, "ui"], heir.data.ui ?? null);
    }
  });
}

export function unplace(doc, scope) {
  return doc.edit((edit) => {
    for (const path of nodesIn(doc, scope).flatMap((node) =>
      node.data.ui === undefined ? [] : [node.path, ...doc.sharedWith(node.path)],
    )) {
      edit.remove([...path, "ui", "x"]).remove([...path, "ui", "y"]);
      if (same(edit.get([...path, "ui"]) ?? {}, {})) edit.remove([...path, "ui"]);
    }
  });
}
