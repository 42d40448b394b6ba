// Where a workflow holds templates and conditions, and the steps that they name.

import { pairsOf } from "../yaml/values.js";

// The keys of a node under which text may hold `${...}`, and the keys inside those that never do.
const TEMPLATED = new Set(
  `label say routes artifact isolate instruction inputs skill agent model effort check knowledge run stdin env cwd
  prompt options auto sections questions_artifact context discuss for_each tests writes shows exclusive
  for until signal runs`.split(/\s+/),
);
const RECORDS = new Set("routes artifact isolate check knowledge options auto sections discuss tests".split(" "));
const LITERAL = new Set(["id", "to", "input", "option", "schema", "ui"]);

// [path, text] for each template or condition of a node, short of those in the nodes inside it.
export function phrasesOfNode({ path, data }) {
  const keys = Object.keys(data).filter((key) => TEMPLATED.has(key) || (key === "timeout" && data.type === "wait"));
  return keys.flatMap((key) => textsIn(data[key], [...path, key], RECORDS.has(key)));
}

export function phrasesOfTop(doc) {
  const defaults = pairsOf(doc.get(["inputs"])).map(([name]) => ["inputs", name, "default"]);
  return [["outputs"], ["defaults"], ["budget"], ...defaults].flatMap((path) => textsIn(doc.get(path), path));
}

// [path, text] for all the text in a value.
export function textsIn(value, path, isRecord = false) {
  if (typeof value === "string") return [[path, value]];
  return pairsOf(value).flatMap(([key, item]) =>
    isRecord && LITERAL.has(key) ? [] : textsIn(item, [...path, key], isRecord && Number.isInteger(key)),
  );
}

// A template in which `${steps.ID...}` names another step. `$${` is a literal.
export function withStepRenamed(text, id, newId) {
  return text.replace(/\$\$\{|\$\{steps\.([^\s."'{}[\]()$:]+)(?=[.:}])/g, (found, name) =>
    name === id ? `\${steps.${newId}` : found,
  );
}
