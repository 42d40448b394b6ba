// A list of nodes seen as a graph, and the edits that are made on the graph.

import { nodeAt, sourcesOf } from "../yaml/tree.js";
import { isMap, member, same } from "../yaml/values.js";
import { EditError } from "./edit.js";
import { withStepRenamed } from "./phrases.js";
import { phrasesSeeing, renamings } from "./rename.js";
import {
  ABORT,
  END,
  RESERVED,
  TYPES,
  allScopes,
  edgesOf,
  itemsAt,
  nodesIn,
  scopesAround,
  startOf,
  startPath,
} from "./scopes.js";
import { freeName, keysOf, starterOf } from "./starters.js";

const ID = /^[a-z0-9][a-z0-9_-]{0,127}$/;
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

function find(doc, scope, id) {
  const node = nodesIn(doc, scope).find((found) => found.id === id);
  if (!node) throw new EditError(`There is no node \`${id}\` here.`);
  return node;
}

function checkType(type) {
  if (!TYPES.includes(type)) throw new EditError(`\`${type}\` is not a type of node.`);
}

// Where a node leads when nothing else applies: its `next`, its last route, or a gate's first option.
function wayOn(doc, node) {
  const edges = edgesOf(doc, node);
  return (
    edges.find(({ kind }) => kind === "next" || kind === "option") ?? edges.findLast(({ kind }) => kind === "route")
  );
}

export function addNode(doc, scope, type, { after, at } = {}) {
  checkType(type);
  // An id that is new to the whole file hides no step from any reference.
  const taken = allScopes(doc).flatMap((own) => nodesIn(doc, own).map((node) => node.id));
  const id = freeName(type, taken);
  const before = after ? find(doc, scope, after) : null;
  const way = before && wayOn(doc, before);
  const to = way?.to ?? END;
  const node = {
    id,
    type: type === "agent" ? undefined : type,
    ...starterOf(type, to),
    next: type === "gate" || to === END ? undefined : to,
    ui: at ? rounded(at) : undefined,
  };
  const edited = doc.edit((edit) => {
    if (way) edit.set(way.path, id);
    else if (before) lead(doc, edit, before, id);
    edit.insert(scope, before ? before.path.at(-1) + 1 : (edit.get(scope)?.length ?? 0), node);
  });
  return { doc: edited, id };
}

// Ways into the node go on to where it led, if that is one place. Otherwise they stay, and show as broken.
export function removeNode(doc, scope, id) {
  const node = find(doc, scope, id);
  const others = nodesIn(doc, scope).filter((other) => !same(other.path, node.path));
  if (others.some((other) => other.id === id)) return doc.remove(node.path);
  const ways = edgesOf(doc, node).filter(({ kind, to }) => !kind.startsWith("on_") && to !== id);
  const targets = [...new Set(ways.map(({ to }) => to))];
  const onward = targets.length > 1 ? targets.filter((to) => to !== ABORT) : targets;
  const bridge = onward.length > 1 ? null : (onward[0] ?? END);
  return doc.edit((edit) => {
    for (const edge of others.flatMap((other) => edgesOf(doc, other)).filter(({ to }) => to === id)) {
      // A failure must never come to lead where success does: without its handler, it asks.
      if (edge.kind.startsWith("on_")) edit.remove(edge.path);
      else if (bridge === END && edge.kind === "next") edit.remove(edge.path);
      else if (bridge) edit.set(edge.path, bridge);
    }
    edit.remove(node.path);
    if (startOf(doc, scope) !== id) return;
    const heir = [bridge, wayOn(doc, node)?.to, ...onward, others[0]?.id]
      .map((to) => others.find((other) => other.id === to))
      .find(Boolean);
    if (heir) begin(edit, scope, heir);
    else if (startPath(scope)) edit.remove(startPath(scope));
  });
}

export function renameNode(doc, scope, id, newId) {
  const node = find(doc, scope, id);
  if (newId === id) return doc;
  if (!ID.test(newId)) {
    throw new EditError("An id is up to 128 lower-case letters, digits, - and _, and starts with a letter or a digit.");
  }
  if (RESERVED.includes(newId)) throw new EditError(`\`${newId}\` has a meaning of its own, and cannot be an id.`);
  if (nodesIn(doc, scope).some((other) => other.id === newId)) {
    throw new EditError(`There is a node \`${newId}\` here already.`);
  }
  checkNothingHidden(doc, scope, id, newId);
  return doc.edit((edit) => renamings(doc, scope, node, newId).forEach(([path, text]) => edit.set(path, text)));
}

