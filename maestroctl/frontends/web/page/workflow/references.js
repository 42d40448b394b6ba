// What `${...}` may hold at a place in a workflow.

import { isMap, member, pairsOf } from "../yaml/values.js";
import { END, edgesOf, itemsAt, nodesIn, scopesAround, scopesInside } from "./scopes.js";

const WORKTREE = ["path", "branch", "commit", "base", "repo"];
const PROGRESS = [
  ["status", "pending, running, done, failed, skipped or cancelled"],
  ["visits", "How often it was entered"],
  ["history", "list: the outputs of each visit that succeeded"],
];
const ENDING = [
  ["run.status", "done, failed or cancelled"],
  ["run.reason", "Why it failed or was cancelled"],
];
const INTERVIEW_OUTPUTS = {
  context_path: "string",
  confirmed_count: "number",
  assumption_count: "number",
  deferred_count: "number",
  raised_count: "number",
  all_accepted: "boolean",
  direction_accepted: "boolean",
  summary: "string",
};

// [{text, detail}], the nearest first. `configKeys` are dotted, such as "repos.api.test".
export function referencesAt(doc, path, configKeys = []) {
  const scopes = scopesAround(path);
  const ids = new Set();
  const seen = path[0] === "inputs" ? [] : scopes.flatMap((scope) => nodesIn(doc, scope));
  const steps = seen.filter(({ id }) => !ids.has(id) && ids.add(id));
  const around = seen.filter((node) => node.path.every((key, i) => key === path[i]));
  const inside = (node, key) => path[node.path.length] === key;
  const isolated = around.some((node) => node.data.isolate && !inside(node, "isolate"));
  const iterates = around.some((node) => node.data.for_each && (inside(node, "steps") || inside(node, "isolate")));
  return [
    ...(iterates ? [["item", "The item of the for_each"]] : []),
    ...inputsAt(doc, path),
    ...steps.flatMap((node) => {
      const unfinished = around.includes(node) && (inside(node, "steps") || inside(node, "branches"));
      return [...(unfinished ? [] : resultsOf(doc, node)), ...PROGRESS].map(([key, detail]) => [
        `steps.${node.id}.${key}`,
        detail,
      ]);
    }),
    ...(isolated ? WORKTREE.map((key) => [`worktree.${key}`, `The worktree's ${key}`]) : []),
    ...(path[0] === "finally" ? ENDING : []),
    ["run.dir", "The run's folder"],
    ["run.mode", "human, design or auto"],
    ...configKeys.map((key) => [`config.${key}`, "From maestro.config.yaml"]),
  ].map(([text, detail]) => ({ text, detail }));
}

// An input's default may only use earlier inputs.
function inputsAt(doc, path) {
  const inputs = pairsOf(doc.get(["inputs"]));
  const own = path[0] === "inputs" ? inputs.findIndex(([name]) => name === path[1]) : -1;
  const usable = (own < 0 ? inputs : inputs.slice(0, own)).filter(([name]) => name !== "slug");
  return [
    ...usable.map(([name, input]) => [`inputs.${name}`, detailOf(input, "string")]),
    ["inputs.slug", "The run's slug"],
  ];
}

function resultsOf(doc, node) {
  const branches = scopesInside(doc, node).filter(({ branch }) => branch);
  return [
    ...outputsOf(doc, node).map(([name, detail]) => [`outputs.${name}`, detail]),
    ...branches.flatMap(({ scope, branch }) => [
      ...[...new Map(lastSteps(doc, scope).flatMap((step) => outputsOf(doc, step)))].map(([name, detail]) => [
        `branches.${branch}.outputs.${name}`,
        detail,
      ]),
      [`branches.${branch}.status`, "How the branch ended"],
    ]),

    ...(node.data.isolate && node.type !== "parallel"
      ? WORKTREE.map((key) => [`worktree.${key}`, `Its worktree's ${key}`])
      : []),
  ];
}

function lastSteps(doc, scope) {
  return nodesIn(doc, scope).filter((step) => edgesOf(doc, step).some(({ to }) => to === END));
}

function outputsOf(doc, { type, path, data }) {
  if (type === "parallel") return [["results", "list: the id, item, status, outputs and reason of each branch"]];
  if (type === "interview") return Object.entries(INTERVIEW_OUTPUTS);
  if (type === "wait" && data.runs) return Object.entries({ statuses: "object", all_done: "boolean" });
  if (type === "gate") {
    const texts = (key) =>
      itemsAt(doc, [...path, "options"]).flatMap((option) => doc.textAt([...option.path, key]) ?? []);
    return [
      ["choice", texts("id").join(", ")],
      ["by", "person or autopilot"],
      ...[...new Set(texts("input"))].map((name) => [name, "What the person typed"]),
    ];
  }
  if (Array.isArray(data.outputs))
    return data.outputs.filter((name) => typeof name === "string").map((name) => [name, "An output"]);
  return pairsOf(data.outputs).map(([name, output]) => [name, detailOf(output, "An output")]);
}

function detailOf(declared, otherwise) {
  const parts = isMap(declared) ? [member(declared, "type"), member(declared, "description")] : [declared];
  return (
    parts
      .filter((part) => typeof part === "string")
      .join(": ")
      .trim() || otherwise
  );
}
