// A workflow among the files around it, and what its names mean there.
// A file is `{path, doc, callee(name)}`: the last gives the file that a `workflow:` in it stands for, if that is known.

import { member } from "../yaml/values.js";
import { Document } from "./document.js";
import { END, FINALLY, TOP, edgesOf, itemsAt, nodesIn, scopesAround, scopesInside } from "./scopes.js";

const INDEXES = new WeakMap();

// The files of the server's `related`, by path.
export function familyOf(listing) {
  const file = (entry) => ({
    ...entry,
    doc: new Document(entry.text),
    callee: (name) => family.get(member(entry.calls, name)),
  });
  const family = new Map(listing.map((entry) => [entry.path, file(entry)]));
  return family;
}

export function alone(doc) {
  return { path: "", doc, callee: () => undefined };
}

export function calledBy(file, node) {
  return node.type === "subworkflow" ? file.callee(file.doc.textAt([...node.path, "workflow"])) : undefined;
}

// The first node of that id in these scopes.
export function nodeNamed(doc, scopes, id) {
  const indexes = INDEXES.get(doc) ?? INDEXES.set(doc, new Map()).get(doc);
  for (const scope of scopes) {
    const key = scope.join();
    if (!indexes.has(key))
      indexes.set(
        key,
        new Map(
          nodesIn(doc, scope)
            .reverse()
            .map((node) => [node.id, node]),
        ),
      );
    if (indexes.get(key).has(id)) return indexes.get(key).get(id);
  }
  return undefined;
}

// One part of a step's path: `id`, `id[branch]` or, in a policy, `id.option`.
export function partOf(text) {
  const [, id, branch, option] = /^([^.[]*)(?:\[(.*)\])?(?:\.(.*))?/s.exec(text);
  return { id, branch, option };
}

// `{file, node}` for each part of a step's path, as far as it leads. The file `last` is entered, but not looked into.
export function along(file, parts, last) {
  const found = [];
  let scopes = [TOP, FINALLY];
  for (const { id, branch } of parts) {
    const node = file && file.path !== last ? nodeNamed(file.doc, scopes, id) : undefined;
    found.push({ file, node });
    if (!node) break;
    const inner = scopesInside(file.doc, node).filter((one) => !one.branch || [one.branch, undefined].includes(branch));
    if (node.type === "subworkflow") [file, scopes] = [calledBy(file, node), [TOP, FINALLY]];
    else scopes = inner.map(({ scope }) => scope);
  }
  return found;
}

// The steps whose outputs may be those of a branch. With no `branch`, of any.
export function lastSteps(doc, parallel, branch) {
  const scopes = scopesInside(doc, parallel).filter((one) => !one.branch || [one.branch, undefined].includes(branch));
  const ends = (step) => edgesOf(doc, step).some(({ to }) => to === END);
  return scopes.flatMap(({ scope }) => nodesIn(doc, scope).filter(ends));
}

// What the keys of a reference at `path` read: the `step`, the place of a `branch` among the keys, and that of an
// `output`, which is one of those of the `givers`.
export function reading(doc, path, keys) {
  const step = keys[0] === "steps" && nodeNamed(doc, scopesAround(path), keys[1]);
  if (!step) return { givers: [] };
  let [givers, output] = [[step], { outputs: 3, history: 4 }[keys[2]]];
  if (keys[2] === "branches") [givers, output] = [lastSteps(doc, step, keys[3]), keys[4] === "outputs" ? 5 : undefined];
  const isResult = () => keys[output] === "results" && keys[output + 2] === "outputs";
  while (isResult() && givers.some(({ type }) => type === "parallel")) {
    [givers, output] = [givers.flatMap((giver) => lastSteps(doc, giver)), output + 3];
  }
  return { step, branch: keys[2] === "branches" ? 3 : undefined, output, givers: output ? givers : [] };
}

// The `id` or the `input` of each of a gate's options that has one.
export function ofOptions(doc, gate, key) {
  return itemsAt(doc, [...gate.path, "options"]).flatMap(({ path }) => doc.textAt([...path, key]) ?? []);
}

// The outputs that a step's author has named.
export function ownOutputs(file, node) {
  if (node.type === "gate") return ofOptions(file.doc, node, "input");
  const { outputs } = (node.type === "subworkflow" ? calledBy(file, node)?.doc.data : node.data) ?? {};
  return Array.isArray(outputs) ? outputs.map(String) : Object.keys(Object(outputs));
}
