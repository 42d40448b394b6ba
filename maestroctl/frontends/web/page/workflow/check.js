// What can be checked without the server: the schema, ids and targets. The rest is for the real validator.

import { coreData } from "../yaml/tree.js";
import { guess, violations } from "./schema.js";
import { ABORT, END, allScopes, edgesOf, nodesIn, startPath } from "./scopes.js";

// [{line, column, level, message}], in the order of the file.
export function checkOffline(doc, schema) {
  if (doc.error) return [{ ...doc.error, level: "error" }];
  const found = [...violations(coreData(doc.tree), schema), ...allScopes(doc).flatMap((scope) => misnamed(doc, scope))];
  const placed = found.map(({ path, message }) => ({ ...doc.positionOf(path), level: "error", message }));
  return placed.sort((a, b) => a.line - b.line || a.column - b.column);
}

function* idProblems(nodes) {
  const seen = new Set();
  for (const { id, path } of nodes) {
    if ([END, ABORT].includes(id)) yield { path: [...path, "id"], message: `\`${id}\` cannot be an id` };
    else if (seen.has(id)) yield { path: [...path, "id"], message: `the id \`${id}\` is used twice` };
    seen.add(id);
  }
}

function misnamed(doc, scope) {
  const nodes = nodesIn(doc, scope);
  const ids = nodes.map(({ id }) => id);
  const targets = new Set([...ids, END, ABORT]);
  const lost = nodes.flatMap((node) => edgesOf(doc, node)).filter(({ to }) => !targets.has(to));
  const start = startPath(scope) && doc.textAt(startPath(scope));
  if (start && !ids.includes(start)) lost.push({ path: startPath(scope), to: start });
  const unknown = lost.map(({ path, to }) => ({ path, message: `there is no node \`${to}\` here${guess(to, ids)}` }));
  return [...idProblems(nodes), ...unknown];
}
