// Checks a value against the part of JSON Schema that the workflow schema uses.

import { isMap, member, pairsOf, same } from "../yaml/values.js";

const KINDS = {
  string: ["text", (value) => typeof value === "string"],
  number: ["a number", (value) => typeof value === "number"],
  integer: ["a whole number", Number.isInteger],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  array: ["a list", Array.isArray],
  object: ["a mapping", isMap],
  null: ["empty", (value) => value === null],
};

// [{path, message}].
export function violations(value, schema, root = schema, path = []) {
  const under = (part, own = value, at = path) => (part ? violations(own, part, root, at) : []);
  const complaint = complaintAbout(value, schema);
  if (complaint) return [{ path, message: `${subject(path)} ${complaint}` }];
  return [
    ...under(schema.$ref && root.$defs[schema.$ref.split("/").at(-1)]),
    ...(schema.allOf ?? []).flatMap((part) => under(part)),
    ...under(schema.if && (under(schema.if).length ? schema.else : schema.then)),
    ...(Array.isArray(value) ? value.flatMap((item, i) => under(schema.items, item, [...path, i])) : []),
    ...(isMap(value) ? keyViolations(value, schema, path, under) : []),
  ];
}

function keyViolations(map, schema, path, under) {
  const missing = (schema.required ?? []).filter((key) => !Object.hasOwn(map, key));
  const found = missing.map((key) => ({ path, message: `\`${key}\` is missing` }));
  for (const [key, value] of pairsOf(map)) {
    const at = [...path, key];
    const patterned = pairsOf(schema.patternProperties).find(([pattern]) => new RegExp(pattern, "u").test(key));
    const part = member(schema.properties, key) ?? patterned?.[1] ?? schema.additionalProperties;
    const complaint = schema.propertyNames && complaintAbout(key, schema.propertyNames);
    if (complaint) found.push({ path: at, message: `the name \`${key}\` ${complaint}` });
    if (part === false)
      found.push({ path: at, message: `unknown key \`${key}\`${guess(key, Object.keys(schema.properties))}` });
    else found.push(...under(part, value, at));
  }
  return found;
}

function complaintAbout(value, schema) {
  const types = [schema.type ?? []].flat();
  if (types.length && !types.some((type) => KINDS[type][1](value))) {
    return value === null ? "needs a value" : `must be ${KINDS[types[0]][0]}, not ${shown(value)}`;
  }
  const allowed = "const" in schema ? [schema.const] : schema.enum;
  if (allowed && !allowed.some((option) => same(option, value))) {
    return `must be ${either(allowed.filter((option) => option !== null).map(shown))}, not ${shown(value)}`;
  }
  if (typeof value === "string" && schema.pattern && !new RegExp(schema.pattern, "u").test(value)) {
    return schema["x-expected"] && value ? `must be ${schema["x-expected"]}` : "is empty";
  }
  if (typeof value === "number" && value < schema.minimum) return `must be at least ${schema.minimum}`;
  if (typeof value === "number" && value > schema.maximum) return `must be at most ${schema.maximum}`;
  return Array.isArray(value) && value.length < schema.minItems ? "needs at least one item" : null;
}

function subject(path) {
  if (!path.length) return "the workflow";
  return Number.isInteger(path.at(-1))
    ? `item ${path.at(-1) + 1} of ${subject(path.slice(0, -1))}`
    : `\`${path.at(-1)}\``;
}

function shown(value) {
  if (value === null || value === "") return "empty";
  if (typeof value === "object") return KINDS[isMap(value) ? "object" : "array"][0];
  return `\`${String(value).split("\n")[0].slice(0, 40)}\``;
}

function either(words) {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} or ${words.at(-1)}` : words[0];
}

// "; did you mean `x`?" if one of `known` is a slip of the hand away, and else "".
export function guess(word, known) {
  const near = known.find((other) => {
    const [a, b] = [word.toLowerCase(), other];
    let [start, end] = [0, 0];
    while (start < a.length && a[start] === b[start]) start++;
    while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
    const longest = Math.max(a.length, b.length);
    return longest - start - end <= Math.min(2, longest / 2);
  });
  return near ? `; did you mean \`${near}\`?` : "";
}