// A reference means the nearest step of its name, so a new name could give one another meaning.
function checkNothingHidden(doc, scope, id, newId) {
  const naming = (name) =>
    phrasesSeeing(doc, scope, name).filter(([, text]) => withStepRenamed(text, name, "") !== text);
  const holder = (path) => scopesAround(path).find((own) => nodesIn(doc, own).some((node) => node.id === newId));
  const hidden = naming(id).find(([path]) => holder(path)?.length > scope.length);
  const [path] = hidden ?? naming(newId).find(([own]) => holder(own)) ?? [];
  if (path) {
    const line = doc.lineOf(path);
    throw new EditError(
      `Another step is called \`${newId}\`, and the reference on line ${line} would mean the wrong one.`,
    );
  }
}

// Keeps the keys that the new type has too, and the way on. An instruction and a prompt become each other.
export function changeType(doc, scope, id, type) {
  checkType(type);
  const node = find(doc, scope, id);
  const { data, path } = node;
  if (type === node.type && (data.type ?? "agent") === type) return doc;
  const to = wayOn(doc, node)?.to ?? END;
  const timesOut = (kind) => kind === "gate" || kind === "wait"; // elsewhere, `timeout` limits one attempt
  const fits = (key) =>
    key !== "auto" &&
    !(key === "timeout" && timesOut(type) !== timesOut(node.type)) &&
    !(key === "artifact" && type === "interview" && typeof data[key] === "object");
  return doc.edit((edit) => {
    for (const key of Object.keys(data)) if (!keysOf(type).includes(key) || !fits(key)) edit.remove([...path, key]);
    edit.set([...path, "type"], type === "agent" ? undefined : type);
    const filled = type === "parallel" && data.steps;
    for (const [key, value] of Object.entries(filled ? {} : starterOf(type, to))) {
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
  const node = find(doc, scope, id);
  return doc.edit((edit) => begin(edit, scope, node));
}

function begin(edit, scope, node) {
  const [path, index] = [startPath(scope), edit.get(scope).findIndex((item) => same(item?.id, node.data.id))];
  if (!path) edit.move(scope, index, 0);
  else if (index || edit.get(path) !== undefined) edit.set(path, node.id);
}

// A mere place never costs an alias or a merge: a node that is shared moves everywhere, and its heirs get an empty `ui`.
export function place(doc, scope, id, at) {
  const { path, data } = find(doc, scope, id);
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

// `path` is the key that holds the new target. A new route's condition is empty, for the user to fill in.
export function connect(doc, scope, from, to) {
  const node = find(doc, scope, from);
  let path;
  const edited = doc.edit((edit) => (path = lead(doc, edit, node, to)));
  return { doc: edited, path };
}

function lead(doc, edit, { type, path }, to) {
  const add = (key, index, item) => {
    edit.insert([...path, key], index, item);
    return [...path, key, index, "to"];
  };
  if (type === "gate") {
    const taken = itemsAt(doc, [...path, "options"]).map((option) => doc.textAt([...option.path, "id"]));
    return add("options", taken.length, { id: freeName(to, taken), to });
  }
  const [routes, next] = [itemsAt(doc, [...path, "routes"]), doc.textAt([...path, "next"])];
  if (routes.length) {
    const last = routes.at(-1);
    if (last.item.when !== undefined) return add("routes", last.path.at(-1) + 1, { to });
    return add("routes", last.path.at(-1), { when: "", to });
  }
  if (!next || next === END || next === to) {
    edit.set([...path, "next"], to);
    return [...path, "next"];
  }
  edit.remove([...path, "next"]).set([...path, "routes"], [{ to: next }]);
  return add("routes", 0, { when: "", to });
}

function checkEdge(doc, edge) {
  const scope = scopesAround(edge.path)[0];
  if (!edgesOf(doc, find(doc, scope, edge.from)).some(({ path, to }) => same(path, edge.path) && to === edge.to)) {
    throw new EditError("That arrow is no longer there.");
  }
}

export function retarget(doc, edge, to) {
  checkEdge(doc, edge);
  return doc.set(edge.path, to);
}

// An option or a route goes with its edge. A node's last way on cannot go, and leads to `end`.
export function disconnect(doc, edge) {
  checkEdge(doc, edge);
  const { kind, path } = edge;
  if (kind !== "option" && kind !== "route") return doc.remove(path);
  const [item, list, node] = [-1, -2, -3].map((end) => path.slice(0, end));
  const isLast = item.at(-1) === doc.get(list).length - 1;
  if (kind === "option") return doc.get(list).length > 1 ? doc.remove(item) : doc.set(path, END);
  if (isLast && doc.get(list).length > 1 && doc.get([...item, "when"]) === undefined) return doc.set(path, END);
  return doc.edit((edit) => {
    const [only, ...others] = edit.remove(item).get(list);
    if (others.length || member(only, "when") !== undefined) return;
    edit.remove(list);
    if (member(only, "to") && only.to !== END) edit.set([...node, "next"], only.to);
  });
}
