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

// `{start, end, keys, fallback}` for each reference, also inside others. A key is `{start, end, text}`.
export function referencesIn(text) {
  const [found, open] = [[], []];
  for (const { 0: mark, index } of text.matchAll(/\$\$\{|\$\{|:-|[.}]/g)) {
    const [inner, after] = [open.at(-1), index + mark.length];
    if (mark === "${") open.push({ start: index, keys: [], from: after });
    if (!inner || mark.endsWith("{")) continue;
    if (!inner.hasDefault) {
      inner.keys.push({ start: inner.from, end: index, text: text.slice(inner.from, index) });
      Object.assign(inner, { from: after, hasDefault: mark === ":-" });
    }
    if (mark === "}") found.push({ ...open.pop(), end: after, fallback: text.slice(inner.from, index) });
  }
  return found;
}

// `pieces` are `{start, end, text}`, and do not overlap.
export function spliced(text, pieces) {
  const put = (whole, piece) => whole.slice(0, piece.start) + piece.text + whole.slice(piece.end);
  return pieces.toSorted((one, other) => other.start - one.start).reduce(put, text);
}

const WORD = String.raw`"[^"]*"|'[^']*'|[\w.-]+`;
const AFTER = new RegExp(String.raw`^(["']?\s*)(?:(==|!=)\s*(${WORD})|(not\s+in|in)\s*\[([^\]]*)\])`);
const BEFORE = new RegExp(String.raw`(${WORD})\s*(==|!=)\s*["']?$`);

// A condition in which each reference that is compared with `value` is compared with `valuesFor(reference)` instead.
export function withComparisons(text, value, valuesFor) {
  const pieces = referencesIn(text).flatMap((reference) => {
    const after = AFTER.exec(text.slice(reference.end));
    const before = !after && BEFORE.exec(text.slice(0, reference.start));
    const items = after ? (after[3] ?? after[5]).split(",").map((item) => item.trim()) : before ? [before[1]] : [];
    const own = items.find((item) => item.replace(/^(["'])(.*)\1$/, "$2") === value);
    const values = own && valuesFor(reference).map((one) => own.replace(value, one));
    if (!own || values.join() === own) return [];
    const all = [...new Set(items.flatMap((item) => (item === own ? values : item)))];
    const operator = after ? (after[2] ?? after[4]) : before[2];
    const denies = /^(!|not)/.test(operator);
    const isList = all.length > 1 || (operator.endsWith("in") && items.length === 1);
    const test = isList ? `${denies ? "not in" : "in"} [${all.join(", ")}]` : `${denies ? "!=" : "=="} ${all[0]}`;
    if (after) {
      const [start, end] = [reference.end + after[1].length, reference.end + after[0].length];
      return [{ start, end, text: /\s$/.test(after[1]) || !isList ? test : ` ${test}` }];
    }
    if (!isList) return [{ start: before.index, end: before.index + own.length, text: all[0] }];
    const quotes = /["']$/.test(before[0]) ? 1 : 0;
    const [start, end] = [reference.start - quotes, reference.end + quotes];
    return [{ start: before.index, end, text: `${text.slice(start, end)} ${test}` }];
  });
  return spliced(text, pieces);
}
