// The workflow's JSON Schema, read as shapes: what kind of value a key takes, and so which control edits it.
import { starterStep } from "../../workflow/starters.js";
import { isMap } from "../../yaml/values.js";

export const SCHEMA = JSON.parse(document.getElementById("workflow-schema").textContent);
export const WORKFLOW = { ...shapeOf(SCHEMA), name: "Workflow" };

export function nodeShape(type) {
  return shapeOf(SCHEMA.$defs.node.allOf.find((one) => one.if.properties.type.const === type).then);
}

export function titled(key) {
  return key === "id" ? "ID" : key.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
}

function shapeOf(schema) {
  const shape = kindOf(schema);
  return { ...shape, help: schema.description ?? shape.help, fallback: schema.default };
}

function kindOf(schema) {
  const [types, language] = [[schema.type].flat(), schema["x-language"]];
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return name === "node" ? { kind: "node" } : { ...shapeOf(SCHEMA.$defs[name]), name };
  }
  if (schema.if) return eitherOf(schema);
  if (schema.enum) return { kind: "choice", words: schema.enum.filter((word) => word !== null) };
  if (schema.properties) {
    const keys = Object.fromEntries(Object.entries(schema.properties).map(([key, one]) => [key, shapeOf(one)]));
    return { kind: "record", keys, required: schema.required ?? [] };
  }
  if (types.includes("object")) return { kind: "map", item: shapeOf(schema.additionalProperties ?? {}) };
  if (types.includes("array")) {
    const item = shapeOf(schema.items ?? {});
    return { kind: item.kind === "node" ? "steps" : "list", item };
  }
  if (types.includes("string")) return { kind: language === "target" ? "target" : "text", language };
  if (types.includes("boolean")) return { kind: "choice", words: [true, false] };
  if (types.includes("integer") || types.includes("number")) return { kind: "number" };
  return { kind: "any", language };
}

function eitherOf(schema) {
  if (schema.if.type === "null") return kindOf(schema.else);
  if (schema.if.type === "boolean") return { kind: "any" };
  const [long, other] = [kindOf(schema.then), kindOf(schema.else)];
  if (schema["x-short-for"]) return { ...long, short: schema["x-short-for"] };
  if (schema["x-single"]) return { ...long, single: true };
  if (other.kind === "map") return { ...other, asList: long };
  return other.kind === "text" ? { ...other, kind: "command", asList: long } : { kind: "any" };
}

// The shape that this value has, of those that the key allows. One that fits none is edited as YAML.
export function fitted(shape, value) {
  if (value === undefined || value === null) return shape;
  if (Array.isArray(value) && shape.asList) return shape.asList;
  const scalar = typeof value !== "object";
  const fits = {
    list: Array.isArray(value) || shape.single,
    steps: Array.isArray(value),
    map: isMap(value),
    record: isMap(value) || (scalar && shape.short),
  };
  return (fits[shape.kind] ?? scalar) ? shape : { kind: "snippet", language: shape.language };
}

// What a new item of this shape starts as. `name` is an id that is free.
export function blank(shape, name) {
  if (shape.kind === "record") {
    const keys = [...shape.required, ...(shape.keys.to && !shape.required.includes("to") ? ["to"] : [])];
    return Object.fromEntries(keys.map((key) => [key, key === "id" ? name : blank(shape.keys[key])]));
  }
  const blanks = { target: "end", choice: shape.words?.[0], steps: [starterStep("step")] };
  return blanks[shape.kind] ?? "";
}
