// The tree that `parse` returns. Every node has `kind`, `start`, `end` and its plain `data`.
//
//   scalar     `text` is the content; `style` is "" (plain), a quote, | or >
//   alias      `target` is the node that has the anchor `name`
//   list, map  `entries` are those in the text; `flow` says whether they are in brackets
//   map        `members` holds the entry for each key, with merges applied
//
// A node's `anchor`, {name, start, end}, lies outside it. `linked` says that an anchor or an alias is in it or on it.
// An entry is {start, after, value, end}, and in a map also {key, name}. `after` is just past its colon or dash.

const WORDS = new Map([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null]),
  ...["true", "True", "TRUE"].map((word) => [word, true]),
  ...["false", "False", "FALSE"].map((word) => [word, false]),
  ...[".nan", ".NaN", ".NAN"].map((word) => [word, NaN]),
  ...[".inf", ".Inf", ".INF"].flatMap((word) => ["", "+", "-"].map((sign) => [sign + word, Number(sign + "Infinity")])),
]);
const WHOLE = /^(?:[-+]?[0-9]{1,4300}|0o[0-7]{1,3500}|0x[0-9a-fA-F]{1,3500})$/;
const FRACTION = /^[-+]?(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?$/;

export function scalar(text, style, start, end) {
  const data = style ? text : plainData(text);
  return { kind: "scalar", start, end, data, anchor: null, linked: false, text, style };
}

export function alias(name, target, start, end) {
  return { kind: "alias", start, end, data: target.data, anchor: null, linked: true, name, target };
}

export function list(entries, flow, start, end) {
  const [data, linked] = [entries.map((entry) => entry.value.data), entries.some(isLinked)];
  return { kind: "list", start, end, data, anchor: null, linked, entries, flow, members: null };
}

export function map(entries, members, flow, start, end) {
  const data = {};
  for (const [name, { value }] of members) {
    if (name === "__proto__") Object.defineProperty(data, name, { value: value.data, enumerable: true });
    else data[name] = value.data;
  }
  return { kind: "map", start, end, data, anchor: null, linked: entries.some(isLinked), entries, flow, members };
}

function isLinked({ key, value }) {
  return value.linked || Boolean(key?.linked);
}

export function isMerge({ key, name }) {
  return name === "<<" && resolved(key).style === "";
}

export function resolved(node) {
  return node.kind === "alias" ? node.target : node;
}

// The entry for a key or a position, through aliases and merges.
export function entryOf(node, key) {
  const { kind, entries, members } = resolved(node);
  if (kind === "map") return members.get(String(key));
  return kind === "list" && Number.isInteger(key) ? entries[key] : undefined;
}

export function nodeAt(root, path) {
  const node = path.reduce((owner, key) => owner && entryOf(owner, key)?.value, root);
  return node && resolved(node);
}

export function pathsTo(root, target) {
  const node = resolved(root);
  if (node === target) return [[]];
  const entries = [...(node.members ?? node.entries?.entries() ?? [])];
  return entries.flatMap(([key, { value }]) => pathsTo(value, target).map((path) => [key, ...path]));
}

// The mappings that a mapping merges in, directly or not.
export function sourcesOf(node) {
  const merge = node.entries.find(isMerge);
  if (!merge) return [];
  const value = resolved(merge.value);
  const direct = value.kind === "list" ? value.entries.map((item) => resolved(item.value)) : [value];
  return [...new Set(direct)].flatMap((source) => [source, ...sourcesOf(source)]);
}

// The meaning of text without quotes under the YAML 1.2 core schema.
export function plainValue(text) {
  if (text.length < 6 && WORDS.has(text)) return WORDS.get(text);
  return text[0] <= "9" && (WHOLE.test(text) || FRACTION.test(text)) ? Number(text) : text;
}

// A number that would lose its spelling, such as 3.10 or 007, is text.
function plainData(text) {
  const value = plainValue(text);
  if (typeof value !== "number") return value;
  const spelled = Number.isFinite(value) && [numberText(value), String(value), `${value}.0`].includes(text);
  return spelled ? value : text;
}

// YAML 1.1 needs the dot in 1.0e+21.
export function numberText(number) {
  return String(number).replace(/^(-?\d)e/, "$1.0e");
}

// The data as any reader of YAML 1.2 has it, in which 3.10 is a number.
export function coreData(node) {
  const { kind, entries, members, style, text } = resolved(node);
  if (kind === "scalar") return style ? text : plainValue(text);
  if (kind === "list") return entries.map(({ value }) => coreData(value));
  return Object.fromEntries([...members].map(([name, { value }]) => [name, coreData(value)]));
}
